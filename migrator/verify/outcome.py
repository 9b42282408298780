"""What a verification found, as plain data for the report."""

from __future__ import annotations

from dataclasses import dataclass

from migrator.model import Flow, Place

DEFAULT_SCENARIO = "plain"  # always run, before any that the user asks for
SCENARIOS = ("tools", "truncation", "refusal", "failure")


@dataclass(frozen=True)
class Difference:
    """One thing that the old and the new code did differently."""

    kind: str  # rejected, host, request, storage, endpoint, error, exit-status, requests, output
    old: str  # one line
    new: str
    place: Place | None = None  # the call, as it stands in the old code
    subject: str = ""  # where to look, such as `request 2: tools[0].strict` or `stdout, line 3`
    known: str = ""  # for one of the known differences, a sentence that says which


@dataclass(frozen=True)
class ScenarioResult:
    name: str  # DEFAULT_SCENARIO, or one of SCENARIOS
    requests: int  # that the old code made
    difference: Difference | None = None  # the first that is neither known nor noise
    known: tuple[Difference, ...] = ()
    noise: tuple[Difference, ...] = ()  # between two runs of the old code, and so not compared
    exit_status: int = 0  # of the old code
    last_error: str = ""  # the old code's last line on stderr, if its exit status is not 0


@dataclass(frozen=True)
class Outcome:
    scenarios: tuple[ScenarioResult, ...]
    reached: tuple[Flow, ...]  # rewritten flows of which the command made a call
    unreached: tuple[Flow, ...]  # the other rewritten flows

    @property
    def passed(self) -> bool:
        return bool(self.reached) and all(s.difference is None for s in self.scenarios)
