"""A planned flow as the plain data that reports read."""

from dataclasses import replace
from itertools import chain

from migrator.config import Options
from migrator.findings import CODES, Status
from migrator.model import Call, Finding, Flow, Outcome, Provenance, Reaches, Strategy
from migrator.pipeline.grouping import Group, Grouper
from migrator.pipeline.patching import paths_of
from migrator.rewrite.copies import HELPERS
from migrator.rewrite.edits import copied_names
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
_UPGRADES = {"sdk-too-old", "pin-raised", "azure-version-raised", "deployment-as-model"}
_OF_AN_EDIT = ("dropped-parameter", "azure-version-raised")
_OUTCOMES = {
    Strategy.DIRECT: Outcome.REWRITTEN,
    Strategy.SPLIT: Outcome.SPLIT,
    Strategy.BRIDGE: Outcome.BRIDGED,
}


def describe(number: int, group: Group, listed: set[ChatCall], grouper: Grouper) -> Flow:
    options = grouper.options
    calls = calls_of(group, listed, options)
    # Those of the direct attempt come first, since the worst of them is the flow's status.
    holding = [finding for finding in group.all_findings if finding.status is not Status.READY]
    others = ((*c.split_blockers, *c.bridge_blockers, *c.assumptions, *c.notes) for c in calls)
    findings = tuple(dict.fromkeys(chain(holding, *others)))
    paths = paths_of(grouper.planner, group.chosen(options))
    return Flow(number, tuple(calls), findings, tuple(group.blockers(options)), paths)


def calls_of(group: Group, listed: set[ChatCall], options: Options) -> list[Call]:
    calls = [_call(plan, group, options) for plan in group.plans if plan.call in listed]
    is_named = not options.only or any(c.is_at(place) for c in calls for place in options.only)
    if is_named and all(call.complexity.rank <= options.max_complexity.rank for call in calls):
        return calls
    return [call.left_for_later() for call in calls]


def _call(plan: CallPlan, group: Group, options: Options) -> Call:
    node, traits, told = plan.call.node, plan.attempt.traits, plan.attempt
    attempts = {
        Strategy.DIRECT: group,
        Strategy.SPLIT: group.splits.get(plan.call),
        Strategy.BRIDGE: group.bridges.get(plan.call),
    }
    blockers = {way: tuple(each.blockers(options)) for way, each in attempts.items() if each}
    chapters = (n[:_STORY_LENGTH] for n in (told.seen_clients, told.seen_inputs, told.seen_reads))
    call = Call(
        node.place,
        node.module.source.place(node.end - 1).line,
        qualified_name(node),
        tuple(name for trait, name in _FEATURES.items() if trait in traits) or ("basic",),
        Outcome.NEEDS_YOU,
        Strategy.BRIDGE if plan.call.is_bridged else Strategy.NONE,
        was_bridged=plan.call.is_bridged,
        causes=blockers[Strategy.DIRECT],
        notes=tuple(filter(_holds_for_any_strategy, plan.findings)),
        clients=plan.clients,
        provenance=Provenance(*(tuple(dict.fromkeys(n.place for n in each)) for each in chapters)),
        split_blockers=blockers.get(Strategy.SPLIT, ()),
        bridge_blockers=blockers.get(Strategy.BRIDGE, ()),
    )
    for strategy, attempt in attempts.items():
        if attempt and not blockers[strategy]:
            return _moved(call, strategy, attempt, plan.call, options)
    return _left(call)


def _holds_for_any_strategy(finding: Finding) -> bool:
    rule = CODES[finding.code]
    is_of_an_edit = rule.family == "sdk" or rule.code in _OF_AN_EDIT
    return finding.status is Status.READY and not (is_of_an_edit or rule.direct_only)


def _moved(call: Call, strategy: Strategy, attempt: Group, own: ChatCall, options: Options) -> Call:
    plan = next(plan for plan in attempt.plans if plan.call is own)
    reviews = (f for f in attempt.all_findings if f.status is Status.REVIEW)
    needs = {
        "helpers": any(name == HELPERS for _, name in copied_names(attempt.edits)),
        "upgrade": options.upgrade and any(f.code in _UPGRADES for f in attempt.all_findings),
        "split": strategy is Strategy.SPLIT,
        "bridge": strategy is Strategy.BRIDGE and not call.was_bridged,
    }
    notes = (finding for finding in plan.findings if finding.status is Status.READY)
    return replace(
        call,
        outcome=_OUTCOMES[strategy],
        strategy=strategy,
        is_edited=bool(attempt.edits or plan.attempt.settings),
        notes=tuple(dict.fromkeys([*notes, *call.notes])),
        assumptions=tuple(f for f in reviews if not (needs["upgrade"] and f.code in _UPGRADES)),
        needs=tuple(key for key, is_needed in needs.items() if is_needed),
        reaches=plan.reach[0],
        depends_on=plan.reach[1],
    )


def _left(call: Call) -> Call:
    keeps = tuple(finding for finding in call.causes if finding.status is Status.KEEP)
    codes = {finding.code for finding in keeps}
    if "split-branch" in codes:
        return replace(call, outcome=Outcome.SPLIT, causes=keeps, reaches=Reaches.DEPENDS)
    if call.was_bridged and "ignored" not in codes:  # and for nothing
        return replace(call, causes=call.bridge_blockers or call.causes)
    if keeps:
        return replace(call, outcome=Outcome.STAYS, causes=keeps)
    # The nearest way forward, among those that the options allow.
    ways = filter(None, (call.bridge_blockers, call.split_blockers, call.causes))
    return replace(call, causes=min(ways, key=_distance))


def _distance(blockers: tuple[Finding, ...]) -> tuple[bool, int, int]:
    codes = {finding.code for finding in blockers}
    edits = sum(CODES[code].status is not Status.REVIEW for code in codes)
    return "split-unfit" in codes, edits, len(codes)
