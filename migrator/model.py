"""The plan that every command shares, as plain data.

Paths here are relative to the project's root, with `/`. Reports make them relative to the
current folder.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from migrator.findings import CODES, Status

UNQUOTED_VALUE = "=..."  # ends the text of a place in a settings file, whose line may be secret


class UsageError(Exception):
    """The user asked for something impossible. The message is one line that names the cause."""


class Unreadable(Exception):
    """A file that must be left alone. The message is one line: the cause, then the remedy."""


class Complexity(StrEnum):
    SIMPLE = "simple"
    MODERATE = "moderate"
    COMPLEX = "complex"

    @cached_property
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


class Outcome(StrEnum):
    """What becomes of a call, in the words of every report."""

    REWRITTEN = "rewritten"
    SPLIT = "split"
    BRIDGED = "bridged"
    STAYS = "stays"
    NEEDS_YOU = "needs you"
    LATER = "later"  # only --only or --max-complexity leaves it out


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

    @property
    def place(self) -> Self:
        """So that a node or a place will do."""
        return self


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


@dataclass(frozen=True, order=True)
class ClientSite:
    """Where a call's client is made, and which host it has as the project ships."""

    place: Place
    setting: str = ""  # that names the host
    default: str = ""  # empty if the project ships none


@dataclass(frozen=True)
class Call:
    place: Place
    last_line: int
    function: str  # dotted, such as `Chat.say`; `<module>` at the top level
    features: tuple[str, ...]
    outcome: Outcome
    strategy: Strategy = Strategy.NONE
    is_edited: bool = False  # by `apply`; it may be split or bridged already
    was_bridged: bool = False
    causes: tuple[Finding, ...] = ()  # why it is not rewritten in place
    notes: tuple[Finding, ...] = ()
    assumptions: tuple[Finding, ...] = ()  # that were accepted, and that its edit rests on
    needs: tuple[str, ...] = ()  # those of `config.SWITCHES` that its edit relies on
    reaches: Reaches = Reaches.CHAT
    depends_on: str = ""  # the setting, parameter or keyword that `reaches` rests on
    clients: tuple[ClientSite, ...] = ()
    provenance: Provenance = Provenance()
    split_blockers: tuple[Finding, ...] = ()
    bridge_blockers: tuple[Finding, ...] = ()

    @property
    def complexity(self) -> Complexity:
        return complexity_of(self.features)

    @property
    def is_native(self) -> bool:
        return self.outcome in (Outcome.REWRITTEN, Outcome.SPLIT)

    def left_for_later(self) -> Self:
        if not self.is_edited:
            return self
        if self.was_bridged:
            return replace(self, is_edited=False, outcome=Outcome.BRIDGED)
        return replace(self, is_edited=False, outcome=Outcome.LATER, reaches=Reaches.CHAT)

    def is_at(self, place: Place) -> bool:
        """A place with no cell stands for that line of any cell."""
        is_there = self.place.path == place.path and place.cell in (0, self.place.cell)
        return is_there and self.place.line <= place.line <= self.last_line


@dataclass(frozen=True)
class Flow:
    id: int  # counted from 1, in the order of the first calls' places
    calls: tuple[Call, ...]  # those within PATHS
    findings: tuple[Finding, ...] = ()  # of all its calls, once each, worst first
    blockers: tuple[Finding, ...] = ()  # of a direct rewrite, given what was accepted
    paths: tuple[str, ...] = ()  # the files that rewriting it changes

    @property
    def status(self) -> Status:
        return self.findings[0].status if self.findings else Status.READY

    @property
    def rewritten_calls(self) -> tuple[Call, ...]:
        return tuple(call for call in self.calls if call.is_edited)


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
    after: bytes | None  # None for one that goes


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
class Ahead:
    """What a command is going to ask of its plan, so that trees can be let go of early."""

    switches: tuple[str, ...] | None = None  # the forecast with the native switches, and these
    patch: bool = False  # that of every flow which is ready


@dataclass(frozen=True)
class Plan:
    root: Path
    flows: tuple[Flow, ...] = ()
    half_migrated: tuple[Finding, ...] = ()
    mentions: tuple[Mention, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    unread: tuple[Skipped, ...] = ()  # files that were named, and are not the project's own code
    # The patch for some of the flows that have `rewritten_calls`.
    patch: Callable[[Sequence[Flow]], Patch] = lambda flows: Patch()
    # What other options, which are `config.Options`, would make of the calls at these places.
    forecast: Callable[[Any, Collection[Place]], dict[Place, Call]] = lambda options, places: {}

    @property
    def calls(self) -> list[Call]:
        return sorted((call for flow in self.flows for call in flow.calls), key=lambda c: c.place)
