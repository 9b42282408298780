"""The top of the audit screen: what `apply` would do, and what concerns the whole project."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable

from migrator.findings import CODES
from migrator.model import Complexity, Finding, Place
from migrator.report import blocks, outlook
from migrator.report.screen import COLOURS, Piece, Screen, prose
from migrator.report.standing import CallOutcome
from migrator.report.step_screen import draw_places
from migrator.report.steps import steps_for
from migrator.report.tally import Tally, by_code
from migrator.report.view import View, count_calls, move_first
from migrator.report.words import MEANINGS, counted

_BAR_WIDTH = 24


def draw_totals(screen: Screen, view: View) -> None:
    plan = view.plan
    total = count_calls(plan.flows)
    if not total:
        is_clean = not (plan.skipped or plan.unread or plan.mentions or plan.half_migrated)
        screen.text(("No Chat Completions calls found.", "bold green" if is_clean else "bold"))
        return
    where = f" in {counted(len(plan.flows), 'flow')} and {counted(len(view.files), 'file')}"
    screen.text((counted(total, "Chat Completions call"), "bold"), where)
    rows: list[tuple[Piece, str]] = []
    if bridged := count_calls(view.having(CallOutcome.BRIDGED)):
        rows.append((("Bridged already", "bold"), counted(bridged, "call")))
    rows.append((("Now", "bold"), f"apply moves {outlook.now(view)}"))
    if moves := outlook.after_init(view):
        rows.append((("After migrator init", "bold green"), f"apply moves {moves}"))
    screen.blank()
    screen.pairs(rows)
    screen.blank()
    _bars(screen, view, total)
    levels = Counter(call.complexity for _, call in view.calls)
    screen.blank()
    screen.text(" · ".join(f"{levels[level]:,} {level}" for level in Complexity), indent=2)


def _bars(screen: Screen, view: View, total: int) -> None:
    digits = len(f"{max(view.totals.values()):,}")
    for status, calls in view.totals.items():
        filled = max(round(_BAR_WIDTH * calls / total), 1) if calls else 0
        colour = COLOURS[status] if calls else "dim"
        screen.text(
            (f"{status:<8}", colour),
            ("━" * filled, colour),
            ("·" * (_BAR_WIDTH - filled), "dim"),
            (f" {calls:>{digits},}  ", "bold" if calls else "dim"),
            (MEANINGS[status], "dim"),
            indent=2,
            hang=8,
        )


def draw_urgent(screen: Screen, view: View, places: int | None) -> None:
    tallies = by_code(view.plan.flows, move_first)
    if tallies:
        screen.heading("Move first", "their model is ending, or needs Responses", "magenta")
    for tally in tallies:
        screen.text((tally.code, "bold magenta"), f"  {counted(tally.calls, 'call')}", indent=2)
        # Every model is named, since each has a date of its own.
        for cause in (cause for step in steps_for(tally.findings) for cause in step.causes):
            screen.text(*prose(cause.finding.message), indent=4)
            draw_places(screen, view, "at", cause.places[:places], indent=4)
            blocks.more(screen, len(cause.places) - len(cause.places[:places]), "place", indent=4)
        blocks.next_step(screen, tally.advice, indent=4)
        screen.blank()


def draw_project_blockers(screen: Screen, view: View, places: int | None) -> None:
    tallies = by_code(view.held, lambda flow: _project_wide(view.holds(flow)))
    if tallies:
        screen.heading("Project blockers", "one cause can hold many flows")
    for tally in tallies:
        code = (tally.code, f"bold {COLOURS[tally.status]}")
        screen.text(code, f"  holds {counted(tally.calls, 'call')}", indent=2)
        _findings(screen, view, tally, places)


def _project_wide(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if CODES[finding.code].project_wide]


def _findings(screen: Screen, view: View, tally: Tally, limit: int | None) -> None:
    found = tally.by_place
    by_message: defaultdict[str, list[Place]] = defaultdict(list)
    for finding in found[:limit]:
        by_message[finding.message].append(finding.place)
    for message, places in by_message.items():
        screen.text(*prose(message), indent=4)
        for place in places:
            screen.source(view.place(place), place.text, indent=4)
    blocks.more(screen, len(found) - len(found[:limit]), "place", indent=4)
    blocks.next_step(screen, tally.advice, indent=4)
    screen.blank()
