"""A light copy of a LibCST tree, with a parent and an exact place in the text for each node.

LibCST's own position provider is slow, and measures its regenerated text, which is not always the
file. One walk here follows the tree and the real text side by side.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from copy import copy
from functools import cache
from typing import Any

import libcst as cst

from migrator.model import Place
from migrator.source.reading import Source
from migrator.trace.grammar import GRAMMAR, LEAVES, PREFIXES, WRAPPERS, Part

FUNCTIONS = (cst.FunctionDef, cst.Lambda)
COMPREHENSIONS = (cst.ListComp, cst.SetComp, cst.DictComp, cst.GeneratorExp)
_STATEMENTS = frozenset(
    kind
    for kind in (*GRAMMAR, *LEAVES)
    if issubclass(kind, cst.BaseSmallStatement | cst.BaseCompoundStatement)
)
_DOTS = re.compile(r"(?<=\Afrom)[ .]+")
_BINDERS = (cst.FunctionDef, cst.ClassDef, cst.Param)


class Node:
    """`start:end` leaves out the node's own parentheses, and `outer_start:outer_end` has them."""

    __slots__ = (
        "end", "field", "kids", "kind", "module", "name", "operator", "outer_end", "outer_start",
        "parent", "star", "start",
    )  # fmt: skip
    kind: type[Any]
    operator: type[Any] | None  # of an operation, or the first of a comparison
    star: str  # of an argument or a parameter
    module: Module
    parent: Node  # the root is its own parent
    field: str  # which field of the parent holds it
    kids: list[Node]
    name: str  # of a name, attribute, keyword, parameter or definition; else empty
    start: int
    end: int
    outer_start: int
    outer_end: int

    def __repr__(self) -> str:
        return f"<{self.kind.__name__} {self.module.path}:{self.place.line} {self.text[:40]!r}>"

    def __getitem__(self, field: str) -> Node:
        for kid in self.kids:
            if kid.field == field:
                return kid
        raise KeyError(field)

    def get(self, field: str) -> Node | None:
        return next((kid for kid in self.kids if kid.field == field), None)

    def all(self, field: str) -> list[Node]:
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
        while node.parent is not node and node.kind not in _STATEMENTS:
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

    def is_in(self, kind: type[Any], field: str) -> bool:
        return self.field == field and self.parent.kind is kind

    def holds(self, other: Node) -> bool:
        same_file = self.module is other.module
        return same_file and self.start <= other.start and other.end <= self.end

    def ancestors(self) -> Iterator[Node]:
        node = self
        while node.parent is not node:
            node = node.parent
            yield node

    def enclosing(self, *kinds: type[Any]) -> Node | None:
        return next((node for node in self.ancestors() if node.kind in kinds), None)

    def walk(self, skip: tuple[type[Any], ...] = ()) -> Iterator[Node]:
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
        found.kind, found.name, found.kids = cst.Name, "None", []
        found.parent, found.field = function, "implicit"
    return found


class Module:
    """One parsed file, with its nodes indexed by name."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.path = source.path
        self.text = source.text
        self.place = cache(source.place)  # the trails of findings share most of their steps
        self.names: dict[str, list[Node]] = defaultdict(list)  # uses and bindings alike
        self.attributes: dict[str, list[Node]] = defaultdict(list)
        self.imports: list[Node] = []
        self.strings: list[Node] = []
        self.implicit: dict[Node, Node] = {}
        self.variables: dict[str, Any] = {}  # filled on demand by `scopes`
        self.imported: dict[Node, tuple[str, bool]] = {}
        tree = source.take_tree()  # and let go of, since it is three times the size of the nodes
        self.indent_unit = tree.default_indent
        self.root = _Walk(self).node(tree, None, "")
        self.root.start, self.root.end = 0, len(self.text)

    def named(self, name: str) -> list[Node]:
        return self.names.get(name, [])

    def dotted(self, name: str) -> list[Node]:
        return self.attributes.get(name, [])


_FIELD, _TOKEN, _NAME = Part.FIELD, Part.TOKEN, Part.NAME  # an enum's members are slow to look up
_NODES = frozenset([*GRAMMAR, *LEAVES])
_PARENTHESISED = frozenset(
    kind for kind in _NODES if issubclass(kind, cst.BaseExpression | cst.MatchPattern)
) | {cst.StarredElement}
_OPERATIONS = (cst.BinaryOperation, cst.BooleanOperation, cst.UnaryOperation, cst.AugAssign)
_NOTABLE = frozenset(
    [
        *(cst.Attribute, cst.Comparison, cst.FormattedString, cst.TemplatedString, cst.Tuple),
        *(cst.Import, cst.ImportFrom, cst.ImportAlias, *_BINDERS, *_OPERATIONS, *PREFIXES),
    ]
)


class _Walk:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.text = module.text
        self.cursor = 0

    def seek(self, token: str, word: bool = False) -> int:
        """Move past the next such token. Only keywords, punctuation and comments lie before it."""
        text, cursor = self.text, self.cursor
        while True:
            start = text.index(token, cursor)
            end = start + len(token)
            if start > cursor and (comment := text.find("#", cursor, start)) >= 0:
                cursor = text.index("\n", comment)
            elif word and (
                text[end : end + 1].isalpha() or (start > self.cursor and text[start - 1].isalpha())
            ):
                cursor = start + 1
            else:
                self.cursor = end
                return start

    def add(self, value: Any, parent: Node, field: str) -> None:
        kind = type(value)
        if kind in _NODES:
            parent.kids.append(self.node(value, parent, field))
        elif kind is tuple or kind is list:
            for item in value:
                self.add(item, parent, field)
        elif kind in WRAPPERS:
            inner = WRAPPERS[kind]
            for name in inner:
                self.add(getattr(value, name), parent, field if len(inner) == 1 else name)
        elif kind is cst.LeftParen or kind is cst.RightParen:
            self.seek("(" if kind is cst.LeftParen else ")")

    def node(self, tree: Any, parent: Node | None, field: str) -> Node:
        node = Node()
        node.kind = kind = type(tree)
        node.module = module = self.module
        node.parent = parent or node
        node.field = field
        node.kids = []
        node.name = node.star = ""
        node.operator = None
        before = self.cursor
        parentheses = getattr(tree, "lpar", None) if kind in _PARENTHESISED else None
        opened = min(self.seek("(") for _ in parentheses) if parentheses else -1
        if kind is cst.Name:
            node.name = name = tree.value
            node.start = self.seek(name, True)
            module.names[name].append(node)
        elif kind in LEAVES:
            node.start = self.leaf(node, LEAVES[kind] or tree.value)
        else:
            self.parts(node, tree)
            if kind in _NOTABLE:
                self.note(node, tree, before)
        node.end = self.cursor
        for _ in parentheses or ():
            self.seek(")")
        node.outer_start = opened if parentheses else node.start
        node.outer_end = self.cursor
        return node

    def leaf(self, node: Node, token: str) -> int:
        if node.kind is cst.SimpleString:
            self.module.strings.append(node)
        elif node.field in ("parts", "format_spec"):  # inside a string, `#` opens no comment
            start = self.text.index(token, self.cursor)
            self.cursor = start + len(token)
            return start
        return self.seek(token)

    def parts(self, node: Node, tree: Any) -> None:
        start, kids = -1, node.kids
        for part, word in GRAMMAR[node.kind]:
            if part is _FIELD:
                if value := getattr(tree, word, None):
                    self.add(value, node, word)
                at = kids[0].outer_start if kids else -1
            elif part is _TOKEN:
                at = self.seek(word)
            elif part is _NAME:
                name = getattr(tree, word)
                node.name = name.value if name else ""
                at = self.seek(node.name, True) if name else -1
            elif part is Part.SPELLED:
                at = self.seek(getattr(tree, word))
            elif part is Part.ASYNC:
                at = self.seek("async") if tree.asynchronous else -1
            else:
                at = self.seek("elif" if node.field == "orelse" else "if")
            if start < 0:
                start = at
        node.start = start if start >= 0 else self.cursor

    def note(self, node: Node, tree: Any, before: int) -> None:
        """Keep what the rules ask of this kind of node."""
        kind, module = node.kind, self.module
        if kind is cst.Attribute:
            module.attributes[node.name].append(node)
        elif kind is cst.Arg or kind is cst.Param:
            node.star = tree.star if isinstance(tree.star, str) else ""
        elif kind in _OPERATIONS:
            node.operator = type(tree.operator)
        elif kind is cst.Comparison:
            node.operator = type(tree.comparisons[0].operator)
        elif kind is cst.FormattedString or kind is cst.TemplatedString:
            module.strings.append(node)
        elif kind is cst.Import or kind is cst.ImportFrom:
            module.imports.append(node)
        elif kind is cst.ImportAlias:
            self.import_alias(node, tree)
        elif kind is cst.Tuple and node.kids and isinstance(tree.elements[-1].comma, cst.Comma):
            self.seek(",")
        if kind in _BINDERS:
            module.names[node.name].append(node)
        if kind in PREFIXES and (prefix := PREFIXES[kind](tree)):
            node.start = self.text.rindex(prefix, before, node.start)

    def import_alias(self, node: Node, tree: cst.ImportAlias) -> None:
        """An import binds one name. The words of its path are no variables."""
        dotted, alias = tree.evaluated_name, tree.evaluated_alias
        words = dotted.split(".")
        node.start = min(self.seek(word, True) for word in ([*words, alias] if alias else words))
        node.name = alias or words[0]
        self.module.names[node.name].append(node)
        self.module.imported[node] = dotted, bool(alias)
