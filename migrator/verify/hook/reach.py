"""Notes which of the plan's calls run. One that a mock answers sends no request to show it."""

from __future__ import annotations

import ast
import builtins
import os
from collections.abc import Mapping, Sequence
from importlib.machinery import SourceFileLoader
from typing import Any

_NOTE = "_migrator_verify_note"
_METHODS = ("create", "parse", "stream")
_ran: set[int] = set()


def take() -> list[int]:
    """The numbers of the calls that ran since the last time."""
    taken = sorted(_ran.copy())
    _ran.difference_update(taken)
    return taken


def watch(calls: Mapping[str, Sequence[Sequence[int]]]) -> None:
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
    within = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and first <= node.lineno and node.end_lineno == last
    ]
    named = [node for node in within if getattr(node.func, "attr", None) in _METHODS]
    # With no such name, the method is an alias, or an argument of the likes of `to_thread`.
    call = next(iter(named or [node for node in within if node.keywords]), None)
    if call:
        noted = ast.Call(ast.Name(_NOTE, ast.Load()), [ast.Constant(number), call.func], [])
        call.func = ast.fix_missing_locations(ast.copy_location(noted, call.func))
