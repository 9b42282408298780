"""The audit screen: totals, blockers of the whole project, flows, and what to type next."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from migrator.findings import CODES, Status
from migrator.model import Complexity, Flow
from migrator.report import blocks
from migrator.report.screen import COLOURS, Piece, Screen, prose
from migrator.report.tally import by_code
from migrator.report.view import (
    View,
    accepted,
    causes,
    codes_of,
    count_calls,
    difficulty,
    notes,
    project_wide,
)
from migrator.report.words import MEANINGS, counted, mention_kind


@dataclass(frozen=True)
class _Limits:
    flows: int | None = None  # of each status
    items: int | None = None  # calls of a flow, places of a project blocker or of a mention
    blockers: int | None = None  # of a flow; under a limit, each code is shown once


_LISTED_IN_FULL = 50  # flows; a longer list is no longer read from top to bottom
_USUAL = _Limits(blockers=4)
_SHORTENED = _Limits(flows=5, items=3, blockers=2)
_BAR_WIDTH = 24


def draw(screen: Screen, view: View, *, everything: bool = False) -> None:
    plan = view.plan
    is_long = len(plan.flows) > _LISTED_IN_FULL or len(plan.mentions) > _LISTED_IN_FULL
    limits = _Limits() if everything else _SHORTENED if is_long else _USUAL
    _totals(screen, view)
    _project_blockers(screen, view, limits)
    for status in Status:
        flows = sorted((flow for flow in plan.flows if flow.status is status), key=difficulty)
        if flows:
            _flows(screen, view, flows, limits)
    blocks.half_migrated(screen, view)
    if tallies := by_code((f for f in plan.flows if f.status.rank < Status.MANUAL.rank), notes):
        screen.heading("Notes", "these hold nothing")
        blocks.tally_rows(screen, tallies)
    _mentions(screen, view, limits)
    if plan.skipped:
        screen.heading("Skipped", f"{counted(len(plan.skipped), 'file')} not audited", "red")
        screen.pairs([((view.path(file.path), "bold"), file.reason) for file in plan.skipped])
    places = [call.place for _, call in view.calls]
    blocks.notebook_hint(screen, places + [x.place for x in plan.mentions + plan.half_migrated])
    _next(screen, view, shortened=limits is _SHORTENED)


def _totals(screen: Screen, view: View) -> None:
    flows, totals = view.plan.flows, view.totals
    total = count_calls(flows)
    if not total:
        is_clean = not (view.plan.skipped or view.plan.mentions or view.plan.half_migrated)
        screen.text(("No Chat Completions calls found.", "bold green" if is_clean else "bold"))
        return
    where = f" in {counted(len(flows), 'flow')} and {counted(len(view.files), 'file')}"
    screen.text((counted(total, "Chat Completions call"), "bold"), where)
    screen.blank()
    digits = len(f"{max(totals.values()):,}")
    for status, calls in totals.items():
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
    levels = Counter(call.complexity for _, call in view.calls)
    screen.blank()
    screen.text(" · ".join(f"{levels[level]:,} {level}" for level in Complexity), indent=2)


def _project_blockers(screen: Screen, view: View, limits: _Limits) -> None:
    tallies = by_code(view.held, project_wide)
    if tallies:
        screen.heading("Project blockers", "one cause can hold many flows")
    for tally in tallies:
        code = (tally.code, f"bold {COLOURS[tally.status]}")
        screen.text(code, f"  holds {counted(tally.calls, 'call')}", indent=2)
        shown = sorted(tally.findings.values())[: limits.items]
        for message in dict.fromkeys(finding.message for finding in shown):
            screen.text(*prose(message), indent=4)
            for place in (finding.place for finding in shown if finding.message == message):
                screen.source(view.place(place), place.text, indent=4)
        blocks.more(screen, len(tally.findings) - len(shown), "place", indent=4)
        blocks.next_step(screen, tally.advice, indent=4)
        screen.blank()


def _flows(screen: Screen, view: View, flows: Sequence[Flow], limits: _Limits) -> None:
    status = flows[0].status
    detail = f"{counted(count_calls(flows), 'call')} in {counted(len(flows), 'flow')}"
    screen.heading(status.capitalize(), detail, COLOURS[status])
    shown = flows[: limits.flows]
    for flow in shown:
        _flow(screen, view, flow, limits)
    hidden = flows[len(shown) :]
    tallies = by_code(hidden, causes)
    blocks.more(screen, len(hidden), "flow", indent=2, hint="held by:" if tallies else "")
    blocks.tally_rows(screen, tallies, advise=False, indent=4)


def _flow(screen: Screen, view: View, flow: Flow, limits: _Limits) -> None:
    calls = flow.calls[: limits.items]
    for call in calls:
        # A filled dot is a flow that `apply` rewrites; a plus is a further call of the same flow.
        mark = "+" if call is not calls[0] else "●" if flow.rewrites else "○"
        blocks.call_row(screen, view, call, (mark, COLOURS[flow.status]))
    blocks.more(screen, len(flow.calls) - len(calls), "call", indent=4)
    own = [finding for finding in causes(flow) if not CODES[finding.code].project_wide]
    shown = own
    if limits.blockers:
        firsts = [next(f for f in own if f.code == code) for code in codes_of(own)]
        shown = firsts[: limits.blockers]
    for finding in shown:
        blocks.finding_block(screen, view, finding, indent=4, below=flow.calls)
    blocks.more(screen, len(own) - len(shown), "blocker", indent=4, hint="explain lists them")
    remarks = {"project blocker": project_wide(flow)}
    if flow.status.rank < Status.MANUAL.rank:
        remarks |= {"accepted": accepted(flow), "notes": notes(flow)}
    for label, findings in remarks.items():
        if findings:
            screen.text((f"{label}: {', '.join(codes_of(findings))}", "dim"), indent=4, hang=2)
    if not flow.selected and not flow.blockers:
        screen.text(("left for a later stage", "dim"), indent=4)
    if own:
        screen.blank()


def _mentions(screen: Screen, view: View, limits: _Limits) -> None:
    mentions = view.plan.mentions
    if mentions:
        screen.heading("Mentions", "other uses of Chat, never rewritten")
    for kind, number in Counter(mention.kind for mention in mentions).most_common():
        screen.text((mention_kind(kind), "bold"), f"  {counted(number, 'place')}", indent=2)
        places = [mention.place for mention in mentions if mention.kind == kind][: limits.items]
        for place in places:
            screen.source(view.place(place), place.text, indent=4)
        blocks.more(screen, number - len(places), "place", indent=4)


def _next(screen: Screen, view: View, *, shortened: bool) -> None:
    commands: list[tuple[str, str]] = []
    if calls := count_calls(view.rewritten):
        commands.append((view.command("diff"), f"shows the rewrite of {counted(calls, 'call')}"))
        commands.append((view.command("apply"), "writes it"))
    if held := view.held:
        commands.append((view.explain_command(held[0].calls[0].place), "traces a held call"))
    if not commands and view.plan.flows and not view.deferred:
        commands.append(("migrator check", "keeps new Chat calls out"))
    if shortened:
        commands.append((view.command("audit", "--all"), "lists everything"))
    rows: list[tuple[Piece, str]] = [((command, "bold cyan"), text) for command, text in commands]
    if rows := rows + blocks.unlock_rows(view):
        screen.heading("Next")
        screen.pairs(rows)
