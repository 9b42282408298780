"""Wording that the formats share."""

from __future__ import annotations

from migrator.findings import Status

MEANINGS = {
    Status.READY: "same behaviour, shown from the source",
    Status.REVIEW: "same behaviour if an assumption holds",
    Status.MANUAL: "needs a change from you first",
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


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def printable(text: str) -> str:
    """Spell out control characters, so that text from a file cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(
        char if char.isprintable() else char.encode("unicode_escape").decode()
        for char in text.expandtabs(4)
    )
