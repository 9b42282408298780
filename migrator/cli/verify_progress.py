"""Shows that `verify` is alive while the command runs with its output hidden."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console

from migrator.cli import output
from migrator.report.words import counted
from migrator.verify.outcome import Progress

_HEARTBEAT = 15.0  # seconds between two lines in a log


@contextmanager
def shown() -> Iterator[Callable[[Progress], None]]:
    """A spinner on a terminal. Elsewhere, a line as each run starts and as it goes on."""
    if sys.stderr.isatty():
        with Console(stderr=True).status("Copying the project") as status:
            yield Narrator(status.update, pause=0).tell
    else:
        yield Narrator(lambda line: output.emit(f"{line}\n", sys.stderr), _HEARTBEAT).tell


class Narrator:
    def __init__(
        self,
        show: Callable[[str], None],
        pause: float,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._show = show
        self._pause = pause
        self._clock = clock
        self._run = ""
        self._started = self._told = 0.0

    def tell(self, progress: Progress) -> None:
        now = self._clock()
        run = f"{progress.scenario}: {progress.step}"
        if run != self._run:
            self._run, self._started, self._told = run, now, now
            self._show(run)
        elif now - self._told >= self._pause:
            self._told = now
            parts = [run, f"{now - self._started:.0f} s", counted(progress.requests, "request")]
            if progress.tests:
                parts.append(counted(progress.tests, "test"))
            self._show(", ".join(parts))
