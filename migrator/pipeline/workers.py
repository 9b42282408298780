"""An object in a forked process, whose methods are called from here. Only plain data travels."""

from __future__ import annotations

import contextlib
import multiprocessing
import os
import signal
import sys
import traceback
import warnings
from multiprocessing.connection import Connection
from typing import Any

from migrator.model import UsageError
from migrator.source.limits import with_deep_stack

_MAX_PROCESSES = 4


def usable_cores() -> int:
    """Only a fork starts quickly enough to pay, and only on Linux is it safe."""
    if sys.platform != "linux":
        return 1
    return min(len(os.sched_getaffinity(0)), _MAX_PROCESSES)


class Worker:
    def __init__(self, subject: object) -> None:
        context = multiprocessing.get_context("fork")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(
            target=_serve, args=(subject, theirs, self._pipe), daemon=True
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


def _serve(subject: object, pipe: Connection, parents_end: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C, and ends this
    parents_end.close()
    with contextlib.suppress(EOFError, OSError):
        while True:
            pipe.send(_outcome(subject, *pipe.recv()))


def _outcome(subject: object, method: str, arguments: tuple[object, ...]) -> tuple[Any, Any]:
    try:
        return with_deep_stack(lambda: getattr(subject, method)(*arguments)), None
    except UsageError as error:
        return None, error
    except Exception:  # it may hold a tree, which cannot travel
        return None, RuntimeError(traceback.format_exc())
