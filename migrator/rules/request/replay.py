"""A reply that joins a history.

    history.append(message)  ->  history.extend(response.output)

Output is replayed whole, or its calls are rebuilt without ids; a part of it is rejected.
https://platform.openai.com/docs/guides/function-calling
"""

from __future__ import annotations

from migrator.rewrite import builders, layout
from migrator.rewrite.edits import Edit, Pieces, replace, span
from migrator.rules.request.reasoning import can_replay_output
from migrator.rules.shared.attempt import Draft, Part, Replay
from migrator.rules.shared.in_place import require_private
from migrator.rules.shared.refusals import Refusal
from migrator.syntax.kinds import Kind
from migrator.syntax.literals import is_pure, method_name, spells
from migrator.syntax.tree import Node
from migrator.trace.library.lookup import library_name
from migrator.trace.tracer import Tracer
from migrator.trace.values import Origin, UseKind

REBUILT_CALL = (
    '{"type": "function_call", "call_id": X.call_id, "name": X.name, "arguments": X.arguments}'
)


def is_dump(node: Node) -> bool:
    return node.kind is Kind.CALL and method_name(node) in ("model_dump", "to_dict", "dict")


def appending(item: Node) -> Node | None:
    """The statement `history.append(item)`."""
    call = item.parent.parent
    is_append = (
        item.parent.kind is Kind.ARG and call.kind is Kind.CALL and method_name(call) == "append"
    )
    return call.parent if is_append and call.parent.kind is Kind.EXPR else None


def enters_history(draft: Draft, item: Node) -> bool:
    """Whether the item is put, right here, in a list that a call takes as its messages."""
    if not appending(item) and not item.is_in(Kind.LIST, "elements"):
        return False
    passed = (use.node for use in draft.tracer.uses(item) if use.how is UseKind.PASSED and use.path)
    return any(map(draft.finder.receiving, passed))


def spread(item: Node, items: Pieces) -> list[Edit]:
    """Put several items where one went."""
    if appending(item):
        return [
            builders.rename_attribute(item.parent.parent["func"], "extend"),
            replace(item, *items),
        ]
    return [replace(item, "*", *items)]


def require_room(draft: Draft, item: Node, what: str, theirs: Part | None = None) -> None:
    """For a turn that becomes several items, which no history with a bound would count alike."""
    require_private(draft, item, what, resized=True, theirs=theirs)
    uses = [use for use in draft.tracer.uses(item) if use.path]
    holders = [origin.node for use in uses for origin in draft.tracer.origins(use.node)]
    for node in dict.fromkeys([*holders, *(step for use in uses for step in use.trail)]):
        if node.kind is Kind.CALL and _has_bound(draft.tracer, node):
            draft.refuse(Refusal("needs-helpers", node, f"{what} keeps only some of its turns."))


def is_deque(tracer: Tracer, origin: Origin) -> bool:
    node = origin.node
    return node.kind is Kind.CALL and library_name(tracer, node) == "collections.deque"


def _has_bound(tracer: Tracer, call: Node) -> bool:
    name, given = library_name(tracer, call), call.all("args")
    if name != "collections.deque":
        return name == "itertools.islice"
    return len(given) > 1 or any(argument.name == "maxlen" or argument.star for argument in given)


def replay(draft: Draft, item: Node, response: Node, with_calls: bool) -> None:
    """`item` is the reply or its dump, and `response` the expression that is now the Response."""
    what, source = "The reply joins a history that", builders.operand(response)
    if not with_calls:
        require_private(draft, item, what, theirs=Part.MESSAGES)
        opening = layout.quoted('{"role": "assistant", "content": ', item)
        draft.edits.append(replace(item, opening, *source, ".output_text}"))
        draft.replays.append(Replay(item, is_whole_output=False))
        return
    require_room(draft, item, what, Part.MESSAGES)
    if draft.call.method == "parse":
        message = "Some SDK versions cannot replay the output of `parse`."
        draft.refuse(Refusal("needs-helpers", item, message))
    is_whole = can_replay_output(draft, item, response)
    draft.replays.append(Replay(item, is_whole))
    if is_whole:
        draft.edits += spread(item, (*source, ".output"))
    else:
        _rebuild(draft, item, response)


def _rebuild(draft: Draft, item: Node, response: Node) -> None:
    """The text and the calls, which is all that Chat sent."""
    statement = appending(item)
    history = statement["value"]["func"]["value"] if statement else item
    is_plain = is_pure(history) and is_pure(response)
    # The converters do the same in two words, so they are taken where they are allowed.
    if (
        not statement
        or not is_plain
        or not layout.has_own_lines(statement)
        or draft.options.helpers
    ):
        message = "This reply's reasoning may be rejected, so its text and calls must be rebuilt."
        draft.refuse(Refusal("needs-helpers", item, message))
        return
    source, indent = builders.operand(response), layout.indent_of(statement)
    name = "call" if spells(response, "item") else "item"
    speech = layout.quoted('.append({"role": "assistant", "content": ', statement)
    calls = layout.quoted(f".extend({REBUILT_CALL} for X in ", statement).replace("X", name)
    only_calls = layout.quoted(f'.output if {name}.type == "function_call")', statement)
    draft.edits.append(
        replace(
            statement,
            *("if ", *source, f".output_text:\n{indent}{layout.indent_unit(statement)}"),
            *(span(history), speech, *source, f".output_text}})\n{indent}"),
            *(span(history), calls, *source, only_calls),
        )
    )
