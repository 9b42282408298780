"""A reply that joins a history.

    history.append(message)  ->  history.extend(response.output)

Output is replayed whole, or its calls are rebuilt without ids; a part of it is rejected.
https://platform.openai.com/docs/guides/function-calling

Only the account that made it takes it. Reasoning needs `include`, which a model that does not
reason refuses, and is rejected if nothing follows it.
"""

from itertools import takewhile
from typing import NamedTuple

from migrator.api import models
from migrator.api.results import Shape
from migrator.rewrite import layout
from migrator.rewrite.edits import Code, Edit, Item, Rename, Replace, code, if_chain
from migrator.rules.client.clients import possible_clients
from migrator.rules.client.models import possible_models
from migrator.rules.shared.attempt import Draft, Part, Replay
from migrator.rules.shared.choices import Basis
from migrator.rules.shared.finder import ChatCall
from migrator.rules.shared.in_place import require_private
from migrator.rules.shared.narrowing import JUMPS
from migrator.syntax.literals import comparison, is_empty, is_none, is_pure, spells, string
from migrator.syntax.scopes import frame_of
from migrator.syntax.tree import COMPOUND_STATEMENTS, COMPREHENSIONS, Kind, Node, Op
from migrator.trace.library.rows import library_name
from migrator.trace.tracer import Tracer
from migrator.trace.uses import UseKind

_LOOPS = (Kind.FOR, Kind.WHILE)


def call_item(call_id: Code, name: Code, arguments: Code) -> Code:
    item = '{"type": "function_call", "call_id": $call_id, "name": $name, "arguments": $arguments}'
    return code(item, call_id=call_id, name=name, arguments=arguments)


def rebuilt_call(name: str) -> Code:
    return call_item(f"{name}.call_id", f"{name}.name", f"{name}.arguments")


def assistant_turn(text: Code) -> Code:
    return code('{"role": "assistant", "content": $text}', text=text)


def is_dump(node: Node) -> bool:
    return node.method in ("model_dump", "to_dict", "dict")


def appending(item: Node) -> Node | None:
    """The statement `history.append(item)`."""
    call = item.taker
    is_appended = call and call.method == "append" and call.parent.kind is Kind.EXPR
    return item.statement if is_appended else None


def enters_history(draft: Draft, item: Node) -> bool:
    """Whether the item is put, right here, in a list that a call takes as its messages."""
    if not appending(item) and not item.is_in(Kind.LIST, "elements"):
        return False
    passed = (use.node for use in draft.uses(item) if use.how is UseKind.PASSED and use.path)
    return any(map(draft.finder.receiving, passed))


def spread(item: Node, items: Code) -> list[Edit]:
    """Put several items where one went."""
    if appending(item):
        return [Rename(item.parent.parent["func"], "extend"), Replace(item, items)]
    return [Replace(item, Item("", items))]


def require_room(draft: Draft, item: Node, what: str, theirs: Part | None = None) -> None:
    """For a turn that becomes several items, which no history with a bound would count alike."""
    require_private(draft, item, what, resized=True, theirs=theirs)
    uses = [use for use in draft.uses(item) if use.path]
    holders = [origin.node for use in uses for origin in draft.origins(use.node)]
    for node in dict.fromkeys([*holders, *(step for use in uses for step in use.trail)]):
        if node.kind is Kind.CALL and _has_bound(draft.tracer, node):
            draft.cannot_edit(node, f"{what} keeps only some of its turns.")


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
        draft.cannot_edit(item, message)
    is_whole = can_replay_output(draft, item, response)
    draft.replays.append(Replay(item, is_whole))
    if is_whole:
        draft.edits += spread(item, code("$response.output", response=response))
    else:
        _rebuild(draft, item, response)


def _rebuild(draft: Draft, item: Node, response: Node) -> None:
    """The text and the calls, which is all that Chat sent."""
    statement = appending(item)
    history = statement["value"].receiver if statement else item
    is_plain = is_pure(history) and is_pure(response) and layout.has_own_lines(item.statement)
    # The converters do the same in two words, so they are taken where they are allowed.
    if not statement or not is_plain or draft.options.helpers:
        message = "This reply's reasoning may be rejected, so its text and calls must be rebuilt."
        draft.cannot_edit(item, message)
        return
    name = "call" if spells(response, "item") else "item"
    each = f'$list.extend($call for {name} in $response.output if {name}.type == "function_call")'
    calls = code(each, list=history, call=rebuilt_call(name), response=response)
    speech = say(history, code("$response.output_text", response=response))
    draft.edits.append(Replace(statement, (speech, calls)))


def say(history: Node, text: Code) -> Code:
    speech = code("$history.append($turn)", history=history, turn=assistant_turn(text))
    return speech if isinstance(text, Node) and string(text) else if_chain((text, speech))


class _Reply(NamedTuple):
    """The reply that is replayed. A test of another call's tool calls says nothing of it."""

    draft: Draft
    makers: frozenset[ChatCall]


def can_replay_output(draft: Draft, item: Node, response: Node) -> bool:
    """The answer is the same for every call that makes the reply or takes the history."""
    finder = draft.finder
    parts = [finder.reply_part(origin) for origin in draft.origins(response)]
    passed = (use.node for use in draft.uses(item) if use.how is UseKind.PASSED)
    consumers = list(filter(None, map(finder.receiving, passed)))
    calls = {draft.call, *consumers, *(part[0] for part in parts if part)}
    clients = {client.node for call in calls for client in possible_clients(draft.analysis, call)}
    if not draft.is_one_account or len(clients) > 1:
        return False
    answers = {reasons(draft, call) for call in calls}
    if answers == {True}:
        reply = _Reply(draft, frozenset(part[0] for part in parts if part))
        return _follows_calls(reply, item) or _ends_without_calls(reply, item, consumers)
    return answers == {False}


def reasons(draft: Draft, call: ChatCall) -> bool | None:
    """Whether the call's model reasons. None unless every possible model is known, and agrees."""
    found = possible_models(Draft(draft.analysis, call, draft.options))
    if any(model.basis is not Basis.LITERAL for model in found):
        return None
    if found and all(models.reasons(model.text) for model in found):
        return True
    return False if found and all(models.never_reasons(model.text) for model in found) else None


def _follows_calls(reply: _Reply, item: Node) -> bool:
    """Whether the item is reached only when the reply has tool calls."""
    for node in takewhile(lambda each: each is not frame_of(item), item.ancestors()):
        branch = node.parent.parent if node.parent.kind is Kind.ELSE else node.parent
        if branch.kind in (Kind.IF, Kind.WHILE) and node.field == "body":
            is_body = branch is node.parent
            if _shows_calls(reply, branch["test"], is_body):
                return True
        earlier = (other for other in node.parent.all("body") if other.end <= node.start)
        if node.field == "body" and any(_exit_without_calls(reply, each) for each in earlier):
            return True
    block = item.statement.parent.all("body")
    later = [each for each in block if each.start >= item.statement.start]
    plain = list(takewhile(lambda each: each.kind not in (*COMPOUND_STATEMENTS, *JUMPS), later))
    certain = block[: len(block) - len(later) + len(plain) + 1]
    return any(_needs_calls(reply, each) for each in certain)


def _needs_calls(reply: _Reply, statement: Node) -> bool:
    """Whether the statement loops over the tool calls unguarded, which Chat's `None` forbade."""
    value = statement.get("value")
    clause = value.get("for_in") if value and value.kind in COMPREHENSIONS else statement
    calls = clause.get("iter") if clause else None
    is_bare = calls is not None and calls.kind is Kind.ATTRIBUTE
    return calls is not None and is_bare and _is_part(reply, calls, Shape.TOOL_CALLS)


def _ends_without_calls(reply: _Reply, item: Node, consumers: list[ChatCall]) -> bool:
    """Whether a reply with no tool calls ends the loop, and with it the life of the history."""
    statement = item.statement
    loop, frame = statement.enclosing(*_LOOPS), frame_of(item)
    later = (other for other in statement.parent.all("body") if other.start >= statement.end)
    turn = next((each for each in later if each.kind in COMPOUND_STATEMENTS), None)
    jump = _exit_without_calls(reply, turn) if turn else None
    if loop is None or jump is None or jump.kind is Kind.CONTINUE:
        return False
    if not all(loop.contains(call.node) for call in consumers):
        return False
    entries = (e for c in consumers for e in reply.draft.analysis.request(c).keywords["messages"])
    starts = [origin.node for entry in entries for origin in reply.draft.origins(entry.value)]
    return all(
        frame_of(start) is frame and start.enclosing(*_LOOPS) in (loop, loop.enclosing(*_LOOPS))
        for start in starts
    )


def _exit_without_calls(reply: _Reply, statement: Node) -> Node | None:
    """The jump that an `if` takes whenever the reply has no tool calls."""
    if statement.kind is not Kind.IF:
        return None
    block = None
    if _shows_calls(reply, statement["test"], False):
        block = statement
    elif _shows_calls(reply, statement["test"], True):
        block = statement.get("orelse")
    is_plain = block is not None and (block is statement or block.kind is Kind.ELSE)
    last = block.all("body")[-1] if block and is_plain else None
    return last if last and last.kind in JUMPS else None


def _shows_calls(reply: _Reply, test: Node, outcome: bool) -> bool:
    """Whether the reply has tool calls, given that the test came out this way."""
    if test.operator is Op.NOT:
        return _shows_calls(reply, test["expression"], not outcome)
    if test.operator is (Op.AND if outcome else Op.OR):
        return any(_shows_calls(reply, operand, outcome) for operand in test.kids)
    if found := comparison(test.kids[0]) if test.kind is Kind.COMPARISON else None:
        operator, other = found
        is_equal = (operator in (Op.EQUAL, Op.IS)) == outcome
        if operator not in (Op.EQUAL, Op.IS, Op.NOT_EQUAL, Op.IS_NOT):
            return False
        if is_none(other):
            return not is_equal and _is_part(reply, test["left"], Shape.TOOL_CALLS)
        is_reason = string(other) == "tool_calls" and _is_part(reply, test["left"], Shape.FINISH)
        return is_equal and is_reason
    return outcome and _is_part(reply, test, Shape.TOOL_CALLS)


def _is_part(reply: _Reply, value: Node, shape: Shape) -> bool:
    origins = [o for o in reply.draft.origins(value) if not is_empty(o.node, Kind.LIST)]
    parts = [reply.draft.finder.reply_part(origin) for origin in origins]
    return bool(parts) and set(parts) == {(maker, shape) for maker in reply.makers}
