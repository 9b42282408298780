"""The routes of a bridged request: to Responses, to Chat, or to Chat once Responses has refused."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import PurePath

from migrator.verify.hook.callers import BRIDGE
from migrator.verify.run import Run
from migrator.verify.standin.api import Exchange

# What the SDK's HTTP library logs of a refused attempt.
_LOGGED_REFUSAL = re.compile(r'.*HTTP Request: POST \S+/responses\S* "HTTP/\S+ 40[04].*\n')


def is_bridge(file: str) -> bool:
    return PurePath(file).stem == BRIDGE


def is_bridged(exchange: Exchange) -> bool:
    return any(is_bridge(file) for file, *_ in exchange.frames)


def settled(run: Run) -> Run:
    """The run without the attempts that Responses refused and the bridge then sent to Chat."""
    kept: list[Exchange] = []
    refused: list[Exchange] = []
    retried: set[int] = set()
    for exchange in run.exchanges:
        if is_bridged(exchange):
            if exchange.endpoint == "responses" and _refusal(exchange):
                refused.append(exchange)
            elif attempt := _attempt_before(exchange, refused):
                refused = [other for other in refused if other is not attempt]
                retried.add(id(attempt))
                exchange = replace(exchange, refused_first=_refusal(attempt))
        kept.append(exchange)
    if not retried:
        return run
    return replace(
        run,
        output=_LOGGED_REFUSAL.sub("", run.output),
        stderr=_LOGGED_REFUSAL.sub("", run.stderr),
        exchanges=tuple(exchange for exchange in kept if id(exchange) not in retried),
    )


def _refusal(exchange: Exchange) -> str:
    if exchange.obstacle == "blocked":
        return "The prompt was blocked."
    if exchange.obstacle == "busy" and exchange.is_azure and exchange.request.get("stream"):
        return "The stream met a rate limit."
    return exchange.rejection or ""


def _attempt_before(exchange: Exchange, refused: list[Exchange]) -> Exchange | None:
    """A rejected request has no neutral form, so it is known by its sender."""
    if exchange.endpoint != "chat":
        return None
    for attempt in reversed(refused):
        if attempt.rejection and attempt.caller == exchange.caller:
            return attempt
        if attempt.answer and attempt.answer == exchange.answer:
            return attempt
    return None
