"""Runs the user's command on the old code, the new, and the old again, in each scenario."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from migrator.model import Patch, Plan, UsageError
from migrator.verify import environment, processes
from migrator.verify.call_sites import CallSites
from migrator.verify.compare import Comparison
from migrator.verify.outcome import Outcome, Progress, ScenarioResult
from migrator.verify.program import Program, Version
from migrator.verify.run import Run
from migrator.verify.scenarios import PLAIN, ROUNDS, SCENARIOS
from migrator.verify.sightings import Sightings
from migrator.verify.standin.api import Exchange
from migrator.verify.workspace import temporary_workspace


def verify(
    plan: Plan,
    patch: Patch,
    command: Sequence[str],
    cwd: Path,
    scenarios: Sequence[str],
    *,
    allow_storage: bool,
    env: Mapping[str, str] = {},
    dropped: Collection[str] = (),
    on_progress: Callable[[Progress], None] = lambda progress: None,
) -> Outcome:
    """`env` is added for the new code alone. `dropped` names the parameters given to --drop."""
    names = list(dict.fromkeys([PLAIN, *scenarios]))
    if unknown := [name for name in names if name not in ROUNDS]:
        raise UsageError(f"unknown scenario {unknown[0]}: choose from {', '.join(SCENARIOS)}")
    if not command:
        raise UsageError("verify needs a command to run, after --")

    keys = environment.placeholder_keys(plan)
    with processes.exiting_on_signals(), temporary_workspace(plan.root) as workspace:
        sites = CallSites(plan, workspace.copy)
        player = _Player(
            Program(workspace, command, cwd.resolve().relative_to(workspace.root)),
            Version((), keys, sites.rewritten),
            Version(patch.changes, {**keys, **env}, ()),
            Comparison(allow_storage, dropped, sites.place_of, sites.is_direct),
            Sightings(sites),
            on_progress,
        )
        results = tuple(map(player.scenario, names))
    return player.sightings.outcome(plan, results)


@dataclass
class _Player:
    program: Program
    old: Version
    new: Version
    comparison: Comparison
    sightings: Sightings
    on_progress: Callable[[Progress], None]
    asked: list[Exchange] = field(default_factory=list)  # by the old code, so far

    def scenario(self, name: str) -> ScenarioResult:
        results: list[ScenarioResult] = []
        for round_ in ROUNDS[name]:
            if any(result.difference for result in results):
                break
            if round_.affects is None or any(map(round_.affects, self.asked)):
                results.append(self._round(name, round_.markers))
        if not results:
            return ScenarioResult(name, 0, is_skipped=True)
        known = {found.known: found for result in reversed(results) for found in result.known}
        return replace(results[0], difference=results[-1].difference, known=tuple(known.values()))

    def _round(self, name: str, markers: frozenset[str]) -> ScenarioResult:
        def run(version: Version, step: str) -> Run:
            def on_tick(requests: int, tests: int) -> None:
                self.on_progress(Progress(name, step, requests, tests))

            return self.program.run(version, markers, on_tick)

        # With the old runs on both sides, a clock that turns over between two runs is noise.
        old = run(self.old, "old code")
        new = run(self.new, "new code")
        again = run(self.old, "old code again")
        self.asked += old.exchanges
        self.sightings.add(old, new)
        return self.comparison.result(name, old, new, again)
