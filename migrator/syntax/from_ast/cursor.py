"""A cursor that moves through the text beside Python's tree.

`ast` leaves out parentheses. They are found in the gaps between its nodes, where only keywords,
punctuation and comments lie.
"""

import ast
import re
from collections.abc import Iterable, Sequence
from typing import Any

from migrator.source.limits import COMMENT
from migrator.source.splicing import line_starts
from migrator.syntax.tree import Field, Kind, Module, Node, Op

_VALUE: tuple[str, Field] = ("value", "value")
_TARGET: tuple[str, Field] = ("target", "target")

# Each row has the attributes that hold its children, in source order, with the field of each.
PLAIN: dict[type[ast.AST], tuple[Kind, tuple[tuple[str, Field], ...]]] = {
    ast.Expr: (Kind.EXPR, (_VALUE,)),
    ast.Assign: (Kind.ASSIGN, (("targets", "targets"), _VALUE)),
    ast.AnnAssign: (Kind.ANN_ASSIGN, (_TARGET, ("annotation", "annotation"), _VALUE)),
    ast.AugAssign: (Kind.AUG_ASSIGN, (_TARGET, _VALUE)),
    ast.Return: (Kind.RETURN, (_VALUE,)),
    ast.Assert: (Kind.ASSERT, (("test", "test"), ("msg", "msg"))),
    ast.Pass: (Kind.PASS, ()),
    ast.Break: (Kind.BREAK, ()),
    ast.Continue: (Kind.CONTINUE, ()),
    ast.List: (Kind.LIST, (("elts", "elements"),)),
    ast.Set: (Kind.SET, (("elts", "elements"),)),
    ast.Starred: (Kind.STARRED_ELEMENT, (_VALUE,)),
    ast.BinOp: (Kind.BINARY_OPERATION, (("left", "left"), ("right", "right"))),
    ast.UnaryOp: (Kind.UNARY_OPERATION, (("operand", "expression"),)),
    ast.IfExp: (Kind.IF_EXP, (("body", "body"), ("test", "test"), ("orelse", "orelse"))),
    ast.NamedExpr: (Kind.NAMED_EXPR, (_TARGET, _VALUE)),
    ast.Await: (Kind.AWAIT, (("value", "expression"),)),
    ast.Yield: (Kind.YIELD, (_VALUE,)),
}

_ARITHMETIC = {
    ast.Add: Op.ADD, ast.Sub: Op.SUBTRACT, ast.Mult: Op.MULTIPLY, ast.Div: Op.DIVIDE,
    ast.FloorDiv: Op.FLOOR_DIVIDE, ast.Mod: Op.MODULO, ast.Pow: Op.POWER,
    ast.MatMult: Op.MATRIX_MULTIPLY, ast.LShift: Op.LEFT_SHIFT, ast.RShift: Op.RIGHT_SHIFT,
    ast.BitOr: Op.BIT_OR, ast.BitAnd: Op.BIT_AND, ast.BitXor: Op.BIT_XOR,
}  # fmt: skip
_COMPARISONS = {
    ast.Eq: Op.EQUAL, ast.NotEq: Op.NOT_EQUAL, ast.Lt: Op.LESS_THAN, ast.LtE: Op.LESS_THAN_EQUAL,
    ast.Gt: Op.GREATER_THAN, ast.GtE: Op.GREATER_THAN_EQUAL, ast.Is: Op.IS, ast.IsNot: Op.IS_NOT,
    ast.In: Op.IN, ast.NotIn: Op.NOT_IN,
}  # fmt: skip
_UNARY = {ast.Not: Op.NOT, ast.USub: Op.MINUS, ast.UAdd: Op.PLUS, ast.Invert: Op.BIT_INVERT}

OPERATORS: dict[tuple[type[ast.AST], type[ast.AST]], Op] = {
    (ast.BoolOp, ast.And): Op.AND,
    (ast.BoolOp, ast.Or): Op.OR,
    **{(ast.BinOp, sign): op for sign, op in _ARITHMETIC.items()},
    **{(ast.AugAssign, sign): Op[f"{op.name}_ASSIGN"] for sign, op in _ARITHMETIC.items()},
    **{(ast.Compare, sign): op for sign, op in _COMPARISONS.items()},
    **{(ast.UnaryOp, sign): op for sign, op in _UNARY.items()},
}

_STATEMENTS = frozenset(ast.stmt.__subclasses__())
_METHODS = {
    kind: f"copy_{kind.__name__.lower()}" for kind in (*_STATEMENTS, *ast.expr.__subclasses__())
}
_MAY_OWN = (ast.Tuple, ast.GeneratorExp)
_NAME = Kind.NAME
# Shared among all nodes, since their own copies would be a fifth of a tree's memory.
_OFFSETS: dict[int, int] = {}
_NO_KIDS: list[Node] = []
_COMMENT = re.compile(COMMENT)
_CLOSERS = re.compile(rf"(?:[\s\\)]|{COMMENT})*")
COMMA = re.compile(rf"(?:[\s\\]|{COMMENT})*+,")


class Unfamiliar(Exception):
    """Rare syntax, such as `match`. LibCST parses that file."""


class Cursor:
    """A subclass has a `copy_*` method for each kind of node that is not in `PLAIN`."""

    def __init__(self, module: Module, source: str, base: int = 0) -> None:
        """`source` is the text that was parsed, which starts at `base` in the file."""
        self.module, self.text, self.cursor = module, module.text, base
        self.starts = [base, *(base + start for start in line_starts(source))]
        self.lines = None if source.isascii() else ["", *source.split("\n")]

    def offset(self, line: int, column: int) -> int:
        if self.lines and not self.lines[line].isascii():
            column = len(self.lines[line].encode()[:column].decode())
        return self.starts[line] + column

    def start_of(self, tree: Any) -> int:
        return self.offset(tree.lineno, tree.col_offset)

    def end_of(self, tree: Any) -> int:
        line: int = tree.end_lineno
        column: int = tree.end_col_offset
        return self.offset(line, column) if self.lines else self.starts[line] + column

    def seek(self, token: str) -> int:
        text = self.text
        start = text.index(token, self.cursor)
        while (comment := text.find("#", self.cursor, start)) >= 0:
            self.cursor = text.index("\n", comment)
            start = text.index(token, self.cursor)
        self.cursor = start + len(token)
        return start

    def count(self, token: str, start: int, end: int) -> int:
        gap = self.text[start:end]
        return (_COMMENT.sub("", gap) if "#" in gap else gap).count(token)

    def closers_after(self, tree: Any) -> int:
        end = self.end_of(tree)
        match = _CLOSERS.match(self.text, end)
        return self.count(")", end, match.end()) if match else 0

    def open(self, kind: Kind, parent: Node | None, field: Field, start: int = -1) -> Node:
        node = Node()
        node.kind, node.module, node.field, node.kids = kind, self.module, field, []
        node.name = node.star = ""
        node.operator, node.is_async = None, False
        node.parent = parent or node
        node.start = start
        if parent:
            parent.kids.append(node)
        return node

    def close(self, node: Node, end: int = -1) -> Node:
        """With no start it begins at its first child, and with no end it stops at the cursor."""
        if node.start < 0:
            node.start = node.kids[0].outer_start if node.kids else self.cursor
        if end >= 0:
            self.cursor = end
        if node.kind is _NAME:
            node.kids = _NO_KIDS
        node.start = node.outer_start = _OFFSETS.setdefault(node.start, node.start)
        node.end = node.outer_end = _OFFSETS.setdefault(self.cursor, self.cursor)
        return node

    def each(self, trees: Iterable[Any], parent: Node, field: Field) -> None:
        for tree in trees:
            self.add(tree, parent, field)

    def add(self, tree: Any, parent: Node, field: Field) -> None:
        """An expression with the parentheses around it, or a statement."""
        if tree is None:
            return
        kind, parentheses, opened = type(tree), 0, -1
        start = (
            self.starts[tree.lineno] + tree.col_offset if not self.lines else self.start_of(tree)
        )
        if kind not in _STATEMENTS:
            inside = start + self.own_parentheses(tree) if kind in _MAY_OWN else start
            if self.text.find("(", self.cursor, inside) >= 0:
                parentheses = self.count("(", self.cursor, inside)
                opened = self.seek("(") if parentheses else -1
            self.cursor = inside
        elif not getattr(tree, "decorator_list", None):
            self.cursor = start
        if row := PLAIN.get(kind):
            node = self.plain(tree, self.open(row[0], parent, field, start), row[1])
        elif special := getattr(self, _METHODS[kind], None):
            node = special(tree, self.open(_NAME, parent, field, start))  # it sets the kind
        else:
            raise Unfamiliar
        if parentheses:
            for _ in range(parentheses):
                self.seek(")")
            node.outer_start, node.outer_end = opened, self.cursor

    def own_parentheses(self, tree: Any) -> int:
        """1 if `ast` counts an opening parenthesis as part of this tuple or generator."""
        if type(tree) is ast.GeneratorExp:
            return 1
        if type(tree) is not ast.Tuple:
            return 0
        if not tree.elts:
            return 1
        first = tree.elts[0]
        opened = self.count("(", self.start_of(tree), self.start_of(first))
        return int(opened > 0 and opened > self.closers_after(first))

    def plain(self, tree: Any, node: Node, fields: Sequence[tuple[str, Field]]) -> Node:
        for attribute, field in fields:
            value = getattr(tree, attribute)
            self.each(value if type(value) is list else (value,), node, field)
        if operator := getattr(tree, "op", None):
            node.operator = OPERATORS[type(tree), type(operator)]
        return self.close(node, self.end_of(tree))

    def name(self, name: str, parent: Node, field: Field) -> None:
        node = self.open(Kind.NAME, parent, field, self.seek(name))
        node.name = name
        self.module.names[name].append(self.close(node))
