"""What the code around an expression shows: that it runs, what it cannot be, and what is caught."""

from collections.abc import Iterator

from migrator.rules.shared.analysis import Analysis
from migrator.syntax.literals import are_alike, arguments, is_none, spells
from migrator.syntax.scopes import frame_of, is_target, variable
from migrator.syntax.tree import FUNCTIONS, Kind, Node, Op
from migrator.trace.shared import calls
from migrator.trace.shared.access import Form, access_at
from migrator.trace.uses import Use, UseKind

JUMPS = (Kind.RETURN, Kind.RAISE, Kind.BREAK, Kind.CONTINUE)

ANY_ERROR = "Exception"
_MAX_CALLERS = 3  # levels above the code
_KEEPING_ERRORS = ("submit", "apply_async", "create_task", "return_exceptions")  # in a future
_PLAIN_DECORATORS = ("staticmethod", "classmethod", "property")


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
    if call.callee == "isinstance":
        return spells(given[1], type(value).__name__)
    if access and access.form is Form.HASATTR:
        return hasattr(value, access.name)
    if access and access.default and is_none(access.default) and not hasattr(value, access.name):
        return False
    return None


def _is_subject(node: Node, subject: Node) -> bool:
    return are_alike(node["target"] if node.kind is Kind.NAMED_EXPR else node, subject)


def _is_rebound(read: Node, test: Node) -> bool:
    loops = (n for n in read.ancestors() if n.is_loop)
    end = max([read.start, *(loop.end for loop in loops if not loop.contains(test))])
    parts = (part for part in read.walk() if part.kind in (Kind.NAME, Kind.ATTRIBUTE))
    return any(
        test.end <= other.start < end
        and is_target(other)
        and not (other.parent.kind is Kind.ASSIGN and other.parent.contains(read))
        and are_alike(other, part)
        for part in parts
        for other in read.module.spelled(part.name)
    )


def is_known_as_an_error(read: Node) -> bool:
    """Under `if isinstance(result, Exception):`, where `gather` gives errors beside replies."""
    for test in (test for test, passed in _tests_before(read) if passed and test.kind is Kind.CALL):
        given = arguments(test) if test.callee == "isinstance" else []
        if given and are_alike(given[0], read) and given[-1].name.endswith(("Exception", "Error")):
            return not _is_rebound(read, test)
    return False


def caught_at(node: Node, *, for_good: bool = False) -> set[str]:
    """By the `try` and `with` statements of its function; `for_good`, and not raised again."""
    found: set[str] = set()
    frame = frame_of(node)
    while node is not frame:
        parent = node.parent
        if node.field == "body" and parent.kind in (Kind.TRY, Kind.TRY_STAR):
            for handler in parent.all("handlers"):
                types = handler.get("type")
                if not for_good or handler.all("body")[-1].kind is not Kind.RAISE:
                    found.update(_names(types) if types else [ANY_ERROR])
        elif node.is_in(Kind.WITH, "body"):  # such as `suppress(TypeError)`
            given = (n for item in parent.all("items") for n in item.walk() if n.kind is Kind.ARG)
            found.update(name for argument in given for name in _names(argument["value"]))
        node = parent
    return found


def caught_above(analysis: Analysis, node: Node) -> set[str]:
    """By its own function, or by those that call it."""
    return caught_at(node) | analysis.once(_caught_by_callers, frame_of(node), _MAX_CALLERS)


def falls_back(analysis: Analysis, node: Node, depth: int = _MAX_CALLERS) -> set[str]:
    """The errors after which the program is seen to go on, in its function or in a caller."""
    found, function = caught_at(node, for_good=True), frame_of(node)
    is_called = depth and function.kind in FUNCTIONS
    for caller in calls.callers(analysis.tracer, function) if is_called else ():
        if not isinstance(caller, Use) and not analysis.index.is_test(caller.call.module.path):
            found |= analysis.once(falls_back, caller.call, depth - 1)
    return found


def _caught_by_callers(analysis: Analysis, function: Node, depth: int) -> set[str]:
    found: set[str] = set()
    if function.kind not in FUNCTIONS or not depth:
        return found
    for decorator in function.all("decorators"):  # it may retry
        if not spells(decorator, *_PLAIN_DECORATORS):
            found.update([ANY_ERROR, *_names(decorator)])
    for caller in calls.callers(analysis.tracer, function):
        if not isinstance(caller, Use):
            found |= caught_at(caller.call)
            if spells(caller.call.statement, *_KEEPING_ERRORS):
                found.add(ANY_ERROR)
            found |= analysis.once(_caught_by_callers, frame_of(caller.call), depth - 1)
        elif caller.how is not UseKind.UNSEEN:
            found.add(ANY_ERROR)
    return found


def _names(types: Node) -> Iterator[str]:
    for part in types.walk():
        yield ANY_ERROR if part.name == "BaseException" else part.name
        for binding in variable(part).bindings if part.kind is Kind.NAME else ():
            if binding.is_in(Kind.ASSIGN, "targets") and binding.parent["value"].kind is Kind.TUPLE:
                yield from (kid.name for kid in binding.parent["value"].kids)
