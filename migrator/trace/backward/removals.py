"""The keys that a dict has surely lost by the time that a name reads it."""

from __future__ import annotations

from migrator.syntax.kinds import Kind, Op
from migrator.syntax.literals import argument_at, call_of, comparison, string
from migrator.syntax.scopes import frame_of, is_target, variable
from migrator.syntax.tree import Node

_SKIPPABLE = (Kind.BOOLEAN_OPERATION, Kind.IF_EXP, Kind.COMP_FOR, Kind.COMP_IF)


def removed_keys(read: Node) -> frozenset[object]:
    """Those that `name.pop(key)` or `del name[key]` takes out on every way to this read."""
    found = variable(read)
    if len(found.bindings_at(read)) != 1:
        return frozenset()
    return frozenset(
        key
        for other in found.reads
        if other.start < read.start and (key := _key_removed_by(other))
        if found.bindings_at(other) == found.bindings_at(read) and _precedes(other, key, read)
    )


def _key_removed_by(name: Node) -> str | None:
    parent = name.parent
    if parent.kind is Kind.ATTRIBUTE and parent.name == "pop" and (call := call_of(parent)):
        return string(argument_at(call, 0))
    is_deleted = name.is_in(Kind.SUBSCRIPT, "value") and name.statement.kind is Kind.DEL
    return string(parent["slice"]) if is_deleted and is_target(parent) else None


def _precedes(removal: Node, key: str, read: Node) -> bool:
    statement = removal.statement
    around = [node for node in removal.ancestors() if statement.contains(node)]
    if frame_of(removal) is not frame_of(read) or any(_may_skip(n, removal) for n in around):
        return False
    if statement.is_in(Kind.IF, "body") and _tests_for(statement.parent["test"], key, removal):
        statement = statement.parent if statement.parent.field == "body" else statement
    blocks = (read, *read.ancestors())
    return any(
        n.parent is statement.parent and n.field == statement.field == "body" for n in blocks
    )


def _may_skip(node: Node, part: Node) -> bool:
    if node.kind in _SKIPPABLE:
        return not node.kids[0].contains(part) or node.kind is not Kind.BOOLEAN_OPERATION
    return node.get("for_in") is not None or node.kind in (Kind.EXCEPT_HANDLER, Kind.MATCH_CASE)


def _tests_for(test: Node, key: str, name: Node) -> bool:
    """`if "key" in name:` skips the removal only where there is nothing to remove."""
    operator, other = comparison(test.kids[0]) or (None, test) if test.kids else (None, test)
    is_same = other.kind is Kind.NAME and other.name == name.name
    return operator is Op.IN and is_same and string(test.kids[0]) == key
