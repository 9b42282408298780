"""Divides the candidate files among forked processes. Only plain data travels between them.

Traces that share no file share no memory and no budget, so each process comes to what one process
would have.
"""

import contextlib
import multiprocessing
import os
import signal
import sys
import traceback
import warnings
from collections.abc import Callable, Iterable
from functools import partial
from multiprocessing.connection import Connection
from typing import Any

from migrator.model import UsageError
from migrator.pipeline.scan import Scan
from migrator.source.limits import with_deep_stack
from migrator.trace.index import Index

BYTES_FOR_A_PROCESS = 50_000  # less code than this is planned faster than a process starts
_NEIGHBOURS_FOR_A_CANDIDATE = 5  # bytes that take as long to plan
_MOST_BYTES_PARSED = 3_000_000  # about where a call's budgets end
_MAX_PROCESSES = 4

Share = Iterable[list[str]]  # the files that one process plans, region by region


def divide(scan: Scan, index: Index) -> list[Share]:
    """One share for each process that is worth starting."""
    processes = min(usable_cores(), _size(scan.candidates, index) // BYTES_FOR_A_PROCESS)
    regions = _regions(scan.candidates, index) if processes > 1 else []
    if len(regions) < 2:
        return [[scan.candidates]]
    regions.sort(key=lambda region: -_load(region[0], region[1], index))
    taken = multiprocessing.get_context("fork").Value("i", processes - 1)

    def share(number: int) -> Share:
        """Size says little of a region's cost, so each process takes the next when it is free."""
        while number < len(regions):
            yield regions[number][0]
            with taken.get_lock():
                number = taken.value = taken.value + 1

    return [share(first) for first in range(min(processes, len(regions)))]


def _size(paths: Iterable[str], index: Index) -> int:
    return sum(len(index.code(path)) for path in paths)


def _load(candidates: list[str], reach: set[str], index: Index) -> int:
    """A trace also parses some of the files around a call."""
    around = min(_size(reach, index), _MOST_BYTES_PARSED)
    return _size(candidates, index) + around // _NEIGHBOURS_FOR_A_CANDIDATE


def _regions(paths: list[str], index: Index) -> list[tuple[list[str], set[str]]]:
    """The files, grouped with all those that have a neighbour in common, and those neighbours."""
    regions: list[tuple[list[str], set[str]]] = []
    for path in paths:
        members, reach = [path], set(index.neighbours(path))
        apart = []
        for region in regions:
            if reach.isdisjoint(region[1]):
                apart.append(region)
            else:
                members += region[0]
                reach |= region[1]
        regions = [*apart, (members, reach)]
    return regions


def usable_cores() -> int:
    """Only a fork starts quickly enough to pay, and only on Linux is it safe."""
    if sys.platform != "linux":
        return 1
    return min(len(os.sched_getaffinity(0)), _MAX_PROCESSES)


class Worker:
    """Answers with the outcome of `first`, and then of each method of `subject` that is asked."""

    def __init__(self, subject: object, first: Callable[[], object]) -> None:
        context = multiprocessing.get_context("fork")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(
            target=_serve, args=(subject, first, theirs, self._pipe), daemon=True
        )
        # The progress bar has a thread, whose locks the child never takes.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            self._process.start()
        theirs.close()

    def ask(self, method: str, *arguments: object) -> None:
        try:
            self._pipe.send((method, arguments))
        except ConnectionError:
            raise self._death() from None

    def answer(self) -> Any:
        try:
            result, error = self._pipe.recv()
        except (EOFError, ConnectionError):
            raise self._death() from None
        if error:
            raise error
        return result

    def _death(self) -> UsageError:
        self._process.join()
        status = self._process.exitcode or 0
        how = f"by {signal.Signals(-status).name}" if status < 0 else f"with status {status}"
        return UsageError(
            f"a worker process was ended {how}, perhaps for want of memory; "
            "nothing was written, and narrower PATHS need less"
        )

    def stop(self) -> None:
        self._process.kill()


def _serve(
    subject: object, task: Callable[[], object], pipe: Connection, parents_end: Connection
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C, and ends this
    parents_end.close()
    with contextlib.suppress(EOFError, OSError):
        while True:
            pipe.send(_outcome(task))
            method, arguments = pipe.recv()
            task = partial(getattr(subject, method), *arguments)


def _outcome(task: Callable[[], object]) -> tuple[Any, Any]:
    try:
        return with_deep_stack(task), None
    except UsageError as error:
        return None, error
    except Exception:  # it may hold a tree, which cannot travel
        return None, RuntimeError(traceback.format_exc())
