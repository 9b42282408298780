"""`--format json`. The format is public: add to it, and raise `VERSION` for anything else."""

from __future__ import annotations

import json
from collections import Counter
from typing import Any

from migrator.model import Call, Complexity, Finding, Flow, Place, Skipped, Strategy
from migrator.report.gate import Verdict
from migrator.report.secrets import masked
from migrator.report.standing import CallOutcome, count_standings, standing_of
from migrator.report.view import View, codes_of, count_calls

VERSION = 1


def render(view: View, verdict: Verdict | None = None) -> str:
    plan = view.plan
    document = {
        "version": VERSION,
        "summary": _summary(view),
        "calls": [_call(view, flow, call) for flow, call in view.calls],
        "half_migrated": [_finding(view, finding, blocks=True) for finding in plan.half_migrated],
        "mentions": [{**_place(view, m.place), "kind": m.kind} for m in plan.mentions],
        "skipped": [_file(view, file) for file in plan.skipped],
        "unread": [_file(view, file) for file in plan.unread],
    }
    if verdict:
        document["check"] = {
            "passed": verdict.passed and not plan.skipped,
            "tolerated": verdict.tolerated,
            "stale": verdict.stale,
            "bridged": verdict.bridged,
        }
    else:
        document["unlocks"] = dict(sorted(plan.unlocks.items()))
    return json.dumps(document, indent=2) + "\n"


def _summary(view: View) -> dict[str, Any]:
    levels = Counter(call.complexity for _, call in view.calls)
    counts = count_standings(view.plan.flows)
    direct, bridged = counts[CallOutcome.DIRECT], counts[CallOutcome.BRIDGE]
    return {
        "calls": count_calls(view.plan.flows),
        "flows": len(view.plan.flows),
        "files": len(view.files),
        "rewrites": direct + bridged,
        "strategy": {Strategy.DIRECT: direct, Strategy.BRIDGE: bridged},
        "bridged": counts[CallOutcome.BRIDGED],
        "status": view.totals,
        "complexity": {level: levels[level] for level in Complexity},
    }


def _call(view: View, flow: Flow, call: Call) -> dict[str, Any]:
    # The flow's findings, since they are what gives the call its status.
    blockers = set(flow.blockers)
    return {
        **_place(view, call.place),
        "end_line": call.last_line,
        "function": call.function,
        "flow": flow.id,
        "features": call.features,
        "complexity": call.complexity,
        "status": flow.status,
        "strategy": call.strategy,
        "rewrites": standing_of(flow, call) in (CallOutcome.DIRECT, CallOutcome.BRIDGE),
        "bridged": call.was_bridged,
        "bridge_blockers": codes_of(call.bridge_blockers),
        "findings": [_finding(view, f, blocks=f in blockers) for f in flow.findings],
    }


def _finding(view: View, finding: Finding, *, blocks: bool) -> dict[str, Any]:
    return {
        "code": finding.code,
        "status": finding.status,
        "blocks": blocks,
        "message": masked(finding.message),
        "subject": masked(finding.subject),
        **_place(view, finding.place),
        "advice": masked(finding.advice),
        "trail": [_place(view, place) for place in finding.trail],
    }


def _file(view: View, file: Skipped) -> dict[str, str]:
    return {"path": view.path(file.path), "reason": masked(file.reason)}


def _place(view: View, place: Place) -> dict[str, Any]:
    cell = {"cell": place.cell} if place.cell else {}
    return {"path": view.path(place.path), **cell, "line": place.line}
