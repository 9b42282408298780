"""Finds out where each request was made, and which calls ran. A mocked one sends no request."""

from __future__ import annotations

import ast
import builtins
import functools
import inspect
import linecache
import os
import threading
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from importlib.machinery import SourceFileLoader
from types import ModuleType
from typing import Any

BRIDGE = "responses_bridge"  # the module that `apply --bridge` adds

_NOTE = "_migrator_verify_note"
_METHODS = ("create", "parse", "stream")
_ran: set[int] = set()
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


def take_ran() -> list[int]:
    """The numbers of the calls that ran since the last time."""
    taken = sorted(_ran.copy())
    _ran.difference_update(taken)
    return taken


def watch_calls(calls: Mapping[str, Sequence[Sequence[int]]]) -> None:
    """`calls` gives, for a file's real path, each call's number and its first and last line.

    The file is changed as it is compiled. A trace function would be slow, and coverage replaces it.
    """
    to_code: Any = SourceFileLoader.source_to_code

    def source_to_code(loader: Any, data: Any, path: Any, *args: Any, **kwargs: Any) -> Any:
        in_file = calls.get(os.path.realpath(path))
        if in_file and isinstance(data, bytes):
            data = ast.parse(data, path)
            for number, first, last in in_file:
                _mark(data, number, first, last)
        return to_code(loader, data, path, *args, **kwargs)

    setattr(builtins, _NOTE, _note)
    setattr(SourceFileLoader, "source_to_code", source_to_code)  # noqa: B010


def _note(number: int, function: Any) -> Any:
    _ran.add(number)
    return function


def _mark(tree: ast.AST, number: int, first: int, last: int) -> None:
    """Turns `function(...)` into `note(number, function)(...)`."""
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    within = [node for node in calls if first <= node.lineno and node.end_lineno == last]
    named = [node for node in within if getattr(node.func, "attr", None) in _METHODS]
    # With no such name, the method is an alias, or an argument of the likes of `to_thread`.
    call = next(iter(named or [node for node in within if node.keywords]), None)
    if call:
        noted = ast.Call(ast.Name(_NOTE, ast.Load()), [ast.Constant(number), call.func], [])
        call.func = ast.fix_missing_locations(ast.copy_location(noted, call.func))
