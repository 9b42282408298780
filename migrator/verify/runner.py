"""Runs the user's command on the old code, the new, and the old again, in each scenario."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from migrator.model import Call, FileChange, Outcome, Plan
from migrator.verify import environment, processes
from migrator.verify.compare import Comparison
from migrator.verify.outcome import Progress, ScenarioResult, Verification
from migrator.verify.program import Program, Version
from migrator.verify.run import Run
from migrator.verify.scenarios import BRANCHES, PLAIN, ROUNDS, Round
from migrator.verify.sightings import CallSites, Sightings
from migrator.verify.standin.api import Exchange
from migrator.verify.workspace import temporary_workspace


def verify(
    plan: Plan,
    changes: Sequence[FileChange],
    command: Sequence[str],
    cwd: Path,
    scenarios: Sequence[str],
    *,
    allow_storage: bool,
    is_planned: bool = True,
    is_split: Callable[[Call], bool] = lambda call: call.outcome is Outcome.SPLIT,
    env: Mapping[str, str] = {},
    dropped: Collection[str] = (),
    on_progress: Callable[[Progress], None] = lambda progress: None,
) -> Verification:
    """The plan is of the old code. `changes` lead from the work tree to the new code if they are
    the plan's own, and else back to the old. `env` is added for the new code alone.
    """
    names = list(dict.fromkeys([PLAIN, *scenarios]))
    keys = environment.placeholder_keys(plan)
    paths = {change.path for change in changes}
    meant = [call for call in plan.calls if call.outcome is not Outcome.STAYS]
    watched = [c for c in meant if (c.is_edited if is_planned else c.place.path in paths)] or meant
    old = Version(() if is_planned else changes, keys, watched)
    new = Version(changes if is_planned else (), {**keys, **env}, ())
    with processes.exiting_on_signals(), temporary_workspace(plan.root) as workspace:
        sites = CallSites(plan, workspace.copy, old, is_planned)
        program = Program(workspace, command, cwd.resolve().relative_to(workspace.root))
        comparison = Comparison(allow_storage, dropped, sites.place_of, sites.is_direct)
        player = _Player(program, old, new, comparison, Sightings(sites), on_progress)
        results = list(map(player.scenario, names))
        for endpoint, name in BRANCHES.items():
            if any(is_split(seen.call) and seen.misses(endpoint) for seen in player.sightings.all):
                results.append(player.scenario(name))
    return Verification(tuple(results), player.sightings.all, player.sightings.chat_reasons)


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
                results.append(self._round(name, round_))
        if not results:
            return ScenarioResult(name, 0, is_skipped=True)
        known = {found.known: found for result in reversed(results) for found in result.known}
        return replace(results[0], difference=results[-1].difference, known=tuple(known.values()))

    def _round(self, name: str, round_: Round) -> ScenarioResult:
        def run(version: Version, step: str) -> Run:
            def on_tick(requests: int, tests: int) -> None:
                self.on_progress(Progress(name, step, requests, tests))

            return self.program.run(version, round_, on_tick)

        # With the old runs on both sides, a clock that turns over between two runs is noise.
        old = run(self.old, "old code")
        new = run(self.new, "new code")
        again = run(self.old, "old code again")
        self.asked += old.exchanges
        self.sightings.add(old, new)
        return self.comparison.result(name, old, new, again)
