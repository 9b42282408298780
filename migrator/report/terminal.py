"""The audit screen: totals, blockers of the whole project, flows, and what to type next."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from migrator.findings import CODES, Status
from migrator.model import Finding, Flow
from migrator.report import blocks, overview
from migrator.report.screen import COLOURS, Screen
from migrator.report.standing import CallOutcome, count_rewrites, standing_of
from migrator.report.steps import steps_for
from migrator.report.tally import by_code
from migrator.report.view import (
    MOVE_FIRST,
    View,
    accepted,
    causes,
    codes_of,
    count_calls,
    difficulty,
    notes,
)
from migrator.report.words import counted, mention_kind


@dataclass(frozen=True)
class _Limits:
    flows: int | None = None  # of each status
    items: int | None = None  # calls of a flow, places of a project blocker or of a mention
    blockers: int | None = None  # of a flow; under a limit, each code is shown once


_LISTED_IN_FULL = 50  # flows; a longer list is no longer read from top to bottom
_USUAL = _Limits(blockers=4)
_SHORTENED = _Limits(flows=5, items=3, blockers=2)
_URGENT_PLACES = 4
_BRIDGED = (CallOutcome.BRIDGE, CallOutcome.BRIDGED)


def draw(screen: Screen, view: View, *, everything: bool = False) -> None:
    plan = view.plan
    is_long = len(plan.flows) > _LISTED_IN_FULL or len(plan.mentions) > _LISTED_IN_FULL
    limits = _Limits() if everything else _SHORTENED if is_long else _USUAL
    overview.draw_totals(screen, view)
    overview.draw_urgent(screen, view, None if everything else _URGENT_PLACES)
    overview.draw_project_blockers(screen, view, limits.items)
    unbridged = view.having(*(standing for standing in CallOutcome if standing not in _BRIDGED))
    for status in Status:
        flows = [flow for flow in unbridged if flow.status is status]
        _flows(screen, view, status.capitalize(), COLOURS[status], flows, limits)
        if status is Status.READY:
            _flows(screen, view, "By the bridge", "cyan", view.having(CallOutcome.BRIDGE), limits)
    _flows(screen, view, "Bridged already", "cyan", view.having(CallOutcome.BRIDGED), limits)
    blocks.half_migrated(screen, view)
    near = [flow for flow in unbridged if flow.status.rank < Status.MANUAL.rank]
    if tallies := by_code(near + view.having(*_BRIDGED), _plain_notes):
        screen.heading("Notes", "these hold nothing")
        blocks.tally_rows(screen, tallies)
    _mentions(screen, view, limits)
    if plan.skipped:
        screen.heading("Skipped", f"{counted(len(plan.skipped), 'file')} not audited", "red")
        screen.pairs([((view.path(file.path), "bold"), file.reason) for file in plan.skipped])
    blocks.unread(screen, view)
    places = [call.place for _, call in view.calls]
    blocks.notebook_hint(screen, places + [x.place for x in plan.mentions + plan.half_migrated])
    _next(screen, view, shortened=limits is _SHORTENED)


def _plain_notes(flow: Flow) -> list[Finding]:
    return [note for note in notes(flow) if note.code not in MOVE_FIRST]


def _flows(
    screen: Screen, view: View, title: str, colour: str, flows: Sequence[Flow], limits: _Limits
) -> None:
    if not flows:
        return
    detail = f"{counted(count_calls(flows), 'call')} in {counted(len(flows), 'flow')}"
    screen.heading(title, detail, colour)
    flows = sorted(flows, key=difficulty)
    shown = flows[: limits.flows]
    for flow in shown:
        _flow(screen, view, flow, colour, limits)
    hidden = flows[len(shown) :]
    tallies = by_code(hidden, causes)
    blocks.more(screen, len(hidden), "flow", indent=2, hint="blockers:" if tallies else "")
    blocks.tally_rows(screen, tallies, advise=False, indent=4)


def _flow(screen: Screen, view: View, flow: Flow, colour: str, limits: _Limits) -> None:
    calls = flow.calls[: limits.items]
    standing = standing_of(flow, calls[0])
    for call in calls:
        # A plus is a further call of the same flow.
        mark = blocks.mark_of(standing) if call is calls[0] else "+"
        blocks.call_row(screen, view, call, (mark, colour))
    blocks.more(screen, len(flow.calls) - len(calls), "call", indent=4)
    if standing in _BRIDGED:
        _not_direct(screen, view, flow, limits)
        return
    holds = view.holds(flow) if standing is CallOutcome.HELD else causes(flow)
    wide = [f for f in holds if CODES[f.code].project_wide and standing is CallOutcome.HELD]
    own = [finding for finding in holds if finding not in wide]
    shown = [step.first for step in steps_for(own)][: limits.blockers] if limits.blockers else own
    for finding in shown:
        blocks.finding_block(screen, view, finding, indent=4, below=flow.calls)
    blocks.more(screen, len(own) - len(shown), "blocker", indent=4, hint="explain lists them")
    remarks = {"project blocker": wide}
    remarks["also" if flow.status is Status.KEEP else "also, for a direct rewrite"] = [
        finding for finding in flow.blockers if finding.code not in codes_of(holds)
    ]
    if flow.status.rank < Status.MANUAL.rank:
        remarks |= {"accepted": accepted(flow, view.options), "notes": _plain_notes(flow)}
    for label, findings in remarks.items():
        if findings:
            screen.text((f"{label}: {', '.join(codes_of(findings))}", "dim"), indent=4, hang=2)
    if standing is CallOutcome.LATER:
        screen.text(("left for a later stage", "dim"), indent=4)
    if own:
        screen.blank()


def _not_direct(screen: Screen, view: View, flow: Flow, limits: _Limits) -> None:
    """What keeps bridged calls from a direct rewrite. None of it needs doing, so it is brief."""
    if limits.blockers and flow.blockers:
        codes = ", ".join(codes_of(step.first for step in steps_for(flow.blockers)))
        screen.text((f"no direct rewrite: {codes}", "dim"), indent=4, hang=2)
        return
    for finding in flow.blockers:
        blocks.finding_block(screen, view, finding, indent=4, below=flow.calls)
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
    if calls := count_rewrites(view.rewritten):
        commands.append((view.command("diff"), f"shows the rewrite of {counted(calls, 'call')}"))
        commands.append((view.command("apply"), "writes it"))
    bridged = [flow for flow in view.having(*_BRIDGED) if flow.blockers]
    if held := view.held:
        commands.append(
            (view.explain_command(held[0].calls[0].place), "says what a held call needs")
        )
    elif bridged:
        place = min(bridged, key=difficulty).calls[0].place
        commands.append((view.explain_command(place), "says what a direct rewrite needs"))
    if any("unknown-host" in codes_of(flow.blockers) for flow in held + bridged):
        commands.append(("migrator probe URL --model NAME", "asks a host if it serves Responses"))
    if view.plan.flows and not held and not view.left_for_later([]):
        commands.append(("migrator check", "keeps new Chat calls out"))
    if shortened:
        commands.append((view.command("audit", "--all"), "lists everything"))
    rows = [blocks.command_row(*command) for command in commands]
    if rows := blocks.init_rows(view) + rows + blocks.unlock_rows(view):
        screen.heading("Next")
        screen.pairs(rows)
