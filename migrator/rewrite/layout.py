"""How the owner lays out code: indentation, quotes, lines and comments."""

from __future__ import annotations

import re
from bisect import bisect_right
from functools import lru_cache

from migrator.syntax.kinds import COMPOUND_STATEMENTS, Kind
from migrator.syntax.tree import Module, Node

STRING_NEWLINE = "\0"  # stands for a line end inside a string, which must never be re-indented
_F_STRINGS = (Kind.FORMATTED_STRING,)
_QUOTED = (Kind.SIMPLE_STRING, *_F_STRINGS)
_REST_OF_LINE = re.compile(r"[ \t]*(,?)[ \t]*(#[^\n]*)?(?=\n|\Z)")


@lru_cache(maxsize=16)
def _string_spans(module: Module) -> list[tuple[int, int]]:
    outermost: list[tuple[int, int]] = []
    for start, end in sorted((node.start, node.end) for node in module.strings):
        if not outermost or start >= outermost[-1][1]:
            outermost.append((start, end))
    return outermost


def in_string(module: Module, offset: int) -> bool:
    spans = _string_spans(module)
    before = bisect_right(spans, (offset, -1)) - 1
    return before >= 0 and offset < spans[before][1]


@lru_cache(maxsize=16)
def protected(module: Module) -> str:
    """The text, with each line end inside a string replaced by `STRING_NEWLINE`."""
    parts, cursor = [], 0
    for start, end in _string_spans(module):
        parts += [module.text[cursor:start], module.text[start:end].replace("\n", STRING_NEWLINE)]
        cursor = end
    return "".join([*parts, module.text[cursor:]])


def comments(module: Module, start: int, end: int) -> list[str]:
    found, text = [], module.text
    while (start := text.find("#", start, end)) >= 0:
        if in_string(module, start):
            start += 1
        else:
            found.append(text[start : (start := line_end(module, start))].rstrip())
    return found


def line_start(module: Module, offset: int) -> int:
    return protected(module).rfind("\n", 0, offset) + 1


def line_end(module: Module, offset: int) -> int:
    end = protected(module).find("\n", offset)
    return len(module.text) if end < 0 else end


def indent_at(module: Module, offset: int) -> str:
    line = module.text[line_start(module, offset) : line_end(module, offset)].lstrip("\f")
    return line[: len(line) - len(line.lstrip(" \t"))]


def indent_of(node: Node) -> str:
    return indent_at(node.module, node.outer_start)


def starts_line(node: Node) -> bool:
    return not node.module.text[
        line_start(node.module, node.outer_start) : node.outer_start
    ].strip()


def rest_of_line(node: Node) -> re.Match[str] | None:
    """The comma and the comment after a node, if nothing else follows it on its line."""
    return _REST_OF_LINE.match(node.module.text, node.outer_end)


def has_own_lines(node: Node) -> bool:
    return starts_line(node) and rest_of_line(node) is not None


def statements_around(module: Module, start: int, end: int) -> list[Node]:
    """The statements that hold this range, outermost first."""
    found, node = [], module.root
    while inner := next((k for k in node.kids if k.start <= start and end <= k.end), None):
        node = inner
        if node.field == "body" and node.statement is node:
            found.append(node)
    return found


def indent_unit(node: Node) -> str:
    """One level of indentation, as the nearest block has it."""
    for owner in (node, *node.ancestors()):
        body = owner.get("body") if owner.kind in COMPOUND_STATEMENTS else None
        if body and starts_line(body):
            return indent_of(body).removeprefix(indent_of(owner)) or "    "
    return node.module.indent_unit


def quote_at(node: Node) -> str:
    """The quote to write here: the owner's, but not that of an f-string around the node."""
    taken = {closing_quote(outer) for outer in node.ancestors() if outer.kind in _F_STRINGS}
    nearby = (part for part in node.walk(skip=_F_STRINGS) if part.kind in _QUOTED)
    own = next(nearby, None)
    usual = own.text[-1] if own else _usual_quote(node.module)
    return ("'" if usual == '"' else '"') if usual in taken else usual


@lru_cache(maxsize=16)
def _usual_quote(module: Module) -> str:
    spans = _string_spans(module)
    return "'" if 2 * sum(module.text[end - 1] == "'" for _, end in spans) > len(spans) else '"'


def closing_quote(string: Node) -> str:
    literal = string.text
    return literal[-3:] if literal[-3:] == literal[-1] * 3 else literal[-1]


def quoted(code: str, node: Node) -> str:
    """Code written with double quotes, in the quotes that suit this place."""
    return code.replace('"', quote_at(node))
