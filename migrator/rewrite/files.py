"""Carries out one file's edits, and checks the result before anyone writes it."""

from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import takewhile

import libcst as cst

from migrator.model import Unreadable
from migrator.rewrite import layout
from migrator.rewrite.edits import Edit, Symbol, written
from migrator.rewrite.imports import Imports, Spellings, removals
from migrator.rewrite.transformers import Conflict, transform
from migrator.source.reading import Source, compiles, parses, read_source
from migrator.source.splicing import Replacement, line_starts
from migrator.syntax.tree import Node
from migrator.syntax.twins import Twins
from migrator.trace.index import Index


class Fault(Exception):
    """Why a file's new text must not be written."""


def rewrite(index: Index, twins: Twins, edits: Iterable[Edit], spellings: Spellings) -> Source:
    module = twins.module
    try:
        trees = new_trees(index, twins, edits, spellings)
        blocks = zip(module.source.blocks, twins.trees, trees, strict=True)
        changes = [change for block in blocks for change in _changes(module.text, *block)]
        source = read_source(module.path, module.source.splice(changes))
    except (Conflict, Unreadable) as error:
        raise Fault("its edits do not fit together") from error
    if not compiles(source) and (compiles(module.source) or not parses(source.text)):
        raise Fault("the result would not compile")
    if lost := [text for text in layout.comments(module.root) if text not in source.text]:
        raise Fault(f"the comment `{lost[0]}` would be lost")
    return source


def new_trees(
    index: Index, twins: Twins, edits: Iterable[Edit], spellings: Spellings
) -> list[cst.Module]:
    """With the imports that the new code needs, and without those that only the old code did."""
    edits, module = list(edits), twins.module
    uses: list[tuple[Symbol, Node]] = []

    def record(symbol: Symbol, at: Node) -> str:
        uses.append((symbol, at))
        return "_"

    # An edit inside code that another edit drops needs no import, and only a walk shows that.
    if any(isinstance(part, Symbol) for edit in edits for part in written(edit)):
        transform(twins, edits, record)
    imports = Imports(index, module, edits, uses, spellings)
    edits += imports.edits()
    trees = transform(twins, edits, imports.name_of)
    if unused := removals(index, module, edits, trees):
        return transform(twins, edits + unused, imports.name_of)
    return trees


def _changes(
    text: str, block: tuple[int, int], old: cst.Module, new: cst.Module
) -> Iterator[Replacement]:
    """Only the lines that the edits changed, since LibCST does not print every form back."""
    before, after = old.code, new.code
    if before == after:
        return
    own = text[block[0] : block[1]]
    starts = [block[0] + start for start in line_starts(own)] + [block[1]]
    lines, printed, wanted = (_lines(each) for each in (own, before, after))
    in_file: dict[int, int] = {}
    for _, start, end, own_start, own_end in _opcodes(printed, lines):
        if end - start == own_end - own_start:
            in_file.update(zip(range(start, end), range(own_start, own_end), strict=True))
        in_file |= {start: own_start, end: own_end}
    for kind, start, end, new_start, new_end in _opcodes(printed, wanted):
        if kind == "equal":
            continue
        if start not in in_file or end not in in_file:
            raise Conflict
        first, last, added = _trimmed(
            text, starts[in_file[start]], starts[in_file[end]], wanted[new_start:new_end]
        )
        if first == block[1] and own.endswith("\n"):  # this offset is the next cell's start too
            first, last, added = first - 1, first - 1, f"\n{added[:-1]}"
        yield first, last, added


def _lines(text: str) -> list[str]:
    return [f"{line}\n" for line in text.removesuffix("\n").split("\n")] if text else []


def _opcodes(old: list[str], new: list[str]) -> Sequence[tuple[str, int, int, int, int]]:
    if old == new:
        return [("equal", 0, len(old), 0, len(new))]
    return SequenceMatcher(None, old, new).get_opcodes()


def _trimmed(text: str, start: int, end: int, lines: list[str]) -> Replacement:
    """What stays at either end is left out, so that it keeps its own bytes."""
    old, new = text[start:end], "".join(lines)
    if start == len(text) and not text.endswith("\n"):
        new = f"\n{new}"
    head = _in_common(old, new)
    tail = _in_common(old[head:][::-1], new[head:][::-1])
    return start + head, end - tail, new[head : len(new) - tail]


def _in_common(one: str, other: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, one, other)))
