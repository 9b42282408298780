"""A response as a `ChatCompletion`."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import Any

from .fallback import _require
from .functions import _call_as_function, _reason_as_function
from .replies import _answer_parts, _is_commentary, _message_fields, finish_reason_of
from .sdk import _build, _readable, _sdk

# Each count of Chat's, and its name in Responses.
_TOKEN_COUNTS = {
    "prompt_tokens": "input_tokens",
    "completion_tokens": "output_tokens",
    "total_tokens": "total_tokens",
}
_TOKEN_DETAILS = {
    "prompt_tokens_details": (
        "input_tokens_details",
        "cached_tokens",
        "cache_write_tokens",
    ),
    "completion_tokens_details": ("output_tokens_details", "reasoning_tokens"),
}


@dataclass(frozen=True)
class _Asked:
    """What of a request shapes its reply."""

    model: str
    uses_functions: bool
    wants_usage: bool
    wants_json: bool
    forces_a_tool: bool  # Chat ends the call of a named function with "stop"
    may_call_several: bool
    is_xai: bool  # whose Chat counts reasoning apart from the completion
    silent_cap: int | None  # a token cap that the host may reach without saying so


def _to_completion(reply: Any, asked: _Asked) -> Any:
    response = _readable(reply)
    # Responses can report a failure with HTTP 200, where Chat's client would raise.
    has_ended = response.status in ("completed", "incomplete")
    _require(has_ended and not response.error, "Responses reported a failure")

    response["output"] = response.output or []
    if asked.wants_json:  # commentary stays prose, and would be parsed
        response["output"] = [
            item for item in response.output if not _is_commentary(item)
        ]
    message = _message_fields(response)
    # OpenAI, whose Responses echoes `truncation`, has the list even if it is empty.
    if (citations := _citations_of(response)) or (
        response.truncation and not asked.is_xai
    ):
        message["annotations"] = citations
    if reasoning := _reasoning_of(response):
        message["reasoning_content"] = reasoning
    choice = _choice("message", message, _ending_of(response, asked), asked)

    fields = {
        **_envelope_of(response, asked),
        "object": "chat.completion",
        "choices": [choice],
    }
    if response.usage:
        fields["usage"] = _usage_of(response, asked)
    if response.metadata:
        fields["metadata"] = dict(response.metadata)
    completion = _build(_sdk().completion, fields)
    _sdk().add_request_id(completion, getattr(reply, "_request_id", None))
    return completion


def _ending_of(response: Any, asked: _Asked) -> str:
    spent = getattr(response.usage, "output_tokens", None)
    return (
        "length" if spent and spent == asked.silent_cap else finish_reason_of(response)
    )


def _choice(
    key: str, message: dict[str, Any], finish_reason: str | None, asked: _Asked
) -> dict[str, Any]:
    if asked.forces_a_tool and finish_reason == "tool_calls":
        finish_reason = "stop"
    if asked.uses_functions:
        message = _call_as_function(message)
        finish_reason = _reason_as_function(finish_reason)
    return {"index": 0, key: message, "finish_reason": finish_reason}


def _envelope_of(response: Any, asked: _Asked) -> dict[str, Any]:
    """The fields that a completion shares with a chunk. A host may leave some out."""
    return {
        "id": "",
        "model": asked.model,
        "created": int(getattr(response, "created_at", None) or time.time()),
        **_fields_of(response, "id", "model", "service_tier"),
    }


def _usage_of(response: Any, asked: _Asked) -> dict[str, Any]:
    usage = {old: getattr(response.usage, new) for old, new in _TOKEN_COUNTS.items()}
    for old, (new, *counts) in _TOKEN_DETAILS.items():
        if details := _fields_of(getattr(response.usage, new), *counts):
            usage[old] = details
    if asked.is_xai and "completion_tokens_details" in usage:
        usage["completion_tokens"] -= (
            response.usage.output_tokens_details.reasoning_tokens
        )
    return usage


def _fields_of(source: Any, *names: str) -> dict[str, Any]:
    """Those that the host has sent."""
    values = {name: getattr(source, name, None) for name in names}
    return {name: value for name, value in values.items() if value is not None}


def _citations_of(response: Any) -> list[dict[str, Any]]:
    names = ("start_index", "end_index", "title", "url")
    return [
        {"type": "url_citation", "url_citation": _fields_of(annotation, *names)}
        for part in _answer_parts(response)
        for annotation in part.annotations or ()
        if annotation.type == "url_citation"
    ]


def _reasoning_of(response: Any) -> str:
    """The reasoning text, or else its summary, which is where xAI puts the text."""
    parts = [
        part
        for item in response.output
        if item.type == "reasoning"
        for part in item.content or item.summary or ()
    ]
    return "".join(part.text for part in parts)
