"""Compares the requests of two runs in their neutral form, and knows the allowed differences."""

import json
import re
from collections import defaultdict, deque
from collections.abc import Collection, Iterator
from typing import Any

from migrator.api.keywords import KEYWORDS, Conversion
from migrator.verify import noise
from migrator.verify.outcome import Difference
from migrator.verify.run import Run
from migrator.verify.standin.api import Exchange
from migrator.verify.standin.neutral import Json, conversation_digest

ABSENT = "(absent)"

IDS = "A reply's id, and the endpoint's path, look different on Responses."
WORDING = "The two endpoints word their errors differently."
EMPTY_TEXT = 'A reply without text is "" on Responses, where it was None.'
CUT_PARSE = "A cut-off `parse` fails in another way on Responses."
DROPPED = "The parameter was removed by --drop."

_ID = re.compile(
    r"\b(?:chatcmpl-|resp_)[0-9a-f]*|/(?:deployments/[^/]+/)?chat/completions|/responses"
)
_API_ERROR = re.compile(r"(Error code: \d+|openai\.\w+Error:(?! Error code)).*")
_TRIPPED_ON_NONE = re.compile(r"NoneType|not None\b|input_value=None")
_CUT_OFF = re.compile(r"FinishReasonError|Could not parse response content")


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
    old: Exchange, new: Exchange, again: Exchange, run: Run, dropped: Collection[str]
) -> Iterator[Difference]:
    """`again` is the same request in a second old run, and `run` is the first old run."""
    if old.rejection or new.rejection:
        if not (old.rejection and new.rejection):
            label = EMPTY_TEXT if old.null_content else ""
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
        label = rewording(before, after, run) if texts else ""
        if after is ABSENT and _was_dropped(path, dropped):
            label = DROPPED
        yield Difference("request", _show(before), _show(after), subject=path, known=label)

    if old.stored != new.stored:
        was, now = ("stored" if exchange.stored else "not stored" for exchange in (old, new))
        yield Difference("storage", was, now)


def _as_renamed(old: Json, new: Json) -> Json:
    """The stand-in passes on what both endpoints take, even a keyword that has a successor."""
    renamed = dict(old)
    for name, row in KEYWORDS.items():
        is_renamed = row.conversion is Conversion.MOVED and len(row.path) == 1
        if is_renamed and name in old.keys() - new and row.becomes in new.keys() - old:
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


def rewording(old: str, new: str, run: Run) -> str:
    """The known difference that turns one line into the other, if any. `run` is the old one."""
    old, new = _ID.sub("#", old), _ID.sub("#", new)
    if old == new:
        return IDS
    if _API_ERROR.sub(r"\1", old) == _API_ERROR.sub(r"\1", new):
        return WORDING
    if _had_no_text(run):
        pieces = map(re.escape, re.split(r"None|null", old))
        if re.fullmatch("""(?:None|null|''|""|)""".join(pieces), new):
            return EMPTY_TEXT
    return ""


def parting(old: str, run: Run) -> str:
    """The known difference behind this error of the old run, past which the runs need not agree."""
    if _CUT_OFF.search(old):
        return CUT_PARSE
    return EMPTY_TEXT if _had_no_text(run) and _TRIPPED_ON_NONE.search(old) else ""


def _had_no_text(run: Run) -> bool:
    return any(exchange.answer and exchange.answer.text is None for exchange in run.exchanges)
