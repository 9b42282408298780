"""Reports how each test ends, which a runner's own summary cuts short, and what the bridge logs."""

from __future__ import annotations

import functools
import re
import traceback
from collections.abc import Callable, Generator
from importlib import import_module
from types import ModuleType
from typing import Any

from . import callers

_LONGEST_ERROR = 2000
# pytest's account of where each value in an assertion came from, which quotes the code.
_DERIVATION = re.compile(r"^ *\+ +(where|and) .*", re.MULTILINE)
_UNITTEST_OUTCOMES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addSubTest": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
    "addUnexpectedSuccess": "failed",
}


def _report(send: Callable[[Any], object], name: str, outcome: str, error: str) -> None:
    error = " ".join(_DERIVATION.sub("", error).split())[:_LONGEST_ERROR]
    send({"test": name, "outcome": outcome, "error": error, "calls": callers.take_ran()})


def _described(error: BaseException) -> str:
    # The lines that start with spaces are a `SyntaxError`'s quotation of the code.
    lines = traceback.format_exception_only(type(error), error)
    return "".join(line for line in lines if not line.startswith("  "))


def watch_pytest(config: ModuleType, send: Callable[[Any], object]) -> None:
    get_config = config.get_config

    @functools.wraps(get_config)
    def with_plugin(*args: Any, **kwargs: Any) -> Any:
        made = get_config(*args, **kwargs)
        made.pluginmanager.register(_plugin(import_module("pytest").hookimpl, send))
        return made

    vars(config)["get_config"] = with_plugin


def _plugin(hookimpl: Any, send: Callable[[Any], object]) -> object:
    def pytest_runtest_makereport(item: Any, call: Any) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if report.passed and call.when != "call":
            callers.take_ran()
        else:
            error = _described(call.excinfo.value) if call.excinfo and report.failed else ""
            _report(send, item.nodeid, report.outcome, error)

    def pytest_exception_interact(node: Any, call: Any) -> None:
        if call.when == "collect":
            error = call.excinfo.value
            _report(send, node.nodeid, "failed", _described(error.__cause__ or error))

    plugin = ModuleType("migrator-verify")
    outermost = hookimpl(hookwrapper=True, tryfirst=True)
    vars(plugin).update(
        pytest_runtest_makereport=outermost(pytest_runtest_makereport),
        pytest_exception_interact=pytest_exception_interact,
    )
    return plugin


def watch_unittest(result: ModuleType, send: Callable[[Any], object]) -> None:
    def reporting(method: Any, outcome: str) -> Any:
        @functools.wraps(method)
        def add(results: Any, test: Any, *details: Any, **named: Any) -> Any:
            last = [None, *details, *named.values()][-1]
            error = _described(last[1]) if outcome == "failed" and isinstance(last, tuple) else ""
            if error or method.__name__ != "addSubTest":
                _report(send, test.id(), outcome, error)
            return method(results, test, *details, **named)

        return add

    for name, outcome in _UNITTEST_OUTCOMES.items():
        setattr(result.TestResult, name, reporting(getattr(result.TestResult, name), outcome))


def watch_bridge(bridge: ModuleType, send: Callable[[Any], object]) -> None:
    """Takes its reasons for Chat out of the program's log."""
    import logging  # not at the top, where every process would pay for it

    def report(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.INFO:
            send({"reason": record.getMessage()})
        return False

    for value in list(vars(bridge).values()):
        if isinstance(value, logging.Logger):
            value.setLevel(logging.INFO)
            value.addFilter(report)
