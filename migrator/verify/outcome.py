"""What a verification found, as plain data for the report."""

from collections import Counter
from dataclasses import dataclass, field
from enum import Enum, auto

from migrator.model import Call, Place


class Verdict(Enum):
    SAME = auto()
    SAME_TESTS = auto()  # rewritten calls ran in passing tests, and none sent a request
    DIFFERS = auto()
    CRASHED = auto()
    NOTHING_RAN = auto()


@dataclass(frozen=True)
class Progress:
    scenario: str
    step: str  # which of a round's three runs
    requests: int
    tests: int


@dataclass(frozen=True)
class Difference:
    """One thing that the old and the new code did differently."""

    # rejected, host, request, storage, endpoint, test, error, exit-status, requests or output
    kind: str
    old: str  # one line
    new: str
    place: Place | None = None  # the call, as it stands in the old code
    subject: str = ""  # where to look, such as `request 2: tools[0].strict` or `stdout, line 3`
    known: str = ""  # for one of the known differences, a sentence that says which
    is_last: bool = False  # a known difference that parts the runs, so nothing after it is compared


@dataclass(frozen=True)
class ScenarioResult:
    name: str
    requests: int  # that the old code made
    difference: Difference | None = None  # the first that is neither known nor noise
    known: tuple[Difference, ...] = ()
    noise: tuple[Difference, ...] = ()  # between two runs of the old code, and so not compared
    exit_status: int = 0  # of the old code
    last_error: str = ""  # the old code's last line on stderr, if its exit status is not 0
    crashed: bool = False  # whether the old code was cut short
    rejected: int = 0  # of the old code's requests
    tests: Counter[str] = field(default_factory=Counter)  # of the old code, by outcome
    is_hooked: bool = True  # whether any process loaded the hook
    is_skipped: bool = False  # it would have affected none of the requests


@dataclass(frozen=True)
class Route:
    """Where the new code sent a request."""

    request: int  # its number in the run
    endpoint: str  # chat or responses
    refused_first: str = ""  # why Responses refused it, if the bridge tried there first


@dataclass
class Sighting:
    """What the runs showed of one rewritten call."""

    call: Call
    is_answered: bool = False  # whether the stand-in answered a request of its old form
    routes: tuple[Route, ...] = ()
    rejection: str = ""  # why the stand-in rejected such a request
    passing_tests: int = 0  # those that ran it, and pass on both sides

    def misses(self, endpoint: str) -> bool:
        return self.is_answered and all(route.endpoint != endpoint for route in self.routes)

    @property
    def is_mocked(self) -> bool:
        return bool(self.passing_tests) and not self.is_answered and not self.rejection


@dataclass(frozen=True)
class Verification:
    scenarios: tuple[ScenarioResult, ...]  # the plain one first
    sightings: tuple[Sighting, ...] = ()
    chat_reasons: tuple[str, ...] = ()  # the bridge's own, for requests that it kept on Chat

    @property
    def reached(self) -> int:
        return sum(seen.is_answered for seen in self.sightings)

    @property
    def verdict(self) -> Verdict:
        if any(result.difference for result in self.scenarios):
            return Verdict.DIFFERS
        if not self.reached and not any(seen.is_mocked for seen in self.sightings):
            return Verdict.NOTHING_RAN
        # The other scenarios are there to make the code fail.
        if self.scenarios[0].crashed:
            return Verdict.CRASHED
        return Verdict.SAME if self.reached else Verdict.SAME_TESTS

    @property
    def passed(self) -> bool:
        return self.verdict in (Verdict.SAME, Verdict.SAME_TESTS)
