"""A plan as the user sees it: from their folder, with the options that they typed."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from migrator.config import Options
from migrator.model import Call, Flow, Outcome, Place, Plan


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
        return self.path(place.path) + (f"{cell}:{place.line}" if place.line else "")

    def command(self, name: str, *more: str) -> str:
        return shlex.join(["migrator", name, *self.paths, *self.flags, *more])

    def explain_command(self, place: Place) -> str:
        return shlex.join(["migrator", "explain", self.place(place), *self.flags])

    def apply_only_command(self, places: Iterable[Place], *more: str) -> str:
        only = (word for place in places for word in ("--only", self.place(place)))
        paths = () if self.cwd == self.plan.root else self.paths
        return shlex.join(["migrator", "apply", *paths, *self.flags, *more, *only])

    @property
    def rewritten(self) -> list[Flow]:
        return [flow for flow in self.plan.flows if flow.rewritten_calls]

    def having(self, *outcomes: Outcome) -> list[Call]:
        return [call for call in self.plan.calls if call.outcome in outcomes]

    def prospects(self, *more: str) -> list[Call]:
        """The calls that need a person now, as they would be with what `init --yes` turns on."""
        hopeful, waiting = self.options.hopeful(*more), self.having(Outcome.NEEDS_YOU)
        if not waiting or hopeful == self.options:
            return waiting
        found = self.plan.forecast(hopeful, [call.place for call in waiting])
        return [found.get(call.place, call) for call in waiting]
