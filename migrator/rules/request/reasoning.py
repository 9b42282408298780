"""Whether a reply's whole output, with its ids and its reasoning, may be sent back.

Only the account that made it takes it. Reasoning needs `include`, which a model that does not
reason refuses, and is rejected if nothing follows it.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from migrator.api import models
from migrator.api.results import Shape
from migrator.rules.client.clients import possible_clients
from migrator.rules.client.models import possible_models
from migrator.rules.shared.attempt import Draft
from migrator.rules.shared.choices import Basis
from migrator.rules.shared.finder import ChatCall
from migrator.rules.shared.provenance import reply_part
from migrator.syntax.kinds import COMPOUND_STATEMENTS, COMPREHENSIONS, Kind, Op
from migrator.syntax.literals import comparison, is_empty, is_none, string
from migrator.syntax.scopes import frame_of
from migrator.syntax.tree import Node
from migrator.trace.values import UseKind

_LOOPS = (Kind.FOR, Kind.WHILE)
_JUMPS = (Kind.RETURN, Kind.RAISE, Kind.BREAK, Kind.CONTINUE)


class _Reply(NamedTuple):
    """The reply that is replayed. A test of another call's tool calls says nothing of it."""

    draft: Draft
    makers: frozenset[ChatCall]


def can_replay_output(draft: Draft, item: Node, response: Node) -> bool:
    """The answer is the same for every call that makes the reply or takes the history."""
    finder = draft.finder
    parts = [reply_part(finder, origin) for origin in draft.tracer.origins(response)]
    passed = (use.node for use in draft.tracer.uses(item) if use.how is UseKind.PASSED)
    consumers = list(filter(None, map(finder.receiving, passed)))
    calls = {draft.call, *consumers, *(part[0] for part in parts if part)}
    clients = {client.node for call in calls for client in possible_clients(draft.analysis, call)}
    if not draft.is_one_account or len(clients) > 1:
        return False
    answers = {reasons(draft, call) for call in calls}
    if answers == {True}:
        reply = _Reply(draft, frozenset(part[0] for part in parts if part))
        return _follows_calls(reply, item) or _ends_without_calls(reply, item, consumers)
    return answers == {False}


def reasons(draft: Draft, call: ChatCall) -> bool | None:
    """Whether the call's model reasons. None unless every possible model is known, and agrees."""
    found = possible_models(Draft(draft.analysis, call, draft.options))
    if any(model.basis is not Basis.LITERAL for model in found):
        return None
    if found and all(models.reasons(model.text) for model in found):
        return True
    return False if found and all(models.never_reasons(model.text) for model in found) else None


def _follows_calls(reply: _Reply, item: Node) -> bool:
    """Whether the item is reached only when the reply has tool calls."""
    for node in _enclosing_statements(item):
        branch = node.parent.parent if node.parent.kind is Kind.ELSE else node.parent
        if branch.kind in (Kind.IF, Kind.WHILE) and node.field == "body":
            is_body = branch is node.parent
            if _shows_calls(reply, branch["test"], is_body):
                return True
        earlier = (other for other in node.parent.all("body") if other.end <= node.start)
        if node.field == "body" and any(_exit_without_calls(reply, each) for each in earlier):
            return True
    block = item.statement.parent.all("body")
    later = [each for each in block if each.start >= item.statement.start]
    plain = list(takewhile(lambda each: each.kind not in (*COMPOUND_STATEMENTS, *_JUMPS), later))
    certain = block[: len(block) - len(later) + len(plain) + 1]
    return any(_needs_calls(reply, each) for each in certain)


def _needs_calls(reply: _Reply, statement: Node) -> bool:
    """Whether the statement loops over the tool calls unguarded, which Chat's `None` forbade."""
    value = statement.get("value")
    clause = value.get("for_in") if value and value.kind in COMPREHENSIONS else statement
    calls = clause.get("iter") if clause else None
    is_bare = calls is not None and calls.kind is Kind.ATTRIBUTE
    return calls is not None and is_bare and _is_part(reply, calls, Shape.TOOL_CALLS)


def _ends_without_calls(reply: _Reply, item: Node, consumers: list[ChatCall]) -> bool:
    """Whether a reply with no tool calls ends the loop, and with it the life of the history."""
    statement = item.statement
    loop, frame = statement.enclosing(*_LOOPS), frame_of(item)
    later = (other for other in statement.parent.all("body") if other.start >= statement.end)
    turn = next((each for each in later if each.kind in COMPOUND_STATEMENTS), None)
    jump = _exit_without_calls(reply, turn) if turn else None
    if loop is None or jump is None or jump.kind is Kind.CONTINUE:
        return False
    if not all(loop.contains(call.node) for call in consumers):
        return False
    values = (
        e.value for c in consumers for e in reply.draft.analysis.request(c).keywords["messages"]
    )
    starts = [origin.node for value in values for origin in reply.draft.tracer.origins(value)]
    return all(
        frame_of(start) is frame and start.enclosing(*_LOOPS) in (loop, loop.enclosing(*_LOOPS))
        for start in starts
    )


def _enclosing_statements(item: Node) -> Iterator[Node]:
    frame = frame_of(item)
    for node in item.ancestors():
        if node is frame:
            return
        yield node


def _exit_without_calls(reply: _Reply, statement: Node) -> Node | None:
    """The jump that an `if` takes whenever the reply has no tool calls."""
    if statement.kind is not Kind.IF:
        return None
    block = None
    if _shows_calls(reply, statement["test"], False):
        block = statement
    elif _shows_calls(reply, statement["test"], True):
        block = statement.get("orelse")
    is_plain = block is not None and (block is statement or block.kind is Kind.ELSE)
    last = block.all("body")[-1] if block and is_plain else None
    return last if last and last.kind in _JUMPS else None


def _shows_calls(reply: _Reply, test: Node, outcome: bool) -> bool:
    """Whether the reply has tool calls, given that the test came out this way."""
    if test.operator is Op.NOT:
        return _shows_calls(reply, test["expression"], not outcome)
    if test.operator is (Op.AND if outcome else Op.OR):
        return any(_shows_calls(reply, operand, outcome) for operand in test.kids)
    if found := comparison(test.kids[0]) if test.kind is Kind.COMPARISON else None:
        operator, other = found
        is_equal = (operator in (Op.EQUAL, Op.IS)) == outcome
        if operator not in (Op.EQUAL, Op.IS, Op.NOT_EQUAL, Op.IS_NOT):
            return False
        if is_none(other):
            return not is_equal and _is_part(reply, test["left"], Shape.TOOL_CALLS)
        is_reason = string(other) == "tool_calls" and _is_part(reply, test["left"], Shape.FINISH)
        return is_equal and is_reason
    return outcome and _is_part(reply, test, Shape.TOOL_CALLS)


def _is_part(reply: _Reply, value: Node, shape: Shape) -> bool:
    origins = [o for o in reply.draft.tracer.origins(value) if not is_empty(o.node, Kind.LIST)]
    parts = [reply_part(reply.draft.finder, origin) for origin in origins]
    return bool(parts) and set(parts) == {(maker, shape) for maker in reply.makers}
