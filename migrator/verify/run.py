"""What one run of a program did, and which route each bridged request took."""

import re
from dataclasses import dataclass, replace
from pathlib import PurePath

from migrator.verify.hook.callers import BRIDGE
from migrator.verify.hook.intercept import GAVE_UP
from migrator.verify.standin.api import Exchange

_EXCEPTION = re.compile(r"^Traceback \(most recent call last\):\n(?:[ \t].*\n)+(.+)", re.MULTILINE)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_TRACEBACK = "Traceback (most recent call last)"

# What the SDK's HTTP library logs of a refused attempt.
_LOGGED_REFUSAL = re.compile(r'.*HTTP Request: POST \S+/responses\S* "HTTP/\S+ 40[04].*\n')


@dataclass(frozen=True)
class CaseResult:
    """How one of the program's own tests ended."""

    name: str
    outcome: str  # passed, failed or skipped
    error: str = ""
    calls: tuple[int, ...] = ()  # the watched calls that ran in it, by their numbers


@dataclass(frozen=True)
class Run:
    output: str
    stderr: str
    exit_status: int
    exchanges: tuple[Exchange, ...]
    tests: tuple[CaseResult, ...] = ()
    chat_reasons: tuple[str, ...] = ()  # what the bridge logged
    is_hooked: bool = True  # whether any process loaded the hook

    @property
    def error(self) -> str | None:
        """The line that says why it failed: its exception, or else the last that it wrote."""
        if self.exit_status == 0:
            return None
        lines = _EXCEPTION.findall(self.stderr)
        # A notebook's runner raises its own exception, whose message ends in the cell's.
        if not lines or "CellExecutionError" in lines[-1]:
            lines = _COLOUR.sub("", self.stderr).strip().splitlines()
        return lines[-1] if lines else f"exit status {self.exit_status}"

    @property
    def crashed(self) -> bool:
        """Whether it was cut short, as opposed to ending with a status of its own choice."""
        if self.exit_status < 0 or GAVE_UP in self.stderr:
            return True
        # A loop that reads stdin ends like this, and a test runner goes on after an exception.
        if self.error is None or self.error.startswith("EOFError") or self.tests:
            return False
        return _TRACEBACK in self.stderr

    @property
    def endpoints(self) -> set[str]:
        return {exchange.endpoint for exchange in self.exchanges} - {"other"}

    @property
    def concurrent(self) -> bool:
        return len({exchange.caller for exchange in self.exchanges}) > 1


def is_bridge(file: str) -> bool:
    return PurePath(file).stem == BRIDGE


def is_bridged(exchange: Exchange) -> bool:
    return any(is_bridge(file) for file, *_ in exchange.frames)


def settled(run: Run) -> Run:
    """The run without the attempts that Responses refused and the bridge then sent to Chat."""
    kept: list[Exchange] = []
    refused: list[Exchange] = []
    retried: set[int] = set()
    for exchange in run.exchanges:
        if is_bridged(exchange):
            if exchange.endpoint == "responses" and _refusal(exchange):
                refused.append(exchange)
            elif attempt := _attempt_before(exchange, refused):
                refused = [other for other in refused if other is not attempt]
                retried.add(id(attempt))
                exchange = replace(exchange, refused_first=_refusal(attempt))
        kept.append(exchange)
    if not retried:
        return run
    output, stderr = (_LOGGED_REFUSAL.sub("", text) for text in (run.output, run.stderr))
    exchanges = tuple(exchange for exchange in kept if id(exchange) not in retried)
    return replace(run, output=output, stderr=stderr, exchanges=exchanges)


def _refusal(exchange: Exchange) -> str:
    if exchange.obstacle == "blocked":
        return "The prompt was blocked."
    if exchange.obstacle == "busy" and exchange.is_azure and exchange.request.get("stream"):
        return "The stream met a rate limit."
    return exchange.rejection or ""


def _attempt_before(exchange: Exchange, refused: list[Exchange]) -> Exchange | None:
    """A rejected request has no neutral form, so it is known by its sender."""
    if exchange.endpoint != "chat":
        return None
    for attempt in reversed(refused):
        if attempt.rejection and attempt.caller == exchange.caller:
            return attempt
        if attempt.answer and attempt.answer == exchange.answer:
            return attempt
    return None
