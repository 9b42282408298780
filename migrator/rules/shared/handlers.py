"""Which errors the project catches around a piece of code, by their names."""

from __future__ import annotations

from collections.abc import Iterator

from migrator.rules.shared.analysis import Analysis
from migrator.syntax.literals import spells
from migrator.syntax.scopes import frame_of, variable
from migrator.syntax.tree import FUNCTIONS, Kind, Node
from migrator.trace.shared import calls
from migrator.trace.values import Use, UseKind

ANY_ERROR = "Exception"
_MAX_CALLERS = 3  # levels above the code
_KEEPING_ERRORS = ("submit", "apply_async", "create_task", "return_exceptions")  # in a future
_PLAIN_DECORATORS = ("staticmethod", "classmethod", "property")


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
    for caller in (
        calls.callers(analysis.tracer, function) if depth and function.kind in FUNCTIONS else ()
    ):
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
