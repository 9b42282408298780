"""Wall time, CPU time and peak memory of commands, with their child processes."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryFile

_MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024
_SAMPLE_SECONDS = 0.02


class NotMeasured(Exception):
    """A command failed, so its time would say nothing."""


@dataclass(frozen=True)
class Command:
    label: str
    arguments: Sequence[str]
    folder: Path
    statuses: tuple[int, ...] = (0,)  # those with which it has done its work


@dataclass(frozen=True)
class Cost:
    label: str
    wall: float  # seconds
    cpu: float  # seconds, user and system
    memory: float  # resident MB at the peak


def side_by_side(commands: Sequence[Command], runs: int) -> list[Cost]:
    """The commands take turns, so that a busy spell of the machine falls on all of them.

    An untimed first round warms the caches and watches memory, which would disturb the clock.
    """
    watched = [_run(command, watch=True) for command in commands]
    rounds = [[_run(command, watch=False) for command in commands] for _ in range(runs)]
    return [
        replace(middle(first.label, timed), memory=first.memory)
        for first, *timed in zip(watched, *rounds, strict=True)
    ]


def middle(label: str, costs: Sequence[Cost]) -> Cost:
    return Cost(
        label,
        median(cost.wall for cost in costs),
        median(cost.cpu for cost in costs),
        median(cost.memory for cost in costs),
    )


def _run(command: Command, *, watch: bool) -> Cost:
    # Without its bytecode cache, an editable install would be compiled again on every run.
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    with TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            command.arguments,
            cwd=command.folder,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
        peak = 0
        while True:
            ended, status, usage = os.wait4(process.pid, os.WNOHANG if watch else 0)
            if ended:
                break
            peak = max(peak, _resident_bytes(process.pid))
            time.sleep(max(_SAMPLE_SECONDS, (time.perf_counter() - start) / 100))
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        said = errors.read().decode(errors="replace")
        if process.returncode not in command.statuses or "Traceback (most" in said:
            last = said.strip().rpartition("\n")[2]
            raise NotMeasured(f"{command.label} exited with {process.returncode}: {last}")
    # The kernel's peak misses no spike, but it is that of the largest process alone. It
    # starts from the size of this process, so no command shows less than about 20 MB.
    peak = max(peak, usage.ru_maxrss * _MAXRSS_BYTES)
    return Cost(command.label, wall, usage.ru_utime + usage.ru_stime, peak / 1e6)


def _resident_bytes(root: int) -> int:
    """Summed over a process and its descendants, a shared page counting once. 0 without /proc."""
    children: defaultdict[int, list[int]] = defaultdict(list)
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):  # it has just ended
            fields = (folder / "stat").read_bytes().rpartition(b")")[2].split()
            children[int(fields[1])].append(int(folder.name))
    family, kilobytes = [root], 0
    for pid in family:
        family += children[pid]
        with suppress(OSError, IndexError):
            rollup = Path(f"/proc/{pid}/smaps_rollup").read_bytes()
            kilobytes += int(rollup.partition(b"\nPss:")[2].split()[0])
    return kilobytes * 1024
