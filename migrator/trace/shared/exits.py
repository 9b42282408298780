"""What a function's own statements return and yield."""

from __future__ import annotations

from migrator.syntax.reaching import completes
from migrator.syntax.tree import FUNCTIONS, Kind, Node, remembered
from migrator.trace.values import ELEMENT, Edge

_NESTED = (*FUNCTIONS, Kind.CLASS_DEF)


@remembered
def _exits(function: Node) -> list[Node]:
    own = (statement for statement in function.all("body") if statement.kind not in _NESTED)
    nodes = (node for statement in own for node in statement.walk(skip=_NESTED))
    return [node for node in nodes if node.kind in (Kind.RETURN, Kind.YIELD)]


def _values(function: Node, kind: Kind) -> list[Node]:
    return [value for node in _exits(function) if node.kind is kind for value in node.kids]


def return_values(function: Node) -> list[Node]:
    return _values(function, Kind.RETURN)


def yielded(function: Node) -> tuple[Edge, ...]:
    return tuple(
        Edge(value["item"], (ELEMENT,), (ELEMENT,))
        if value.kind is Kind.FROM
        else Edge(value, (), (ELEMENT,))
        for value in _values(function, Kind.YIELD)
    )


def may_return_nothing(function: Node) -> bool:
    is_bare = any(node.kind is Kind.RETURN and not node.kids for node in _exits(function))
    return is_bare or completes(function)
