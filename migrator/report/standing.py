"""What becomes of each call, and how many calls that makes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from enum import Enum, auto

from migrator.findings import Status
from migrator.model import Call, Flow, Strategy


class CallOutcome(Enum):
    """The calls of one flow can differ, since the bridge takes them one by one."""

    DIRECT = auto()  # `apply` rewrites it directly
    BRIDGE = auto()  # `apply` sends it through the bridge
    BRIDGED = auto()  # the source has it bridged already, and it stays so
    LATER = auto()  # only --only or --max-complexity leaves it out
    HELD = auto()
    KEPT = auto()


def standing_of(flow: Flow, call: Call) -> CallOutcome:
    if flow.selected and not flow.blockers:
        return CallOutcome.DIRECT
    if call.was_bridged:
        return CallOutcome.BRIDGED
    if call.strategy is Strategy.BRIDGE and flow.selected:
        return CallOutcome.BRIDGE
    if call.strategy is Strategy.BRIDGE or not flow.blockers:
        return CallOutcome.LATER
    return CallOutcome.KEPT if flow.status is Status.KEEP else CallOutcome.HELD


def narrowed(flows: Iterable[Flow], *standings: CallOutcome) -> list[Flow]:
    """The flows that have such calls, each with only those."""
    found = []
    for flow in flows:
        if calls := tuple(call for call in flow.calls if standing_of(flow, call) in standings):
            found.append(replace(flow, calls=calls))
    return found


def count_standings(flows: Iterable[Flow]) -> Counter[CallOutcome]:
    return Counter(standing_of(flow, call) for flow in flows for call in flow.calls)


def count_rewrites(flows: Iterable[Flow]) -> int:
    return sum(len(flow.rewritten_calls) for flow in flows)


def ways(direct: int, bridged: int) -> str:
    """How the calls of a sum move. No report adds the two without showing them apart."""
    if direct and bridged:
        return f"{direct:,} directly and {bridged:,} by the bridge"
    return "directly" if direct else "by the bridge"


def ways_of(flows: Iterable[Flow]) -> str:
    counts = count_standings(flows)
    return ways(counts[CallOutcome.DIRECT], counts[CallOutcome.BRIDGE])
