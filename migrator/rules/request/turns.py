"""Assistant and tool turns in a history.

    history.append(message)  ->  history.extend(response.output)
    {"role": "tool", "tool_call_id": i, "content": r}
    ->  {"type": "function_call_output", "call_id": i, "output": r}

Output is replayed whole, or its calls are rebuilt without ids; a part of it is rejected.
https://platform.openai.com/docs/guides/function-calling
"""

from __future__ import annotations

from migrator.api.results import Shape
from migrator.rewrite import builders, layout
from migrator.rewrite.builders import Binds
from migrator.rewrite.edits import Edit, Pieces, Remove, Shift, replace, span
from migrator.rules.request import content
from migrator.rules.shared.attempt import Draft, Part, Replay, Trait
from migrator.rules.shared.in_place import require_private
from migrator.rules.shared.provenance import reply_part
from migrator.rules.shared.refusals import Refusal
from migrator.rules.shared.request import Fields, fields_of
from migrator.trace.kinds import Kind, Op
from migrator.trace.literals import constant, is_none, is_pure, method_name, string
from migrator.trace.spelling import are_alike
from migrator.trace.syntax import Node
from migrator.trace.values import Origin, OriginKind, UseKind

_REBUILT_CALL = (
    '{"type": "function_call", "call_id": X.call_id, "name": X.name, "arguments": X.arguments}'
)


def is_dump(node: Node) -> bool:
    return node.kind is Kind.CALL and method_name(node) in ("model_dump", "to_dict", "dict")


def _appending(item: Node) -> Node | None:
    """The statement `history.append(item)`."""
    call = item.parent.parent
    is_append = (
        item.parent.kind is Kind.ARG and call.kind is Kind.CALL and method_name(call) == "append"
    )
    return call.parent if is_append and call.parent.kind is Kind.EXPR else None


def enters_history(draft: Draft, item: Node) -> bool:
    """Whether the item is put, right here, in a list that a call takes as its messages."""
    if not _appending(item) and not item.is_in(Kind.LIST, "elements"):
        return False
    passed = (use.node for use in draft.tracer.uses(item) if use.how is UseKind.PASSED and use.path)
    return any(map(draft.finder.receiving, passed))


def _spread(item: Node, items: Pieces) -> list[Edit]:
    """Put several items where one went."""
    if _appending(item):
        return [
            builders.rename_attribute(item.parent.parent["func"], "extend"),
            replace(item, *items),
        ]
    return [replace(item, "*", *items)]


def replay(draft: Draft, item: Node, response: Node, with_calls: bool) -> None:
    """`item` is the reply or its dump, and `response` the expression that is now the Response."""
    require_private(
        draft, item, "The reply joins a history that", resized=with_calls, theirs=Part.MESSAGES
    )
    source = builders.operand(response)
    draft.replays.append(Replay(item, is_whole_output=with_calls))
    if not with_calls:
        opening = layout.quoted('{"role": "assistant", "content": ', item)
        draft.edits.append(replace(item, opening, *source, ".output_text}"))
        return
    if draft.call.method == "parse":
        draft.refuse(
            Refusal("needs-helpers", item, "Some SDK versions cannot replay the output of `parse`.")
        )
    draft.edits += _spread(item, (*source, ".output"))


def plan_tool_result(draft: Draft, fields: Fields, roles: set[str], node: Node) -> None:
    draft.traits.add(Trait.TOOLS)
    role, call_id, output = (fields.sole(key) for key in ("role", "tool_call_id", "content"))
    names = fields["name"]
    is_plain = (
        roles == {"tool"} and "tool_calls" not in fields and node.kind in (Kind.DICT, Kind.CALL)
    )
    if not (is_plain and role and call_id and output and string(role.value)) or content.is_typed(
        draft, node
    ):
        draft.refuse(
            Refusal("needs-helpers", node, "This tool result's form is known only at run time.")
        )
        return
    if not all(builders.is_item(name) and is_pure(name.value) for name in names):
        draft.refuse(
            Refusal("needs-helpers", node, "This tool result's `name` cannot be removed in place.")
        )
    for entry in (role, call_id, output, *names):
        require_private(draft, entry.value, f"The tool result must change, but its `{entry.key}`")
    content.plan_content(draft, output, roles)
    draft.edits += [
        builders.rename_key(role, "type"),
        builders.respell(role.value, "function_call_output"),
        builders.rename_key(call_id, "call_id"),
        builders.rename_key(output, "output"),
        *(Remove(name.site) for name in names),
    ]


def plan_calls(draft: Draft, fields: Fields, node: Node) -> None:
    """An assistant turn with tool calls, rebuilt by hand."""
    draft.traits.add(Trait.TOOLS)
    calls, text = fields.sole("tool_calls"), fields.sole("content")
    entries = [entry for each in fields.entries.values() for entry in each]
    is_whole = all(entry.site.parent is node for entry in entries) and not fields.hidden
    if not calls or not is_whole or not (_appending(node) or node.is_in(Kind.LIST, "elements")):
        draft.refuse(
            Refusal("needs-helpers", node, "This assistant turn is built away from its history.")
        )
        return
    require_private(draft, node, "The turn becomes several items, but its history", resized=True)
    said = text.value if text and not is_none(text.value) and string(text.value) != "" else None
    if (response := _same_reply(said, calls.value)) and _is_reply(
        draft, calls.value, Shape.TOOL_CALLS
    ):
        draft.edits += _spread(node, (*builders.operand(response), ".output"))
        draft.replays.append(Replay(node, is_whole_output=True))
        return
    items = _call_items(draft, calls.value, node)
    statement = _appending(node)
    is_sayable = not said or (statement and is_pure(said) and is_pure(statement["value"]["func"]))
    if items is None or not is_sayable or (said and not layout.has_own_lines(node.statement)):
        draft.refuse(
            Refusal(
                "needs-helpers", calls.site, "These tool calls' form is known only at run time."
            )
        )
        return
    is_one = calls.value.kind is Kind.LIST and len(calls.value.kids) == 1
    if statement and said:
        draft.edits.append(_say_then_call(statement, said, items, is_one))
    else:
        draft.edits += [replace(node, *items)] if is_one else _spread(node, items)


def _without_blank_default(text: Node) -> Node:
    has_default = text.operator is Op.OR and constant(text["right"]) in ("", None)
    return text["left"] if has_default else text


def _same_reply(said: Node | None, calls: Node) -> Node | None:
    """`m`, for `m.content` beside `m.tool_calls`."""
    said = said and _without_blank_default(said)
    if (
        not said
        or (said.name, calls.name) != ("content", "tool_calls")
        or not said.kids
        or not calls.kids
    ):
        return None
    return calls["value"] if are_alike(said["value"], calls["value"]) else None


def _is_reply(draft: Draft, value: Node, shape: Shape) -> bool:
    parts = [reply_part(draft.finder, origin) for origin in draft.tracer.origins(value)]
    for part in filter(None, parts):
        draft.tie(part[0], value, Part.REPLY)
    return bool(parts) and all(part and part[1] is shape for part in parts)


def _call_items(draft: Draft, calls: Node, turn: Node) -> Pieces | None:
    """One item for a list of one, else a list of items."""
    if calls.kind is Kind.LIST:
        items = [_call_item(draft, kid) for kid in calls.kids]
        if len(items) == 1 or not all(items):
            return items[0] if items and all(items) else None
        return "[", *[piece for item in items for piece in (", ", *(item or ()))][1:], "]"
    if calls.kind is Kind.LIST_COMP and (item := _call_item(draft, calls["elt"])):
        return (
            "[",
            *item,
            " ",
            Shift((span(calls["for_in"]),), layout.indent_of(calls), layout.indent_of(turn)),
            "]",
        )
    if _is_reply(draft, calls, Shape.TOOL_CALLS):
        rebuilt = layout.quoted(_REBUILT_CALL, turn).replace("X", "call")
        return f"[{rebuilt} for call in ", *builders.operand(calls, Binds.OR), "]"
    return None


def _call_item(draft: Draft, call: Node) -> Pieces | None:
    if call.kind is Kind.NAME and _is_reply(draft, call, Shape.TOOL_CALL):
        return (layout.quoted(_REBUILT_CALL, call).replace("X", call.name),)
    outer = (
        fields_of(draft.tracer, Origin(OriginKind.BUILT, call))
        if call.kind is Kind.DICT
        else Fields({})
    )
    call_id, function = outer.sole("id"), outer.sole("function")
    if not call_id or not function or function.value.kind is not Kind.DICT or outer.hidden:
        return None
    inner = fields_of(draft.tracer, Origin(OriginKind.BUILT, function.value))
    name, arguments = inner.sole("name"), inner.sole("arguments")
    if (
        not name
        or not arguments
        or not all(call.contains(e.value) for e in (call_id, name, arguments))
    ):
        return None
    keys = ('{"type": "function_call", "call_id": ', ', "name": ', ', "arguments": ')
    values = (span(entry.value) for entry in (call_id, name, arguments))
    return *(
        p
        for key, value in zip(keys, values, strict=True)
        for p in (layout.quoted(key, call), value)
    ), "}"


def _say_then_call(statement: Node, said: Node, items: Pieces, is_one: bool) -> Edit:
    history, indent = statement["value"]["func"]["value"].text, layout.indent_of(statement)
    said = _without_blank_default(said)
    opening = layout.quoted(f'{history}.append({{"role": "assistant", "content": ', statement)
    speech: Pieces = (opening, span(said), "})")
    if not string(said):
        speech = ("if ", span(said), f":\n{indent}{layout.indent_unit(statement)}", *speech)
    return replace(
        statement, *speech, f"\n{indent}{history}.{'append' if is_one else 'extend'}(", *items, ")"
    )
