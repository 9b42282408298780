"""Compares the requests of two runs, in their neutral form."""

from __future__ import annotations

import json
from collections import defaultdict, deque
from collections.abc import Collection, Iterator
from typing import Any

from migrator.api.keywords import KEYWORDS, Conversion
from migrator.verify import known, noise
from migrator.verify.outcome import Difference
from migrator.verify.run import Run
from migrator.verify.standin.api import Exchange
from migrator.verify.standin.neutral import Json, conversation_digest

ABSENT = "(absent)"


def counterparts(old: Run, other: Run) -> list[Exchange | None]:
    """For each old request, the other run's: by position, or by content if they could race."""
    found: list[Exchange | None] = [None] * len(old.exchanges)
    if old.concurrent:
        waiting: defaultdict[str, deque[Exchange]] = defaultdict(deque)
        for exchange in other.exchanges:
            waiting[_subject(exchange)].append(exchange)
        for index, exchange in enumerate(old.exchanges):
            alike = waiting[_subject(exchange)]
            if alike:
                best = next((e for e in alike if e.request == exchange.request), alike[0])
                alike.remove(best)
                found[index] = best
    taken = {id(exchange) for exchange in found}
    rest = (exchange for exchange in other.exchanges if id(exchange) not in taken)
    return [exchange or next(rest, None) for exchange in found]


def _subject(exchange: Exchange) -> str:
    return conversation_digest(exchange.request) if exchange.answer else str(exchange.request)


def differences(
    old: Exchange,
    new: Exchange,
    again: Exchange,
    run: Run,
    *,
    allow_storage: bool = False,
    dropped: Collection[str] = (),
) -> Iterator[Difference]:
    """`again` is the same request in a second old run, and `run` is the first old run."""
    if old.rejection or new.rejection:
        if not (old.rejection and new.rejection):
            label = known.EMPTY_TEXT if old.null_content else ""
            verdicts = old.rejection or "accepted", new.rejection or "accepted"
            yield Difference("rejected", *verdicts, known=label)
        return
    if old.host != new.host and not noise.explains(old.host, again.host, new.host):
        yield Difference("host", old.host, new.host)

    asked, repeat = (_as_renamed(exchange.request, new.request) for exchange in (old, again))
    varied = {path: value for path, _, value in _unequal(asked, repeat, "")}
    for path, before, after in _unequal(asked, new.request, ""):
        texts = isinstance(before, str) and isinstance(after, str)
        if path in varied and (not texts or noise.explains(before, str(varied[path]), after)):
            continue
        if path.startswith("turns[") and path.endswith("].id") and before is None:
            continue  # the older `functions` form has no call ids, so any will do
        label = known.rewording(before, after, run) if texts else ""
        if after is ABSENT and _was_dropped(path, dropped):
            label = known.DROPPED
        yield Difference("request", _show(before), _show(after), subject=path, known=label)

    if old.stored != new.stored and not (new.stored and allow_storage):
        was, now = ("stored" if exchange.stored else "not stored" for exchange in (old, new))
        yield Difference("storage", was, now)


def _as_renamed(old: Json, new: Json) -> Json:
    """The stand-in passes on what both endpoints take, even a keyword that has a successor."""
    renamed = dict(old)
    for name, row in KEYWORDS.items():
        is_gone = name in old and name not in new
        if (
            row.conversion is Conversion.MOVED
            and len(row.path) == 1
            and is_gone
            and row.becomes in new.keys() - old.keys()
        ):
            renamed[row.becomes] = renamed.pop(name)
    return renamed


def _was_dropped(path: str, dropped: Collection[str]) -> bool:
    # The SDK merges `extra_body` into the request, so any key may have come from it.
    return path in dropped or ("extra_body" in dropped and path.isidentifier())


def _unequal(old: Any, new: Any, path: str) -> Iterator[tuple[str, Any, Any]]:
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            inner = f"{path}.{key}" if path else key
            yield from _unequal(old.get(key, ABSENT), new.get(key, ABSENT), inner)
    elif isinstance(old, list) and isinstance(new, list):
        for index in range(max(len(old), len(new))):
            before, after = (items[index] if index < len(items) else ABSENT for items in (old, new))
            yield from _unequal(before, after, f"{path}[{index}]")
    else:
        yield path, old, new


def _show(value: Any) -> str:
    return ABSENT if value is ABSENT else json.dumps(value, ensure_ascii=False)
