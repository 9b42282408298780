"""Runs the user's command on the old code, the new, and the old again, in each scenario."""

from __future__ import annotations

import socket
import subprocess
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from migrator.model import FileChange, Patch, Plan, UsageError
from migrator.verify import environment
from migrator.verify.call_sites import CallSites
from migrator.verify.compare import Comparison
from migrator.verify.outcome import DEFAULT_SCENARIO, SCENARIOS, Outcome, ScenarioResult
from migrator.verify.run import Run
from migrator.verify.server import serving
from migrator.verify.standin.api import StandIn
from migrator.verify.workspace import Workspace

# The stand-in's markers for each round of a scenario.
_ROUNDS: dict[str, tuple[set[str], ...]] = {
    DEFAULT_SCENARIO: (set(),),
    "tools": ({"tools"}, {"tools", "parallel", "preamble"}),
    "truncation": ({"cut"},),
    "refusal": ({"refuse"},),
    "failure": ({"fail"}, {"error"}),
}
# A second round tells something new only if a request has this parameter.
_SECOND_ROUND_NEEDS = {"tools": "tools", "failure": "stream"}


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
) -> Outcome:
    """`env` is added for the new code alone. `dropped` names the parameters given to --drop."""
    names = list(dict.fromkeys([DEFAULT_SCENARIO, *scenarios]))
    if unknown := [name for name in names if name not in _ROUNDS]:
        raise UsageError(f"unknown scenario {unknown[0]}: choose from {', '.join(SCENARIOS)}")
    if not command:
        raise UsageError("verify needs a command to run, after --")

    with TemporaryDirectory(prefix="migrator-", ignore_cleanup_errors=True) as scratch:
        workspace = Workspace(plan.root.resolve(), Path(scratch).resolve())
        folder = cwd.resolve().relative_to(workspace.root)
        program = _Program(workspace, command, folder, environment.placeholder_keys(plan))
        sites = CallSites(plan, workspace.copy)
        comparison = Comparison(allow_storage, dropped, sites.place_of, sites.is_rewritten)
        reached: set[int] = set()

        def play(name: str, markers: set[str]) -> tuple[ScenarioResult, Run]:
            # With the old runs on both sides, a clock that turns over between two runs is noise.
            old = program.run(markers)
            new = program.run(markers, patch.changes, env)
            again = program.run(markers)
            reached.update(flow.id for flow in map(sites.flow_of, old.exchanges) if flow)
            return comparison.result(name, old, new, again), old

        results = tuple(_scenario(name, play) for name in names)

    rewritten = [flow for flow in plan.flows if flow.rewrites]
    return Outcome(
        results,
        reached=tuple(flow for flow in rewritten if flow.id in reached),
        unreached=tuple(flow for flow in rewritten if flow.id not in reached),
    )


def _scenario(
    name: str, play: Callable[[str, set[str]], tuple[ScenarioResult, Run]]
) -> ScenarioResult:
    first, *later = _ROUNDS[name]
    result, old = play(name, first)
    for markers in later:
        needed = any(_SECOND_ROUND_NEEDS[name] in exchange.request for exchange in old.exchanges)
        if needed and not result.difference:
            extra, _ = play(name, markers)
            known = {difference.known: difference for difference in (*extra.known, *result.known)}
            result = replace(result, difference=extra.difference, known=tuple(known.values()))
    return result


@dataclass(frozen=True)
class _Program:
    workspace: Workspace
    command: Sequence[str]
    folder: Path  # where it runs, relative to the root
    keys: Mapping[str, str]

    def run(
        self, markers: set[str], changes: Sequence[FileChange] = (), env: Mapping[str, str] = {}
    ) -> Run:
        self.workspace.reset(changes)
        stand_in = StandIn(frozenset(markers))
        # Files, since a process left in the background would hold a pipe open.
        stdout, stderr = self.workspace.scratch / "stdout", self.workspace.scratch / "stderr"
        with (
            stdout.open("wb") as out,
            stderr.open("wb") as err,
            serving(stand_in, stdout) as port,
            socket.socket() as closed,
        ):
            closed.bind(("127.0.0.1", 0))  # never listening, and not free for anything else
            hooked = environment.hooked(self.workspace, port, closed.getsockname()[1])
            try:
                status = subprocess.call(
                    [self.workspace.moved(argument) for argument in self.command],
                    cwd=self.workspace.copy / self.folder,
                    env={**hooked, **self.keys, **env},
                    stdin=subprocess.DEVNULL,
                    stdout=out,
                    stderr=err,
                )
            except OSError as error:
                raise UsageError(f"cannot run {self.command[0]}: {error.strerror}") from error
        output, errors = (path.read_text("utf-8", "replace") for path in (stdout, stderr))
        return Run(output, errors, status, tuple(stand_in.exchanges))
