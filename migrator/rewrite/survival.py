"""Which of a file's original text is still there after some edits."""

from __future__ import annotations

from collections.abc import Iterable

from migrator.rewrite.edits import Edit, Insert, Pieces, Replace, Shift, Span, extent
from migrator.trace.syntax import Module


def survives(module: Module, start: int, end: int, edits: Iterable[Edit]) -> bool:
    for edit in edits:
        if edit.module is not module or isinstance(edit, Insert):
            continue
        first, last = extent(edit)
        is_copied = isinstance(edit, Replace) and _copies(edit.pieces, start, end)
        if first < end and start < last and not is_copied:
            return False
    return True


def _copies(pieces: Pieces, start: int, end: int) -> bool:
    return any(
        (isinstance(piece, Span) and piece.start <= start and end <= piece.end)
        or (isinstance(piece, Shift) and _copies(piece.pieces, start, end))
        for piece in pieces
    )
