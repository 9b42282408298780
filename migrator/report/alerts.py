"""A plan as a flat list of alerts on lines, for the formats that annotate code."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from migrator.findings import Status
from migrator.model import Call, Finding, Flow, Place
from migrator.report.gate import Verdict
from migrator.report.standing import CallOutcome, standing_of
from migrator.report.view import View, causes, move_first
from migrator.report.words import mention_kind

# The rules of alerts that no finding code stands behind.
READY_CALL = "ready-call"
MENTION = "mention"

_PROSPECTS = {
    CallOutcome.DIRECT: "`migrator apply` can rewrite it.",
    CallOutcome.BRIDGE: "`migrator apply` can move it by the bridge, and not directly.",
    CallOutcome.BRIDGED: "It goes through the bridge already.",
    CallOutcome.LATER: "It is left for a later stage.",
}


@dataclass(frozen=True)
class Alert:
    rule: str  # a finding code, READY_CALL or MENTION
    level: str  # error, warning or note
    place: Place
    last_line: int
    message: str
    related: tuple[Finding, ...] = ()


def alerts(view: View, verdict: Verdict | None) -> Iterator[Alert]:
    """What fails `check` is an error. An audit warns, and only notes what stays on Chat."""
    for flow, call in view.calls:
        standing = standing_of(flow, call)
        passes = call.was_bridged or flow.status is Status.KEEP
        level = "error" if verdict else "note" if passes else "warning"
        blockers = view.holds(flow) if standing is CallOutcome.HELD else causes(flow)
        sentences = [_describe(flow, call), verdict.excess(call) if verdict else ""]
        sentences.append(_PROSPECTS.get(standing, ""))
        if blockers:
            first = blockers[0]
            where = "" if first.place == call.place else f"See {view.place(first.place)}."
            sentences += [first.message, where, first.advice]
        sentences += dict.fromkeys(note.message for note in move_first(flow))
        rule = blockers[0].code if blockers else READY_CALL
        message = _located(call.place, " ".join(filter(None, sentences)))
        yield Alert(rule, level, call.place, call.last_line, message, tuple(blockers))
    for finding in view.plan.half_migrated:
        message = _located(finding.place, f"{finding.message} {finding.advice}")
        yield Alert(finding.code, "error", finding.place, finding.place.line, message)
    for mention in view.plan.mentions:
        message = f"Chat Completions through {mention_kind(mention.kind)} is never rewritten."
        place = mention.place
        yield Alert(MENTION, "note", place, place.line, _located(place, message))


def _describe(flow: Flow, call: Call) -> str:
    return f"Chat Completions call in {call.function} ({flow.status}; {', '.join(call.features)})."


def _located(place: Place, message: str) -> str:
    """A cell's line is not a line of the file, so only the message can carry it."""
    return f"Cell {place.cell}, line {place.line}: {message}" if place.cell else message
