"""A reply's tool calls were one list, or `None`. They become a new list at each read.

if message.tool_calls is None:  ->  if not [item for item in response.output if ...]:
"""

from __future__ import annotations

from migrator.api.results import Shape
from migrator.rewrite.edits import Replace
from migrator.rules.result.rebuilt_message import list_changes
from migrator.rules.shared import none_or_empty
from migrator.rules.shared.attempt import Draft, Trait
from migrator.rules.shared.handlers import ANY_ERROR, caught_above
from migrator.rules.shared.in_place import is_harmless
from migrator.rules.shared.narrowing import rules_out
from migrator.rules.shared.refusals import unfollowed
from migrator.syntax.literals import is_condition, is_empty
from migrator.syntax.scopes import is_target
from migrator.syntax.tree import Kind, Node, Op
from migrator.trace.values import Use, UseKind

_TELLING = (UseKind.NONE_TESTED, UseKind.TYPE_TESTED, UseKind.SHOWN, UseKind.COMPARED)
_RAISING = (UseKind.SUBSCRIPTED, UseKind.SLICED, UseKind.ITERATED, UseKind.COUNTED, UseKind.COPIED)
_ERRORS = {"TypeError", "IndexError", "LookupError", "StopIteration"}  # the old one, and the new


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
    uses = draft.tracer.uses(read)
    caught = [use for use in uses if _is_caught_raising(draft, read, use)]
    for use in caught:
        if use.how is UseKind.SUBSCRIPTED or "TypeError" in caught_above(draft.analysis, use.node):
            draft.prefer_bridge(use.node, "With no tool calls, this must still raise `TypeError`.")
        else:
            message = "With no tool calls, this line must still raise."
            draft.refuse("unsupported-read", use.node, message)
    is_told = any(
        u.how in _TELLING or _is_the_outcome(u) or none_or_empty.is_saved(u) for u in uses
    )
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
    is_forced = use.how is UseKind.SUBSCRIPTED and draft.request.forced_choices <= {
        "named",
        "required",
    }
    return ANY_ERROR in errors and not is_forced and not none_or_empty.asks_for_calls(draft, read)


def check_function_call(draft: Draft, read: Node) -> None:
    for use in draft.tracer.uses(read):
        draft.provenance.result.append(use.node)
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
