"""The verdict of `check`: which calls fail it."""

from dataclasses import replace
from typing import NamedTuple

from migrator.model import Call, Outcome
from migrator.report import baseline
from migrator.report.view import View, counted, listed


class Verdict(NamedTuple):
    view: View  # narrowed to what fails
    allowed: baseline.Counts
    found: baseline.Counts
    tolerated: int  # calls that the baseline covers
    waiting: int  # calls that only --fail-on ready lets through
    stale: int  # calls in the baseline that are gone
    bridged: int = 0  # calls that pass because they go through the bridge
    elsewhere: tuple[str, ...] = ()  # the files of calls that pass because of their host
    unparsed: int = 0  # mentions in notebook code that is not plain Python

    @property
    def passed(self) -> bool:
        return not self.view.plan.flows and not self.view.plan.half_migrated

    def excess(self, call: Call) -> str:
        """A count cannot tell which call of a function is the new one, so all of them fail."""
        key = call.place.path, call.function
        if not self.allowed[key]:
            return ""
        found = counted(self.found[key], "call")
        return f"This function has {found}, and the baseline allows {self.allowed[key]}."

    @property
    def headline(self) -> str:
        plan = self.view.plan
        kinds = {"Chat Completions call": plan.calls, "half-migrated place": plan.half_migrated}
        if faults := [counted(len(found), noun) for noun, found in kinds.items() if found]:
            return f"Check failed: {' and '.join(faults)}."
        if plan.skipped:
            return f"Check incomplete: {counted(len(plan.skipped), 'file')} skipped."
        return "Check passed."

    @property
    def remarks(self) -> list[str]:
        remarks = []
        if self.tolerated:
            remarks.append(f"The baseline tolerates {counted(self.tolerated, 'call')}.")
        if self.waiting:
            remarks.append(f"--fail-on ready lets {counted(self.waiting, 'call')} through.")
        if self.stale:
            remarks.append(f"--update-baseline would prune {counted(self.stale, 'call')}.")
        if self.bridged:
            calls = counted(self.bridged, "call passes", "calls pass")
            remarks.append(f"{calls} by the bridge.")
        if self.elsewhere:
            calls = counted(len(self.elsewhere), "call stays", "calls stay")
            remarks.append(f"{calls} for another host, in {listed(self.elsewhere, 3)}.")
        if self.unparsed:
            calls = counted(self.unparsed, "call")
            remarks.append(f"Not checked: {calls} in notebook code that is not plain Python.")
        for file in self.view.plan.unread:
            remarks.append(f"Not read: {self.view.path(file.path)} ({file.reason}).")
        return remarks


def judge(view: View, allowed: baseline.Counts, *, only_ready: bool = False) -> Verdict:
    """`allowed` holds the baseline's entries for the files that were examined."""
    found = baseline.count(view.plan)
    exceeded = found - allowed
    failing, tolerated, waiting = [], 0, 0
    for flow in view.plan.flows:
        gated = list(filter(baseline.is_gated, flow.calls))
        new = [call for call in gated if (call.place.path, call.function) in exceeded]
        calls = tuple(call for call in new if not only_ready or call.is_edited)
        tolerated += len(gated) - len(new)
        waiting += len(new) - len(calls)
        if calls:
            failing.append(replace(flow, calls=calls))
    return Verdict(
        replace(view, plan=replace(view.plan, flows=tuple(failing), mentions=())),
        allowed,
        found,
        tolerated,
        waiting,
        stale=(allowed - found).total(),
        bridged=sum(call.was_bridged and not baseline.is_gated(call) for call in view.plan.calls),
        elsewhere=tuple(
            view.path(call.place.path)
            for call in view.having(Outcome.STAYS)
            if call.causes[0].code == "other-vendor"
        ),
        unparsed=sum(mention.kind == "unread" for mention in view.plan.mentions),
    )
