"""Lines for a terminal, laid out at the width of the console that prints them.

Text becomes segments directly, so it never meets rich's markup, and a thousand flows cost
milliseconds. Lines break only at spaces: a place can always be copied whole.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from rich.cells import cell_len, set_cell_size
from rich.console import Console, ConsoleOptions
from rich.segment import Segment
from rich.style import Style

from migrator.findings import Status
from migrator.report.secrets import masked
from migrator.report.words import printable

Piece = str | tuple[str, str]  # text, or text and its style

COLOURS = {
    Status.READY: "green",
    Status.REVIEW: "yellow",
    Status.MANUAL: "red",
    Status.KEEP: "blue",
}
_WIDEST = 120  # prose is hard to read in longer lines
_WORD = re.compile(r" +|[^ ]+")


class Screen:
    def __init__(self, width: int) -> None:
        self.width = min(width, _WIDEST)
        self._lines: list[list[Segment]] = []

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Segment]:
        for line in self._lines:
            yield from Segment.simplify(line)
            yield Segment.line()

    def blank(self) -> None:
        if self._lines and self._lines[-1]:
            self._lines.append([])

    def heading(self, title: str, detail: str = "", colour: str = "") -> None:
        self.blank()
        pieces = [(title, f"bold {colour}"), (f"  {detail} " if detail else " ", "")]
        room = self.width - _length(pieces)
        if room < 0:
            self.text(pieces[0], f"  {detail}")
        else:
            self.verbatim(*pieces, ("─" * room, "dim"))

    def verbatim(self, *pieces: Piece, indent: int = 0) -> None:
        """One line, never wrapped or cut: a command to copy, or a line of a diff."""
        self._lines.append(_segments([" " * indent, *pieces]))

    def text(self, *pieces: Piece, indent: int = 0, hang: int = 0) -> None:
        """A paragraph. Lines after the first are indented by `hang` more."""
        line, used, gap = [Segment(" " * indent)], indent, ""
        for word in _words(_segments(pieces)):
            if word[0].text.startswith(" "):
                gap += word[0].text
                continue
            size = sum(segment.cell_length for segment in word)
            if used + len(gap) + size > self.width and used > indent + hang:
                self._lines.append(line)
                line, used, gap = [Segment(" " * (indent + hang))], indent + hang, ""
            line += [Segment(gap), *word]
            used, gap = used + len(gap) + size, ""
        self._lines.append(line)

    def row(self, mark: Piece, place: Piece, name: str, right: Piece) -> None:
        """A list item with `right` against the margin. A long one breaks after `place`."""
        left: list[Piece] = ["  ", mark, " ", place, "  ", name]
        hang = _length(left[:3])
        if _length([*left, right]) + 2 > self.width:
            self.verbatim(*left[:4])
            left = [" " * hang, name]
        room = self.width - _length([*left, right])
        if room >= 2:
            self.verbatim(*left, " " * room, right)
        else:
            self.text(name, "  ", right, indent=hang)

    def source(self, place: str, code: str, indent: int = 0) -> None:
        """A place and its line of code, which is cut at the margin."""
        label: list[Piece] = [(place, "cyan"), " "] if place else []
        is_cramped = self.width - indent - _length(label) < min(32, cell_len(code) + 2)
        if label and (is_cramped or not code):
            self.verbatim(label[0], indent=indent)
            label = []
        if code:
            room = max(self.width - indent - _length(label) - 2, 8)
            code = printable(code[: 2 * _WIDEST])
            if cell_len(code) > room:
                code = set_cell_size(code, room - 1) + "…"
            self.verbatim(*label, ("│ ", "dim"), code, indent=indent)

    def pairs(self, rows: Sequence[tuple[Piece, str]], indent: int = 2) -> None:
        """Labels that are never wrapped, each with a text in a column beside or below it."""
        sizes = [_length([label]) for label, _ in rows]
        column = max((size for size in sizes if size <= self.width * 0.6), default=0) + 2
        for (label, text), size in zip(rows, sizes, strict=True):
            if size < column:
                self.text(label, " " * (column - size), *prose(text), indent=indent, hang=column)
            else:
                self.verbatim(label, indent=indent)
                self.text(*prose(text), indent=indent + column)

    def diff(self, text: str, indent: int = 0) -> None:
        lines = [line.removesuffix("\r") for line in text.removesuffix("\n").split("\n")]
        for line in lines:
            self.verbatim((line, _diff_style(line)), indent=indent)


def prose(text: str, style: str = "") -> list[Piece]:
    """A sentence, with what it quotes in backticks set in bold."""
    parts = re.split(r"(`[^`]+`)", masked(text))
    return [(part, f"bold {style}" if index % 2 else style) for index, part in enumerate(parts)]


def _diff_style(line: str) -> str:
    if line.startswith(("--- ", "+++ ")):
        return "bold"
    return {"+": "green", "-": "red", "@": "cyan", "\\": "dim"}.get(line[:1], "")


def _segments(pieces: Iterable[Piece]) -> list[Segment]:
    styled = ((piece, "") if isinstance(piece, str) else piece for piece in pieces)
    return [
        Segment(printable(text), Style.parse(style) if style else None)
        for text, style in styled
        if text
    ]


def _length(pieces: Iterable[Piece]) -> int:
    return sum(segment.cell_length for segment in _segments(pieces))


def _words(segments: Iterable[Segment]) -> Iterator[list[Segment]]:
    """Runs of spaces and whole words, which may change style midway."""
    word: list[Segment] = []
    for text, style, _ in segments:
        for part in _WORD.findall(text):
            if not part.startswith(" "):
                word.append(Segment(part, style))
                continue
            if word:
                yield word
            yield [Segment(part)]
            word = []
    if word:
        yield word
