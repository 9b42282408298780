"""Plans some of the candidate files, and describes the outcome as plain data."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from migrator.config import Options
from migrator.findings import Status
from migrator.model import Call, Finding, Flow, Mention, Skipped, Story, Strategy
from migrator.pipeline.grouping import Group, Grouper
from migrator.pipeline.last_check import hold_faulty
from migrator.pipeline.patching import Rewritten, paths_of, rewrite_flows
from migrator.pipeline.scan import Scan
from migrator.pipeline.unlocks import count_unlocks
from migrator.rules import mentions
from migrator.rules.half_migrated import half_migrated
from migrator.rules.planner import CallPlan, Planner
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import Trait
from migrator.rules.shared.finder import ChatCall
from migrator.trace.scopes import qualified_name
from migrator.trace.syntax import Module

_STORY_LENGTH = 12
_FEATURES = {
    Trait.TUNED: "params",
    Trait.STREAMED: "streaming",
    Trait.MEDIA: "vision",
    Trait.STRUCTURED: "structured",
    Trait.HISTORY: "multi-turn",
    Trait.TOOLS: "tools",
}


@dataclass(frozen=True)
class Outcome:
    flows: dict[tuple[str, int], Flow]  # by the place of the first call; ids count from 0
    half_migrated: set[Finding]
    mentions: set[Mention]
    skipped: set[Skipped]
    unlocks: Counter[str]
    touched: set[str]  # the files of its calls and its edits


class Batch:
    def __init__(self, scan: Scan, options: Options, counts_unlocks: bool) -> None:
        self.scan, self.options, self.counts_unlocks = scan, options, counts_unlocks
        self.planner = Planner(scan.project, options)
        self.analysis = self.planner.analysis
        self.modules: list[Module] = []
        self.calls: set[ChatCall] = set()
        self.groups: list[Group] = []

    def plan(self, paths: Sequence[str], tick: Callable[[], None] = lambda: None) -> Outcome:
        """The outcome of these files, together with those planned here before.

        It ticks when a file is parsed, and again when its calls are planned.
        """
        for path in paths:
            if module := self.analysis.index.module(path):
                self.modules.append(module)
                self.analysis.tracer.renew_budget()
                self.calls.update(self.analysis.finder.calls_in(module))
            tick()
        calls = sorted(self.calls, key=lambda call: call.node.order)
        grouper = Grouper(self.planner, self.scan.selected, self.options)
        for _, own in groupby(calls, key=lambda call: call.node.module):
            for call in own:
                grouper.plan(call)
            tick()
        self.groups = groups = grouper.groups(calls)
        hold_faulty(self.analysis, [group for group in groups if not group.blockers(self.options)])
        faults = (f for module in self.modules for f in half_migrated(self.analysis.finder, module))
        return Outcome(
            {
                group.plans[0].call.node.order: _flow(number, group, self.calls, grouper)
                for number, group in enumerate(groups)
            },
            {finding for finding in faults if finding.place.path in self.scan.selected},
            {mention for module in self.modules for mention in _mentions(module)},
            _skipped(self.scan, self.analysis, groups),
            count_unlocks(grouper, calls, groups) if self.counts_unlocks else Counter(),
            {path for group in groups for path in group.files},
        )

    def rewrite(self, numbers: Iterable[int]) -> Rewritten:
        switches = self.modules if self.options.finish else []
        return rewrite_flows(self.planner, [self.groups[n] for n in numbers], switches)


def _mentions(module: Module) -> list[Mention]:
    found = [Mention(module.source.place(at), kind) for at, kind in mentions.in_python(module.text)]
    return [*found, *mentions.in_unread(module.source.unread)]


def _skipped(scan: Scan, analysis: Analysis, groups: list[Group]) -> set[Skipped]:
    """The unreadable files that may use the API, or that hold a flow."""
    findings = (finding for group in groups for finding in group.all_findings)
    blamed = {finding.subject for finding in findings if finding.code == "skipped-file"}
    unreadable = analysis.index.skipped.items()
    return {
        Skipped(path, why) for path, why in unreadable if path in scan.candidates or path in blamed
    }


def _last_line(call: ChatCall) -> int:
    return call.node.module.source.place(call.node.end - 1).line


def _flow(number: int, group: Group, listed: set[ChatCall], grouper: Grouper) -> Flow:
    options = grouper.options
    strategy = Strategy.NONE if group.blockers(options) else Strategy.DIRECT
    calls = tuple(_call(plan, group, strategy) for plan in group.plans if plan.call in listed)
    blockers = tuple(group.blockers(options))
    paths = () if blockers else paths_of(grouper.planner, group)
    flow = Flow(number, calls, tuple(group.all_findings), blockers, True, paths)
    is_named = any(call.is_at(place) for call in calls for place in options.only)
    is_due = flow.complexity.rank <= options.max_complexity.rank and (is_named or not options.only)
    return replace(flow, selected=is_due)


def _call(plan: CallPlan, group: Group, strategy: Strategy) -> Call:
    """A call lists what holds its flow, even where another of the flow's calls found it."""
    node = plan.call.node
    own = set(plan.findings)
    findings = [f for f in group.all_findings if f in own or f.status is not Status.READY]
    traits, told = plan.attempt.traits, plan.attempt.story
    features = tuple(name for trait, name in _FEATURES.items() if trait in traits) or ("basic",)
    chapters = (nodes[:_STORY_LENGTH] for nodes in (told.client, told.input, told.result))
    story = Story(*(tuple(dict.fromkeys(each.place for each in nodes)) for nodes in chapters))
    return Call(
        node.place,
        _last_line(plan.call),
        qualified_name(node),
        features,
        tuple(findings),
        story,
        strategy,
    )
