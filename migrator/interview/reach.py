"""How far a plan gets with some options."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from migrator.findings import Status
from migrator.model import Finding, Flow, Plan, Skipped, Strategy


@dataclass(frozen=True)
class Reach:
    """What is kept of a plan. The plan itself holds every tree, and `init` makes several."""

    calls: int
    direct: int  # that `apply` would rewrite, like `bridged`
    bridged: int
    done: int  # that are bridged already, and stay so
    kept: int
    paths: frozenset[str]
    unknown_hosts: tuple[Finding, ...]
    bridged_to: Counter[str]  # by unknown host, the bridged calls that may reach it
    decisive: frozenset[str]  # the unknown hosts that may be what decides a call's strategy
    skipped: tuple[Skipped, ...]

    @classmethod
    def of(cls, plan: Plan) -> Reach:
        moved = Counter(call.strategy for flow in plan.flows for call in flow.rewritten_calls)
        left = [
            (flow, call)
            for flow in plan.flows
            for call in flow.calls
            if call not in flow.rewritten_calls
        ]
        open_flows = (flow for flow in plan.flows if flow.status is not Status.KEEP)
        blockers = (finding for flow in open_flows for finding in flow.blockers)
        return cls(
            calls=moved.total() + len(left),
            direct=moved[Strategy.DIRECT],
            bridged=moved[Strategy.BRIDGE],
            done=sum(call.was_bridged for _, call in left),
            kept=sum(flow.status is Status.KEEP and not call.was_bridged for flow, call in left),
            paths=frozenset(path for flow in plan.flows if flow.rewrites for path in flow.paths),
            unknown_hosts=tuple(sorted(f for f in blockers if f.code == "unknown-host")),
            bridged_to=Counter(
                host
                for flow in plan.flows
                for call in flow.calls
                if call.strategy is Strategy.BRIDGE
                for host in {f.subject for f in call.findings if f.code == "unknown-host"}
            ),
            decisive=frozenset(host for flow in plan.flows for host in _decisive_hosts(flow)),
            skipped=plan.skipped,
        )

    @property
    def moved(self) -> int:
        return self.direct + self.bridged

    @property
    def held(self) -> int:
        return self.calls - self.moved - self.done - self.kept


def _decisive_hosts(flow: Flow) -> set[str]:
    hosts = {finding.subject for finding in flow.findings if finding.code == "unknown-host"}
    is_bridged = all(call.strategy is Strategy.BRIDGE for call in flow.calls)
    has_other_cause = len({(finding.code, finding.subject) for finding in flow.blockers}) > 1
    return set() if is_bridged and has_other_cause else hosts
