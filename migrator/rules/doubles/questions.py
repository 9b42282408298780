"""What a test asks about a value, whether with `assert` or with a method of `TestCase`."""

from __future__ import annotations

from migrator.syntax.kinds import Kind, Op
from migrator.syntax.literals import argument_at, arguments, comparison, is_condition, is_none
from migrator.syntax.tree import Node

_TRUTH_TESTS = ("assertTrue", "assertFalse", "assertIsNone", "assertIsNotNone", "bool")


def _callee_of(argument: Node) -> str:
    call = argument.parent.parent
    return call["func"].name if argument.parent.kind is Kind.ARG and call.kind is Kind.CALL else ""


def is_counted(mention: Node) -> bool:
    return _callee_of(mention) == "len"


def is_blind(mention: Node) -> bool:
    other = comparison(mention)
    is_none_test = other is not None and is_none(other[1])
    return is_condition(mention) or is_none_test or _callee_of(mention) in _TRUTH_TESTS


def looked_for(keywords: Node) -> Node | None:
    """The key in `key in keywords`."""
    operator, other = comparison(keywords) or (None, None)
    if operator in (Op.IN, Op.NOT_IN) and keywords.field != "left":
        return other
    if _callee_of(keywords) in ("assertIn", "assertNotIn"):
        return argument_at(keywords.parent.parent, 0)
    return None


def expected_by(record: Node) -> Node | None:
    """What a value must be equal to."""
    operator, other = comparison(record) or (None, None)
    if _callee_of(record) == "assertEqual":
        others = [value for value in arguments(record.parent.parent)[:2] if value is not record]
        return next(iter(others), None)
    return other if other and operator is Op.EQUAL and not is_none(other) else None


def is_absence(keywords: Node) -> bool:
    operator, _ = comparison(keywords) or (None, None)
    return operator is Op.NOT_IN or _callee_of(keywords) == "assertNotIn"


def is_taken_for_none(value: Node) -> bool:
    _, other = comparison(value) or (None, value)
    return is_none(other) or _callee_of(value) == "assertIsNone"
