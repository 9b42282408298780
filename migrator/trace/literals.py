"""What an expression says by its spelling alone."""

from __future__ import annotations

import ast
import warnings
from enum import Enum
from functools import cache

import libcst as cst

from migrator.trace.syntax import Node


class NotConstant(Enum):
    VALUE = "not constant"


VARIES = NotConstant.VALUE
STRINGS = (cst.SimpleString, cst.ConcatenatedString, cst.FormattedString)
_TRIPLES = ('"""', "'''")
_KEYWORDS = {"None": None, "True": True, "False": False}
_ACTIONS = (cst.Call, cst.Await, cst.Yield, cst.NamedExpr)


@cache
def _evaluate(spelling: str) -> object:
    with warnings.catch_warnings(action="ignore"):  # an invalid escape is the owner's business
        return ast.literal_eval(spelling)


def constant(node: Node) -> object:
    """The value of a string, number, `None` or boolean literal, else `VARIES`."""
    match node.kind:
        case cst.SimpleString if node.text[0] in "'\"" and "\\" not in node.text:
            return node.text[3:-3] if node.text[:3] in _TRIPLES else node.text[1:-1]
        case cst.SimpleString | cst.Integer | cst.Float:
            return _evaluate(node.text)
        case cst.Name:
            return _KEYWORDS.get(node.name, VARIES)
        case cst.ConcatenatedString:
            left, right = string(node["left"]), string(node["right"])
            return VARIES if left is None or right is None else left + right
        case cst.UnaryOperation if node.operator is cst.Minus:
            number = constant(node["expression"])
            return -number if isinstance(number, int | float) else VARIES
    return VARIES


def string(node: Node | None) -> str | None:
    value = constant(node) if node else None
    return value if isinstance(value, str) else None


def is_none(node: Node) -> bool:
    return node.kind is cst.Name and node.name == "None"


def dotted_name(node: Node) -> str:
    """`a.b.c` for a name and its attributes, else empty."""
    if node.kind is cst.Attribute:
        owner = dotted_name(node["value"])
        return owner and f"{owner}.{node.name}"
    return node.name if node.kind is cst.Name else ""


def is_pure(node: Node) -> bool:
    """Whether it may be evaluated twice, or not at all."""
    return not any(part.kind in _ACTIONS for part in node.walk())


def arguments(call: Node) -> list[Node]:
    """The values given by position, up to the first `*`."""
    values = []
    for argument in call.all("args"):
        if argument.name or argument.star:
            break
        values.append(argument["value"])
    return values


def argument_at(call: Node, position: int) -> Node | None:
    return next(iter(arguments(call)[position:]), None)


def keyword(call: Node, name: str) -> Node | None:
    return next((kid["value"] for kid in call.all("args") if kid.name == name), None)


def method_name(call: Node) -> str:
    function = call["func"]
    return function.name if function.kind is cst.Attribute else ""


def call_of(function: Node) -> Node | None:
    return function.parent if function.is_in(cst.Call, "func") else None


def comparison(node: Node) -> tuple[type[object] | None, Node] | None:
    """For an operand of a two-sided comparison: the operator and the other operand."""
    parent = node.parent
    if parent.kind is not cst.Comparison or len(parent.kids) != 2:
        return None
    other = parent.kids[1] if parent.kids[0] is node else parent.kids[0]
    return parent.operator, other


def is_condition(node: Node) -> bool:
    """Whether only the truth of this expression matters."""
    parent = node.parent
    if parent.kind is cst.BooleanOperation:
        return is_condition(parent)
    return node.field in ("test", "guard") or parent.operator is cst.Not
