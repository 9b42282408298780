"""What the backward query answers with: the places that make a value."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from enum import IntEnum, auto
from itertools import chain
from typing import NamedTuple

from migrator.syntax.tree import Node, quick_members
from migrator.trace.steps import ANY_CLASS, Classes, Path


@quick_members
class OriginKind(IntEnum):
    BUILT = auto()  # by a literal, a display, an operator or a modelled function
    FUNCTION = auto()
    METHOD = auto()  # a function with its first parameter bound
    PARTIAL = auto()
    MAPPED = auto()  # the results of `map`
    CLASS = auto()
    SOME_CLASS = auto()  # the class at `node`, or a subclass
    INSTANCE = auto()  # of exactly the class at `node`
    SOME_INSTANCE = auto()  # of that class or a subclass
    SUPER = auto()  # what `super()` gives in that class
    MODULE = auto()  # of the project
    IMPORTED = auto()  # from outside the project
    RESULT = auto()  # of a call that leaves the project
    UNSEEN = auto()  # an argument from callers that the project does not show
    UNREADABLE = auto()  # from a file that was skipped
    UNKNOWN = auto()


OPAQUE = (OriginKind.RESULT, OriginKind.UNSEEN, OriginKind.UNREADABLE, OriginKind.UNKNOWN)
CLASSES = (OriginKind.CLASS, OriginKind.SOME_CLASS)
CODE = (OriginKind.FUNCTION, OriginKind.METHOD)


class _OriginIdentity(NamedTuple):
    kind: OriginKind
    node: Node
    name: str = ""  # dotted: of what is imported, or of the imported callee of a result
    path: Path = ()
    file: str = ""  # that was skipped; or of a module, without the suffix
    note: str = ""  # why the value is hidden
    classes: Classes = ANY_CLASS  # of the object itself, or of `self` where the value was made
    without: frozenset[object] = frozenset()  # keys that it was built with, and has lost since


class Origin(_OriginIdentity):
    """The value that `node` makes, or the part of it at `path`.

    It is a tuple, since a trace joins sets of thousands and a tuple is hashed in C.
    """

    trail: Sequence[Node] = ()  # the nearest hop first; no part of its identity

    @property
    def is_built(self) -> bool:
        return self.kind is OriginKind.BUILT

    @property
    def is_result(self) -> bool:
        return self.kind is OriginKind.RESULT

    @property
    def is_opaque(self) -> bool:
        return self.kind in OPAQUE

    def by_way_of(self, trail: Sequence[Node]) -> Origin:
        moved = tuple.__new__(Origin, self)
        moved.trail = trail
        return moved

    def through(self, hop: Node) -> Origin:
        return self.by_way_of((hop, *self.trail[:8])) if self.kind in OPAQUE else self

    def at(self, path: Path) -> Origin:
        part = tuple.__new__(Origin, (*self[:3], path, *self[4:]))
        part.trail = self.trail
        return part


Origins = tuple[Origin, ...]


def built(node: Node) -> Origins:
    return (Origin(OriginKind.BUILT, node),)


def unknown(node: Node, note: str = "") -> Origins:
    return (Origin(OriginKind.UNKNOWN, node, note=note),)


def unreadable(node: Node, file: str) -> Origins:
    return (Origin(OriginKind.UNREADABLE, node, file=file),)


def unseen(node: Node, note: str) -> Origins:
    return (Origin(OriginKind.UNSEEN, node, note=note),)


def union(groups: Iterable[Iterable[Origin]]) -> Origins:
    return tuple(dict.fromkeys(chain.from_iterable(groups)))
