"""The parts that several terminal screens share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from migrator.model import Call, FileChange, Finding, Place
from migrator.report import outlook
from migrator.report.screen import COLOURS, Piece, Screen, prose
from migrator.report.standing import CallOutcome
from migrator.report.tally import Tally
from migrator.report.view import View
from migrator.report.words import counted

_MARKS = {CallOutcome.DIRECT: "●", CallOutcome.BRIDGE: "◆", CallOutcome.BRIDGED: "◇"}


def mark_of(standing: CallOutcome) -> str:
    """A filled mark is a call that `apply` changes."""
    return _MARKS.get(standing, "○")


def command_row(command: str, effect: str) -> tuple[Piece, str]:
    return (command, "bold cyan"), effect


def call_row(screen: Screen, view: View, call: Call, mark: Piece) -> None:
    kind = (f"{', '.join(call.features)} · {call.complexity}", "dim")
    screen.row(mark, (view.place(call.place), "bold"), call.function, kind)


def finding_block(
    screen: Screen, view: View, finding: Finding, indent: int, below: Sequence[Call] = ()
) -> None:
    """`below` holds the calls just listed: a lone call's place is not said twice."""
    is_at_call = [call.place for call in below] == [finding.place]
    code = (finding.code, COLOURS[finding.status])
    screen.text(code, "  ", *prose(finding.message), indent=indent, hang=2)
    screen.source("" if is_at_call else view.place(finding.place), finding.place.text, indent)
    next_step(screen, finding.advice, indent)


def next_step(screen: Screen, advice: str, indent: int) -> None:
    screen.text(("→ ", "dim"), *prose(advice, "dim"), indent=indent, hang=2)


def more(screen: Screen, hidden: int, noun: str, indent: int, hint: str = "") -> None:
    if hidden > 0:
        text = f"… and {counted(hidden, 'more ' + noun)}"
        screen.text((f"{text}; {hint}" if hint else text, "dim"), indent=indent)


def tally_rows(
    screen: Screen, tallies: Sequence[Tally], *, advise: bool = True, indent: int = 2
) -> None:
    rows: list[tuple[Piece, str]] = []
    for tally in tallies:
        text = counted(tally.calls, "call") + (f". {tally.advice}" if advise else "")
        rows.append(((tally.code, COLOURS[tally.status]), text))
    screen.pairs(rows, indent)


def half_migrated(screen: Screen, view: View) -> None:
    if findings := view.plan.half_migrated:
        screen.heading("Half migrated", "Responses code that still has a Chat form", "red")
        for finding in findings:
            finding_block(screen, view, finding, indent=2)
            screen.blank()


def init_rows(view: View) -> list[tuple[Piece, str]]:
    if calls := outlook.unlocked_by_init(view):
        more = counted(calls, "more call")
        return [command_row("migrator init", f"asks a few questions, and unlocks {more}")]
    return []


def unlock_rows(view: View) -> list[tuple[Piece, str]]:
    return [
        ((option, "yellow"), outlook.effect(view, option, calls))
        for option, calls in outlook.options_to_add(view)
    ]


def unread(screen: Screen, view: View) -> None:
    if files := view.plan.unread:
        screen.heading("Not read", f"{counted(len(files), 'file')} that you named", "yellow")
        screen.pairs([((view.path(file.path), "bold"), file.reason) for file in files])


def diffs(
    screen: Screen, view: View, changes: Iterable[FileChange], *, with_new_files: bool = True
) -> None:
    """A new file is a module of ours, which would bury the few lines of one flow."""
    from migrator.source.patches import readable

    for change in changes:
        path = view.path(change.path)
        if change.before is None and not with_new_files:
            size = counted(len(change.after.splitlines()), "line")
            screen.text((f"+++ {path}", "bold"), (f"  a new module of {size}", "dim"))
        else:
            screen.diff(readable(change, path))
        screen.blank()


def notebook_hint(screen: Screen, places: Iterable[Place]) -> None:
    if any(place.cell for place in places):
        screen.blank()
        screen.text(("A place in a notebook is PATH:CELL:LINE, counting every cell from 1.", "dim"))
