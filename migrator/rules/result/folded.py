"""The values that an expression over a chunk folds to, and what Python makes of constants."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from migrator.api.results import Shape
from migrator.rewrite.edits import Code
from migrator.rules.result.guards import COMPARE
from migrator.syntax.kinds import Kind, Op
from migrator.syntax.tree import Node


@dataclass(frozen=True)
class Const:
    value: object
    name: str = field(default="", compare=False)  # a variable that holds it in the new code too


@dataclass(frozen=True)
class Expression:
    code: Code
    is_set: bool = False  # never `None`


Value = Shape | Const | Expression
TEXT_METHODS: dict[tuple[str, int], Callable[..., object]] = {  # by name and count of arguments
    **{(name, 0): getattr(str, name) for name in ("strip", "lstrip", "rstrip", "lower", "upper")},
    ("startswith", 1): str.startswith,
    ("endswith", 1): str.endswith,
    ("replace", 2): str.replace,
}
_OPERATIONS = (Kind.ATTRIBUTE, Kind.BINARY_OPERATION, Kind.AUG_ASSIGN, Kind.STARRED_ELEMENT)


def compare(operator: Op | None, left: object, right: object) -> Const | None:
    if operator in (Op.IN, Op.NOT_IN) and isinstance(left, str) and isinstance(right, str):
        return Const((left in right) == (operator is Op.IN))
    is_equality = operator in (Op.EQUAL, Op.NOT_EQUAL, Op.IS, Op.IS_NOT)
    are_numbers = isinstance(left, int) and isinstance(right, int)
    if operator in COMPARE and (is_equality or are_numbers):
        return Const(COMPARE[operator](left, right))
    return None


def raises_on_none(operand: Node) -> bool:
    parent = operand.parent
    is_searched = parent.operator in (Op.IN, Op.NOT_IN) and operand.field != "left"
    is_needed = parent.kind is Kind.ARG and parent.parent.kids[0].name in ("len", "write")
    is_opened = operand.field == "iter" or operand.is_in(Kind.SUBSCRIPT, "value")
    return parent.kind in _OPERATIONS or is_searched or is_needed or is_opened
