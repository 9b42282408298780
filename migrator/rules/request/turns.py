"""Tool results, and assistant turns that are built by hand.

    {"role": "tool", "tool_call_id": i, "content": r}
    ->  {"type": "function_call_output", "call_id": i, "output": r}

https://platform.openai.com/docs/guides/function-calling
"""

from migrator.api.results import Shape
from migrator.rewrite import builders, layout
from migrator.rewrite.edits import Code, Copy, Remove, Replace, code, set_string
from migrator.rules.request import content, replay
from migrator.rules.request.replay import appending, can_replay_output, say
from migrator.rules.shared.attempt import Draft, Part, Replay, Trait
from migrator.rules.shared.in_place import require_private
from migrator.rules.shared.request import Fields
from migrator.syntax.literals import are_alike, constant, is_none, is_pure, string
from migrator.syntax.tree import Kind, Node, Op
from migrator.trace.uses import UseKind


def plan_tool_result(draft: Draft, fields: Fields, roles: set[str], node: Node) -> None:
    draft.traits.add(Trait.TOOLS)
    role, call_id, output = (fields.sole(key) for key in ("role", "tool_call_id", "content"))
    names = fields["name"]
    is_plain = roles == {"tool"} and "tool_calls" not in fields
    is_made = node.kind in (Kind.DICT, Kind.CALL) and not content.is_typed(draft, node)
    if not (is_plain and is_made and role and call_id and output and string(role.value)):
        draft.cannot_edit(node, "This tool result's form is known only at run time.")
        return
    if not all(builders.is_item(name) and is_pure(name.value) for name in names):
        draft.cannot_edit(node, "This tool result's `name` cannot be removed in place.")
    for entry in (role, call_id, output, *names):
        require_private(draft, entry.value, f"The tool result must change, but its `{entry.key}`")
    content.plan_content(draft, output, roles)
    draft.edits += [
        builders.rename_key(role, "type"),
        set_string(role.value, "function_call_output"),
        builders.rename_key(call_id, "call_id"),
        builders.rename_key(output, "output"),
        *(Remove(name.site) for name in names),
    ]


def plan_calls(draft: Draft, fields: Fields, node: Node) -> None:
    """An assistant turn with tool calls, rebuilt by hand."""
    draft.traits.add(Trait.TOOLS)
    calls, text = fields.sole("tool_calls"), fields.sole("content")
    is_whole = fields.are_all_in(node)
    if not calls or not is_whole or not (appending(node) or node.is_in(Kind.LIST, "elements")):
        draft.cannot_edit(node, "This assistant turn is built away from its history.")
        return
    replay.require_room(draft, node, "The turn becomes several items, but its history")
    said = text.value if text and not is_none(text.value) and string(text.value) != "" else None
    response = _same_reply(said, calls.value)
    if response and _is_own_calls(draft, calls.value) and can_replay_output(draft, node, response):
        draft.edits += replay.spread(node, code("$response.output", response=response))
        draft.replays.append(Replay(node, is_whole_output=True))
        return
    items = _call_items(draft, calls.value)
    statement = appending(node)
    is_sayable = not said or (statement and is_pure(said) and is_pure(statement["value"]["func"]))
    has_parts = said is not None and bool(content.lists_among(draft, said))
    is_cramped = said and not layout.has_own_lines(node.statement)
    if items is None or has_parts or not is_sayable or is_cramped:
        draft.cannot_edit(calls.site, "These tool calls' form is known only at run time.")
        return
    is_one = calls.value.kind is Kind.LIST and len(calls.value.kids) == 1
    if statement and said:
        history, method = statement["value"].receiver, "append" if is_one else "extend"
        added = code(f"$history.{method}($items)", history=history, items=items)
        draft.edits.append(Replace(statement, (say(history, _without_blank_default(said)), added)))
    else:
        draft.edits += [Replace(node, items)] if is_one else replay.spread(node, items)


def _without_blank_default(text: Node) -> Node:
    has_default = text.operator is Op.OR and constant(text["right"]) in ("", None)
    return text["left"] if has_default else text


def _same_reply(said: Node | None, calls: Node) -> Node | None:
    """`m`, for `m.content` beside `m.tool_calls`."""
    said = said and _without_blank_default(said)
    if not said or (said.name, calls.name) != ("content", "tool_calls"):
        return None
    return next((it for it in calls.kids if any(are_alike(n, it) for n in said.kids)), None)


def _is_own_calls(draft: Draft, value: Node) -> bool:
    """Only the call that makes a reply can ask for its reasoning."""
    parts = {draft.finder.reply_part(origin) for origin in draft.origins(value)}
    makers = {part[0] for part in parts if part}
    passed = (use.node for use in draft.uses(value) if use.how is UseKind.PASSED)
    consumers = set(map(draft.finder.receiving, passed))
    return _is_reply(draft, value, Shape.TOOL_CALLS) and makers <= consumers


def _is_reply(draft: Draft, value: Node, shape: Shape) -> bool:
    parts = draft.reply_parts(value)
    for part in filter(None, parts):
        draft.tie(part[0], value, Part.REPLY)
    return bool(parts) and all(part and part[1] is shape for part in parts)


def _call_items(draft: Draft, calls: Node) -> Code | None:
    """One item for a list of one, else a list of items."""
    if calls.kind is Kind.LIST:
        items = tuple(filter(None, (_call_item(draft, kid) for kid in calls.kids)))
        if not items or len(items) < len(calls.kids):
            return None
        return items[0] if len(items) == 1 else code("[$items]", items=items)
    if calls.kind is Kind.LIST_COMP and (item := _call_item(draft, calls["elt"])):
        return Copy(calls, (Replace(calls["elt"], item),))
    if _is_reply(draft, calls, Shape.TOOL_CALLS):
        return code("[$item for call in $calls]", item=replay.rebuilt_call("call"), calls=calls)
    return None


def _call_item(draft: Draft, call: Node) -> Code | None:
    if call.kind is Kind.NAME and _is_reply(draft, call, Shape.TOOL_CALL):
        return replay.rebuilt_call(call.name)
    outer = draft.fields(call) if call.kind is Kind.DICT else Fields({})
    call_id, function = outer.sole("id"), outer.sole("function")
    if not call_id or not function or function.value.kind is not Kind.DICT or outer.hidden:
        return None
    inner = draft.fields(function.value)
    name, arguments = inner.sole("name"), inner.sole("arguments")
    values = [entry.value for entry in (call_id, name, arguments) if entry]
    is_whole = len(values) == 3 and all(map(call.contains, values))
    return replay.call_item(*values) if is_whole and builders.keeps_order(*values) else None
