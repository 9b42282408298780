"""Before a read is edited: what else may arrive at it, and whether the read raised on that.

try:                                        try:
    message = response.choices[0].message       message = response
except AttributeError:                      except AttributeError:  # never, now
"""

from migrator.api.results import ROWS, Change, Shape
from migrator.rules.result.finish_reason import Finish
from migrator.rules.shared.attempt import Draft, excerpt, untraced
from migrator.rules.shared.finder import ChatCall
from migrator.rules.shared.narrowing import caught_at, rules_out
from migrator.syntax.literals import STRINGS, VARIES, constant
from migrator.syntax.reaching import always_runs
from migrator.syntax.scopes import variable
from migrator.syntax.tree import Kind, Node
from migrator.trace.origins import Origin, OriginKind

_DISPLAYS: dict[Kind, tuple[object, object]] = {  # when empty, and when not
    Kind.LIST: ([], [None]),
    Kind.TUPLE: ((), (None,)),
    Kind.DICT: ({}, {None: None}),
}

_STEPS = (Kind.ATTRIBUTE, Kind.SUBSCRIPT)
_GONE = {name for (_, name), row in ROWS.items() if row.change in (Change.VANISH, Change.TEMPLATE)}
_UNREAD = _GONE - {"finish_reason", "created"}  # the fields for which the new code reads nothing


def producers(draft: Draft, receiver: Node, shape: Shape) -> list[ChatCall]:
    """Check that an edited read can come only from calls or placeholders, and tie those calls."""
    found, refused = [], len(draft.refusals)
    for origin in draft.origins(receiver):
        part = draft.finder.reply_part(origin)
        if part and part[1] is shape:
            found.append(part[0])
            draft.tie(part[0], receiver)
        elif origin.kind in (OriginKind.UNSEEN, OriginKind.UNREADABLE):
            draft.hold(untraced(origin, excerpt(receiver), "unknown-callers"))
        elif _sample(origin) is VARIES and not draft.analysis.doubles.rewrites(origin):
            source = "other code" if origin.node.contains(receiver) else excerpt(origin.node)
            message = f"{excerpt(receiver)} may also come from {source}."
            draft.refuse("mixed-origins", receiver, message, origin.trail)
    if not found and len(draft.refusals) == refused:
        message = f"{excerpt(receiver)} cannot be traced back to the call."
        draft.refuse("mixed-origins", receiver, message)
    return found or [draft.call]


def finish_of(draft: Draft, receiver: Node, shape: Shape) -> Finish:
    return Finish.of([draft.analysis.request(call) for call in producers(draft, receiver, shape)])


def placeholders(draft: Draft, receiver: Node, *, anywhere: bool = False) -> list[Node]:
    """The literals, such as `None`, that may be here in place of a reply.

    With `anywhere`, also those that a test keeps from this very place.
    """
    samples = ((origin.node, _sample(origin)) for origin in draft.origins(receiver))
    literals = ((node, value) for node, value in samples if value is not VARIES)
    return [node for node, value in literals if anywhere or not rules_out(receiver, value)]


def may_be_a_stream(draft: Draft, receiver: Node) -> bool:
    parts = filter(None, draft.reply_parts(receiver))
    whole = (call for call, shape in parts if shape is Shape.COMPLETION)
    return any(draft.analysis.request(call).may_stream for call in whole)


def _sample(origin: Origin) -> object:
    """For a value of a built-in type, which has none of a reply's fields: one like it."""
    node = origin.node
    if not origin.is_built or origin.path:
        return VARIES
    if node.kind in _DISPLAYS:
        empty, filled = _DISPLAYS[node.kind]
        return filled if node.kids else empty
    is_joined = node.kind is Kind.BINARY_OPERATION and any(k.kind in STRINGS for k in node.kids)
    if constant(node) is VARIES and (node.kind in STRINGS or is_joined):
        return "text"
    return constant(node)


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
    draft.refuse("mixed-origins", receiver, message, subject="placeholder")


def _goes_on(node: Node) -> bool:
    return node.field == "value" and node.parent.kind in _STEPS


def _is_read_next(step: Node) -> bool:
    """Whether an `AttributeError` still comes, in the next statement and before any call."""
    statement = step.parent
    if not statement.is_assignment:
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
