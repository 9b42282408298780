"""Turns removals and insertions into plain replacements, minding commas and lines."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable, Iterator
from itertools import groupby, takewhile

from migrator.rewrite import layout
from migrator.rewrite.edits import Edit, Insert, Remove, Replace
from migrator.syntax.kinds import Kind
from migrator.syntax.tree import Node

_BLANK_LINE = re.compile(r"[ \t]*\n")


def lower(edits: Iterable[Edit]) -> list[Replace]:
    edits = list(dict.fromkeys(edits))
    removed = {edit.item: None for edit in edits if isinstance(edit, Remove)}
    lowered = [edit for edit in edits if isinstance(edit, Replace)]
    for parent, field in dict.fromkeys((item.parent, item.field) for item in removed):
        siblings = parent.all(field)
        remove = _remove_statements if field == "body" else _remove_items
        lowered += remove(siblings, {item for item in siblings if item in removed})
    commas: set[Node] = set()
    for edit in edits:
        if isinstance(edit, Insert):
            lowered += _insert(edit, removed.keys(), commas)
    return lowered


def _delete(node: Node, start: int, end: int) -> Replace:
    return Replace(node.module, start, end, ())


def _delete_lines(node: Node) -> Replace:
    """A comment at the end of the line stays where the line was."""
    module, tail = node.module, layout.rest_of_line(node)
    if tail and tail[2]:
        return _delete(node, node.outer_start, tail.start(2))
    start, end = (
        layout.line_start(module, node.outer_start),
        layout.line_end(module, node.outer_end),
    )
    return _delete(node, start, min(end + 1, len(module.text)))


def _remove_statements(block: list[Node], removed: set[Node]) -> Iterator[Replace]:
    deletions = []
    for statement in block:
        if statement not in removed:
            continue
        is_last_one = len(removed) == len(block) and statement is block[0]
        if is_last_one or not layout.has_own_lines(statement):
            yield Replace(statement.module, statement.start, statement.end, ("pass",))
        else:
            deletions.append(_delete_lines(statement))
    yield from deletions
    yield from _idle_blank_lines(deletions)


def _idle_blank_lines(deletions: list[Replace]) -> Iterator[Replace]:
    """A paragraph that goes whole takes the blank line above it along."""
    ends = {deletion.start: deletion.end for deletion in deletions}
    for deletion in deletions:
        text, start, end = deletion.module.text, deletion.start, deletion.end
        while end in ends:
            end = ends[end]
        above = text.rfind("\n", 0, max(0, start - 1)) + 1
        if _BLANK_LINE.fullmatch(text, above, start) and _BLANK_LINE.match(text, end):
            yield Replace(deletion.module, above, start, ())


def _remove_items(items: list[Node], removed: set[Node]) -> Iterator[Replace]:
    for is_removed, group in groupby(range(len(items)), key=lambda n: items[n] in removed):
        positions = list(group)
        if not is_removed:
            continue
        run = items[positions[0] : positions[-1] + 1]
        first, last = run[0], run[-1]
        before = items[positions[0] - 1] if positions[0] else None
        after = items[positions[-1] + 1] if last is not items[-1] else None
        if all(map(layout.has_own_lines, run)):
            yield from map(_delete_lines, run)
        elif before and not (after and layout.starts_line(first)):
            yield _delete(first, before.outer_end, last.outer_end)
        else:
            yield _delete(
                first, first.outer_start, after.outer_start if after else first.parent.end - 1
            )


def _insert(edit: Insert, removed: Container[Node], commas: set[Node]) -> Iterator[Replace]:
    container, module = edit.container, edit.module
    kept = [kid for kid in container.kids if kid.field != "func" and kid not in removed]
    named = [kid for kid in kept if kid.kind is not Kind.ARG or kid.star != "**"]
    anchor = edit.after if edit.after in kept else next(reversed(named or kept), None)
    if anchor is None:
        yield Replace(module, container.end - 1, container.end - 1, edit.pieces)
        return
    end, tail, indent = anchor.outer_end, layout.rest_of_line(anchor), layout.indent_of(anchor)
    is_tall = layout.starts_line(anchor) and (len(kept) > 1 or bool(tail and tail[1]))
    # What is removed after the anchor takes the anchor's line end along, unless it has own lines.
    following = takewhile(removed.__contains__, container.kids[container.kids.index(anchor) + 1 :])
    if tail and is_tall and all(map(layout.has_own_lines, following)):
        if not tail[1]:
            # A later insertion at this anchor continues the same list.
            yield Replace(module, end, end, ("," * (anchor not in commas),))
            lead = "," * (anchor in commas)
            commas.add(anchor)
        else:
            lead = ""
        yield Replace(module, tail.end(), tail.end(), (f"{lead}\n{indent}", *edit.pieces, tail[1]))
    else:
        is_aligned = is_tall and anchor is kept[-1]
        yield Replace(module, end, end, (f",\n{indent}" if is_aligned else ", ", *edit.pieces))
