"""Tests that can no longer fail, such as `if response.choices`, folded into their conditions."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from operator import eq, ge, gt, is_, is_not, le, lt, ne
from typing import Any

from migrator.rewrite import builders
from migrator.rewrite.builders import Binds
from migrator.rewrite.edits import Edit, Pieces, Replace, Span, span
from migrator.syntax.kinds import Kind, Op
from migrator.syntax.literals import comparison, constant, is_condition, is_pure
from migrator.syntax.tree import Node

COMPARE: dict[Op | None, Callable[[Any, Any], bool]] = {
    Op.EQUAL: eq,
    Op.NOT_EQUAL: ne,
    Op.IS: is_,
    Op.IS_NOT: is_not,
    Op.GREATER_THAN: gt,
    Op.GREATER_THAN_EQUAL: ge,
    Op.LESS_THAN: lt,
    Op.LESS_THAN_EQUAL: le,
}


def count_test(length: Node) -> tuple[Node, bool] | None:
    """For `len(choices)`, which is 1: the test that it takes part in, and that test's outcome."""
    if is_condition(length):
        return length, True
    operator, other = comparison(length) or (None, length)
    number = constant(other)
    if operator not in COMPARE or not isinstance(number, int):
        return None
    operands = (1, number) if length.field == "left" else (number, 1)
    return length.parent, bool(COMPARE[operator](*operands))


class Guards:
    """Each guard has a known outcome, and a subject that is now the Response."""

    def __init__(self) -> None:
        self.known: dict[Node, tuple[bool, Node]] = {}

    def add(self, test: Node, outcome: bool, subject: Node) -> None:
        self.known[test] = outcome, subject

    def edits(self) -> Iterator[Edit]:
        for top in dict.fromkeys(map(_top, self.known)):
            folded = self._fold(top) if is_condition(top) else None
            if isinstance(folded, tuple):
                yield self._in_place_of(top, *folded)
            elif folded is not None and top.kind is Kind.BOOLEAN_OPERATION:
                subject = next(s for test, (_, s) in self.known.items() if top.contains(test))
                pieces = ("" if folded else "not ", *builders.operand(subject))
                yield self._in_place_of(top, Binds.NOT, pieces)
            else:
                yield from (
                    self._restate(test)
                    for test in self.known
                    if top.contains(test) and test is not self.known[test][1]
                )

    def _in_place_of(self, top: Node, binds: Binds, pieces: Pieces) -> Edit:
        """Parentheses that only let a long condition span lines go with it."""
        module = top.module
        kept = "".join(module.text[p.start : p.end] for p in pieces if isinstance(p, Span))
        around = module.text[top.outer_start : top.outer_end]
        is_spaced = module.text[top.outer_start - 1] == " "
        is_header = top.field == "test" and top.parent.kind in (Kind.IF, Kind.WHILE)
        if is_header and is_spaced and "\n" in around and "#" not in around and "\n" not in kept:
            return Replace(module, top.outer_start, top.outer_end, pieces)
        return builders.substitute(top, binds, *pieces)

    def _restate(self, test: Node) -> Edit:
        outcome, subject = self.known[test]
        suffix = " is not None" if outcome else " is None"
        return builders.substitute(test, Binds.COMPARISON, *builders.operand(subject), suffix)

    def _fold(self, node: Node) -> bool | tuple[Binds, Pieces]:
        if node in self.known and is_pure(self.known[node][1]):
            return self.known[node][0]
        if node.operator is Op.NOT and isinstance(inner := self._fold(node["expression"]), bool):
            return not inner
        if node.kind is Kind.BOOLEAN_OPERATION and any(node.contains(test) for test in self.known):
            return self._fold_operands(node)
        if node.operator is Op.NOT and any(node.contains(test) for test in self.known):
            return Binds.NOT, ("not ", *self._pieces(node["expression"], Binds.NOT))
        return builders.binding_of(node), (span(node),)

    def _pieces(self, node: Node, needed: Binds) -> Pieces:
        folded = self._fold(node)
        return (
            (str(folded),)
            if isinstance(folded, bool)
            else builders.enclose(folded[1], folded[0], needed)
        )

    def _fold_operands(self, node: Node) -> bool | tuple[Binds, Pieces]:
        is_and = node.operator is Op.AND
        left, right = self._fold(node["left"]), self._fold(node["right"])
        if isinstance(left, bool):
            return right if left is is_and else left
        if right is is_and:
            return left
        binds = Binds.AND if is_and else Binds.OR
        word = " and " if is_and else " or "
        return binds, (
            *self._pieces(node["left"], binds),
            word,
            *self._pieces(node["right"], binds),
        )


def _top(test: Node) -> Node:
    while test.parent.kind is Kind.BOOLEAN_OPERATION or test.parent.operator is Op.NOT:
        test = test.parent
    return test
