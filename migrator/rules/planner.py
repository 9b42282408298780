"""Plans one call, by running each rule on it."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

from migrator.findings import Status
from migrator.model import Finding
from migrator.rewrite import builders, layout
from migrator.rewrite.edits import Replace
from migrator.rules import chain, doubles, formats, gates, params
from migrator.rules.analysis import Analysis
from migrator.rules.calls import ChatCall
from migrator.rules.draft import OVER_BUDGET, Draft, Topic, excerpt
from migrator.rules.providers import Provider
from migrator.rules.reads import Reader
from migrator.rules.settings import is_absent
from migrator.rules.shapes import Shape
from migrator.rules.surroundings import check_surroundings
from migrator.trace.calls import callee_and_arguments
from migrator.trace.memo import BudgetSpent
from migrator.trace.values import OriginKind

_MAX_OF_ONE_CODE = 4
_ALWAYS_LISTED = ("no-equivalent", "dropped-parameter", "sdk-too-old", "sdk-floor-raised")
_FEATURE_KEYS = {"tools": "tools", "functions": "tools", "response_format": "structured"}


def plan_call(analysis: Analysis, call: ChatCall, helpers: bool, forced: frozenset[Topic]) -> Draft:
    draft = Draft(analysis, call, helpers, forced)
    analysis.tracer.renew_budget()
    try:
        _plan(draft)
    except (BudgetSpent, RecursionError):
        analysis.tracer.renew_budget()
        draft.report("trace-budget", call.node, OVER_BUDGET)
    draft.findings += map(_beyond_helpers, draft.obstacles) if helpers else draft.obstacles
    kept = [finding for finding in draft.findings if finding.status is Status.KEEP]
    draft.findings = _thinned(kept or draft.findings)
    return draft


def _beyond_helpers(obstacle: Finding) -> Finding:
    is_misleading = obstacle.code == "needs-helpers"
    return replace(obstacle, code="unsupported-input") if is_misleading else obstacle


def _thinned(findings: list[Finding]) -> list[Finding]:
    """One cause shows at each step of a read, and in each caller. The first few tell it."""
    found: dict[str, dict[object, Finding]] = defaultdict(dict)
    for finding in findings:
        key = finding if finding.code in _ALWAYS_LISTED else finding.place
        if len(found[finding.code]) < _MAX_OF_ONE_CODE or key is finding:
            found[finding.code].setdefault(key, finding)
    return [finding for each in found.values() for finding in each.values()]


def _plan(draft: Draft) -> None:
    call, request = draft.call, draft.request
    if request.may_stream and ("stream" in request.keywords or call.method == "stream"):
        draft.features.add("streaming")
    is_supported = gates.check_form(draft)
    provider = Provider(draft)
    if not is_supported:
        draft.features.update(f for key, f in _FEATURE_KEYS.items() if key in request.keywords)
        return
    params.plan_keywords(draft)
    if call.method == "parse":
        formats.check_parse(draft)
    if any(finding.status is Status.KEEP for finding in draft.findings):
        return
    _retarget(draft)
    Reader(draft).run(call.node, Shape.RAW if call.view else Shape.COMPLETION)
    _ask_for_reasoning(draft)
    check_surroundings(draft)
    doubles.plan_doubles(draft)
    chain.plan_chain(draft, provider.keeps_state)
    for check in (
        gates.check_fallback,
        gates.check_stored,
        gates.check_sdk,
        gates.note_differences,
    ):
        check(draft)


def _retarget(draft: Draft) -> None:
    call, finder = draft.call, draft.analysis.finder
    for endpoint in call.endpoints:
        resource = endpoint.resource
        if client := endpoint.client:
            draft.edits.append(
                Replace(resource.module, client.outer_end, resource.end, (".responses",))
            )
        if (
            client
            and Topic.KEYWORDS not in draft.converted
            and call.node["func"].contains(resource)
        ):
            draft.edits += builders.realign(call.node, client.outer_end, resource.end, ".responses")
        is_aliased = not call.node["func"].contains(resource)
        for other in finder.calls_in(resource.module) if is_aliased else ():
            if any(each.resource is resource for each in other.endpoints):
                draft.tie(other, resource)
    if call.view and call.method == "parse":
        draft.sdk_versions.add("1.85.0")
    if not call.node["func"].contains(call.endpoints[0].resource):
        _check_callee(draft)


def _check_callee(draft: Draft) -> None:
    """A method that travels as a value must not share its name with another function."""
    callee = callee_and_arguments(draft.tracer, draft.call.node)[0]
    for origin in draft.tracer.origins(callee):
        steps = [origin.name, *(str(step.key) for step in origin.path)]
        is_method = "completions" in ".".join(steps) or (
            origin.is_opaque and origin.kind is not OriginKind.RESULT and origin.path
        )
        if not is_method and origin.kind is not OriginKind.PARTIAL and not is_absent(origin):
            draft.report(
                "mixed-origins", callee, f"{excerpt(callee)} may also be {excerpt(origin.node)}."
            )


def _ask_for_reasoning(draft: Draft) -> None:
    """Nothing is stored, so reasoning that is replayed must travel with the reply."""
    is_stored = draft.analysis.options.store and "store" not in draft.request.keywords
    is_replayed = any(draft.story.get("replays", ()))
    if (
        is_replayed
        and draft.request.reasons
        and not is_stored
        and Topic.REPLY not in draft.converted
    ):
        value = layout.quoted('["reasoning.encrypted_content"]', draft.call.node)
        draft.edits.append(params.add_keyword(draft, "include", value))
        draft.sdk_versions.add("1.77.0")
