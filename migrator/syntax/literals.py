"""What an expression says by its spelling alone."""

import ast
import warnings
from enum import Enum
from functools import cache

from migrator.syntax.tree import Kind, Node, Op, remembered


class NotConstant(Enum):
    VALUE = "not constant"


VARIES = NotConstant.VALUE
STRINGS = (Kind.SIMPLE_STRING, Kind.CONCATENATED_STRING, Kind.FORMATTED_STRING)
_TRIPLES = ('"""', "'''")
_KEYWORDS = {"None": None, "True": True, "False": False}
_ACTIONS = (Kind.CALL, Kind.AWAIT, Kind.YIELD, Kind.NAMED_EXPR)


@cache
def _evaluate(spelling: str) -> object:
    with warnings.catch_warnings(action="ignore"):  # an invalid escape is the owner's business
        return ast.literal_eval(spelling)


def constant(node: Node) -> object:
    """The value of a string, number, `None` or boolean literal, else `VARIES`."""
    match node.kind:
        case Kind.SIMPLE_STRING if (text := node.text)[0] in "'\"" and "\\" not in text:
            return text[3:-3] if text[:3] in _TRIPLES else text[1:-1]
        case Kind.SIMPLE_STRING | Kind.INTEGER | Kind.FLOAT:
            return _evaluate(node.text)
        case Kind.NAME:
            return _KEYWORDS.get(node.name, VARIES)
        case Kind.CONCATENATED_STRING:
            left, right = string(node["left"]), string(node["right"])
            return VARIES if left is None or right is None else left + right
        case Kind.UNARY_OPERATION if node.operator is Op.MINUS:
            number = constant(node["expression"])
            return -number if isinstance(number, int | float) else VARIES
    return VARIES


def string(node: Node | None) -> str | None:
    value = constant(node) if node else None
    return value if isinstance(value, str) else None


def is_none(node: Node) -> bool:
    return node.kind is Kind.NAME and node.name == "None"


def dotted_name(node: Node) -> str:
    """`a.b.c` for a name and its attributes, else empty."""
    if node.kind is Kind.ATTRIBUTE:
        owner = dotted_name(node["value"])
        return owner and f"{owner}.{node.name}"
    return node.name if node.kind is Kind.NAME else ""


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


def call_of(function: Node) -> Node | None:
    return function.parent if function.is_in(Kind.CALL, "func") else None


def comparison(node: Node) -> tuple[Op | None, Node] | None:
    """For an operand of a two-sided comparison: the operator and the other operand."""
    parent = node.parent
    if parent.kind is not Kind.COMPARISON or len(parent.kids) != 2:
        return None
    other = parent.kids[1] if parent.kids[0] is node else parent.kids[0]
    return parent.operator, other


def is_condition(node: Node) -> bool:
    """Whether only the truth of this expression matters."""
    parent = node.parent
    if parent.kind is Kind.BOOLEAN_OPERATION:
        return is_condition(parent)
    return node.field in ("test", "guard") or parent.operator is Op.NOT


def is_empty(node: Node, *kinds: Kind) -> bool:
    """Whether it is `[]`, `()` or `{}`, of one of these kinds."""
    return node.kind in kinds and not node.kids


def are_alike(one: Node, other: Node) -> bool:
    """Whether two expressions are the same, apart from layout, comments and parentheses."""
    if (one.kind, one.name, one.operator) != (other.kind, other.name, other.operator):
        return False
    if one.operator is Op.OTHER or not (one.kids or other.kids):
        return one.text == other.text
    return len(one.kids) == len(other.kids) and all(map(are_alike, one.kids, other.kids))


@remembered
def spells(node: Node, *names: str) -> bool:
    """Whether one of these is a name, an attribute or a whole string anywhere in the node."""
    return any(part.name in names or string(part) in names for part in node.walk())
