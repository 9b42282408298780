"""The pieces of a string, which `ast` joins, and before Python 3.12 gives no places for."""

from __future__ import annotations

import re
from typing import NamedTuple

from migrator.source.limits import COMMENT, STRING
from migrator.syntax.tree import Field, Kind

_LITERAL = re.compile(rf"(?:[\s\\]|{COMMENT})*+(([A-Za-z]{{0,2}})(?:{STRING}))")
_TEXT = re.compile(r"(?:[^{}]|\{\{|\}\})+")
_SPEC_TEXT = re.compile(r"[^{}]+")
_IN_CODE = re.compile(rf"{STRING}|[=!<>]=|[][(){{}}:=!#]")
_AFTER_CODE = re.compile(r"(?:=\s*)?(?:![rsa])?")


class Unfamiliar(ValueError):
    """Rare syntax, which is left to LibCST."""


class Piece(NamedTuple):
    kind: Kind
    start: int
    end: int
    parts: tuple[tuple[Field, Piece], ...] = ()
    code: tuple[int, int] | None = None  # the expression in a field of an f-string


is_one_literal = re.compile(rf"[A-Za-z]{{0,2}}(?>{STRING})").fullmatch


def pieces_of(text: str, start: int, end: int) -> Piece:
    literals = []
    while start < end:
        match = _LITERAL.match(text, start, end)
        if match is None:
            raise Unfamiliar
        if "f" in match[2].lower():
            literals.append(_formatted(text, match.start(1), match.end(2), match.end()))
        else:
            literals.append(Piece(Kind.SIMPLE_STRING, *match.span(1)))
        start = match.end()
    whole = literals.pop()
    for left in reversed(literals):
        whole = Piece(Kind.CONCATENATED_STRING, left.start, end, (("left", left), ("right", whole)))
    return whole


def _formatted(text: str, start: int, quote: int, end: int) -> Piece:
    width = 3 if text.startswith(text[quote] * 3, quote) else 1
    parts, at = _parts(text, quote + width, end - width, "parts")
    if at != end - width or any(text.find(odd, start, end) >= 0 for odd in ("\\N{", "\\{", "\\}")):
        raise Unfamiliar
    return Piece(Kind.FORMATTED_STRING, start, end, parts)


def _parts(
    text: str, at: int, end: int, field: Field
) -> tuple[tuple[tuple[Field, Piece], ...], int]:
    """Text and fields, up to the end or to a `}` that closes the field around them."""
    parts = []
    while at < end:
        if match := (_TEXT if field == "parts" else _SPEC_TEXT).match(text, at, end):
            part = Piece(Kind.FORMATTED_STRING_TEXT, at, match.end())
        elif text[at] == "{":
            part = _field(text, at, end)
        else:
            break
        parts.append((field, part))
        at = part.end
    return tuple(parts), at


def _field(text: str, start: int, end: int) -> Piece:
    code_end = _end_of_code(text, start + 1, end)
    after = _AFTER_CODE.match(text, code_end, end)
    at = after.end() if after else code_end
    spec, at = _parts(text, at + 1, end, "format_spec") if text[at] == ":" else ((), at)
    if at >= end or text[at] != "}":
        raise Unfamiliar
    return Piece(Kind.FORMATTED_STRING_EXPRESSION, start, at + 1, spec, (start + 1, code_end))


def _end_of_code(text: str, start: int, end: int) -> int:
    depth = 0
    for match in _IN_CODE.finditer(text, start, end):
        token = match[0]
        if token == "#":
            break
        if not depth and token in ("}", ":", "=", "!"):
            return match.start()
        depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
    raise Unfamiliar
