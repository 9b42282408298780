"""Tests that can no longer fail are folded into their conditions.

if response.choices and is_wanted:  ->  if is_wanted:
"""

from collections.abc import Callable, Iterator
from operator import eq, ge, gt, is_, is_not, le, lt, ne
from typing import Any

from migrator.rewrite.edits import Code, Edit, Remove, Replace, code
from migrator.syntax.literals import comparison, constant, is_condition, is_pure
from migrator.syntax.tree import Kind, Node, Op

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
            tests = [test for test in self.known if top.contains(test)]
            if isinstance(folded, bool) and _may_fold(top):
                yield _without_the_test(top.parent, folded)
            elif folded is not None and not isinstance(folded, bool) and folded is not top:
                yield Replace(top, folded)
            elif isinstance(folded, bool) and top.kind is Kind.BOOLEAN_OPERATION:
                subject = self.known[tests[0]][1]
                yield Replace(top, subject if folded else code("not $subject", subject=subject))
            else:
                yield from (self._restate(t) for t in tests if t is not self.known[t][1])

    def dead_code(self) -> Iterator[Node]:
        for top in filter(_may_fold, map(_top, self.known)):
            if isinstance(outcome := self._fold(top), bool):
                yield from top.parent.all("orelse" if outcome else "body")

    def _restate(self, test: Node) -> Edit:
        outcome, subject = self.known[test]
        return Replace(test, code("$it is not None" if outcome else "$it is None", it=subject))

    def _fold(self, node: Node) -> bool | Code:
        if node in self.known:
            outcome, subject = self.known[node]
            return outcome if is_pure(subject) else node
        if not any(map(node.contains, self.known)):
            return node
        if node.operator is Op.NOT:
            inner = self._fold(node["expression"])
            return not inner if isinstance(inner, bool) else code("not $inner", inner=inner)
        if node.kind is not Kind.BOOLEAN_OPERATION:
            return node
        is_and = node.operator is Op.AND
        left, right = self._fold(node["left"]), self._fold(node["right"])
        if isinstance(left, bool):
            return right if left is is_and else left
        if right is is_and:
            return left
        other = str(right) if isinstance(right, bool) else right
        return code("$left and $right" if is_and else "$left or $right", left=left, right=other)


def _top(test: Node) -> Node:
    while test.parent.kind is Kind.BOOLEAN_OPERATION or test.parent.operator is Op.NOT:
        test = test.parent
    return test


def _may_fold(test: Node) -> bool:
    """A `yield` makes its function a generator, even where it never runs."""
    is_branch = test.field == "test" and test.parent.kind in (Kind.IF, Kind.IF_EXP)
    return is_branch and not any(node.kind is Kind.YIELD for node in test.parent.walk())


def _without_the_test(branch: Node, outcome: bool) -> Edit:
    other = branch.get("orelse")
    if branch.kind is Kind.IF_EXP:
        return Replace(branch, branch["body" if outcome else "orelse"])
    if outcome or (other and other.kind is Kind.ELSE):
        return Replace(branch, tuple((other if other and not outcome else branch).all("body")))
    return Replace(branch, other) if other else Remove(branch)
