"""What one run of a program did."""

from __future__ import annotations

import re
from dataclasses import dataclass

from migrator.verify.standin.api import Exchange

_EXCEPTION = re.compile(r"^Traceback \(most recent call last\):\n(?:[ \t].*\n)+(.+)", re.MULTILINE)


@dataclass(frozen=True)
class Run:
    output: str
    stderr: str
    exit_status: int
    exchanges: tuple[Exchange, ...]

    @property
    def error(self) -> str | None:
        """The line that says why it failed: its exception, or else the last that it wrote."""
        if self.exit_status == 0:
            return None
        lines = _EXCEPTION.findall(self.stderr) or self.stderr.strip().splitlines()
        return lines[-1] if lines else f"exit status {self.exit_status}"

    @property
    def endpoints(self) -> set[str]:
        return {exchange.endpoint for exchange in self.exchanges} - {"other"}

    @property
    def concurrent(self) -> bool:
        return len({exchange.caller for exchange in self.exchanges}) > 1
