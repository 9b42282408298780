"""Finds out where in the program a request was made."""

from __future__ import annotations

import functools
import inspect
import linecache
import os
from contextvars import ContextVar
from types import ModuleType
from typing import Any

BRIDGE = "responses_bridge"  # the module that `apply --bridge` adds

_FIRST_FOLDER = os.getcwd()  # Python 3.8 leaves a script's path relative to it
_started_at: ContextVar[tuple[Any, ...]] = ContextVar("started_at", default=())


def frames() -> tuple[Any, ...]:
    """The stack, innermost first. A notebook cell has no path, so its line's text is given too."""
    found = []
    frame = inspect.currentframe()
    while frame:
        file = frame.f_code.co_filename
        in_cell = "ipykernel_" in file or file.startswith("<ipython-input")
        text = linecache.getline(file, frame.f_lineno).strip() if in_cell else ""
        if text or not file.startswith("<"):
            found.append((os.path.join(_FIRST_FOLDER, file), frame.f_lineno, text))
        frame = frame.f_back
    return (*_started_at.get(), *found)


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
