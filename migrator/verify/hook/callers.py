"""Finds out where in the program a request was made."""

from __future__ import annotations

import functools
import inspect
import linecache
import os
import threading
from contextvars import ContextVar
from types import ModuleType
from typing import Any

BRIDGE = "responses_bridge"  # the module that `apply --bridge` adds

_FIRST_FOLDER = os.getcwd()  # Python 3.8 leaves a script's path relative to it
_started_at: ContextVar[tuple[Any, ...]] = ContextVar("started_at", default=())
_worker = threading.local()


def frames() -> tuple[Any, ...]:
    """The stack, innermost first. A notebook cell has no path, so its source is given too."""
    return (*_started_at.get(), *_own_frames(), *getattr(_worker, "submitted_at", ()))


def _own_frames() -> tuple[Any, ...]:
    found = []
    frame = inspect.currentframe()
    while frame:
        file = frame.f_code.co_filename
        in_cell = "ipykernel_" in os.path.dirname(file) or file.startswith("<ipython-input")
        cell = "".join(linecache.getlines(file)) if in_cell else ""
        if cell or not file.startswith("<"):
            found.append((os.path.join(_FIRST_FOLDER, file), frame.f_lineno, cell))
        frame = frame.f_back
    return tuple(found)


def follow_coroutines(completions: ModuleType) -> None:
    """A call handed to `asyncio.gather` runs in a task whose stack does not hold its caller."""
    for name in ("create", "parse"):
        if method := vars(completions.AsyncCompletions).get(name):
            setattr(completions.AsyncCompletions, name, _noting_caller(method))


def _noting_caller(method: Any) -> Any:
    async def run(coroutine: Any, stack: tuple[Any, ...]) -> Any:
        token = _started_at.set(stack)
        try:
            return await coroutine
        finally:
            _started_at.reset(token)

    @functools.wraps(method)
    def start(*args: Any, **kwargs: Any) -> Any:
        return run(method(*args, **kwargs), frames())

    return start


def follow_threads(module: ModuleType) -> None:
    """Nor does the stack of a pool's thread, to which `create` itself may be handed."""
    submit = module.ThreadPoolExecutor.submit

    @functools.wraps(submit)
    def noting(pool: Any, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        stack = _own_frames()

        def work() -> Any:
            _worker.submitted_at = stack
            return function(*args, **kwargs)

        return submit(pool, work)

    module.ThreadPoolExecutor.submit = noting
