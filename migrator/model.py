"""The plan that every command shares, as plain data.

Paths here are relative to the project's root, with `/`. Reports make them relative to the
current folder.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from migrator.findings import CODES, Status

UNQUOTED_VALUE = "=..."  # ends the text of a place in a settings file, whose line may be secret


class UsageError(Exception):
    """The user asked for something impossible. The message is one line that names the cause."""


class Complexity(StrEnum):
    SIMPLE = "simple"
    MODERATE = "moderate"
    COMPLEX = "complex"

    @property
    def rank(self) -> int:
        return list(Complexity).index(self)


class Strategy(StrEnum):
    DIRECT = "direct"
    SPLIT = "split"
    BRIDGE = "bridge"
    NONE = "none"


class Reaches(StrEnum):
    """Where a call's requests go after `apply`, as the project ships."""

    RESPONSES = "responses"
    CHAT = "chat"
    DEPENDS = "depends"


FEATURES = {
    "basic": Complexity.SIMPLE,
    "params": Complexity.SIMPLE,
    "streaming": Complexity.MODERATE,
    "vision": Complexity.MODERATE,
    "structured": Complexity.MODERATE,
    "multi-turn": Complexity.MODERATE,
    "tools": Complexity.COMPLEX,
}


def complexity_of(features: Iterable[str]) -> Complexity:
    return max((FEATURES[feature] for feature in features), key=lambda level: level.rank)


@dataclass(frozen=True, order=True)
class Place:
    path: str
    cell: int  # counted from 1 among all of a notebook's cells; 0 in any other file
    line: int  # counted from 1, within the cell in a notebook
    text: str = field(default="", compare=False)  # that line, stripped


@dataclass(frozen=True, order=True)
class Finding:
    place: Place
    code: str
    message: str
    trail: tuple[Place, ...] = field(default=(), compare=False)  # from the call to `place`
    subject: str = field(default="", compare=False)  # the keyword, host, model or file at issue

    @property
    def status(self) -> Status:
        return CODES[self.code].status

    @property
    def advice(self) -> str:
        return CODES[self.code].advice_on(self.subject)


@dataclass(frozen=True)
class Provenance:
    """What `explain PATH:LINE` tells of a call."""

    client: tuple[Place, ...] = ()
    input: tuple[Place, ...] = ()
    result: tuple[Place, ...] = ()


@dataclass(frozen=True)
class Call:
    place: Place
    last_line: int
    function: str  # dotted, such as `Chat.say`; `<module>` at the top level
    features: tuple[str, ...]
    findings: tuple[Finding, ...]
    provenance: Provenance = Provenance()
    strategy: Strategy = Strategy.NONE
    was_bridged: bool = False  # the source already sends it through the bridge
    bridge_blockers: tuple[Finding, ...] = ()  # what keeps it from the bridge too
    was_split: bool = False  # it is the Chat branch of a split that the source already has
    split_blockers: tuple[Finding, ...] = ()  # what keeps it from a split too
    reaches: Reaches = Reaches.CHAT
    depends_on: str = ""  # the setting, parameter or keyword that `reaches` rests on

    @property
    def complexity(self) -> Complexity:
        return complexity_of(self.features)

    def is_at(self, place: Place) -> bool:
        """A place with no cell stands for that line of any cell."""
        is_there = self.place.path == place.path and place.cell in (0, self.place.cell)
        return is_there and self.place.line <= place.line <= self.last_line


@dataclass(frozen=True)
class Flow:
    id: int  # counted from 1, in the order of the first calls' places
    calls: tuple[Call, ...]  # those within PATHS
    findings: tuple[Finding, ...]  # of all its calls, once each, worst first
    blockers: tuple[Finding, ...]  # what keeps it from a direct rewrite, given what was accepted
    selected: bool  # false when --only or --max-complexity leaves it for a later stage
    paths: tuple[str, ...]  # the files that rewriting it changes

    @property
    def status(self) -> Status:
        return self.findings[0].status if self.findings else Status.READY

    @property
    def complexity(self) -> Complexity:
        return complexity_of(feature for call in self.calls for feature in call.features)

    @property
    def rewrites(self) -> bool:
        return bool(self.rewritten_calls)

    @property
    def rewritten_calls(self) -> tuple[Call, ...]:
        """All of its calls if nothing blocks it, else those that are newly split or bridged."""
        if not self.selected:
            return ()
        if not self.blockers:
            return self.calls
        return tuple(
            c
            for c in self.calls
            if c.strategy is Strategy.SPLIT or (c.strategy is Strategy.BRIDGE and not c.was_bridged)
        )


@dataclass(frozen=True, order=True)
class Mention:
    """Use of Chat Completions that is listed and never rewritten."""

    place: Place
    kind: str  # langchain, llamaindex, litellm, http, javascript or unread


@dataclass(frozen=True, order=True)
class Skipped:
    path: str
    reason: str


@dataclass(frozen=True)
class FileChange:
    path: str
    before: bytes | None  # None for a new file
    after: bytes


@dataclass(frozen=True, order=True)
class SettingChange:
    """A new value on one line of a settings file."""

    place: Place
    old: str
    new: str


@dataclass(frozen=True)
class Patch:
    changes: tuple[FileChange, ...] = ()
    raised: tuple[tuple[str, str], ...] = ()  # a requirements file, and its new SDK version
    lock_commands: tuple[str, ...] = ()
    finished: int = 0  # old branches that --finish removed
    sdk_needed: str = ""  # the version that the new code needs, where no requirement ensures it
    also_raised: tuple[tuple[str, str], ...] = ()  # a file, and a pin that was in the SDK's way
    by_hand: tuple[str, ...] = ()  # sentences on requirements that no known command changes
    notices: tuple[str, ...] = ()  # sentences on what is left for the user to do


@dataclass(frozen=True)
class Plan:
    root: Path
    flows: tuple[Flow, ...] = ()
    half_migrated: tuple[Finding, ...] = ()
    mentions: tuple[Mention, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    unread: tuple[Skipped, ...] = ()  # files that were named, and are not the project's own code
    # How many more calls each further option would rewrite, by its text: "--accept CODE",
    # "--accept all", "--helpers", "--helpers --accept all", "--drop PARAM", "--bridge",
    # "--upgrade", "--host NAME", "--helpers --upgrade" or "--helpers --bridge --upgrade". No zeros.
    unlocks: Mapping[str, int] = field(default_factory=dict)
    # How many calls would be direct and bridged with --helpers --bridge --upgrade.
    after_init: Mapping[Strategy, int] = field(default_factory=dict)
    # The patch for some of the flows whose `rewrites` is true.
    patch: Callable[[Sequence[Flow]], Patch] = lambda flows: Patch()
