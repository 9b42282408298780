"""`--format json`. The format is public: add to it, and raise `VERSION` for anything else."""

import json
from collections import Counter
from dataclasses import replace
from typing import Any

from migrator import model
from migrator.findings import Status
from migrator.report.gate import Verdict
from migrator.report.secrets import masked
from migrator.report.view import View

VERSION = 1


def render(view: View, verdict: Verdict | None = None) -> str:
    plan = view.plan
    flows = {id(call): flow for flow in plan.flows for call in flow.calls}
    document = {
        "version": VERSION,
        "summary": _summary(view),
        "calls": [_call(view, flows[id(call)], call) for call in plan.calls],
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
        document["unlocks"] = _unlocks(view)
    return json.dumps(document, indent=2) + "\n"


def _summary(view: View) -> dict[str, Any]:
    calls, flows = view.plan.calls, view.plan.flows
    edited = Counter(call.strategy for call in calls if call.is_edited)
    statuses = Counter(flow.status for flow in flows for _ in flow.calls)
    return {
        "calls": len(calls),
        "flows": len(flows),
        "files": len({call.place.path for call in calls}),
        "rewrites": edited.total(),
        "strategy": {
            each: edited[each] for each in model.Strategy if each is not model.Strategy.NONE
        },
        "bridged": sum(
            call.was_bridged and call.outcome is model.Outcome.BRIDGED for call in calls
        ),
        "status": {status: statuses[status] for status in Status},
        "complexity": {each: sum(c.complexity is each for c in calls) for each in model.Complexity},
        "outcome": {each: len(view.having(each)) for each in model.Outcome},
        "reaches": {each: sum(call.reaches is each for call in calls) for each in model.Reaches},
    }


def _unlocks(view: View) -> dict[str, int]:
    """By the options that would give some calls their best form, how many those are."""
    options, counts = view.options, Counter[str]()
    unlocked = (call for call in view.prospects("bridge") if call.is_edited)
    needs = [{key for key in call.needs if not getattr(options, key)} for call in unlocked]
    for keys in filter(None, [*needs, set().union(*needs)]):
        counts[" ".join(f"--{key}" for key in sorted(keys))] = sum(each <= keys for each in needs)
    trusting = replace(options, accept=frozenset(["all"]))
    for flow in view.plan.flows:
        waiting = sum(call.outcome is model.Outcome.NEEDS_YOU for call in flow.calls)
        answers = set(map(options.answer_to, flow.blockers))
        if len(answers) == 1 and (answer := answers.pop()):
            counts["--{} {}".format(*answer)] += waiting
        if not any(trusting.blocks(finding.code) for finding in flow.blockers):
            counts["--accept all"] += waiting
    return dict(sorted((+counts).items()))


def _call(view: View, flow: model.Flow, call: model.Call) -> dict[str, Any]:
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
        "rewrites": call.is_edited,
        "outcome": call.outcome,
        "reaches": call.reaches,
        "depends_on": masked(call.depends_on),
        "bridged": call.was_bridged,
        "bridge_blockers": list(dict.fromkeys(f.code for f in call.bridge_blockers)),
        "split_blockers": list(dict.fromkeys(f.code for f in call.split_blockers)),
        "findings": [_finding(view, f, blocks=f in blockers) for f in flow.findings],
    }


def _finding(view: View, finding: model.Finding, *, blocks: bool) -> dict[str, Any]:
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


def _file(view: View, file: model.Skipped) -> dict[str, str]:
    return {"path": view.path(file.path), "reason": masked(file.reason)}


def _place(view: View, place: model.Place) -> dict[str, Any]:
    cell = {"cell": place.cell} if place.cell else {}
    return {"path": view.path(place.path), **cell, "line": place.line}
