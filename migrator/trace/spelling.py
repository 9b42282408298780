"""Questions about the form of an expression."""

from __future__ import annotations

from migrator.trace.kinds import Kind
from migrator.trace.literals import string
from migrator.trace.syntax import Node


def is_empty(node: Node, *kinds: Kind) -> bool:
    """Whether it is `[]`, `()` or `{}`, of one of these kinds."""
    return node.kind in kinds and not node.kids


def are_alike(one: Node, other: Node) -> bool:
    """Whether two expressions are the same, apart from layout, comments and parentheses."""
    if (one.kind, one.name, one.operator) != (other.kind, other.name, other.operator):
        return False
    if not one.kids and not other.kids:
        return one.text == other.text
    return len(one.kids) == len(other.kids) and all(map(are_alike, one.kids, other.kids))


def spells(node: Node, *names: str) -> bool:
    """Whether one of these is a name, an attribute or a whole string anywhere in the node."""
    return any(part.name in names or string(part) in names for part in node.walk())
