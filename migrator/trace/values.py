"""What the two queries answer with: origins going backward, uses going forward."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import IntEnum, auto
from typing import NamedTuple

from migrator.trace.syntax import Node


class StepKind(IntEnum):
    ELEMENT = auto()  # of a list, tuple, set or generator
    ENTRY = auto()  # of a dict
    KEY = auto()  # of a dict, which iterating gives
    SUBSCRIPT = auto()  # `[key]` on either
    ATTRIBUTE = auto()
    COPY = auto()  # whatever the container holds, kept where it was


class Step(NamedTuple):
    via: StepKind
    key: object = None  # None is any

    def finds(self, held: Step) -> bool:
        """Whether taking this step from a container may give what it holds at `held`."""
        if held.via is StepKind.KEY:
            return self.via in (StepKind.KEY, StepKind.ELEMENT, StepKind.COPY)
        if self.via is StepKind.SUBSCRIPT:
            if held.via is StepKind.ELEMENT and isinstance(self.key, str):
                return False
        elif self.via is not held.via:
            return self.via is StepKind.COPY
        return self.key is None or held.key is None or self.key == held.key


Path = tuple[Step, ...]
ELEMENT = Step(StepKind.ELEMENT)
ENTRY = Step(StepKind.ENTRY)
KEY = Step(StepKind.KEY)
COPY = Step(StepKind.COPY)


class Edge(NamedTuple):
    """What `source` holds at `taken` is held by the enclosing expression at `given`."""

    source: Node
    taken: Path = ()
    given: Path = ()
    without: frozenset[object] = frozenset()  # keys that a copy leaves behind


class OriginKind(IntEnum):
    BUILT = auto()  # by a literal, a display, an operator or a modelled function
    FUNCTION = auto()
    METHOD = auto()  # a function with its first parameter bound
    PARTIAL = auto()
    MAPPED = auto()  # the results of `map`
    CLASS = auto()
    INSTANCE = auto()  # of exactly the class at `node`
    SOME_INSTANCE = auto()  # of that class or a subclass
    MODULE = auto()  # of the project; `name` is its path without the suffix
    IMPORTED = auto()  # from outside the project; `name` is dotted
    RESULT = auto()  # of a call that leaves the project; `name` is the callee, if imported
    UNSEEN = auto()  # an argument from callers that the project does not show
    UNREADABLE = auto()  # from the file at `name`
    UNKNOWN = auto()


OPAQUE = (OriginKind.RESULT, OriginKind.UNSEEN, OriginKind.UNREADABLE, OriginKind.UNKNOWN)


@dataclass(frozen=True, slots=True)
class Origin:
    """The value that `node` makes, or the part of it at `path`."""

    kind: OriginKind
    node: Node
    name: str = ""
    path: Path = ()
    trail: tuple[Node, ...] = field(default=(), compare=False)  # the nearest hop first

    @property
    def is_opaque(self) -> bool:
        return self.kind in OPAQUE

    def through(self, hop: Node) -> Origin:
        return replace(self, trail=(hop, *self.trail[:8])) if self.is_opaque else self


Origins = tuple[Origin, ...]


def unknown(node: Node) -> Origins:
    return (Origin(OriginKind.UNKNOWN, node),)


def union(groups: Iterable[Iterable[Origin]]) -> Origins:
    return tuple(dict.fromkeys(origin for group in groups for origin in group))


class UseKind(IntEnum):
    ATTRIBUTE = auto()  # `node.parent` reads or writes an attribute, perhaps by getattr
    SUBSCRIPTED = auto()
    SLICED = auto()
    ITERATED = auto()
    COPIED = auto()
    TAKEN = auto()  # out of its container, when that was asked to be reported
    CALLED = auto()
    PASSED = auto()  # to a callee outside the project; `node.parent` is the argument
    TESTED = auto()  # for truth
    NONE_TESTED = auto()
    TYPE_TESTED = auto()
    COMPARED = auto()
    LOOKED_UP = auto()  # as a key
    COUNTED = auto()
    SHOWN = auto()  # printed, logged, or displayed by a notebook
    INHERITED = auto()
    ANNOTATED = auto()  # on the way, under the type annotation at `node`
    STOPPED = auto()  # where the caller asked to stop
    UNSEEN = auto()  # handed to callers that the project does not show
    RETURNED = auto()  # to a framework that holds the function
    UNREADABLE = auto()  # perhaps in the file at `note`
    ESCAPED = auto()


@dataclass(frozen=True, slots=True)
class Use:
    """The expression at `node` holds the traced value at `path`, and is used this way."""

    how: UseKind
    node: Node
    path: Path = ()
    note: str = ""
    trail: tuple[Node, ...] = field(default=(), compare=False)


Uses = tuple[Use, ...]
