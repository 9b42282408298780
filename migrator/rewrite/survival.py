"""Which of a file's original text is still there after some edits."""

from __future__ import annotations

from collections.abc import Iterable

from migrator.rewrite.edits import Edit, Insert, Pieces, Replace, Shift, Span, extent
from migrator.syntax.tree import Module


class Survival:
    def __init__(self, module: Module, edits: Iterable[Edit]) -> None:
        own = (edit for edit in edits if edit.module is module and not isinstance(edit, Insert))
        self._edits = [(*extent(edit), edit) for edit in own]

    def keeps(self, start: int, end: int) -> bool:
        over = [edit for first, last, edit in self._edits if first < end and start < last]
        return all(isinstance(edit, Replace) and _copies(edit.pieces, start, end) for edit in over)


def _copies(pieces: Pieces, start: int, end: int) -> bool:
    return any(
        (isinstance(piece, Span) and piece.start <= start and end <= piece.end)
        or (isinstance(piece, Shift) and _copies(piece.pieces, start, end))
        for piece in pieces
    )
