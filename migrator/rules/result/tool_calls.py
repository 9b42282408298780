"""A reply's message and its tool calls were one object each. They become a new one at each read.

if message.tool_calls is None:  ->  if not [item for item in response.output if ...]:
"""

from collections.abc import Iterator

from migrator.api.results import Shape
from migrator.rewrite.edits import Replace
from migrator.rules.shared import none_or_empty
from migrator.rules.shared.attempt import Draft, Refusal, Trait, unfollowed
from migrator.rules.shared.in_place import changes_list, is_harmless
from migrator.rules.shared.narrowing import ANY_ERROR, caught_above, rules_out
from migrator.rules.shared.none_or_empty import is_saved
from migrator.syntax.literals import comparison, is_condition, is_empty
from migrator.syntax.scopes import frame_of, is_target, sole_binding
from migrator.syntax.tree import COMPREHENSIONS, Kind, Node, Op
from migrator.trace.shared.access import access_of
from migrator.trace.steps import ELEMENT, Path
from migrator.trace.uses import UNPACKING, Use, UseKind

_TELLING = (UseKind.NONE_TESTED, UseKind.TYPE_TESTED, UseKind.SHOWN, UseKind.COMPARED)
_RAISING = (*UNPACKING, UseKind.COUNTED)
_ERRORS = {"TypeError", "IndexError", "LookupError", "StopIteration"}  # the old one, and the new

_FORCING = {"named", "required"}
_LISTS = ("tool_calls", "annotations")
_OBJECTS = ("function", "function_call")
_FIELDS = ("content", "role", "refusal", "arguments", *_LISTS, *_OBJECTS)
_INSIDES = ("__dict__", "__setattr__", "__delattr__", "model_extra")
_REFLECTION = ("setattr", "delattr", "vars", "id", "__setattr__")


def plan_tool_calls(draft: Draft, read: Node) -> None:
    draft.traits.add(Trait.TOOLS)
    if change := next(list_changes(draft, read), None):
        message = "The list of tool calls may be changed."
        draft.refuse("unsupported-read", change, message, subject="edit")
    if edit := _keep_none(draft, read):
        draft.edits.append(edit)


def _keep_none(draft: Draft, read: Node) -> Replace | None:
    if test := none_or_empty.emptiness_test(read):
        return test
    if default := none_or_empty.default_of(read):
        return none_or_empty.without_default(read.parent) if is_empty(default, Kind.LIST) else None
    uses = draft.uses(read)
    caught = [use for use in uses if _is_caught_raising(draft, read, use)]
    for use in caught:
        if use.how is UseKind.SUBSCRIPTED or "TypeError" in caught_above(draft.analysis, use.node):
            draft.prefer_bridge(use.node, "With no tool calls, this must still raise `TypeError`.")
        else:
            message = "With no tool calls, this line must still raise."
            draft.refuse("unsupported-read", use.node, message)
    is_told = any(u.how in _TELLING or _is_the_outcome(u) or is_saved(u) for u in uses)
    return none_or_empty.or_none(read) if caught or is_told else None


def _is_the_outcome(use: Use) -> bool:
    """As in `names = calls and [...]`, whose value it is when there are none."""
    is_first = use.node.field == "left" and use.node.parent.operator is Op.AND
    return not use.path and is_first and not is_condition(use.node.parent)


def _is_caught_raising(draft: Draft, read: Node, use: Use) -> bool:
    """Whether a handler ran when this use met `None`."""
    if use.path or use.how not in _RAISING or rules_out(read, None) or rules_out(use.node, None):
        return False
    errors = caught_above(draft.analysis, use.node)
    if errors & _ERRORS:
        return True
    is_forced = use.how is UseKind.SUBSCRIPTED and draft.request.forced_choices <= _FORCING
    return ANY_ERROR in errors and not is_forced and not none_or_empty.asks_for_calls(draft, read)


def check_function_call(draft: Draft, read: Node) -> None:
    for use in draft.uses(read):
        draft.seen_reads.append(use.node)
        if not (is_harmless(use) if use.path else _is_the_same(use)):
            draft.hold(unfollowed(use, "The function call", "legacy-functions"))


def _is_the_same(use: Use) -> bool:
    parent = use.node.parent
    if use.how is UseKind.ATTRIBUTE and parent.kind is Kind.ATTRIBUTE:
        return parent.name in ("name", "arguments") and not is_target(parent)
    return use.how in (UseKind.TESTED, UseKind.NONE_TESTED)


def check_read(draft: Draft, read: Node, gives: Shape | None) -> None:
    """Under `functions`, Chat gave no tool calls, and had another reason for finishing."""
    if gives in (Shape.TOOL_CALLS, Shape.FINISH) and draft.request.offers_functions:
        message = f"The reply's {gives.value} differs under the deprecated `functions`."
        draft.refuse("legacy-functions", read, message)


def check_identity(draft: Draft, rebuilt: list[Node], steps: list[Node]) -> None:
    """`steps` is each `.message` of the result, and `rebuilt` those that the converter replaces."""
    for step in rebuilt:
        if len(steps) == 1 and _runs_once(draft, step):
            continue
        if change := next(_changes(draft, step), None):
            message = "The reply is changed or told apart here, and is read from the result again."
            refusal = Refusal("unsupported-read", change, message, subject="edit", is_final=True)
            draft.hold(refusal)


def _runs_once(draft: Draft, step: Node) -> bool:
    """For each result."""
    call, source = draft.call.node, step
    while source is not call:
        if source.kind in (Kind.ATTRIBUTE, Kind.SUBSCRIPT, Kind.AWAIT):
            source = source.kids[0]
        elif source.kind is Kind.NAME and (binding := sole_binding(source)):
            value = binding.parent.get("value")
            if value is None or value.start >= source.start or value.contains(source):
                return False
            source = value
        else:
            return False
    loops = (n for n in step.ancestors() if n.kind in (Kind.FOR, Kind.WHILE, *COMPREHENSIONS))
    return frame_of(step) is frame_of(call) and all(loop.contains(call) for loop in loops)


def _changes(draft: Draft, value: Node, path: Path = (), depth: int = 3) -> Iterator[Node]:
    """Where the object, or one inside it, may be written to or compared by identity."""
    for use in draft.uses(value, path):
        if use.how is UseKind.ESCAPED:
            fields = (node for name in _FIELDS for node in use.node.module.dotted(name))
            yield from (node for node in fields if is_target(node) and node["value"].name != "self")
        if use.path:
            continue
        access = access_of(use.node)
        if _is_change(use):
            yield use.node
        elif access and depth and access.name in _OBJECTS:
            yield from _changes(draft, access.node, (), depth - 1)
        elif access and depth and access.name in _LISTS:
            yield from list_changes(draft, access.node)
            yield from _changes(draft, access.node, (ELEMENT,), depth - 1)


def _is_change(use: Use) -> bool:
    parent = use.node.parent
    if use.node.taker:
        return use.node.passed_to in _REFLECTION
    if use.how is UseKind.COMPARED:
        return (comparison(use.node) or (None,))[0] in (Op.IS, Op.IS_NOT)
    return parent.kind is Kind.ATTRIBUTE and (is_target(parent) or parent.name in _INSIDES)


def list_changes(draft: Draft, items: Node) -> Iterator[Node]:
    for use in draft.uses(items):
        is_extended = use.node.is_in(Kind.AUG_ASSIGN, "target")
        is_handed_out = use.how is UseKind.PASSED
        if changes_list(use) or (not use.path and (is_extended or is_handed_out)):
            yield use.node.parent
