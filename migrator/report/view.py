"""A plan as the user sees it, from their folder, and the wording that the formats share."""

import os
import shlex
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Self

from migrator.config import Options
from migrator.findings import Status
from migrator.model import Call, Flow, Outcome, Place, Plan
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
MENTION_KINDS = {
    "langchain": "LangChain",
    "llamaindex": "LlamaIndex",
    "litellm": "LiteLLM",
    "http": "raw HTTP",
    "javascript": "JavaScript or TypeScript",
    "unread": "code that could not be read",
}


@dataclass(frozen=True)
class View:
    plan: Plan
    options: Options
    cwd: Path
    paths: tuple[str, ...] = ()  # as typed, like `flags`, for the commands that we suggest
    flags: tuple[str, ...] = ()

    @property
    def from_root(self) -> Self:
        """For a report that is read on the code's host, which knows no current folder."""
        targets = [os.path.relpath(self.cwd / path, self.plan.root) for path in self.paths or "."]
        paths = () if targets == ["."] else tuple(path.replace(os.sep, "/") for path in targets)
        return replace(self, cwd=self.plan.root, paths=paths)

    def path(self, path: str) -> str:
        if self.cwd == self.plan.root:
            return path
        return os.path.relpath(self.plan.root / path, self.cwd).replace(os.sep, "/")

    def place(self, place: Place) -> str:
        """The form that `explain` and `--only` take."""
        cell = f":{place.cell}" if place.cell else ""
        return self.path(place.path) + (f"{cell}:{place.line}" if place.line else "")

    def command(self, name: str, *more: str) -> str:
        return shlex.join(["migrator", name, *self.paths, *self.flags, *more])

    def explain_command(self, place: Place) -> str:
        return shlex.join(["migrator", "explain", self.place(place), *self.flags])

    def apply_only_command(self, places: Iterable[Place], *more: str) -> str:
        only = (word for place in places for word in ("--only", self.place(place)))
        paths = () if self.cwd == self.plan.root else self.paths
        return shlex.join(["migrator", "apply", *paths, *self.flags, *more, *only])

    @property
    def rewritten(self) -> list[Flow]:
        return [flow for flow in self.plan.flows if flow.rewritten_calls]

    def having(self, *outcomes: Outcome) -> list[Call]:
        return [call for call in self.plan.calls if call.outcome in outcomes]

    def prospects(self, *more: str) -> list[Call]:
        """The calls that need a person now, as they would be with what `init --yes` turns on."""
        hopeful, waiting = self.options.hopeful(*more), self.having(Outcome.NEEDS_YOU)
        if not waiting or hopeful == self.options:
            return waiting
        found = self.plan.forecast(hopeful, [call.place for call in waiting])
        return [found.get(call.place, call) for call in waiting]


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
