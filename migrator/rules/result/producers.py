"""Before a read is edited: what else may arrive at it."""

from __future__ import annotations

from migrator.api.results import Shape
from migrator.rules.result.finish_reason import Finish
from migrator.rules.shared.attempt import Draft
from migrator.rules.shared.finder import ChatCall
from migrator.rules.shared.narrowing import rules_out
from migrator.rules.shared.provenance import reply_part
from migrator.rules.shared.refusals import Refusal, excerpt, untraced
from migrator.syntax.kinds import Kind
from migrator.syntax.literals import STRINGS, VARIES, constant
from migrator.syntax.tree import Node
from migrator.trace.values import Origin, OriginKind

_DISPLAYS: dict[Kind, tuple[object, object]] = {  # when empty, and when not
    Kind.LIST: ([], [None]),
    Kind.TUPLE: ((), (None,)),
    Kind.DICT: ({}, {None: None}),
}


def producers(draft: Draft, receiver: Node, shape: Shape) -> list[ChatCall]:
    """Check that an edited read can come only from calls or placeholders, and tie those calls."""
    found, refused = [], len(draft.refusals)
    for origin in draft.tracer.origins(receiver):
        part = reply_part(draft.finder, origin)
        if part and part[1] is shape:
            found.append(part[0])
            draft.tie(part[0], receiver)
        elif origin.kind in (OriginKind.UNSEEN, OriginKind.UNREADABLE):
            draft.refuse(untraced(origin, excerpt(receiver), "unknown-callers"))
        elif _sample(origin) is VARIES and not draft.analysis.doubles.rewrites(origin):
            source = "other code" if origin.node.contains(receiver) else excerpt(origin.node)
            message = f"{excerpt(receiver)} may also come from {source}."
            draft.refuse(Refusal("mixed-origins", receiver, message, origin.trail))
    if not found and len(draft.refusals) == refused:
        message = f"{excerpt(receiver)} cannot be traced back to the call."
        draft.refuse(Refusal("mixed-origins", receiver, message))
    return found or [draft.call]


def finish_of(draft: Draft, receiver: Node, shape: Shape) -> Finish:
    return Finish.of([draft.analysis.request(call) for call in producers(draft, receiver, shape)])


def placeholders(draft: Draft, receiver: Node, *, anywhere: bool = False) -> list[Node]:
    """The literals, such as `None`, that may be here in place of a reply.

    With `anywhere`, also those that a test keeps from this very place.
    """
    samples = ((origin.node, _sample(origin)) for origin in draft.tracer.origins(receiver))
    literals = ((node, value) for node, value in samples if value is not VARIES)
    return [node for node, value in literals if anywhere or not rules_out(receiver, value)]


def may_be_a_stream(draft: Draft, receiver: Node) -> bool:
    parts = filter(None, (reply_part(draft.finder, o) for o in draft.tracer.origins(receiver)))
    whole = (call for call, shape in parts if shape is Shape.COMPLETION)
    return any(draft.analysis.request(call).may_stream for call in whole)


def _sample(origin: Origin) -> object:
    """For a value of a built-in type, which has none of a reply's fields: one like it."""
    node = origin.node
    if origin.kind is not OriginKind.BUILT or origin.path:
        return VARIES
    if node.kind in _DISPLAYS:
        empty, filled = _DISPLAYS[node.kind]
        return filled if node.kids else empty
    is_joined = node.kind is Kind.BINARY_OPERATION and any(k.kind in STRINGS for k in node.kids)
    if constant(node) is VARIES and (node.kind in STRINGS or is_joined):
        return "text"
    return constant(node)
