"""Wording that the formats share."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from migrator.findings import Status
from migrator.model import Call, Outcome
from migrator.report.secrets import masked

MEANINGS = {
    Outcome.REWRITTEN: "calls Responses in place of Chat",
    Outcome.SPLIT: "calls Responses where a test allows it, and else Chat",
    Outcome.BRIDGED: "keeps Chat's form, through a copied module",
    Outcome.STAYS: "is another vendor's, or needs Chat",
    Outcome.NEEDS_YOU: "waits for an answer or an edit",
    Outcome.LATER: "is left for a later stage",
}
STATUSES = {
    Status.KEEP: "the call stays on Chat, and passes `check`",
    Status.MANUAL: "the call needs an edit, or an option",
    Status.REVIEW: "the call moves once you accept an assumption",
    Status.READY: "notes, which hold nothing",
}
_MENTION_KINDS = {
    "langchain": "LangChain",
    "llamaindex": "LlamaIndex",
    "litellm": "LiteLLM",
    "http": "raw HTTP",
    "javascript": "JavaScript or TypeScript",
    "unread": "code that could not be read",
}


def mention_kind(kind: str) -> str:
    return _MENTION_KINDS.get(kind, kind)


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def shares(calls: Iterable[Call]) -> str:
    """Such as `3 rewritten, 2 split`. No report adds outcomes without showing them apart."""
    counts = Counter(call.outcome for call in calls)
    plurals = {Outcome.STAYS: "stay", Outcome.NEEDS_YOU: "need you"}
    return ", ".join(counted(counts[o], o, plurals.get(o, o)) for o in Outcome if counts[o])


def listed(words: Iterable[str], most: int) -> str:
    words = list(dict.fromkeys(words))
    return ", ".join(words[:most]) + f" and {len(words) - most:,} more" * (len(words) > most)


@lru_cache(maxsize=1024)
def printable(text: str) -> str:
    """Hide keys, and spell out control characters so that a file cannot steer a terminal."""
    text = masked(text)
    if text.isprintable():
        return text
    return "".join(
        char if char.isprintable() else char.encode("unicode_escape").decode()
        for char in text.expandtabs(4)
    )
