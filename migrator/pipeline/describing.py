"""A planned flow as the plain data that reports read."""

from __future__ import annotations

from dataclasses import replace

from migrator.config import Options
from migrator.findings import CODES, Status, sdk
from migrator.model import Call, Finding, Flow, Provenance, Strategy
from migrator.pipeline.grouping import Group, Grouper
from migrator.pipeline.patching import paths_of
from migrator.pipeline.strategies import strategies_in
from migrator.rules.planner import CallPlan
from migrator.rules.shared.attempt import Trait
from migrator.rules.shared.finder import ChatCall
from migrator.syntax.scopes import qualified_name

_STORY_LENGTH = 12
_FEATURES = {
    Trait.TUNED: "params",
    Trait.STREAMED: "streaming",
    Trait.MEDIA: "vision",
    Trait.STRUCTURED: "structured",
    Trait.HISTORY: "multi-turn",
    Trait.TOOLS: "tools",
}


def describe(number: int, group: Group, listed: set[ChatCall], grouper: Grouper) -> Flow:
    options = grouper.options
    strategies = strategies_in(group, options)
    findings = _findings(group, strategies)
    calls = tuple(
        _call(plan, group, findings, strategies[plan.call], options)
        for plan in group.plans
        if plan.call in listed
    )
    paths = paths_of(grouper.planner, group.chosen(options))
    flow = Flow(number, calls, tuple(findings), tuple(group.blockers(options)), True, paths)
    is_named = any(call.is_at(place) for call in calls for place in options.only)
    is_due = flow.complexity.rank <= options.max_complexity.rank and (is_named or not options.only)
    return replace(flow, selected=is_due)


def _findings(group: Group, strategies: dict[ChatCall, Strategy]) -> list[Finding]:
    """Those of the direct attempt come first, since the worst of them is the flow's status."""
    found = group.all_findings
    if group.plans[0].is_kept or {Strategy.BRIDGE, Strategy.SPLIT} & set(strategies.values()):
        found = list(filter(_is_true_without_direct_rewrite, found))
    for call, split in group.splits.items():
        found += split.all_findings if strategies[call] is Strategy.SPLIT else []
    for call, bridge in group.bridges.items():
        is_taken = strategies[call] is Strategy.BRIDGE
        found += [f for f in bridge.all_findings if is_taken or f.status is not Status.READY]
    return list(dict.fromkeys(found))


def _is_true_without_direct_rewrite(finding: Finding) -> bool:
    """The bridge has a floor of its own."""
    is_floor = finding.code in sdk.CODES and finding.status is Status.READY
    return not is_floor and not CODES[finding.code].direct_only


def _call(
    plan: CallPlan, group: Group, findings: list[Finding], strategy: Strategy, options: Options
) -> Call:
    """A call lists what holds its flow, even where another of the flow's calls found it."""
    node, bridge = plan.call.node, group.bridges.get(plan.call)
    split = group.splits.get(plan.call)
    own = {*plan.findings, *(f for each in (split, bridge) if each for f in each.all_findings)}
    traits, told = plan.attempt.traits, plan.attempt.provenance
    chapters = (nodes[:_STORY_LENGTH] for nodes in (told.client, told.input, told.result))
    return Call(
        node.place,
        node.module.source.place(node.end - 1).line,
        qualified_name(node),
        tuple(name for trait, name in _FEATURES.items() if trait in traits) or ("basic",),
        tuple(f for f in findings if f in own or f.status is not Status.READY),
        Provenance(*(tuple(dict.fromkeys(each.place for each in nodes)) for nodes in chapters)),
        strategy,
        was_split=any(finding.code == "split-branch" for finding in plan.findings),
        split_blockers=tuple(split.blockers(options)) if split else (),
        was_bridged=plan.call.is_bridged,
        bridge_blockers=tuple(bridge.blockers(options)) if bridge else (),
    )
