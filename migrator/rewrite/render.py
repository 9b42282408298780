"""Composes nested replacements into the outermost ones, and loses no comment on the way."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping

from migrator.rewrite import layout
from migrator.rewrite.edits import Pieces, Replace, Shift, Span, Symbol
from migrator.syntax.tree import Module

Splice = tuple[int, int, str]


class Conflict(Exception):
    """Two edits overlap, and neither holds the other."""


def _rank(edit: Replace) -> tuple[int, bool, int, bool]:
    """Insertions first, then outer before inner. An edit that wraps its whole range is outer."""
    return edit.start, edit.end > edit.start, -edit.end, not wraps(edit)


def wraps(edit: Replace) -> bool:
    return _wraps(edit.pieces, edit)


def _wraps(pieces: Pieces, edit: Replace) -> bool:
    nested = (_wraps(piece.pieces, edit) for piece in pieces if isinstance(piece, Shift))
    return Span(edit.start, edit.end) in pieces or any(nested)


class Renderer:
    def __init__(self, module: Module, edits: list[Replace], names: Mapping[Symbol, str]) -> None:
        self.module = module
        self.text = layout.protected(module)
        self.edits = sorted(edits, key=_rank)
        self.starts = [edit.start for edit in self.edits]
        self.names = names

    def splices(self) -> list[Splice]:
        found: list[Splice] = []
        for position in self.outermost(Span(-1, len(self.text) + 1), 0):
            edit = self.edits[position]
            text = self.pieces(edit.pieces, position + 1)
            found += self.rescue(edit, text, found)
            found.append((edit.start, edit.end, text))
        found.sort(key=lambda splice: (splice[0], splice[1] > splice[0]))
        return [
            (start, end, text.replace(layout.STRING_NEWLINE, "\n")) for start, end, text in found
        ]

    def outermost(self, within: Span, first: int) -> list[int]:
        found, cursor = [], within.start
        for position in range(max(first, bisect_left(self.starts, within.start)), len(self.edits)):
            edit = self.edits[position]
            if edit.start >= within.end:
                break
            is_beside = edit.start == edit.end == within.start
            if edit.start >= cursor and edit.end <= within.end and not is_beside:
                found.append(position)
                cursor = edit.end
            elif edit.start < cursor < edit.end:
                raise Conflict(self.module.source.place(edit.start))
        return found

    def span(self, span: Span, first: int) -> str:
        parts, cursor = [], span.start
        for position in self.outermost(span, first):
            edit = self.edits[position]
            parts += [self.text[cursor : edit.start], self.pieces(edit.pieces, position + 1)]
            cursor = edit.end
        return "".join([*parts, self.text[cursor : span.end]])

    def pieces(self, pieces: Pieces, first: int) -> str:
        parts = []
        for piece in pieces:
            match piece:
                case Span():
                    parts.append(self.span(piece, first))
                case Symbol():
                    parts.append(self.names[piece])
                case Shift():
                    parts.append(shift(self.pieces(piece.pieces, first), piece.old, piece.new))
                case _:
                    parts.append(piece)
        return "".join(parts)

    def rescue(self, edit: Replace, text: str, earlier: list[Splice]) -> list[Splice]:
        """Comments that an edit swallowed go on their own lines, above it."""
        had = Counter(layout.comments(self.module, edit.start, edit.end))
        lost = [comment for comment in had if comment not in text]
        if not lost:
            return []
        at = layout.line_start(self.module, edit.start)
        for start, end, _ in [*reversed(earlier), (0, 0, "")]:
            at = layout.line_start(self.module, start) if start < at < end else at
            while self.text.endswith("\\\n", 0, at):
                at = layout.line_start(self.module, at - 1)
        indent = layout.indent_at(self.module, at)
        return [(at, at, "".join(f"{indent}{comment}\n" for comment in lost))]


def shift(text: str, old: str, new: str) -> str:
    first, *rest = text.split("\n")
    moved = (
        new + line[len(old) :] if line.strip() and line.startswith(old) else line for line in rest
    )
    return "\n".join([first, *moved])
