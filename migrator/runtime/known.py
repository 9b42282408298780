"""The requests that the bridge knows. Any other goes to Chat."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from .fallback import _require
from .keywords import _IDLE_VALUES, _PATHS
from .messages import _as_dict

# `moderation` is not among them, since its result has another shape.
_CARRIED_KEYWORDS = {
    "extra_headers",
    "extra_query",
    "messages",
    "metadata",
    "model",
    "parallel_tool_calls",
    "prompt_cache_key",
    "prompt_cache_options",
    "prompt_cache_retention",
    "safety_identifier",
    "service_tier",
    "store",
    "stream",
    "stream_options",
    "temperature",
    "timeout",
    "tool_choice",
    "tools",
    "top_p",
    "user",
}
_SMALLEST_CAP = 16

# For each role, the types of part that Chat takes from it.
_PARTS_BY_ROLE = {
    "assistant": ("text", "refusal"),
    "developer": ("text",),
    "system": ("text",),
    "tool": ("text",),
    "user": ("text", "image_url", "file"),
}

# Chat nests a thing's details under the name of its type. These are their keys.
_DETAILS = {
    "file": ("file_data", "file_id", "filename"),
    "function": ("description", "name", "parameters", "strict"),
    "image_url": ("detail", "url"),
    "json_schema": ("description", "name", "schema", "strict"),
}


def _require_known(chat: Mapping[str, Any]) -> None:
    for key in chat:
        is_known = key in _CARRIED_KEYWORDS or key in _PATHS or key in _IDLE_VALUES
        _require(is_known, f"the keyword {key!r} is not known")

    caps = [chat[key] for key in ("max_tokens", "max_completion_tokens") if key in chat]
    _require(len(caps) < 2, "the request has two token caps")
    is_roomy = all(cap >= _SMALLEST_CAP for cap in caps)
    _require(is_roomy, f"the token cap is below {_SMALLEST_CAP}")

    if "stream_options" in chat:
        _require(chat.get("stream"), "'stream_options' is given without 'stream'")
        _require_keys(chat["stream_options"], ["include_usage"], "'stream_options'")
    if "response_format" in chat:
        formats = ("text", "json_object", "json_schema")
        _require_type(chat["response_format"], formats, "a format")
    if not isinstance(chat.get("tool_choice", ""), str):
        _require_type(chat["tool_choice"], ["function"], "a tool choice")
    for tool in chat.get("tools", ()):
        _require_type(_as_dict(tool), ["function"], "a tool")
    for message in chat["messages"]:
        _require_known_message(message)


def _require_known_message(message: Mapping[str, Any]) -> None:
    """Its other keys are not looked at: Chat ignores them, and they are left out."""
    role, content = message["role"], message.get("content")
    _require(role in _PARTS_BY_ROLE, "a message's role is not known")
    calls, refusal = message.get("tool_calls"), message.get("refusal")
    _require(content is not None or calls or refusal, "a message has no content")
    _require(not (content and refusal), "a message has both content and a refusal")
    _require(role == "assistant" or not (calls or refusal), "a message's role is wrong")
    for call in _sequence(calls or ()):
        _require(_as_dict(call).get("type") == "function", "a tool call is not known")
    if content is None or isinstance(content, str):
        return
    # What the assistant said has no place for a breakpoint on Responses.
    beside = () if role == "assistant" else ("prompt_cache_breakpoint",)
    for part in _sequence(content):
        if not isinstance(part, str):
            _require_type(_as_dict(part), _PARTS_BY_ROLE[role], "a part", beside)


def _sequence(value: Any) -> Iterable[Any]:
    """Reading a generator would leave nothing of it to send to Chat."""
    _require(isinstance(value, (list, tuple)), "parts or tool calls are not in a list")
    return tuple(value)


def _require_type(
    thing: Mapping[str, Any],
    kinds: Iterable[str],
    subject: str,
    beside: Iterable[str] = (),
) -> None:
    kind = thing["type"]
    _require(kind in kinds, f"{subject} of type {kind!r} is not known")
    _require_keys(thing, ["type", kind, *beside], subject)
    if kind in _DETAILS and not isinstance(thing[kind], str):
        _require_keys(_as_dict(thing[kind]), _DETAILS[kind], subject)


def _require_keys(thing: Mapping[str, Any], known: Iterable[str], subject: str) -> None:
    for key, value in thing.items():
        if value is not None:
            _require(key in known, f"the key {key!r} of {subject} is not known")
