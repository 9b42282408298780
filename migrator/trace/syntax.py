"""A LibCST tree, with a parent and an exact place in the text for each node.

LibCST's own position provider is slow, and measures its regenerated text, which is not always the
file. One walk here follows the tree and the real text side by side.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from copy import copy
from typing import Any

import libcst as cst

from migrator.model import Place
from migrator.source.reading import Source
from migrator.trace.grammar import GRAMMAR, LEAVES, PREFIXES, WRAPPERS, Part

FUNCTIONS = (cst.FunctionDef, cst.Lambda)
COMPREHENSIONS = (cst.ListComp, cst.SetComp, cst.DictComp, cst.GeneratorExp)
_BINDERS = (cst.FunctionDef, cst.ClassDef, cst.Param)


class Node:
    """`start:end` leaves out the node's own parentheses, and `outer_start:outer_end` has them."""

    __slots__ = (
        "cst", "end", "field", "kids", "kind", "module", "name", "outer_end", "outer_start",
        "parent", "start",
    )  # fmt: skip
    cst: Any
    kind: type[Any]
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
        return self.module.source.place(self.start)

    @property
    def order(self) -> tuple[str, int]:
        return self.module.path, self.start

    @property
    def operator(self) -> type[Any] | None:
        operator = getattr(self.cst, "operator", None)
        return type(operator) if operator else None

    @property
    def statement(self) -> Node:
        node = self
        while node.parent is not node and not isinstance(node.cst, _STATEMENTS):
            node = node.parent
        return node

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


_STATEMENTS = (cst.BaseSmallStatement, cst.BaseCompoundStatement)


def implicit_none(function: Node) -> Node:
    """The `None` that a function returns without spelling it."""
    found: Node | None = function.module.implicit.get(function)
    if found is None:
        found = function.module.implicit[function] = copy(function)
        found.kind, found.cst, found.name, found.kids = cst.Name, cst.Name("None"), "None", []
        found.parent, found.field = function, "implicit"
    return found


class Module:
    """One parsed file, with its nodes indexed by name."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.path = source.path
        self.text = source.text
        self.names: dict[str, list[Node]] = defaultdict(list)  # uses and bindings alike
        self.attributes: dict[str, list[Node]] = defaultdict(list)
        self.imports: list[Node] = []
        self.strings: list[Node] = []
        self.implicit: dict[Node, Node] = {}
        self.variables: dict[str, Any] = {}  # filled on demand by `scopes`
        self.root = _Walk(self).node(source.tree, None, "")
        self.root.start, self.root.end = 0, len(self.text)

    def named(self, name: str) -> list[Node]:
        return self.names.get(name, [])

    def dotted(self, name: str) -> list[Node]:
        return self.attributes.get(name, [])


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
        if kind is tuple or kind is list:
            for item in value:
                self.add(item, parent, field)
        elif kind in WRAPPERS:
            inner = WRAPPERS[kind]
            for name in inner:
                self.add(getattr(value, name), parent, field if len(inner) == 1 else name)
        elif kind in GRAMMAR or kind in LEAVES:
            parent.kids.append(self.node(value, parent, field))
        elif kind is cst.LeftParen or kind is cst.RightParen:
            self.seek("(" if kind is cst.LeftParen else ")")

    def node(self, tree: Any, parent: Node | None, field: str) -> Node:
        node = Node()
        node.cst = tree
        node.kind = kind = type(tree)
        node.module = module = self.module
        node.parent = parent or node
        node.field = field
        node.kids = []
        node.name = ""
        before = self.cursor
        parentheses = getattr(tree, "lpar", None)
        parentheses = parentheses if type(parentheses) in (tuple, list) else None
        opened = min(self.seek("(") for _ in parentheses) if parentheses else -1
        if kind is cst.Name:
            node.name = tree.value
            node.start = self.seek(node.name, True)
            module.names[node.name].append(node)
        elif kind in LEAVES:
            node.start = self.leaf(node)
        else:
            self.parts(node)
            if kind in PREFIXES and (prefix := PREFIXES[kind](tree)):
                node.start = self.text.rindex(prefix, before, node.start)
            elif kind is cst.Tuple and node.kids and isinstance(tree.elements[-1].comma, cst.Comma):
                self.seek(",")
        node.end = self.cursor
        for _ in parentheses or ():
            self.seek(")")
        node.outer_start = opened if parentheses else node.start
        node.outer_end = self.cursor
        return node

    def leaf(self, node: Node) -> int:
        token: str = LEAVES[node.kind] or node.cst.value
        if "\r" in token:
            token = token.replace("\r\n", "\n").replace("\r", "\n")
        if node.kind is cst.SimpleString:
            self.module.strings.append(node)
        elif node.field in ("parts", "format_spec"):  # inside a string, `#` opens no comment
            start = self.text.index(token, self.cursor)
            self.cursor = start + len(token)
            return start
        return self.seek(token)

    def parts(self, node: Node) -> None:
        tree, start = node.cst, -1
        for part, word in GRAMMAR[node.kind]:
            if part is Part.FIELD:
                if value := getattr(tree, word, None):
                    self.add(value, node, word)
                at = node.kids[0].outer_start if node.kids else -1
            elif part is Part.TOKEN:
                at = self.seek(word)
            elif part is Part.NAME:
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
        self.index(node)

    def index(self, node: Node) -> None:
        kind, module = node.kind, self.module
        if kind is cst.Attribute:
            module.attributes[node.name].append(node)
        elif kind is cst.FormattedString or kind is cst.TemplatedString:
            module.strings.append(node)
        elif kind in _BINDERS:
            module.names[node.name].append(node)
        elif kind is cst.Import or kind is cst.ImportFrom:
            module.imports.append(node)
        elif kind is cst.ImportAlias:
            self.import_alias(node)

    def import_alias(self, node: Node) -> None:
        """An import binds one name. The words of its path are no variables."""
        words = node.cst.evaluated_name.split(".")
        alias = node.cst.evaluated_alias
        node.start = min(self.seek(word, True) for word in ([*words, alias] if alias else words))
        node.name = alias or words[0]
        self.module.names[node.name].append(node)
