"""Applies one file's edits, and checks the result before anyone writes it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable

from migrator.model import UsageError
from migrator.rewrite import layout, tidy, wrapping
from migrator.rewrite.edits import Edit, Replace, Symbol, symbols
from migrator.rewrite.imports import Imports, Spellings
from migrator.rewrite.items import lower
from migrator.rewrite.render import Conflict, Renderer, Splice
from migrator.source.project import Unreadable
from migrator.source.reading import Source, compiles, parses, read_unparsed
from migrator.syntax.tree import Module
from migrator.trace.index import Index


class Fault(Exception):
    """Why a file's new text must not be written."""


def spliced(index: Index, module: Module, edits: Iterable[Edit], spellings: Spellings) -> Source:
    """The new text, before its imports and long lines are tidied."""
    return _checked(
        module, lambda: _apply(module.source, _splices(index, module, edits, spellings))
    )


def rewrite(index: Index, module: Module, edits: Iterable[Edit], spellings: Spellings) -> bytes:
    try:
        source = spliced(index, module, edits, spellings)
    except Fault as fault:  # the plan rendered its flows together, and these are only some
        raise UsageError(f"cannot rewrite these flows of {module.path} alone: {fault}") from fault
    try:
        return _checked(module, lambda: _tidied(index, module, source)).data
    except Fault:
        return source.data


def _checked(module: Module, render: Callable[[], Source]) -> Source:
    try:
        source = render()
    except (Conflict, Unreadable) as error:
        raise Fault("its edits do not fit together") from error
    if not compiles(source) and (compiles(module.source) or not parses(source.text)):
        raise Fault("the result would not compile")
    if lost := [c for c in layout.comments(module, 0, len(module.text)) if c not in source.text]:
        raise Fault(f"the comment `{lost[0]}` would be lost")
    return source


def _splices(
    index: Index, module: Module, edits: Iterable[Edit], spellings: Spellings
) -> list[Splice]:
    lowered = _visible(module, lower(edits))
    imports = Imports(index, module, lowered, spellings)
    return Renderer(module, [*imports.edits(), *lowered], imports.names).splices()


def _visible(module: Module, edits: list[Replace]) -> list[Replace]:
    """An edit in text that an outer one leaves out must not bring its import."""
    if not any(symbol.beside for edit in edits for symbol in symbols(edit.pieces)):
        return edits
    written: dict[Symbol, str] = defaultdict(str)
    Renderer(module, edits, written).splices()
    return [edit for edit in edits if all(symbol in written for symbol in symbols(edit.pieces))]


def _apply(source: Source, splices: list[Splice]) -> Source:
    return read_unparsed(source.path, source.splice(splices))


def _tidied(index: Index, module: Module, source: Source) -> Source:
    if orphans := tidy.orphans(index, module, source.text):
        new = Module(source)
        source = _apply(source, _splices(index, new, tidy.drop_imports(new, orphans), {}))
    limit = wrapping.line_limit(module)
    if limit and (splices := wrapping.wrap_long_lines(source, limit, module.indent_unit)):
        source = _apply(source, splices)
    return source
