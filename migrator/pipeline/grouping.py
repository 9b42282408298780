"""Joins calls into flows, and decides which flows are held."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import filterfalse
from operator import attrgetter

from migrator.config import Options
from migrator.model import Finding
from migrator.rewrite.branches import Run, shortest_run
from migrator.rewrite.edits import Edit, clashes, survives
from migrator.rules.planner import CallPlan, Planner
from migrator.rules.shared.attempt import Refusal, Trait
from migrator.rules.shared.finder import ChatCall
from migrator.source.paths import closure
from migrator.syntax.scopes import frame_of
from migrator.syntax.tree import Kind

in_order = attrgetter("node.order")


@dataclass(eq=False)
class Group:
    plans: list[CallPlan]
    findings: list[Finding] = field(default_factory=list)  # of the flow as a whole
    run: Run | None = None
    splits: dict[ChatCall, Group] = field(default_factory=dict)  # each call's second attempt
    bridges: dict[ChatCall, Group] = field(default_factory=dict)  # and its third

    @property
    def edits(self) -> list[Edit]:
        return list(dict.fromkeys(edit for plan in self.plans for edit in plan.attempt.edits))

    @property
    def files(self) -> set[str]:
        later = (each.files for each in (*self.splits.values(), *self.bridges.values()))
        own = {plan.call.path for plan in self.plans} | {edit.module.path for edit in self.edits}
        return own.union(*later)

    @property
    def all_findings(self) -> list[Finding]:
        found = {*self.findings, *(finding for plan in self.plans for finding in plan.findings)}
        return sorted(found, key=lambda finding: (-finding.status.rank, finding))

    def refuse(self, refusal: Refusal, by: CallPlan | None = None) -> None:
        self.findings.append(refusal.finding((by or self.plans[0]).call.node))

    def blockers(self, options: Options) -> list[Finding]:
        final = {finding for plan in self.plans for finding in plan.unacceptable}
        final.update(f for plan in self.plans for f in plan.blockers(options))
        own = self.plans[0].call.path
        final.update(f for f in self.findings if options.blocks(f.code, own, f.place.path))
        return [finding for finding in self.all_findings if finding in final]

    def chosen(self, options: Options) -> list[Group]:
        """What is written for this flow: its direct rewrite, or else what is split or bridged."""
        later = (*self.splits.values(), *self.bridges.values())
        return [e for e in later if not e.blockers(options)] if self.blockers(options) else [self]


class Grouper:
    def __init__(self, planner: Planner, selected: set[str], options: Options) -> None:
        self.planner, self.selected, self.options = planner, selected, options
        self.plans: dict[ChatCall, CallPlan] = {}

    def plan(self, call: ChatCall) -> CallPlan:
        if call not in self.plans:
            self.plans[call] = self.planner.directly(call, self.options)
        return self.plans[call]

    def groups(self, calls: Iterable[ChatCall]) -> list[Group]:
        calls = list(calls)
        for call in calls:
            self.plan(call)
        while self._untie():
            pass
        groups = [self.judge(members) for members in self._components()]
        wanted = set(calls)
        return [group for group in groups if any(plan.call in wanted for plan in group.plans)]

    def _untie(self) -> bool:
        """Plan the calls that ties lead to. With helpers, convert where a tie would do harm."""
        known, changed = len(self.plans), False
        for plan in list(self.plans.values()):
            forced = plan.forced
            for tie in dict.fromkeys(plan.attempt.ties):
                other = self.plan(tie.other)
                is_held = other.call is not plan.call and bool(other.blockers(self.options))
                is_harmed = is_held or tie.theirs in other.attempt.converted
                if tie.mine and self.options.helpers and is_harmed:
                    forced |= {tie.mine}
            if forced > plan.forced:
                self.plans[plan.call] = self.planner.directly(plan.call, self.options, forced)
                changed = True
        return changed or len(self.plans) > known

    def _components(self) -> list[list[CallPlan]]:
        links: dict[ChatCall, set[ChatCall]] = defaultdict(set)
        for plan in self.plans.values():
            for tie in plan.attempt.ties if not plan.is_kept else ():
                if not self.plans[tie.other].is_kept:
                    links[plan.call].add(tie.other)
                    links[tie.other].add(plan.call)
        components, seen = [], set[ChatCall]()
        for call in filterfalse(seen.__contains__, sorted(self.plans, key=in_order)):
            seen |= (members := closure([call], links.__getitem__))
            components.append([self.plans[member] for member in sorted(members, key=in_order)])
        return components

    def judge(self, plans: list[CallPlan]) -> Group:
        group = Group(plans)
        if plans[0].is_kept:
            return group
        for plan in plans:
            for tie in dict.fromkeys(plan.attempt.ties):
                other = self.plans[tie.other]
                if other.is_kept or (tie.theirs and tie.theirs in other.attempt.converted):
                    message = "This value is shared with a call that needs it in Chat's form."
                    group.refuse(Refusal("tied-to-chat", tie.at, message, [tie.other.node]), plan)
        edits = group.edits
        for node, refusal in (each for plan in plans for each in plan.attempt.unless_replaced):
            if survives(node, edits):
                group.refuse(refusal)
        for node in clashes(edits):
            message = "This would have to change in two different ways."
            group.refuse(Refusal("mixed-origins", node, message))
        for edit in {edit.module.path: edit for edit in reversed(edits)}.values():
            if edit.module.path not in self.selected:
                place = edit.node.place
                message = f"The flow needs an edit in {place.path}."
                group.refuse(Refusal("outside-paths", place, message, subject=place.path))
        if self.options.coexist and edits:
            run = shortest_run(edits)
            if not isinstance(run, str) and not all(_keeps_its_history(p, run) for p in plans):
                run = "its history takes the new form, and outlives the branch"
            if isinstance(run, str):
                message = f"No run of statements holds this flow: {run}."
                group.refuse(Refusal("coexist-unfit", plans[0].call.node, message))
            else:
                group.run = run
        return group


def _keeps_its_history(plan: CallPlan, run: Run) -> bool:
    """False if turns that only one endpoint takes may be left for a later pass of the switch."""
    attempt, loop = plan.attempt, run.first.enclosing(Kind.FOR, Kind.WHILE)
    if not attempt.replays and not attempt.traits & {Trait.MEDIA, Trait.TOOLS}:
        return True
    lists = (node for node in attempt.histories if not (loop and loop.contains(node)))
    return Trait.HISTORY not in attempt.traits or all(
        frame_of(node) is frame_of(run.first) and not loop and node.parent.kids[0].kind is Kind.NAME
        for node in lists
    )
