"""What one run of a program did."""

from __future__ import annotations

import re
from dataclasses import dataclass

from migrator.verify.hook.intercept import GAVE_UP
from migrator.verify.standin.api import Exchange

_EXCEPTION = re.compile(r"^Traceback \(most recent call last\):\n(?:[ \t].*\n)+(.+)", re.MULTILINE)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_TRACEBACK = "Traceback (most recent call last)"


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
