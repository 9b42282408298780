"""Copies a LibCST tree into light nodes.

LibCST's own position provider is slow, and measures its regenerated text, which is not always the
file. One walk here follows the tree and the real text side by side.
"""

from collections.abc import Sequence
from typing import Any

import libcst as cst

from migrator.source.errors import Unreadable
from migrator.syntax.grammar import (
    GRAMMAR,
    KINDS,
    LEAVES,
    MARKERS,
    OPERATORS,
    PREFIXES,
    WRAPPERS,
    Part,
)
from migrator.syntax.tree import Field, Kind, Module, Node

_BINDERS = (cst.FunctionDef, cst.ClassDef, cst.Param)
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


def copy_trees(trees: Sequence[cst.Module], module: Module) -> Node:
    """Of a file, or of the cells of a notebook in turn."""
    walk = _Walk(module)
    root = walk.node(trees[0], None, "")
    walk.add([tree.body for tree in trees[1:]], root, "body")
    return root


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

    def add(self, value: Any, parent: Node, field: Field) -> None:
        kind = type(value)
        if kind in _NODES:
            parent.kids.append(self.node(value, parent, field))
        elif kind is tuple or kind is list:
            for item in value:
                self.add(item, parent, field)
        elif kind in WRAPPERS:
            if kind is cst.SimpleStatementLine and len(value.body) == 1:
                self.module.lines[value.body[0]] = value
            inner = WRAPPERS[kind]
            for name in inner:
                self.add(getattr(value, name), parent, field if len(inner) == 1 else name)
        elif kind is cst.LeftParen or kind is cst.RightParen:
            self.seek("(" if kind is cst.LeftParen else ")")
        elif isinstance(value, cst.CSTNode) and kind not in MARKERS:
            raise Unreadable(f"its {kind.__name__} is syntax that migrator does not know")

    def node(self, tree: Any, parent: Node | None, field: Field) -> Node:
        node = Node()
        kind = type(tree)
        node.kind = KINDS[kind]
        node.module = module = self.module
        module.twins[node] = tree
        node.parent = parent or node
        node.field = field
        node.kids = []
        node.name = node.star = ""
        node.operator = None
        node.is_async = False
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
        if node.kind is Kind.SIMPLE_STRING:
            self.module.strings.append(node)
        elif node.field in ("parts", "format_spec"):  # inside a string, `#` opens no comment
            start = self.text.index(token, self.cursor)
            self.cursor = start + len(token)
            return start
        return self.seek(token)

    def parts(self, node: Node, tree: Any) -> None:
        start, kids = -1, node.kids
        for part, word in GRAMMAR[type(tree)]:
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
                node.is_async = bool(tree.asynchronous)
                at = self.seek("async") if node.is_async else -1
            else:
                at = self.seek("elif" if node.field == "orelse" else "if")
            if start < 0:
                start = at
        node.start = start if start >= 0 else self.cursor

    def note(self, node: Node, tree: Any, before: int) -> None:
        """Keep what the rules ask of this kind of node."""
        kind, module = type(tree), self.module
        if kind is cst.Attribute:
            module.attributes[node.name].append(node)
        elif kind is cst.Arg or kind is cst.Param:
            node.star = tree.star if isinstance(tree.star, str) else ""
        elif kind in _OPERATIONS:
            node.operator = OPERATORS[type(tree.operator)]
        elif kind is cst.Comparison:
            node.operator = OPERATORS[type(tree.comparisons[0].operator)]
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
