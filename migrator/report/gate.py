"""The verdict of `check`: which calls fail it."""

from __future__ import annotations

from dataclasses import dataclass, replace

from migrator.findings import Status
from migrator.model import Call
from migrator.report import baseline
from migrator.report.view import View, count_calls
from migrator.report.words import counted


@dataclass(frozen=True)
class Verdict:
    view: View  # narrowed to what fails
    allowed: baseline.Counts
    found: baseline.Counts
    tolerated: int  # calls that the baseline covers
    waiting: int  # calls that only --fail-on ready lets through
    stale: int  # calls in the baseline that are gone
    unread: int = 0  # mentions in notebook code that is not plain Python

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
        faults = [
            counted(number, noun)
            for number, noun in (
                (count_calls(plan.flows), "Chat Completions call"),
                (len(plan.half_migrated), "half-migrated place"),
            )
            if number
        ]
        if faults:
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
        if self.unread:
            calls = counted(self.unread, "call")
            remarks.append(f"Not checked: {calls} in notebook code that is not plain Python.")
        return remarks


def judge(view: View, allowed: baseline.Counts, *, only_ready: bool = False) -> Verdict:
    """`allowed` holds the baseline's entries for the files that were examined."""
    found = baseline.count(view.plan)
    exceeded = found - allowed
    failing, tolerated, waiting = [], 0, 0
    for flow in view.plan.flows:
        if flow.status is Status.KEEP:
            continue
        calls = tuple(call for call in flow.calls if (call.place.path, call.function) in exceeded)
        tolerated += len(flow.calls) - len(calls)
        if only_ready and not flow.rewrites:
            waiting += len(calls)
        elif calls:
            failing.append(replace(flow, calls=calls))
    narrowed = replace(view, plan=replace(view.plan, flows=tuple(failing), mentions=()))
    unread = sum(mention.kind == "unread" for mention in view.plan.mentions)
    return Verdict(narrowed, allowed, found, tolerated, waiting, (allowed - found).total(), unread)
