"""What the statements around an expression show: that it runs, or that it is not some value."""

from __future__ import annotations

from collections.abc import Iterator

from migrator.syntax.literals import are_alike, arguments, is_none, spells
from migrator.syntax.scopes import frame_of, is_target
from migrator.syntax.tree import COMPREHENSIONS, Kind, Node, Op
from migrator.trace.shared.access import Form, access_at

JUMPS = (Kind.RETURN, Kind.RAISE, Kind.BREAK, Kind.CONTINUE)
_OPTIONAL_FIELDS = ("body", "orelse", "handlers", "cases", "elt", "ifs", "inner_for_in", "msg")


def always_runs(node: Node, statement: Node) -> bool:
    """Whether the node is evaluated each time that the statement around it is."""
    while node is not statement:
        parent = node.parent
        is_second = node.is_in(Kind.BOOLEAN_OPERATION, "right")
        is_per_item = parent.kind in COMPREHENSIONS and node.field != "for_in"
        if node.field in _OPTIONAL_FIELDS or is_second or is_per_item:
            return False
        node = parent
    return True


def rules_out(read: Node, value: object) -> bool:
    """Whether an earlier test keeps this value from being what the expression gives."""
    return any(
        _outcome(test, read, value) is (not passed) and not _is_rebound(read, test)
        for test, passed in _tests_before(read)
    )


def _tests_before(read: Node) -> Iterator[tuple[Node, bool]]:
    """Each test on the way to the read, with the outcome that it had."""
    node, frame = read, frame_of(read)
    while node is not frame:
        parent = node.parent
        if parent.kind in (Kind.IF, Kind.IF_EXP, Kind.WHILE) and node.field != "test":
            yield parent["test"], node.field == "body"
        elif node.is_in(Kind.BOOLEAN_OPERATION, "right"):
            yield parent["left"], parent.operator is Op.AND
        elif node.field == "elt":
            yield from ((each["test"], True) for each in parent["for_in"].all("ifs"))
        for earlier in parent.all("body") if node.field == "body" else ():
            if earlier.start < node.start:
                yield from _tests_passed(earlier)
        node = parent


def _tests_passed(statement: Node) -> Iterator[tuple[Node, bool]]:
    if statement.kind is Kind.ASSERT:
        yield statement["test"], True
    elif statement.kind is Kind.IF and statement.all("body")[-1].kind in JUMPS:
        yield statement["test"], False
        for alternative in statement.all("orelse"):
            yield from _tests_passed(alternative)
    elif statement.kind is Kind.WHILE and all(n.kind is not Kind.BREAK for n in statement.walk()):
        yield statement["test"], False


def _outcome(test: Node, subject: Node, value: object) -> bool | None:
    """The test's truth if the subject had this value. None if that does not decide it."""
    if _is_subject(test, subject):
        return bool(value)
    if test.operator is Op.NOT:
        inner = _outcome(test["expression"], subject, value)
        return None if inner is None else not inner
    if test.kind is Kind.BOOLEAN_OPERATION:
        sides = {_outcome(side, subject, value) for side in test.kids}
        deciding = test.operator is Op.OR
        if deciding in sides:
            return deciding
        return None if None in sides else not deciding
    if test.kind is Kind.COMPARISON and len(test.kids) == 2:
        if not _is_subject(test.kids[0], subject) or not is_none(test.kids[1]):
            return None
        return (value is None) == (test.operator in (Op.IS, Op.EQUAL))
    return _outcome_of_call(test, subject, value) if test.kind is Kind.CALL else None


def _outcome_of_call(call: Node, subject: Node, value: object) -> bool | None:
    given, access = arguments(call), access_at(call)
    if len(given) < 2 or not _is_subject(given[0], subject):
        return None
    if call["func"].name == "isinstance":
        return spells(given[1], type(value).__name__)
    if access and access.form is Form.HASATTR:
        return hasattr(value, access.name)
    if access and access.default and is_none(access.default) and not hasattr(value, access.name):
        return False
    return None


def _is_subject(node: Node, subject: Node) -> bool:
    return are_alike(node["target"] if node.kind is Kind.NAMED_EXPR else node, subject)


def _is_rebound(read: Node, test: Node) -> bool:
    loops = (n for n in read.ancestors() if n.kind in (Kind.FOR, Kind.WHILE))
    end = max([read.start, *(loop.end for loop in loops if not loop.contains(test))])
    parts = (part for part in read.walk() if part.kind in (Kind.NAME, Kind.ATTRIBUTE))
    return any(
        test.end <= other.start < end
        and is_target(other)
        and not (other.parent.kind is Kind.ASSIGN and other.parent.contains(read))
        and are_alike(other, part)
        for part in parts
        for other in (*read.module.named(part.name), *read.module.dotted(part.name))
    )


def is_known_as_an_error(read: Node) -> bool:
    """Under `if isinstance(result, Exception):`, where `gather` gives errors beside replies."""
    for test in (test for test, passed in _tests_before(read) if passed and test.kind is Kind.CALL):
        given = arguments(test) if test["func"].name == "isinstance" else []
        if given and are_alike(given[0], read) and given[-1].name.endswith(("Exception", "Error")):
            return not _is_rebound(read, test)
    return False
