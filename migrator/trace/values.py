"""What the two queries answer with: origins going backward, uses going forward."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from enum import IntEnum, auto
from itertools import chain
from typing import NamedTuple

from migrator.syntax.tree import Node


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


# The classes that `self` may have in one run of a method. It keeps sibling subclasses apart.
Classes = frozenset[Node]
ANY_CLASS: Classes = frozenset()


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
