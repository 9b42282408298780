"""Chat gives `None` for no text, and Responses gives `""`. Only a test for it can tell."""

from __future__ import annotations

import libcst as cst

from migrator.rules.draft import Draft
from migrator.rules.shapes import Shape, reply_part
from migrator.trace.literals import argument_at, is_none
from migrator.trace.memo import BudgetSpent
from migrator.trace.syntax import Node
from migrator.trace.values import How, Use


def needs_none(draft: Draft, content: Node) -> bool:
    """Whether the text must stay `None` when there is none. If that is unknown, it does."""
    try:
        return _meets_none(draft, content)
    except BudgetSpent:
        draft.tracer.renew_budget()
        message = "The reply's text travels too far to see whether it is tested for `None`."
        draft.report("untraced-text", content, message)
        return True


def _meets_none(draft: Draft, content: Node) -> bool:
    return any(map(_tells_none, draft.tracer.uses(content)))


def is_guarded_by(node: Node, *errors: str) -> bool:
    """Whether a `try` around the node names an error that using `None` would raise."""
    tries = (part.parent for part in node.ancestors() if part.is_in(cst.Try, "body"))
    caught = (handler.get("type") for attempt in tries for handler in attempt.all("handlers"))
    return any(part.name in errors for types in caught if types for part in types.walk())


def _tells_none(use: Use) -> bool:
    if use.path:
        return False
    if is_guarded_by(use.node, "AttributeError", "TypeError"):
        return True
    if use.how is How.TYPE_TESTED:
        tested = argument_at(use.node.parent.parent, 1)
        return tested is None or "str" in tested.text
    if use.how is How.COMPARED:
        return any(map(is_none, use.node.parent.walk()))
    is_matched = use.how is How.ESCAPED and use.node.parent.kind is cst.Match
    return use.how is How.NONE_TESTED or is_matched


def may_become_none(draft: Draft, value: Node) -> bool:
    """Whether a reply's text arrives here as `output_text or None`, which `input` rejects."""
    if value.kind is cst.BooleanOperation or (
        value.name == "content" and value.kind is cst.Attribute
    ):
        return False
    finder = draft.analysis.finder
    replies = (
        part for origin in draft.tracer.origins(value) if (part := reply_part(finder, origin))
    )
    modules = {call.node.module for call, shape in replies if shape is Shape.CONTENT}
    reads = (
        node
        for module in (modules | {value.module} if modules else ())
        for node in module.dotted("content")
        if node.field != "targets"
        and any(reply_part(finder, o) for o in draft.tracer.origins(node))
    )
    return any(_meets_none(draft, read) and _reaches(draft, read, value) for read in reads)


def _reaches(draft: Draft, read: Node, value: Node) -> bool:
    return any(
        use.how is How.STOPPED for use in draft.tracer.uses_until(read, lambda n: n is value)
    )
