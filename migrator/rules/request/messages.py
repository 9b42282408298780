"""Messages.

    messages=[{"role": "system", "content": s}, {"role": "user", "content": q}]
    ->  instructions=s, input=q

Any other list is valid input as it stands, once its parts and tool turns have their new form.
https://platform.openai.com/docs/guides/migrate-to-responses
"""

from migrator.api.keywords import MESSAGE_KEYS, ROLES
from migrator.api.results import Shape
from migrator.rewrite import builders, layout
from migrator.rewrite.edits import Edit, Insert, Item, Remove, Rename, Replace, helper, wrap
from migrator.rules.request import content, formats, paths, turns
from migrator.rules.request.replay import is_dump
from migrator.rules.request.unseen_messages import check_speakers, check_unseen_messages
from migrator.rules.shared import attempt, retyping
from migrator.rules.shared.attempt import OVER_BUDGET, Attempt, Draft, Part, Refusal, Trait
from migrator.rules.shared.finder import ChatCall
from migrator.rules.shared.in_place import is_at_hand, require_private_key
from migrator.rules.shared.literal_values import is_absent
from migrator.rules.shared.name_matches import stray_dicts
from migrator.rules.shared.request import Fields
from migrator.syntax.literals import STRINGS, is_none, string
from migrator.syntax.tree import Kind, Node
from migrator.trace.origins import Origin, OriginKind, Origins
from migrator.trace.steps import ELEMENT, Entry

_LIST_MAKERS = ("list", "tuple", "sorted", ".copy", "copy.copy")


def plan_messages(draft: Draft, entry: Entry) -> None:
    require_private_key(draft, entry)
    paths.check_parameters(draft, entry, "input")
    value, is_own = entry.value, is_at_hand(draft, entry)
    lists = tuple(origin for origin in draft.origins(value) if not is_absent(origin))

    def directly(trial: Draft) -> None:
        for origin in lists:
            trial.seen_inputs.append(origin.node)
            trial.histories += [origin.node] * (origin.node is not value)
        for message in draft.tracer.select(lists, ELEMENT):
            _plan_once(trial, message)
        retyping.follow_input(trial, lists)
        if any(_is_other_iterable(trial, origin) for origin in lists):
            trial.edits.append(wrap(value, "list"))
            if not is_own:
                trial.cannot_edit(value, "Responses needs a list here.")
        elif draft.is_split and is_own:
            trial.edits += retyping.as_any(value, lists)
        trial.edits += _hoisted(trial, entry) or [builders.rename_key(entry, "input")]

    converted = [builders.rename_key(entry, "input"), wrap(value, helper("to_input_items"))]
    direct = draft.attempt(directly, Part.MESSAGES)
    draft.settle(Part.MESSAGES, direct, Attempt(edits=converted) if is_own else None)


def _is_other_iterable(draft: Draft, origin: Origin) -> bool:
    node = origin.node
    if not origin.is_built:
        return origin.kind is OriginKind.MAPPED
    if node.kind is Kind.CALL:
        name = draft.library_name(node)
        copied = draft.origins(node.receiver) if name == ".copy" else ()
        made = (each.node for each in copied if each.node.kind is Kind.CALL)
        return name not in _LIST_MAKERS or "collections.deque" in map(draft.library_name, made)
    return node.kind in (Kind.GENERATOR_EXP, Kind.FUNCTION_DEF)


def _plan_once(draft: Draft, message: Origin) -> None:
    """A message that needs nothing for one call needs nothing for the others that share it."""
    plain = draft.analysis.plain_messages
    if message in plain:
        draft.traits |= plain[message]
        return
    outcome = draft.run(_plan_message, message)
    if any(refusal.code == "trace-budget" for refusal in outcome.refusals):
        raise Refusal("trace-budget", draft.call.node, OVER_BUDGET)
    if not (outcome.edits or outcome.refusals or outcome.ties or outcome.notes):
        plain[message] = outcome.traits


def _plan_message(draft: Draft, message: Origin) -> None:
    if producer := _producer(draft, message):
        draft.traits.add(Trait.HISTORY)
        draft.tie(producer, message.node, Part.REPLY)
        return
    if message.is_built and message.node.kind in (*STRINGS, Kind.NAME):
        return  # Chat rejects it too
    fields = draft.fields(message)
    if fields.hidden:
        draft.hold(attempt.untraced(fields.hidden[0], "The messages", "untraced-messages"))
        check_speakers(draft)
        check_unseen_messages(draft, fields.hidden[0])
        for node, stray in stray_dicts(draft, fields.hidden[0], "role"):
            _check_stray(draft, node, stray)
    found = [draft.setting(entry.value) for entry in fields["role"]]
    roles = {role for each in found for role, _ in each.texts}
    if roles & {"assistant", "tool"}:
        draft.traits.add(Trait.HISTORY)
    if not _check_keys(draft, fields, roles, message.node):
        return
    retyping.follow_input(draft, (message,))
    if "tool" in roles or "tool_call_id" in fields:
        turns.plan_tool_result(draft, fields, roles, message.node)
    elif "tool_calls" in fields:
        turns.plan_calls(draft, fields, message.node)
    else:
        is_exact = not any(each.others for each in found)
        for entry in fields["content"]:
            content.plan_content(draft, entry, roles if is_exact else roles | {"?"})


def _check_stray(draft: Draft, message: Node, fields: Fields) -> None:
    """It may be among the untraced messages, where only the helper can change it."""
    roles = {role for e in fields["role"] for role, _ in draft.setting(e.value).texts}
    if not roles & ROLES or not _check_keys(draft, fields, roles, message):
        return
    has_parts = any(content.lists_among(draft, entry.value) for entry in fields["content"])
    if has_parts or "tool" in roles or "tool_calls" in fields:
        draft.cannot_edit(message, "This message must change, and may be among the untraced ones.")


def _producer(draft: Draft, message: Origin) -> ChatCall | None:
    """The call whose reply this message is, as an object or as its dump."""
    sources: Origins = (message,)
    if message.is_result and not message.path and is_dump(message.node):
        sources = draft.origins(message.node.receiver)
    parts = [draft.finder.reply_part(origin) for origin in sources]
    calls = [part[0] for part in parts if part and part[1] is Shape.MESSAGE]
    for call in calls[1:]:
        draft.tie(call, message.node, Part.REPLY)
    return calls[0] if calls and len(calls) == len(parts) else None


def _check_keys(draft: Draft, fields: Fields, roles: set[str], node: Node) -> bool:
    if "function" in roles or "function_call" in fields:
        draft.refuse("legacy-functions", node, "This message is in the deprecated `function` form.")
        return False
    if "audio" in fields:
        draft.refuse("unsupported-input", node, "Responses has no place for a message's `audio`.")
    for entry in fields["name"] if "tool" not in roles else ():
        if draft.setting(entry.value).is_always(None):
            draft.cannot_edit(entry.site, "Responses rejects the key `name`.")
        else:
            draft.refuse("message-name", entry.site, "Responses has no `name` on a message.")
    for key in sorted(fields.entries.keys() - MESSAGE_KEYS):
        draft.cannot_edit(fields[key][0].site, f"Responses rejects the key `{key}`.")
    is_empty = any(is_none(entry.value) for entry in fields["content"])
    if is_empty and "tool_calls" not in fields:
        draft.cannot_edit(node, "Responses rejects a message whose content is `None`.")
    return True


def _plain_text(draft: Draft, message: Node, role: str) -> Node | None:
    """The content of a message written in place with just this role and a text."""
    if message.kind not in (Kind.DICT, Kind.CALL):
        return None
    fields = draft.fields(message)
    speaker, text = fields.sole("role"), fields.sole("content")
    if not speaker or not text or len(fields.entries) > 2 or string(speaker.value) != role:
        return None
    is_here = text.site.parent is message and not fields.hidden
    return text.value if is_here and content.is_text(draft, text.value) else None


def _hoisted(draft: Draft, entry: Entry) -> list[Edit]:
    """The short form, for a list that is written in the call and that nothing else sees."""
    value, site, call, doubles = entry.value, entry.site, draft.call.node, draft.analysis.doubles
    is_private = site.parent is call and value.kind is Kind.LIST and bool(value.kids)
    if not is_private or (not draft.is_split and doubles.inspect_messages(draft.call)):
        return []
    has_comments = bool(layout.comments(value))
    first, *rest = value.kids
    system = None if formats.may_be_json_object(draft) else _plain_text(draft, first, "system")
    question = _plain_text(draft, value.kids[-1], "user")
    if question and content.may_be_empty(draft, question):
        question = None  # Responses rejects `input=""`, and takes a message with that text
    if has_comments or (system and all(kid.kind is Kind.STARRED_ELEMENT for kid in rest)):
        return []
    if question and len(rest) == bool(system):
        lead = (Item("instructions", system),) if system else ()
        return [Replace(site, (*lead, Item("input", question)))]
    if not system or "\n" in system.text or system.kind not in (Kind.SIMPLE_STRING, Kind.NAME):
        return []
    lead_in = Insert(site, Item("instructions", system), before=True)
    return [lead_in, Rename(site, "input"), Remove(first)]
