"""The reply to the deprecated `functions`. Its one call has the same `name` and `arguments`."""

from __future__ import annotations

from migrator.api.results import Shape
from migrator.rules.shared.attempt import Draft
from migrator.rules.shared.in_place import is_harmless
from migrator.rules.shared.refusals import Refusal, unfollowed
from migrator.syntax.kinds import Kind
from migrator.syntax.scopes import is_target
from migrator.syntax.tree import Node
from migrator.trace.values import Use, UseKind


def check_function_call(draft: Draft, read: Node) -> None:
    for use in draft.tracer.uses(read):
        draft.provenance.result.append(use.node)
        if not (is_harmless(use) if use.path else _is_the_same(use)):
            draft.refuse(unfollowed(use, "The function call", "legacy-functions"))


def _is_the_same(use: Use) -> bool:
    parent = use.node.parent
    if use.how is UseKind.ATTRIBUTE and parent.kind is Kind.ATTRIBUTE:
        return parent.name in ("name", "arguments") and not is_target(parent)
    return use.how in (UseKind.TESTED, UseKind.NONE_TESTED)


def check_read(draft: Draft, read: Node, gives: Shape | None) -> None:
    """Under `functions`, Chat gave no tool calls, and had another reason for finishing."""
    if gives in (Shape.TOOL_CALLS, Shape.FINISH) and draft.request.offers_functions:
        message = f"The reply's {gives.value} differs under the deprecated `functions`."
        draft.refuse(Refusal("legacy-functions", read, message))
