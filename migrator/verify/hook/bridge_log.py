"""Takes the bridge's reasons for Chat out of the program's log, and reports them."""

from __future__ import annotations

from collections.abc import Callable
from types import ModuleType
from typing import Any


def divert(bridge: ModuleType, send: Callable[[Any], object]) -> None:
    import logging  # not at the top, where every process would pay for it

    def report(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.INFO:
            send({"reason": record.getMessage()})
        return False

    for value in list(vars(bridge).values()):
        if isinstance(value, logging.Logger):
            value.setLevel(logging.INFO)
            value.addFilter(report)
