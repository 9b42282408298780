"""What the project shows of messages that cannot be traced. A match of names can only hold."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from migrator.api.messages import CONTENT_PARTS, ROLES
from migrator.model import Place
from migrator.rules.request.speakers import NAME_MAY_ARRIVE, RESULT_ROLES
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import Draft
from migrator.rules.shared.literal_values import is_from_a_request
from migrator.rules.shared.name_matches import any_part, stray_part
from migrator.rules.shared.refusals import Refusal, excerpt, untraced
from migrator.source.errors import Unreadable
from migrator.syntax.literals import spells
from migrator.syntax.tree import Node
from migrator.trace.values import Origin, OriginKind

_TEXT_OR_LIST = re.compile(r"(?i)^(union\[|optional\[)*(str\s*[|,]\s*list|list\b.*[|,]\s*str\b)")
_DECODERS = ("json.", "yaml.", "tomllib.", "toml.", "orjson.", "ujson.")


def check_unseen_messages(draft: Draft, hidden: Origin) -> None:
    """A converter raises on a speaker's name, and other keys need a converter."""
    for place, turn in draft.analysis.once(_stored_dicts) if _is_decoded(hidden) else ():
        if (
            not isinstance(turn.get("role"), str)
            or turn["role"] not in ROLES
            or "content" not in turn
        ):
            continue
        if turn.get("name") and turn["role"] not in RESULT_ROLES:
            draft.refuse(Refusal("message-name", place, NAME_MAY_ARRIVE))
        elif turn.keys() != {"role", "content"} or not isinstance(turn["content"], str):
            why = "A message in this file must change, and may be among the untraced ones."
            draft.refuse(Refusal("needs-helpers", place, why))


def check_unseen_content(draft: Draft, value: Node) -> None:
    """Content that cannot be traced is taken for text, unless the project shows parts."""
    if part := stray_part(draft, value):
        message = f"This content part goes out of sight, and {excerpt(value)} may hold it."
        draft.refuse(Refusal("needs-helpers", part, message, [value]))
    for origin in draft.tracer.origins(value):
        declared = origin.node.get("annotation") or origin.node.parent.get("annotation")
        is_union = declared and not origin.path and _TEXT_OR_LIST.search(declared.text)
        is_relayed = is_from_a_request(origin) and spells(value, "content") and value.name != "text"
        if origin.kind is not OriginKind.BUILT and (is_relayed or is_union):
            draft.refuse(
                untraced(origin, "This content, which may be a list of parts,", "untraced-messages")
            )
    stored = draft.analysis.once(_stored_dicts)
    parts = [place for place, part in stored if _is_part(part)]
    if parts and any(map(_is_decoded, draft.tracer.origins(value))):
        message = f"This file holds content parts, and {excerpt(value)} may be a list of them."
        draft.refuse(Refusal("needs-helpers", parts[0], message, [value]))


def check_far_content(draft: Draft, value: Node) -> None:
    """Content that comes from too far to trace is text only if the project shows no part."""
    stored = (place for place, part in draft.analysis.once(_stored_dicts) if _is_part(part))
    if part := any_part(draft, value) or next(stored, None):
        message = f"{excerpt(value)} comes from too far to trace, and may hold this content part."
        draft.refuse(Refusal("needs-helpers", part, message, [value]))


def _is_part(entries: dict[str, Any]) -> bool:
    kind = entries.get("type")
    return isinstance(kind, str) and kind in CONTENT_PARTS and entries.keys() == {"type", kind}


def _is_decoded(origin: Origin) -> bool:
    return origin.kind is OriginKind.RESULT and origin.name.startswith(_DECODERS)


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
