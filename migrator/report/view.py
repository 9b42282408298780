"""A plan as the user sees it: from their folder, with the options that they typed."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from migrator.config import Options
from migrator.findings import CODES, Status
from migrator.model import Call, Finding, Flow, Place, Plan


@dataclass(frozen=True)
class View:
    plan: Plan
    options: Options
    cwd: Path
    paths: tuple[str, ...] = ()  # as typed, like `flags`, for the commands that we suggest
    flags: tuple[str, ...] = ()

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

    def apply_only_command(self, places: Iterable[Place]) -> str:
        only = (word for place in places for word in ("--only", self.place(place)))
        paths = () if self.cwd == self.plan.root else self.paths
        return shlex.join(["migrator", "apply", *paths, *self.flags, *only])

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

    @property
    def held(self) -> list[Flow]:
        """The flows that are meant to migrate and cannot yet, easiest first."""
        flows = (f for f in self.plan.flows if f.blockers and f.status is not Status.KEEP)
        return sorted(flows, key=difficulty)

    @property
    def deferred(self) -> list[Flow]:
        """The flows that only --only or --max-complexity leaves out."""
        return [flow for flow in self.plan.flows if not flow.blockers and not flow.selected]

    @property
    def unlocks(self) -> list[tuple[str, int]]:
        """The options worth suggesting: not one that gives no more than a part of it does."""
        unlocks = self.plan.unlocks
        single = [
            option
            for option in unlocks
            if (rule := CODES.get(option.removeprefix("--accept "))) and not rule.by_name_only
        ]
        parts = {"--accept all": single, "--helpers --accept all": ["--helpers", "--accept all"]}
        useful = (
            (option, calls)
            for option, calls in unlocks.items()
            if all(calls > unlocks.get(part, 0) for part in parts.get(option, ()))
        )
        return sorted(useful, key=lambda item: (-item[1], item[0]))


def count_calls(flows: Iterable[Flow]) -> int:
    return sum(len(flow.calls) for flow in flows)


def difficulty(flow: Flow) -> tuple[int, bool, int, int, int]:
    return flow.status.rank, bool(flow.blockers), flow.complexity.rank, len(flow.blockers), flow.id


def causes(flow: Flow) -> list[Finding]:
    """The blockers worth showing: nothing else matters in a flow that should stay on Chat."""
    keeps = [finding for finding in flow.blockers if finding.status is Status.KEEP]
    return keeps or list(flow.blockers)


def accepted(flow: Flow) -> list[Finding]:
    return [f for f in flow.findings if f.status is Status.REVIEW and f not in flow.blockers]


def notes(flow: Flow) -> list[Finding]:
    return [finding for finding in flow.findings if finding.status is Status.READY]


def project_wide(flow: Flow) -> list[Finding]:
    return [finding for finding in causes(flow) if CODES[finding.code].project_wide]


def codes_of(findings: Iterable[Finding]) -> list[str]:
    return list(dict.fromkeys(finding.code for finding in findings))
