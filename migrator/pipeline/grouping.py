"""Joins calls into flows, and decides which flows are held."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from migrator.config import Options
from migrator.findings import Status
from migrator.model import Finding
from migrator.rewrite import coexist
from migrator.rewrite.edits import Edit, Replace, extent
from migrator.rewrite.render import wraps
from migrator.rules.analysis import Analysis
from migrator.rules.calls import ChatCall
from migrator.rules.draft import Draft, Topic
from migrator.rules.planner import plan_call


@dataclass
class Group:
    drafts: list[Draft]
    findings: list[Finding] = field(default_factory=list)  # of the flow as a whole
    run: coexist.Run | None = None

    @property
    def edits(self) -> list[Edit]:
        return list(dict.fromkeys(edit for draft in self.drafts for edit in draft.edits))

    @property
    def files(self) -> set[str]:
        called = {draft.call.node.module.path for draft in self.drafts}
        return called | {edit.module.path for edit in self.edits}

    @property
    def all_findings(self) -> list[Finding]:
        found = {*self.findings, *(finding for draft in self.drafts for finding in draft.findings)}
        return sorted(found, key=lambda finding: (-finding.status.rank, finding))

    def blockers(self, options: Options) -> list[Finding]:
        return [finding for finding in self.all_findings if options.blocks(finding.code)]


def _is_kept(draft: Draft) -> bool:
    return any(finding.status is Status.KEEP for finding in draft.findings)


class Grouper:
    def __init__(self, analysis: Analysis, selected: set[str], options: Options) -> None:
        self.analysis, self.selected, self.options = analysis, selected, options
        self.drafts: dict[ChatCall, Draft] = {}

    def draft(self, call: ChatCall) -> Draft:
        if call not in self.drafts:
            self.drafts[call] = plan_call(self.analysis, call, self.options.helpers, frozenset())
        return self.drafts[call]

    def groups(self, calls: Iterable[ChatCall]) -> list[Group]:
        calls = list(calls)
        for call in calls:
            self.draft(call)
        while self._untie():
            pass
        groups = [self._judge(members) for members in self._components()]
        wanted = set(calls)
        return [group for group in groups if any(draft.call in wanted for draft in group.drafts)]

    def _untie(self) -> bool:
        """Plan the calls that ties lead to. With helpers, convert where a tie would do harm."""
        known, changed = len(self.drafts), False
        for draft in list(self.drafts.values()):
            forced: set[Topic] = set()
            for tie in dict.fromkeys(draft.ties):
                other = self.draft(tie.other)
                is_held = other.call is not draft.call and self._is_held(other)
                if tie.mine and self.options.helpers and (tie.theirs in other.converted or is_held):
                    forced.add(tie.mine)
            if not forced <= draft.forced:
                self.drafts[draft.call] = plan_call(
                    self.analysis, draft.call, True, draft.forced | forced
                )
                changed = True
        return changed or len(self.drafts) > known

    def _is_held(self, draft: Draft) -> bool:
        return any(self.options.blocks(finding.code) for finding in draft.findings)

    def _components(self) -> list[list[Draft]]:
        links: dict[ChatCall, set[ChatCall]] = defaultdict(set)
        for draft in self.drafts.values():
            for tie in draft.ties if not _is_kept(draft) else ():
                if not _is_kept(self.drafts[tie.other]):
                    links[draft.call].add(tie.other)
                    links[tie.other].add(draft.call)
        components, seen = [], set()
        for call in sorted(self.drafts, key=lambda call: call.node.order):
            members = [] if call in seen else [call]
            seen.add(call)
            for member in members:
                members += links[member] - seen
                seen |= links[member]
            if members:
                components.append(
                    [self.drafts[m] for m in sorted(members, key=lambda m: m.node.order)]
                )
        return components

    def _judge(self, drafts: list[Draft]) -> Group:
        group = Group(drafts)
        if _is_kept(drafts[0]):
            return group
        for draft in drafts:
            for tie in draft.ties:
                other = self.drafts[tie.other]
                if _is_kept(other) or (tie.theirs and tie.theirs in other.converted):
                    message = "This value is shared with a call that needs it in Chat's form."
                    group.findings.append(
                        draft.finding("tied-to-chat", tie.at, message, [tie.other.node])
                    )
        edits = group.edits
        group.findings += _contradictions(edits)
        for edit in {edit.module.path: edit for edit in reversed(edits)}.values():
            if edit.module.path not in self.selected:
                place = edit.module.source.place(extent(edit)[0])
                group.findings.append(
                    Finding(place, "outside-paths", f"The flow needs an edit in {place.path}.")
                )
        if self.options.coexist and edits:
            run = coexist.shortest_run(edits)
            if isinstance(run, str):
                message = f"No run of statements holds this flow: {run}."
                group.findings.append(
                    drafts[0].finding("coexist-unfit", drafts[0].call.node, message)
                )
            else:
                group.run = run
        return group

    def with_helpers(self) -> Grouper:
        """The same project as --helpers would plan it. What it cannot change is reused."""
        other = Grouper(self.analysis, self.selected, replace(self.options, helpers=True))
        for call, draft in self.drafts.items():
            if not draft.obstacles and all(
                finding.code != "needs-helpers" for finding in draft.findings
            ):
                other.drafts[call] = draft
        return other


def _contradictions(edits: list[Edit]) -> list[Finding]:
    """Two calls that need one piece of code to change in different ways."""
    seen, found = set(), []
    for edit in edits:
        if isinstance(edit, Replace) and edit.end > edit.start and not wraps(edit):
            key = edit.module.path, edit.start, edit.end
            if key in seen:
                place = edit.module.source.place(edit.start)
                found.append(
                    Finding(
                        place, "mixed-origins", "This would have to change in two different ways."
                    )
                )
            seen.add(key)
    return found
