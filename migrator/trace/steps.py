"""Where in a container a value lies, and how an expression moves it. Both queries read these."""

from __future__ import annotations

from enum import IntEnum, auto
from typing import NamedTuple

from migrator.syntax.tree import Node, quick_members


@quick_members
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
MAX_PATH = 7
ELEMENT = Step(StepKind.ELEMENT)
ENTRY = Step(StepKind.ENTRY)
KEY = Step(StepKind.KEY)
COPY = Step(StepKind.COPY)


def entry(key: object) -> Step:
    return Step(StepKind.ENTRY, key)


class Edge(NamedTuple):
    """What `source` holds at `taken` is held by the enclosing expression at `given`."""

    source: Node
    taken: Path = ()
    given: Path = ()
    without: frozenset[object] = frozenset()  # keys that a copy leaves behind


class Entry(NamedTuple):
    """One place that gives a dict, or a call, a key and its value."""

    key: str
    value: Node

    @property
    def site(self) -> Node:
        """A keyword argument, an element of a display, or an assignment to a subscript."""
        return self.value.parent


# The classes that `self` may have in one run of a method. It keeps sibling subclasses apart.
Classes = frozenset[Node]
ANY_CLASS: Classes = frozenset()
