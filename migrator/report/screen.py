"""Lines for a terminal. A user's text never meets rich's markup, and a place is never broken."""

import re
from collections.abc import Iterable, Iterator, Sequence

from rich.cells import cell_len, set_cell_size
from rich.console import Console, ConsoleOptions
from rich.segment import Segment
from rich.text import Text

from migrator.findings import Status
from migrator.model import Call, FileChange, Outcome
from migrator.report.secrets import masked
from migrator.report.sections import Item, Section
from migrator.report.view import View, counted, listed, printable
from migrator.rewrite.copies import is_copy
from migrator.source.patches import readable

Piece = str | tuple[str, str]  # text, or text and its style

COLOURS: dict[Status | Outcome, str] = {
    Status.READY: "green",
    Status.REVIEW: "yellow",
    Status.MANUAL: "red",
    Status.KEEP: "blue",
    Outcome.REWRITTEN: "green",
    Outcome.SPLIT: "cyan",
    Outcome.BRIDGED: "magenta",
    Outcome.STAYS: "blue",
    Outcome.NEEDS_YOU: "yellow",
    Outcome.LATER: "dim",
}

_WIDEST = 120  # prose is hard to read in longer lines
_PLACES_IN_BRIEF = 3


class Screen:
    def __init__(self, width: int) -> None:
        self.width = min(width, _WIDEST)
        self.lines: list[Text] = []

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Segment]:
        for line in self.lines:
            yield from line.render(console, end="\n")

    def blank(self) -> None:
        if self.lines and self.lines[-1]:
            self.lines.append(Text())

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
        self.lines.append(_text([" " * indent, *pieces]))

    def text(self, *pieces: Piece, indent: int = 0, hang: int = 0) -> None:
        """A paragraph. Lines after the first are indented by `hang` more."""
        for number, line in enumerate(_wrapped(_text(pieces), self.width - indent, hang)):
            line.rstrip()
            self.lines.append(Text(" " * (indent + hang * bool(number))) + line)

    def call(self, view: View, call: Call, mark: Piece = "") -> None:
        mark = mark or (f"{call.outcome:<9}", COLOURS[call.outcome])
        kind = f"{', '.join(call.features)} · {call.complexity}"
        place = (view.place(call.place), "bold")
        self.text(mark, "  ", place, "  ", call.function, "  ", (kind, "dim"), indent=2, hang=2)

    def section(self, view: View, section: Section, most: int | None = None) -> None:
        """With `most`, it shows that many items, and few of their places."""
        if section.items:
            self.heading(section.title, colour=section.colour)
        for item in section.items[:most]:
            label = item.code or ("☐" if section.is_checklist else "•")
            count = f"{counted(item.calls, 'call')}. " * bool(item.calls)
            self.text((label, section.colour), " ", count, *prose(item.text), indent=2, hang=2)
            self.item_details(view, item, in_full=most is None)
        if rest := section.items[most:] if most is not None else ():
            names = (f"{item.code} ({item.calls:,})" for item in rest if item.code and item.calls)
            more = f"and {len(rest):,} more: {listed(names, _PLACES_IN_BRIEF)}".rstrip(": ")
            self.text((more, "dim"), indent=2, hang=2)

    def item_details(self, view: View, item: Item, in_full: bool, indent: int = 4) -> None:
        quoted = item.places if in_full else item.places[: len(item.places) == 1]
        for place in quoted:
            self.source(view.place(place), place.text, indent)
        if item.places and not quoted:
            places = listed(map(view.place, item.places), _PLACES_IN_BRIEF)
            self.text((places, "cyan"), indent=indent)
        if item.step:
            self.text(("→ ", "dim"), *prose(item.step, "dim"), indent=indent, hang=2)

    def next(self, *commands: tuple[str, str]) -> None:
        """Each command, with what it does."""
        if commands:
            self.heading("Next")
            self.pairs([((command, "bold cyan"), effect) for command, effect in commands])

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

    def diffs(self, view: View, changes: Iterable[FileChange]) -> None:
        """A copied module is one line, or it would bury the few that matter."""
        for change in changes:
            path, data = view.path(change.path), change.after or change.before or b""
            if is_copy(change.path, data):
                verb = "goes" if change.after is None else "updated" if change.before else "new"
                size = counted(len(data.splitlines()), "line")
                self.text((f"+++ {path}", "bold"), (f"  {verb}: a copied module of {size}", "dim"))
            else:
                for line in readable(change, path).removesuffix("\n").split("\n"):
                    self.verbatim((line.removesuffix("\r"), _diff_style(line)))
            self.blank()


def prose(text: str, style: str = "") -> list[Piece]:
    """A sentence, with what it quotes in backticks set in bold."""
    parts = re.split(r"(`[^`]+`)", masked(text))
    return [(part, f"bold {style}" if index % 2 else style) for index, part in enumerate(parts)]


def _diff_style(line: str) -> str:
    if line.startswith(("--- ", "+++ ")):
        return "bold"
    return {"+": "green", "-": "red", "@": "cyan", "\\": "dim"}.get(line[:1], "")


def _text(pieces: Iterable[Piece]) -> Text:
    styled = ((piece, "") if isinstance(piece, str) else piece for piece in pieces)
    return Text.assemble(*((printable(text), style) for text, style in styled))


def _wrapped(text: Text, width: int, hang: int) -> Iterable[Text]:
    """At spaces alone, since rich would cut a word that is longer than the line."""
    starts = [0]
    for word in re.finditer(r"\S+", text.plain):
        room = width - hang * (len(starts) > 1)
        if word.start() > hang and cell_len(text.plain[starts[-1] : word.end()]) > room:
            starts.append(word.start())
    return text.divide(starts[1:])


def _length(pieces: Iterable[Piece]) -> int:
    return _text(pieces).cell_len
