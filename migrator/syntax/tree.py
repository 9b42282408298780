"""One parsed file, as light nodes with a parent and an exact place in the text."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from functools import cache
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from migrator.model import Place
from migrator.source.reading import Source, python_tree
from migrator.syntax.kinds import STATEMENTS, Field, Kind, Op

if TYPE_CHECKING:
    import libcst

_FACTS = attrgetter(
    *("kind", "field", "name", "operator", "star", "is_async"),
    *("start", "end", "outer_start", "outer_end"),
)
_DOTS = re.compile(r"(?<=\Afrom)[ .]+")


class Node:
    """`start:end` leaves out the node's own parentheses, and `outer_start:outer_end` has them."""

    __slots__ = (
        "end", "field", "is_async", "kids", "kind", "module", "name", "operator", "outer_end",
        "outer_start", "parent", "star", "start",
    )  # fmt: skip
    kind: Kind
    operator: Op | None  # of an operation, or the first of a comparison
    star: str  # of an argument or a parameter
    is_async: bool  # of a function, a `for` or a `with`
    module: Module
    parent: Node  # the root is its own parent
    field: Field  # which field of the parent holds it
    kids: list[Node]
    name: str  # of a name, attribute, keyword, parameter or definition; else empty
    start: int
    end: int
    outer_start: int
    outer_end: int

    def __repr__(self) -> str:
        return f"<{self.kind.name} {self.module.path}:{self.place.line} {self.text[:40]!r}>"

    def __getitem__(self, field: Field) -> Node:
        for kid in self.kids:
            if kid.field == field:
                return kid
        raise KeyError(field)

    def get(self, field: Field) -> Node | None:
        for kid in self.kids:
            if kid.field == field:
                return kid
        return None

    def all(self, field: Field) -> list[Node]:
        return [kid for kid in self.kids if kid.field == field]

    @property
    def text(self) -> str:
        return self.module.text[self.start : self.end]

    @property
    def place(self) -> Place:
        return self.module.place(self.start)

    @property
    def order(self) -> tuple[str, int]:
        return self.module.path, self.start

    @property
    def statement(self) -> Node:
        node = self
        while node.parent is not node and node.kind not in STATEMENTS:
            node = node.parent
        return node

    @property
    def imported(self) -> str:
        """Of an import's alias: the dotted name before any `as`."""
        return self.module.imported[self][0]

    @property
    def is_renamed(self) -> bool:
        return self.module.imported[self][1]

    @property
    def level(self) -> int:
        """Of a `from` import: how many dots it starts with."""
        return len(match[0].replace(" ", "")) if (match := _DOTS.search(self.text)) else 0

    def is_in(self, kind: Kind, field: Field) -> bool:
        return self.field == field and self.parent.kind is kind

    def contains(self, other: Node) -> bool:
        same_file = self.module is other.module
        return same_file and self.start <= other.start and other.end <= self.end

    def ancestors(self) -> Iterator[Node]:
        node = self
        while node.parent is not node:
            node = node.parent
            yield node

    def enclosing(self, *kinds: Kind) -> Node | None:
        return next((node for node in self.ancestors() if node.kind in kinds), None)

    def walk(self, skip: tuple[Kind, ...] = ()) -> Iterator[Node]:
        """This node and all below it in source order, not entering the kinds to skip."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            if node is self or node.kind not in skip:
                pending.extend(reversed(node.kids))


def implicit_none(function: Node) -> Node:
    """The `None` that a function returns without spelling it."""
    found: Node | None = function.module.implicit.get(function)
    if found is None:
        found = function.module.implicit[function] = copy(function)
        found.kind, found.name, found.kids = Kind.NAME, "None", []
        found.parent, found.field = function, "implicit"
    return found


class Module:
    """One parsed file, with its nodes indexed by name."""

    def __init__(self, source: Source, trees: Sequence[libcst.Module] = ()) -> None:
        """With no trees, Python's own parser is tried first, being many times as fast."""
        self.source = source
        self.path = source.path
        self.text = source.text
        self.place = cache(source.place)  # the trails of findings share most of their steps
        self.implicit: dict[Node, Node] = {}
        self.variables: dict[str, Any] = {}  # this and the next are filled on demand by `scopes`
        self.scopes: dict[Node, Node] = {}
        self.twins: dict[Node, libcst.CSTNode] = {}  # this and the next only with `trees`
        self.lines: dict[libcst.CSTNode, libcst.SimpleStatementLine] = {}
        if trees or not self._copy_pythons_tree():
            from migrator.syntax.from_libcst import copy_trees

            self._start_index()
            self.root = copy_trees(trees or [source.take_tree()], self)
            if not trees:  # LibCST's tree is let go of, since it is three times the size
                self.twins, self.lines = {}, {}
        self.root.start, self.root.end = 0, len(self.text)
        for path in (path for statement in self.imports for path in statement.all("module")):
            for part in (part for part in path.walk() if part.kind is Kind.ATTRIBUTE):
                self.attributes[part.name].remove(part)  # it is no attribute of a value

    def _start_index(self) -> None:
        self.names: dict[str, list[Node]] = defaultdict(list)  # uses and bindings alike
        self.attributes: dict[str, list[Node]] = defaultdict(list)
        self.imports: list[Node] = []
        self.strings: list[Node] = []
        self.imported: dict[Node, tuple[str, bool]] = {}

    def _copy_pythons_tree(self) -> bool:
        from migrator.syntax.from_ast import Unfamiliar, copy_tree

        self._start_index()
        if (tree := python_tree(self.text)) is None:
            return False
        try:
            self.root = copy_tree(tree, self)
        except (Unfamiliar, ValueError):  # the second: a name that Python has normalised
            return False
        return True

    def outline(self) -> list[tuple[object, ...]]:
        nodes = (node for statement in self.root.kids for node in statement.walk())
        return list(map(_FACTS, nodes))

    def named(self, name: str) -> list[Node]:
        return self.names.get(name, [])

    def dotted(self, name: str) -> list[Node]:
        return self.attributes.get(name, [])
