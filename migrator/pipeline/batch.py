"""Plans some candidate files. Each call gets the first strategy that is proved and allowed."""

from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from migrator.config import Options
from migrator.model import Call, Finding, Flow, Mention, Outcome, Place, Skipped
from migrator.pipeline.describing import calls_of, describe
from migrator.pipeline.grouping import Group, Grouper, in_order
from migrator.pipeline.last_check import hold_faulty, hold_unrenderable
from migrator.pipeline.patching import Rewritten, rewrite_flows
from migrator.pipeline.scan import Scan
from migrator.rules import mentions
from migrator.rules.leftovers import half_migrated
from migrator.rules.planner import CallPlan, Planner
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.finder import ChatCall
from migrator.source.paths import excluded_by
from migrator.syntax.tree import Module


class Planned(NamedTuple):
    flows: dict[tuple[str, int], Flow]  # by the place of the first call; ids count from 0
    half_migrated: set[Finding]
    mentions: set[Mention]
    skipped: set[Skipped]
    touched: set[str]  # the files that it planned, and those of its calls and its edits


class Batch:
    def __init__(self, scan: Scan, options: Options, planner: Planner) -> None:
        self.scan, self.options, self.planner = scan, options, planner
        self.analysis = self.planner.analysis
        self.modules: list[Module] = []
        self.calls: set[ChatCall] = set()
        self.groups: list[Group] = []

    def plan(self, paths: Collection[str], tick: Callable[[], None] = lambda: None) -> Planned:
        """It ticks when a file is parsed, and again when its calls are planned."""
        grouper = Grouper(self.planner, self.scan.selected, self.options)
        for calls in [self._calls_in(path, tick) for path in sorted(paths)]:
            for call in calls:
                grouper.plan(call)
            tick()
        calls = sorted(self.calls, key=in_order)
        self.groups = groups = decide(grouper, calls)
        faults = (f for module in self.modules for f in half_migrated(self.analysis.finder, module))
        firsts = (group.plans[0].call.node.order for group in groups)
        flows = (describe(n, group, self.calls, grouper) for n, group in enumerate(groups))
        return Planned(
            dict(zip(firsts, flows, strict=True)),
            {finding for finding in faults if finding.place.path in self.scan.selected},
            {mention for module in self.modules for mention in mentions.in_source(module.source)},
            _skipped(self.scan, self.analysis, groups),
            set(paths).union(*(group.files for group in groups)),
        )

    def _calls_in(self, path: str, tick: Callable[[], None]) -> list[ChatCall]:
        tick()
        if not (module := self.analysis.index.module(path)):
            return []
        self.modules.append(module)
        self.analysis.tracer.renew_budget()
        calls = sorted(self.analysis.finder.calls_in(module), key=in_order)
        self.calls.update(calls)
        return calls

    def forecast(self, options: Options, places: Collection[Place]) -> list[Call]:
        """What was traced is remembered, and the new text is not checked, so this is quick."""
        calls = sorted((c for c in self.calls if c.node.place in places), key=in_order)
        plans = (plan for group in self.groups for plan in group.plans if plan.call in calls)
        held = {plan.call: plan for plan in plans if _is_held_by_its_client(plan, options)}
        found = self._foreseen(options, calls, held)
        # Where no other strategy takes a call, what holds its direct rewrite is the answer.
        waiting = {call.place for call in found if call.outcome is Outcome.NEEDS_YOU}
        return found + self._foreseen(options, [c for c in held if c.node.place in waiting], {})

    def _foreseen(
        self, options: Options, calls: list[ChatCall], known: dict[ChatCall, CallPlan]
    ) -> list[Call]:
        grouper = Grouper(self.planner, self.scan.selected, options)
        grouper.plans |= known
        groups = decide(grouper, calls, with_last_check=False)
        return [call for group in groups for call in calls_of(group, self.calls, options)]

    def rewrite(self, numbers: Iterable[int]) -> Rewritten:
        switches = self.modules if self.options.finish else []
        return rewrite_flows(self.planner, self.chosen(numbers), switches)

    def chosen(self, numbers: Iterable[int]) -> list[Group]:
        groups = (self.groups[number] for number in sorted(numbers))
        return [each for group in groups for each in group.chosen(self.options)]


def _is_held_by_its_client(plan: CallPlan, options: Options) -> bool:
    """Then no switch gives it a direct rewrite, so a forecast need not attempt one."""
    doubts = (f for f in plan.blockers(options) if f.code in ("unknown-host", "unknown-client"))
    is_alone = all(tie.other is plan.call for tie in plan.attempt.ties)
    return is_alone and any(finding.subject not in options.hosts for finding in doubts)


def _skipped(scan: Scan, analysis: Analysis, groups: list[Group]) -> set[Skipped]:
    """The unreadable files that may use the API, or that hold a flow."""
    findings = (finding for group in groups for finding in group.all_findings)
    blamed = {finding.subject for finding in findings if finding.code == "skipped-file"}
    closed = dict.fromkeys(blamed, "it cannot be read; make it readable")
    unreadable, named = closed | analysis.index.skipped, blamed.union(scan.candidates)
    return {Skipped(path, why) for path, why in unreadable.items() if path in named}


def decide(grouper: Grouper, calls: list[ChatCall], with_last_check: bool = True) -> list[Group]:
    """The flows of these calls, each checked in the form in which it would be written."""
    options, analysis = grouper.options, grouper.planner.analysis
    groups = grouper.groups(calls)
    for group in groups:
        _prefer_bridge(grouper, group)
    direct = [group for group in groups if not group.blockers(options)]
    if with_last_check:
        hold_faulty(analysis, direct, options)
    for group in groups:
        _try_others(grouper, group)
    if with_last_check:
        chosen = [each for group in groups for each in group.chosen(options)]
        hold_unrenderable(analysis, chosen, direct)
    return groups


def _prefer_bridge(grouper: Grouper, group: Group) -> None:
    doubted = [plan for plan in group.plans if plan.attempt.prefers_bridge]
    if not doubted or grouper.options.split or group.blockers(grouper.options):
        return
    bridges = _bridges(grouper, group)
    takers = [call for call, each in bridges.items() if not each.blockers(grouper.options)]
    if len(takers) == len(group.plans):
        for plan in doubted:
            group.refuse(plan.attempt.prefers_bridge[0], plan)


def _try_others(grouper: Grouper, group: Group) -> None:
    """A flow that lacks only files outside PATHS waits for the run that has them, and is direct."""
    is_excluded = excluded_by(grouper.options.exclude)
    blockers = group.blockers(grouper.options)
    if any(f.code != "outside-paths" or is_excluded(f.place.path) for f in blockers):
        options, calls = grouper.options, [each.call for each in group.plans if not each.is_kept]
        for call in (call for call in calls if options.split and not call.is_bridged):
            group.splits[call] = grouper.judge([grouper.planner.as_split(call, options)])
        group.bridges = _bridges(grouper, group)


def _bridges(grouper: Grouper, group: Group) -> dict[ChatCall, Group]:
    """The bridge leaves every value as it is, so each call takes it or not by itself."""
    options = grouper.options
    split = {call for call, each in group.splits.items() if not each.blockers(options)}
    new = [p.call for p in group.plans if options.bridge and not p.is_kept and p.call not in split]
    calls = (plan.call for plan in group.plans if plan.call.is_bridged or plan.call in new)
    return {call: grouper.judge([grouper.planner.through_bridge(call, options)]) for call in calls}
