"""Cuts the candidate files into regions that no trace joins, for forked processes to plan."""

import multiprocessing
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from migrator.model import UsageError
from migrator.trace.index import Index

BYTES_FOR_REGIONS = 100_000  # less code than this is planned faster than a process starts
_NEIGHBOURS_FOR_A_CANDIDATE = 5  # bytes that take as long to plan
_MOST_BYTES_PARSED = 3_000_000  # about where a call's budgets end
_MOST_CANDIDATES = 20  # for memory's sake; the engine joins again what a flow spans
_MAX_PROCESSES = 4

T = TypeVar("T")
U = TypeVar("U")
Region = tuple[str, ...]
_task: list[Callable[[Region], Any]] = []  # in a worker


def divide(paths: list[str], index: Index) -> list[Region]:
    """The costliest first, so that no process is left with one at the end."""

    def size(files: Iterable[str]) -> int:
        return sum(len(index.code(path)) for path in files)

    def load(region: tuple[Region, set[str]]) -> int:
        around = min(size(region[1]), _MOST_BYTES_PARSED)
        return size(region[0]) + around // _NEIGHBOURS_FOR_A_CANDIDATE

    def reach(path: str) -> set[str]:
        """Completions of another kind, such as an editor's, lead no trace away."""
        return set(index.neighbours(path)) if b"chat" in index.code(path).lower() else {path}

    if size(paths) < BYTES_FOR_REGIONS:
        return [tuple(paths)]
    regions = merged(((path,), reach(path)) for path in paths)
    ordered = [sorted(region) for region, _ in sorted(regions, key=load, reverse=True)]
    cuts = ((each, at) for each in ordered for at in range(0, len(each), _MOST_CANDIDATES))
    return [tuple(each[at : at + _MOST_CANDIDATES]) for each, at in cuts]


def merged(regions: Iterable[tuple[Region, set[str]]]) -> list[tuple[Region, set[str]]]:
    """Each comes with the files that it reaches. Those that have one in common are joined."""
    apart: list[tuple[Region, set[str]]] = []
    for members, reach in regions:
        for other in [other for other in apart if not reach.isdisjoint(other[1])]:
            apart.remove(other)
            members, reach = members + other[0], reach | other[1]
        apart.append((members, reach))
    return apart


def usable_cores() -> int:
    """Only a fork starts quickly enough to pay, and only on Linux is it safe."""
    if sys.platform != "linux":
        return 1
    return min(len(os.sched_getaffinity(0)), _MAX_PROCESSES)


def in_workers(task: Callable[[Region], T], regions: list[Region]) -> Iterator[T]:
    """The outcomes are plain data, since they are pickled."""
    processes = min(usable_cores(), len(regions))
    if processes < 2:
        yield from map(task, regions)
        return
    with _started(task, regions, processes) as outcomes:
        yield from outcomes


def beside(task: Callable[[], T], own: Callable[[], U]) -> tuple[T, U]:
    """A worker does the first while this process does the second."""
    with _started(lambda region: task(), [()], 1) as outcomes:
        done = own()
        return next(outcomes), done


@contextmanager
def _started(
    task: Callable[[Region], T], regions: list[Region], processes: int
) -> Iterator[Iterator[T]]:
    fork = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(processes, fork, _start, (task,)) as pool:
        try:
            # The progress bar has a thread, whose locks a worker never takes.
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                outcomes = pool.map(_run, regions)
            yield outcomes
        except BrokenProcessPool:
            raise UsageError(
                "a worker process was ended, perhaps for want of memory; "
                "nothing was written, and narrower PATHS need less"
            ) from None


def _start(task: Callable[[Region], Any]) -> None:
    """A worker ends at Ctrl-C without a word, and when its parent does."""
    _task.append(task)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(region: Region) -> Any:
    return _task[0](region)
