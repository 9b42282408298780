"""The endpoint-neutral form of a request.

It is a dict. `turns` holds messages (`role`, `content`), tool calls (`call`, `arguments`, `id`)
and their results (`result`, `id`). Tools and `format` are flat, and the token cap is `max_tokens`.
Other parameters keep their Chat names. Defaults are left out, so equal requests compare equal.
"""

import hashlib
import json
from collections.abc import Iterable
from typing import Any

Json = dict[str, Any]

DEFAULTS: Json = {
    "format": {"type": "text"},
    "frequency_penalty": 0,
    "logit_bias": {},
    "logprobs": False,
    "modalities": ["text"],
    "n": 1,
    "parallel_tool_calls": True,
    "presence_penalty": 0,
    "stop": [],
    "stream": False,
    "tool_choice": "auto",
    "tools": [],
    "truncation": "disabled",
}
ROLES = ("system", "developer", "user", "assistant")


class Rejected(Exception):
    """The real API would answer this request with an error."""

    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.status = status


def present(fields: Json) -> Json:
    return {key: value for key, value in fields.items() if value is not None}


def without_defaults(request: Json) -> Json:
    return {key: value for key, value in present(request).items() if value != DEFAULTS.get(key)}


def content(parts: list[Json]) -> str | list[Json]:
    """A lone text part says the same as a string."""
    if len(parts) == 1 and list(parts[0]) == ["text"]:
        return str(parts[0]["text"])
    return parts


def with_breakpoint(part: Json, given: Json) -> Json:
    """Both endpoints spell a part's cache breakpoint alike."""
    return present({**part, "prompt_cache_breakpoint": given.get("prompt_cache_breakpoint")})


def assistant_turns(text: str | None, refusal: str | None) -> list[Json]:
    said = present({"content": text or None, "refusal": refusal or None})
    return [{"role": "assistant", **said}] if said else []


def tool(flat: Json, *, strict_by_default: bool) -> Json:
    fields = present(flat)
    if fields["type"] == "function":
        fields.setdefault("strict", strict_by_default)
        if fields.get("parameters") in ({}, {"type": "object", "properties": {}}):
            del fields["parameters"]
    return fields


def text_format(flat: Json) -> Json:
    return {"strict": False, **present(flat)} if flat["type"] == "json_schema" else flat


def text_of(turn: Json) -> str:
    said = turn.get("content") or turn.get("result") or turn.get("arguments") or ""
    return said if isinstance(said, str) else " ".join(part.get("text", "") for part in said)


def question(request: Json) -> str:
    """The last user message."""
    asked = (text_of(turn) for turn in reversed(request["turns"]) if turn.get("role") == "user")
    return next(asked, "")


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]


def conversation_digest(request: Json) -> str:
    """Leaves out call ids, which the older `functions` form does not have."""
    turns = [{**turn, "id": None} for turn in request["turns"]]
    return digest([request["model"], turns])


def check_calls_are_paired(turns: list[Json]) -> None:
    calls = [turn["id"] for turn in turns if "call" in turn and turn["id"] is not None]
    results = [turn["id"] for turn in turns if "result" in turn and turn["id"] is not None]
    for call_id in results:
        if call_id not in calls:
            raise Rejected(f"The tool result for '{call_id}' answers no call.")
    for call_id in calls:
        if call_id not in results:
            raise Rejected(f"The tool call '{call_id}' has no result.")


def check_json_is_asked_for(request: Json, turns: Iterable[Json], field: str) -> None:
    wants_json = request.get("format") == {"type": "json_object"}
    if wants_json and not any("json" in text_of(turn).lower() for turn in turns):
        raise Rejected(f"The json_object format needs the word 'json' in '{field}'.")
