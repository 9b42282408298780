"""What the forward query answers with: the places that a value reaches."""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum, auto
from typing import NamedTuple

from migrator.syntax.tree import Node, quick_members
from migrator.trace.steps import ANY_CLASS, Classes, Path


@quick_members
class UseKind(IntEnum):
    ATTRIBUTE = auto()  # `node.parent` reads or writes an attribute, perhaps by getattr
    SUBSCRIPTED = auto()
    SLICED = auto()
    ITERATED = auto()
    COPIED = auto()
    CALLED = auto()
    PASSED = auto()  # to a callee outside the project; `node.parent` is the argument
    TESTED = auto()  # for truth
    NONE_TESTED = auto()
    TYPE_TESTED = auto()
    COMPARED = auto()
    LOOKED_UP = auto()  # as a key
    COUNTED = auto()
    SHOWN = auto()  # printed, logged, or displayed by a notebook
    DUMPED = auto()  # read along with every other attribute of the object that holds it
    INHERITED = auto()
    ANNOTATED = auto()  # on the way, under the type annotation at `node`
    STOPPED = auto()  # where the caller asked to stop
    UNSEEN = auto()  # handed to callers that the project does not show
    RETURNED = auto()  # to a framework that holds the function
    UNREADABLE = auto()  # perhaps in the file at `note`
    ESCAPED = auto()


class _UseIdentity(NamedTuple):
    how: UseKind
    node: Node
    path: Path = ()
    note: str = ""


class Use(_UseIdentity):
    """The expression at `node` holds the traced value at `path`, and is used this way."""

    trail: Sequence[Node] = ()  # no part of its identity

    def by_way_of(self, trail: Sequence[Node]) -> Use:
        moved = tuple.__new__(Use, self)
        moved.trail = trail
        return moved


Uses = tuple[Use, ...]
# These ask only whether a value is there, and of which type.
TESTS = (UseKind.TESTED, UseKind.NONE_TESTED, UseKind.TYPE_TESTED, UseKind.ANNOTATED)
UNPACKING = (UseKind.ITERATED, UseKind.SUBSCRIPTED, UseKind.SLICED, UseKind.COPIED)
# These neither keep the value nor hand it on.
READING = (
    *TESTS, *UNPACKING, UseKind.COMPARED, UseKind.LOOKED_UP, UseKind.COUNTED, UseKind.SHOWN,
    UseKind.DUMPED, UseKind.CALLED,
)  # fmt: skip


class Site(NamedTuple):
    """A write or a read of an attribute."""

    node: Node
    is_sure: bool  # else only the name matches
    classes: Classes = ANY_CLASS
