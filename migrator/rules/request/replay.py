"""A reply that joins a history.

    history.append(message)  ->  history.extend(response.output)

Output is replayed whole, or its calls are rebuilt without ids; a part of it is rejected.
https://platform.openai.com/docs/guides/function-calling
"""

from __future__ import annotations

from migrator.rewrite import layout
from migrator.rewrite.edits import Code, Edit, Item, Rename, Replace, code, if_chain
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


def call_item(call_id: Code, name: Code, arguments: Code) -> Code:
    item = '{"type": "function_call", "call_id": $call_id, "name": $name, "arguments": $arguments}'
    return code(item, call_id=call_id, name=name, arguments=arguments)


def rebuilt_call(name: str) -> Code:
    return call_item(f"{name}.call_id", f"{name}.name", f"{name}.arguments")


def assistant_turn(text: Code) -> Code:
    return code('{"role": "assistant", "content": $text}', text=text)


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


def spread(item: Node, items: Code) -> list[Edit]:
    """Put several items where one went."""
    if appending(item):
        return [Rename(item.parent.parent["func"], "extend"), Replace(item, items)]
    return [Replace(item, Item("", items))]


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
    what = "The reply joins a history that"
    if not with_calls:
        require_private(draft, item, what, theirs=Part.MESSAGES)
        text = code("$response.output_text", response=response)
        draft.edits.append(Replace(item, assistant_turn(text)))
        draft.replays.append(Replay(item, is_whole_output=False))
        return
    require_room(draft, item, what, Part.MESSAGES)
    if draft.call.method == "parse":
        message = "Some SDK versions cannot replay the output of `parse`."
        draft.refuse(Refusal("needs-helpers", item, message))
    is_whole = can_replay_output(draft, item, response)
    draft.replays.append(Replay(item, is_whole))
    if is_whole:
        draft.edits += spread(item, code("$response.output", response=response))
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
    name = "call" if spells(response, "item") else "item"
    text = code("$response.output_text", response=response)
    each = f'for {name} in $response.output if {name}.type == "function_call"'
    calls = code(
        f"$history.extend($call {each})",
        history=history,
        call=rebuilt_call(name),
        response=response,
    )
    speech = code("$history.append($turn)", history=history, turn=assistant_turn(text))
    draft.edits.append(Replace(statement, (if_chain((text, speech)), calls)))
