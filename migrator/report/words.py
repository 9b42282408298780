"""Wording that the formats share."""

from __future__ import annotations

from functools import lru_cache

from migrator.findings import Status
from migrator.report.secrets import masked

MEANINGS = {
    Status.READY: "same behaviour, shown from the source",
    Status.REVIEW: "same behaviour if an assumption holds",
    Status.MANUAL: "no direct rewrite as it stands",
    Status.KEEP: "should stay on Chat",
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
