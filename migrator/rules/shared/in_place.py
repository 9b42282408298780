"""Whether input may be edited in place: it must reach only calls and harmless readers."""

from migrator.api.results import INPUT_TYPES, RESULT_TYPES
from migrator.rewrite.edits import helper, wrap
from migrator.rules.shared.attempt import Attempt, Draft, Part, excerpt, unfollowed
from migrator.syntax.literals import comparison, spells, string
from migrator.syntax.scopes import frame_of, is_target
from migrator.syntax.tree import Kind, Node, Op
from migrator.trace.memo import query
from migrator.trace.shared.calls import invocations
from migrator.trace.shared.edges import subscript_step
from migrator.trace.shared.records import record_of
from migrator.trace.steps import Entry, StepKind
from migrator.trace.tracer import Tracer
from migrator.trace.uses import TESTS, Use, UseKind, Uses

_BLIND = (*TESTS, UseKind.COPIED)
_GROWING = ("append", "extend", "copy", "clear", "update")
_REARRANGING = ("insert", "pop", "popleft", "appendleft", "reverse")
_READING = ("get", "setdefault", "items", "values")
_CHANGING = ("append", "extend", "clear", "remove", "sort", *_REARRANGING)


def is_harmless(use: Use) -> bool:
    """Whether a use of a container is blind to what it holds at `use.path`."""
    if use.how in _BLIND:
        return bool(use.path)
    if not use.path:
        return False
    is_own_key = len(use.path) == 1 and use.path[0].via is StepKind.ENTRY
    parent = use.node.parent
    match use.how:
        case UseKind.ATTRIBUTE:
            is_listed = parent.name == "keys" and not is_own_key
            return is_listed or parent.name in (*_GROWING, *_REARRANGING, *_READING)
        case UseKind.SUBSCRIPTED:
            step = subscript_step(parent)
            is_deleted = parent.statement.kind is Kind.DEL
            return not (is_own_key and is_deleted and step and step.finds(use.path[0]))
        case UseKind.COMPARED:
            operator, other = comparison(use.node) or (None, use.node)
            is_lookup = operator in (Op.IN, Op.NOT_IN) and use.path[0].via is not StepKind.ELEMENT
            return is_lookup and (not is_own_key or string(other) not in (None, use.path[0].key))
    return use.how in (UseKind.SLICED, UseKind.COUNTED, UseKind.ITERATED) and not is_own_key


def only_grows(use: Use) -> bool:
    """Whether a use of a history is blind even to its length."""
    is_growing = use.how is UseKind.ATTRIBUTE and use.node.parent.name in _GROWING
    return bool(use.path) and (use.how in _BLIND or is_growing)


def changes_list(use: Use) -> bool:
    parent = use.node.parent
    is_called = use.how is UseKind.ATTRIBUTE and parent.name in _CHANGING
    is_stored_into = use.how in (UseKind.SUBSCRIPTED, UseKind.SLICED) and is_target(parent)
    return not use.path and (is_called or is_stored_into)


def require_private(
    draft: Draft, value: Node, what: str, *, resized: bool = False, theirs: Part | None = None
) -> None:
    """Tie the calls that `value` reaches, and hinder on anything else that could tell."""
    if value.parent in draft.call.args:
        return
    for use in _uses_in_place(draft.tracer, value):
        other = draft.finder.receiving(use.node) if use.how is UseKind.PASSED else None
        if other:
            draft.tie(other, use.node, theirs)
        elif use.how is UseKind.ANNOTATED and is_validated(draft.tracer, use.node):
            draft.cannot_edit(use.node, f"{what} is validated as {excerpt(use.node)}.")
        elif not (only_grows(use) if resized else is_harmless(use)):
            subject = what.replace("but its `", "but what holds its `") if use.path else what
            draft.hold(unfollowed(use, subject, "needs-helpers"))


def is_validated(tracer: Tracer, annotation: Node) -> bool:
    """Whether pydantic holds a field to one of Chat's types."""
    owner = annotation.parent.parent
    is_field = annotation.parent.kind is Kind.ANN_ASSIGN and owner.kind is Kind.CLASS_DEF
    is_chats = is_field and spells(annotation, *INPUT_TYPES, *RESULT_TYPES)
    return is_chats and record_of(tracer, owner).is_parsed


@query()
def _uses_in_place(tracer: Tracer, value: Node) -> Uses:
    """Remembered, since a keyword dict that calls share is asked about by each of them."""
    return tracer.uses_until(value, lambda node: node is not value and not _passes(value, node))


def _passes(value: Node, node: Node) -> bool:
    """An enclosing expression that only hands the value on, such as a conditional."""
    return node.contains(value) and node.kind in (Kind.IF_EXP, Kind.BOOLEAN_OPERATION)


def require_private_key(draft: Draft, entry: Entry) -> None:
    if entry.site not in draft.call.args:
        require_private(draft, entry.value, f"The key `{entry.key}` must change, but its dict")
    is_forwarded = entry.site.kind is Kind.ARG and entry.site not in draft.call.args
    for run in invocations(draft.tracer, entry.site.parent) if is_forwarded else ():
        named = (kid for kid in run.callee.node.parameters if not kid.star)
        for param in (param for param in named if param.name == entry.key):
            message = f"`{entry.key}` must change, but this function is given it too."
            draft.cannot_edit(param, message)


def conversion(draft: Draft, entry: Entry, value: Node, converter: str) -> Attempt | None:
    return Attempt(edits=[wrap(value, helper(converter))]) if is_at_hand(draft, entry) else None


def is_at_hand(draft: Draft, entry: Entry) -> bool:
    """Whether converting a keyword's value where it is written is the same as in the call."""
    call, site = draft.call.node, entry.site
    if site.parent is call or draft.is_split:
        return site.parent is call
    loops = (n for n in call.ancestors() if n.is_loop)
    if frame_of(site) is not frame_of(call) or not all(loop.contains(site) for loop in loops):
        return False
    later = (n for n in frame_of(call).walk() if site.end <= n.start and n.end <= call.start)
    is_private = not draft.attempt(lambda trial: require_private_key(trial, entry)).refusals
    return site.end < call.start and is_private and not any(n.kind is Kind.CALL for n in later)
