"""A plan as the user sees it: from their folder, with the options that they typed."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from migrator.config import Options
from migrator.findings import CODES, Status
from migrator.model import Call, Finding, Flow, Place, Plan, Strategy
from migrator.report.standing import CallOutcome, narrowed

MOVE_FIRST = ("model-shutdown", "tools-need-responses")  # notes that give a reason to hurry


@dataclass(frozen=True)
class View:
    plan: Plan
    options: Options
    cwd: Path
    paths: tuple[str, ...] = ()  # as typed, like `flags`, for the commands that we suggest
    flags: tuple[str, ...] = ()

    @property
    def from_root(self) -> View:
        """For a report that is read on the code's host, which knows no current folder."""
        targets = [os.path.relpath(self.cwd / path, self.plan.root) for path in self.paths or "."]
        paths = () if targets == ["."] else tuple(path.replace(os.sep, "/") for path in targets)
        return replace(self, cwd=self.plan.root, paths=paths)

    def path(self, path: str) -> str:
        if self.cwd == self.plan.root:
            return path
        return os.path.relpath(self.plan.root / path, self.cwd).replace(os.sep, "/")

    def place(self, place: Place) -> str:
        """The form that `explain` and `--only` take."""
        cell = f":{place.cell}" if place.cell else ""
        return f"{self.path(place.path)}{cell}:{place.line}"

    def command(self, name: str, *more: str) -> str:
        return shlex.join(["migrator", name, *self.paths, *self.flags, *more])

    def explain_command(self, place: Place) -> str:
        return shlex.join(["migrator", "explain", self.place(place), *self.flags])

    def apply_only_command(self, places: Iterable[Place], *more: str) -> str:
        only = (word for place in places for word in ("--only", self.place(place)))
        paths = () if self.cwd == self.plan.root else self.paths
        return shlex.join(["migrator", "apply", *paths, *self.flags, *more, *only])

    @property
    def calls(self) -> list[tuple[Flow, Call]]:
        """Every call with its flow, in the order of the source."""
        pairs = ((flow, call) for flow in self.plan.flows for call in flow.calls)
        return sorted(pairs, key=lambda pair: pair[1].place)

    @property
    def files(self) -> set[str]:
        return {call.place.path for flow in self.plan.flows for call in flow.calls}

    @property
    def totals(self) -> dict[Status, int]:
        flows = self.plan.flows
        return {status: count_calls(f for f in flows if f.status is status) for status in Status}

    @property
    def rewritten(self) -> list[Flow]:
        return [flow for flow in self.plan.flows if flow.rewrites]

    def having(self, *standings: CallOutcome) -> list[Flow]:
        """The flows that have such calls, each with only those."""
        return narrowed(self.plan.flows, *standings)

    @cached_property
    def held(self) -> list[Flow]:
        """What is meant to migrate and cannot yet, easiest first."""
        return sorted(self.having(CallOutcome.HELD), key=difficulty)

    @property
    def kept(self) -> list[Flow]:
        """What stays on Chat for good. That is not so of the branches that --finish removes."""
        flows = self.having(CallOutcome.KEPT)
        if self.options.finish:
            return [flow for flow in flows if "coexist-branch" not in codes_of(flow.findings)]
        return flows

    def left_for_later(self, written: Iterable[Flow]) -> list[Flow]:
        """What nothing blocks, and is not among `written`."""
        done = {flow.id for flow in written}
        flows = self.having(CallOutcome.DIRECT, CallOutcome.BRIDGE, CallOutcome.LATER)
        return [flow for flow in flows if flow.id not in done]

    def holds(self, flow: Flow) -> list[Finding]:
        """Why held calls do not move. With --bridge, what stops the bridge is all that matters."""
        found = [finding for call in flow.calls for finding in call.bridge_blockers]
        return list(dict.fromkeys(found)) if found and self.options.bridge else causes(flow)


def count_calls(flows: Iterable[Flow]) -> int:
    return sum(len(flow.calls) for flow in flows)


def difficulty(flow: Flow) -> tuple[int, bool, int, int, int]:
    return flow.status.rank, bool(flow.blockers), flow.complexity.rank, len(flow.blockers), flow.id


def causes(flow: Flow) -> list[Finding]:
    """The blockers to show first: in a flow that should stay on Chat, those that say so."""
    keeps = [finding for finding in flow.blockers if finding.status is Status.KEEP]
    return keeps or list(flow.blockers)


def accepted(flow: Flow, options: Options) -> list[Finding]:
    """The assumptions that the flow's rewrite rests on. An upgrade is a change, and not one."""
    reviews = (finding for finding in flow.findings if finding.status is Status.REVIEW)
    found = [f for f in reviews if f not in flow.blockers and not _stops_the_bridge(flow, f)]
    if flow.blockers and all(call.strategy is Strategy.BRIDGE for call in flow.calls):
        return [finding for finding in found if CODES[finding.code].by_name_only]
    return [finding for finding in found if not (options.upgrade and finding.code == "sdk-too-old")]


def notes(flow: Flow) -> list[Finding]:
    return [finding for finding in flow.findings if finding.status is Status.READY]


def move_first(flow: Flow) -> list[Finding]:
    return [finding for finding in flow.findings if finding.code in MOVE_FIRST]


def _stops_the_bridge(flow: Flow, finding: Finding) -> bool:
    return any(finding in call.bridge_blockers for call in flow.calls)


def codes_of(findings: Iterable[Finding]) -> list[str]:
    return list(dict.fromkeys(finding.code for finding in findings))
