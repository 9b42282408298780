"""Runs a command so that neither it nor its children outlive the run."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

_GRACE = 2.0  # seconds between asking a process to end and killing it
_ENDING_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK")


@contextmanager
def exiting_on_signals() -> Iterator[None]:
    """A signal that would end this process raises `SystemExit`, so that cleanup runs."""
    numbers = [getattr(signal, name) for name in _ENDING_SIGNALS if hasattr(signal, name)]
    heeded = [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]

    def leave(received: int, frame: object) -> None:
        for number in heeded:
            signal.signal(number, signal.SIG_IGN)  # a second one would cut the cleanup short
        raise SystemExit(128 + received)

    previous = {number: signal.signal(number, leave) for number in heeded}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


@contextmanager
def started(command: list[str], roll: Path, **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """`roll` is the folder in which each hooked process signs in."""
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True, **options)
    try:
        yield process
    finally:
        _end(process, roll)
        process.wait()


if sys.platform == "win32":

    def _end(process: subprocess.Popen[bytes], roll: Path) -> None:
        if process.poll() is None:
            subprocess.run(["taskkill", "/T", "/F", "/PID", str(process.pid)], capture_output=True)

else:
    import fcntl

    def _end(process: subprocess.Popen[bytes], roll: Path) -> None:
        groups = _signalled({process.pid, *_live_groups(roll)}, signal.SIGTERM)
        deadline = time.monotonic() + _GRACE
        try:
            while groups and time.monotonic() < deadline:
                time.sleep(0.02)
                process.poll()
                groups = _signalled(groups, 0)
        finally:
            _signalled(groups, signal.SIGKILL)

    def _live_groups(roll: Path) -> Iterator[int]:
        """A child may have a session of its own. Its lock shows that its id is still its own."""
        for entry in roll.iterdir():
            with entry.open("ab") as file:
                try:
                    fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except (BlockingIOError, PermissionError):
                    yield int(entry.stem)
            entry.unlink()

    def _signalled(groups: set[int], number: int) -> set[int]:
        """Those of the groups that were still there."""
        found = set()
        for group in groups - {os.getpgrp()}:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(group, number)
                found.add(group)
        return found
