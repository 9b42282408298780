"""What the project shows of messages that cannot be traced. A match of names can only hold.

They are found by the names of their fields, so they can hold a flow whose messages are untraced.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from migrator.api.keywords import CONTENT_PARTS, ROLES
from migrator.model import Place, Unreadable
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import Draft, excerpt, untraced
from migrator.rules.shared.literal_values import is_from_a_request
from migrator.rules.shared.name_matches import any_part, stray_part
from migrator.syntax.literals import spells, string
from migrator.syntax.scopes import is_target
from migrator.syntax.tree import Kind, Module, Node
from migrator.trace.origins import Origin

_TEXT_OR_LIST = re.compile(r"(?i)^(union\[|optional\[)*(str\s*[|,]\s*list|list\b.*[|,]\s*str\b)")
_DECODERS = ("json.", "yaml.", "tomllib.", "toml.", "orjson.", "ujson.")

RESULT_ROLES = ("tool", "function")  # their `name` is the tool's, and is not sent
NAME_MAY_ARRIVE = "Responses has no `name` on a message, and this may be among the untraced ones."

# Within a few lines of each other, in either order.
_NAME_BESIDE_ROLE = r"(?s)\bWORD\b.{0,160}\bname\b|\bname\b.{0,160}\bWORD\b"

_Fields = dict[str, Node]


def check_unseen_messages(draft: Draft, hidden: Origin) -> None:
    """A converter raises on a speaker's name, and other keys need a converter."""
    for place, turn in draft.analysis.survey(_stored_dicts) if _is_decoded(hidden) else ():
        if str(turn.get("role")) not in ROLES or "content" not in turn:
            continue
        if turn.get("name") and turn["role"] not in RESULT_ROLES:
            draft.refuse("message-name", place, NAME_MAY_ARRIVE)
        elif turn.keys() != {"role", "content"} or not isinstance(turn["content"], str):
            why = "A message in this file must change, and may be among the untraced ones."
            draft.cannot_edit(place, why)


def check_unseen_content(draft: Draft, value: Node) -> None:
    """Content that cannot be traced is taken for text, unless the project shows parts."""
    if part := stray_part(draft, value):
        message = f"This content part goes out of sight, and {excerpt(value)} may hold it."
        draft.cannot_edit(part, message, [value])
    for origin in draft.origins(value):
        declared = origin.node.get("annotation") or origin.node.parent.get("annotation")
        is_union = declared and not origin.path and _TEXT_OR_LIST.search(declared.text)
        is_relayed = is_from_a_request(origin) and spells(value, "content") and value.name != "text"
        if not origin.is_built and (is_relayed or is_union):
            what = "This content, which may be a list of parts,"
            draft.hold(untraced(origin, what, "untraced-messages"))
    stored = draft.analysis.survey(_stored_dicts)
    parts = [place for place, part in stored if _is_part(part)]
    if parts and any(map(_is_decoded, draft.origins(value))):
        message = f"This file holds content parts, and {excerpt(value)} may be a list of them."
        draft.cannot_edit(parts[0], message, [value])


def check_far_content(draft: Draft, value: Node) -> None:
    """Content that comes from too far to trace is text only if the project shows no part."""
    stored = (place for place, part in draft.analysis.survey(_stored_dicts) if _is_part(part))
    if part := any_part(draft, value) or next(stored, None):
        message = f"{excerpt(value)} comes from too far to trace, and may hold this content part."
        draft.cannot_edit(part, message, [value])


def _is_part(entries: dict[str, Any]) -> bool:
    kind = entries.get("type")
    return isinstance(kind, str) and kind in CONTENT_PARTS and entries.keys() == {"type", kind}


def _is_decoded(origin: Origin) -> bool:
    return origin.is_result and origin.name.startswith(_DECODERS)


def _stored_dicts(analysis: Analysis) -> list[tuple[Place, dict[str, Any]]]:
    project, found = analysis.index.project, []
    for path in (path for path in project.settings_files if path.endswith(".json")):
        with suppress(Unreadable, ValueError, RecursionError):
            data = project.read(path)
            if b'"role"' in data or b'"type"' in data:
                found += [(Place(path, 0, 1), each) for each in _dicts_in(json.loads(data))]
    return found


def _dicts_in(value: object) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    for inner in value if isinstance(value, list) else ():
        yield from _dicts_in(inner)


def check_speakers(draft: Draft) -> None:
    for name in draft.analysis.once(_names, draft.call.path):
        draft.refuse("message-name", name, NAME_MAY_ARRIVE)


def _names(analysis: Analysis, user: str) -> list[Node]:
    index = analysis.index
    near = (path for path in index.neighbours(user) if index.speaks_for(path, user))
    modules = index.modules(index.mentioning("role", near, _NAME_BESIDE_ROLE))
    found = (fields for module in modules for fields in _records(module))
    turns = (fields for fields in found if {"role", "name", "content"} <= fields.keys())
    named = (fields for fields in turns if "tool_call_id" not in fields)
    return [f["name"] for f in named if string(f["role"].get("value")) not in RESULT_ROLES]


def _records(module: Module) -> Iterator[_Fields]:
    for node in module.root.walk():
        if node.kind is Kind.CLASS_DEF:
            declared = (each["target"] for each in node.all("body") if each.kind is Kind.ANN_ASSIGN)
            own = (n for n in node.walk() if n.kind is Kind.ATTRIBUTE and n["value"].name == "self")
            yield {field.name: field for field in (*filter(is_target, own), *declared)}
        elif node.kind is Kind.DICT:
            yield {key: kid for kid in node.kids if (key := string(kid.get("key")))}
        elif node.callee == "dict":
            yield {argument.name: argument for argument in node.all("args")}
        elif node.callee == "namedtuple":
            texts = filter(None, map(string, node.walk()))
            yield {word: node for text in texts for word in text.replace(",", " ").split()}
