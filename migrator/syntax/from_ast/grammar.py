"""The kinds of `ast` node that LibCST has in the same form, and the operators of both."""

from __future__ import annotations

import ast

from migrator.syntax.kinds import Field, Kind, Op


class Unfamiliar(Exception):
    """Rare syntax, such as `match`. LibCST parses that file."""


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
