"""What makes every request of a call need Chat, so that bridging it would move nothing."""

from collections.abc import Iterator

from migrator.api import keywords
from migrator.api.results import CHAT_ONLY_KEYWORDS
from migrator.rules.shared.attempt import Draft
from migrator.rules.shared.literal_values import Setting, has_default
from migrator.rules.shared.request import Fields
from migrator.syntax.literals import are_alike, is_none, string
from migrator.syntax.tree import Kind, Node, Op
from migrator.trace.origins import Origin
from migrator.trace.steps import Entry

_CHAT_ONLY = keywords.DROPPABLE.union(CHAT_ONLY_KEYWORDS)
_DISPLAYS = (Kind.LIST, Kind.TUPLE, Kind.DICT)
_NUMBER_MAKERS = ("int", "hash", "random.randint", "random.randrange", "random.getrandbits")


def check_request_for_bridge(draft: Draft) -> None:
    for key, entries in draft.keywords.entries.items():
        if key not in draft.options.drop and any(_is_always_sent(draft, e) for e in entries):
            _check_keyword(draft, key, entries)
    for entry in draft.keywords["messages"]:
        if entry.site in draft.call.args:
            for message in _always_held(draft, entry.value):
                _check_message(draft, message)


def _is_always_sent(draft: Draft, entry: Entry) -> bool:
    if entry.site in draft.call.args:
        return True
    spread = (argument["value"] for argument in draft.call.args if argument.star == "**")
    having = {each.site.parent for each in draft.keywords[entry.key]}
    for value in spread:
        origins = draft.tracer.near_origins(value)
        if origins and all(o.is_built and o.node in having for o in origins):
            return True
    # `if seed is not None: request["seed"] = seed`, which an active value always passes
    test = entry.site.parent["test"] if entry.site.is_in(Kind.IF, "body") else entry.site
    subject = test["left"] if test.operator is Op.IS_NOT and is_none(test.kids[-1]) else test
    is_beside = test.statement.parent is draft.call.node.statement.parent
    return is_beside and are_alike(subject, entry.value)


def _check_keyword(draft: Draft, key: str, entries: list[Entry]) -> None:
    row, site = keywords.KEYWORDS.get(key), entries[0].site
    found = sum((draft.setting(entry.value) for entry in entries), Setting())
    if row and row.becomes == keywords.TOKEN_CAP:
        is_low = (isinstance(cap, int) and cap < keywords.MIN_TOKEN_CAP for cap, _ in found.values)
        if found.values and not found.others and all(is_low):
            message = f"Responses rejects a token cap below {keywords.MIN_TOKEN_CAP}."
            draft.refuse("token-cap-too-low", found.values[0][1], message, [site])
    elif row is None:
        draft.refuse("no-equivalent", site, f"`{key}` is not a keyword of the SDK.", (), key)
    elif key in _CHAT_ONLY and _is_always_active(found, key, row):
        message = f"Responses has no equivalent of `{key}`."
        at = found.values[0][1] if found.values else site
        draft.refuse("no-equivalent", at, message, [site], key)


def _is_always_active(found: Setting, key: str, row: keywords.Keyword) -> bool:
    if not found.values and not found.others:
        return False
    if any(value in row.idle for value, _ in found.values):
        return False
    # As the project ships, a setting has its default.
    return all(_is_active(o, key) or (found.values and has_default(o)) for o in found.others)


def _is_active(origin: Origin, key: str) -> bool:
    node = origin.node
    if origin.is_result:
        return key == "seed" and origin.name in _NUMBER_MAKERS and not origin.path
    if not origin.is_built or node.kind not in _DISPLAYS:
        return False
    if key == "modalities":
        return any(string(kid) == "audio" for kid in node.kids)
    spread = (Kind.STARRED_ELEMENT, Kind.STARRED_DICT_ELEMENT)
    return key == "web_search_options" or any(kid.kind not in spread for kid in node.kids)


def _always_held(draft: Draft, value: Node) -> Iterator[Fields]:
    """The dicts that a list starts with."""
    origins = draft.tracer.near_origins(value)
    is_sole = len(origins) == 1 and origins[0].is_built and origins[0].node.kind is Kind.LIST
    for element in origins[0].node.kids if is_sole else ():
        if element.kind is Kind.DICT:
            yield draft.fields(element)


def _check_message(draft: Draft, message: Fields) -> None:
    role, name = message.sole("role"), message.sole("name")
    is_speaker = role is not None and string(role.value) not in (None, "tool", "function")
    if is_speaker and name and (string(name.value) or name.value.kind is Kind.FORMATTED_STRING):
        draft.refuse("message-name", name.site, "Responses has no `name` on a message.")
    for entry in message["content"]:
        for part in _always_held(draft, entry.value):
            label = part.sole("type")
            kind = string(label.value) if label else None
            if label and kind and kind not in (*keywords.CONTENT_PARTS, "refusal"):
                why = f"Responses has no `{kind}` content part."
                draft.refuse("unsupported-input", label.site.parent, why, subject=kind)
