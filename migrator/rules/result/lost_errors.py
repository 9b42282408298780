"""A step that vanishes no longer raises on what is not a reply.

try:                                        try:
    message = response.choices[0].message       message = response
except AttributeError:                      except AttributeError:  # never, now
"""

from __future__ import annotations

from migrator.api.results import ROWS, Change
from migrator.rules.result.producers import may_be_a_stream, placeholders
from migrator.rules.shared.attempt import Draft
from migrator.rules.shared.handlers import caught_at
from migrator.rules.shared.narrowing import always_runs
from migrator.rules.shared.refusals import Refusal, excerpt
from migrator.syntax.kinds import Kind
from migrator.syntax.scopes import variable
from migrator.syntax.tree import Node

_STEPS = (Kind.ATTRIBUTE, Kind.SUBSCRIPT)
_GONE = {name for (_, name), row in ROWS.items() if row.change in (Change.VANISH, Change.TEMPLATE)}
_UNREAD = _GONE - {"finish_reason", "created"}  # the fields for which the new code reads nothing


def check_step(draft: Draft, step: Node) -> None:
    """For a step that vanishes, or becomes a constant."""
    if step.kind is Kind.SUBSCRIPT:  # its error was no `AttributeError`, so none stands in for it
        require_reply(draft, step["value"])
    if (_goes_on(step) and step.name not in ("role", "type")) or _is_read_next(step):
        return
    check_chain(draft, step)


def check_chain(draft: Draft, step: Node) -> None:
    """For steps that all vanish, with no read of the Response in their place."""
    while step.kind is Kind.SUBSCRIPT or (step.kind is Kind.ATTRIBUTE and step.name in _UNREAD):
        step = step["value"]
        require_reply(draft, step)


def require_reply(draft: Draft, receiver: Node) -> None:
    if others := placeholders(draft, receiver):
        other = "`None`" if others[0].name == "None" else excerpt(others[0])
    elif "AttributeError" in caught_at(receiver) and may_be_a_stream(draft, receiver):
        other = "a stream"
    else:
        return
    message = f"{excerpt(receiver)} may be {other}, and this line would no longer raise for it."
    draft.refuse(Refusal("mixed-origins", receiver, message, subject="placeholder"))


def _goes_on(node: Node) -> bool:
    return node.field == "value" and node.parent.kind in _STEPS


def _is_read_next(step: Node) -> bool:
    """Whether an `AttributeError` still comes, in the next statement and before any call."""
    statement = step.parent
    if statement.kind not in (Kind.ASSIGN, Kind.ANN_ASSIGN):
        return False
    alias = statement.kids[0]
    later = (s for s in statement.parent.all("body") if s.start > statement.start)
    following = next(later, None)
    if alias.kind is not Kind.NAME or following is None:
        return False
    ends = (node.end for node in following.walk() if node.kind in (Kind.CALL, Kind.AWAIT))
    limit = min(ends, default=following.end)
    reads = (r for r in variable(alias).reads_of(alias) if following.start <= r.start < limit)
    return any(always_runs(read, following) and _reaches_a_field(read) for read in reads)


def _reaches_a_field(node: Node) -> bool:
    while _goes_on(node):
        node = node.parent
        if node.kind is Kind.ATTRIBUTE and node.name not in _UNREAD:
            return True
    return _is_read_next(node)
