"""Converters between Chat Completions shapes and the Responses API.

migrator added this module. It is yours to edit: later runs only add missing functions.
"""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from typing import Any

from openai import APIError, AsyncStream, Stream
from openai.types.chat import ChatCompletionMessage
from openai.types.chat.chat_completion_chunk import ChoiceDeltaToolCall
from openai.types.responses import Response, ResponseStreamEvent


def to_input_items(messages: Iterable[Any]) -> list[Any]:
    """Chat messages as Responses input items. The messages are left as they are."""
    items: list[Any] = []
    for entry in messages:
        message = _as_dict(entry)
        role, content = message["role"], message.get("content")
        if role == "tool":
            result = {"call_id": message["tool_call_id"], "output": _content(role, content)}
            items.append({"type": "function_call_output", **result})
            continue
        for key in ("name", "function_call", "audio"):
            if message.get(key):
                raise ValueError(f"Responses has no equivalent of a message's {key!r}")
        calls = [_as_dict(call) for call in message.get("tool_calls") or []]
        if content or (content is not None and not calls):
            items.append({"role": role, "content": _content(role, content)})
        for call in calls:
            function = _as_dict(call["function"])
            details = {"name": function["name"], "arguments": function["arguments"]}
            items.append({"type": "function_call", "call_id": call["id"], **details})
    return items


def _as_dict(value: Any) -> Mapping[str, Any]:
    return value if isinstance(value, Mapping) else dict(value.model_dump())


def _content(role: str, content: Any) -> Any:
    if content is None or isinstance(content, str):
        return content
    return [_content_part(role, _as_dict(part)) for part in content]


def _content_part(role: str, part: Mapping[str, Any]) -> dict[str, Any]:
    if part["type"] == "text":
        kind = "output_text" if role == "assistant" else "input_text"
        return {"type": kind, "text": part["text"]}
    if part["type"] == "image_url":
        image = part["image_url"]
        image = {"url": image} if isinstance(image, str) else image
        detail = image.get("detail") or "auto"
        return {"type": "input_image", "image_url": image["url"], "detail": detail}
    if part["type"] == "file":
        return {"type": "input_file", **part["file"]}
    if part["type"] == "refusal":
        return dict(part)
    raise ValueError(f"Responses has no equivalent of a {part['type']!r} content part")


def to_tools(tools: Any) -> Any:
    """Chat tools as Responses tools, no stricter than they were."""
    if not tools:
        return tools
    converted = []
    for tool in map(_as_dict, tools):
        if tool["type"] != "function":
            raise ValueError(f"Cannot convert a tool of type {tool['type']!r}")
        function = _as_dict(tool["function"])
        flat = {key: function[key] for key in ("name", "description") if key in function}
        flat.update(parameters=function.get("parameters"), strict=bool(function.get("strict")))
        converted.append({"type": "function", **flat})
    return converted


def to_tool_choice(choice: Any) -> Any:
    if not isinstance(choice, Mapping):
        return choice
    if choice["type"] != "function":
        raise ValueError(f"Cannot convert a tool choice of type {choice['type']!r}")
    return {"type": "function", "name": choice["function"]["name"]}


def to_text_format(response_format: Any) -> Any:
    if not response_format:
        return {"type": "text"}
    if response_format["type"] == "json_schema":
        return {"type": "json_schema", "strict": False, **response_format["json_schema"]}
    return response_format


def to_responses_keywords(store_by_default: bool = False, /, **chat: Any) -> dict[str, Any]:
    """Chat keywords as Responses keywords. Raises on one that has no equivalent."""
    idle = {"n": 1, "frequency_penalty": 0, "presence_penalty": 0, "modalities": ["text"]}
    unsupported = [*idle, "stop", "seed", "logit_bias", "logprobs", "prediction", "audio"]
    unsupported += ["functions", "function_call", "web_search_options"]
    converters = {"tools": to_tools, "tool_choice": to_tool_choice}
    keywords: dict[str, Any] = {"store": store_by_default}
    for key, value in chat.items():
        if value is None or type(value).__name__ in ("NotGiven", "Omit"):
            continue
        if key in unsupported:
            is_empty = not value and key not in ("seed", "web_search_options")
            if not is_empty and value != idle.get(key):
                raise ValueError(f"Responses has no equivalent of {key}={value!r}")
        elif key == "messages":
            keywords["input"] = to_input_items(value)
        elif key in ("max_tokens", "max_completion_tokens"):
            keywords["max_output_tokens"] = value
        elif key == "reasoning_effort":
            keywords["reasoning"] = {"effort": value}
        elif key == "verbosity":
            keywords.setdefault("text", {})["verbosity"] = value
        elif key == "response_format" and isinstance(value, type):
            keywords["text_format"] = value
        elif key == "response_format":
            keywords.setdefault("text", {})["format"] = to_text_format(value)
        elif key != "stream_options":
            keywords[key] = converters[key](value) if key in converters else value
    return keywords


def finish_reason_of(response: Response) -> str:
    """Why the reply ended, in Chat's words."""
    if response.incomplete_details:
        reason = response.incomplete_details.reason
        return "content_filter" if reason == "content_filter" else "length"
    called = any(item.type == "function_call" for item in response.output)
    return "tool_calls" if called else "stop"


def assistant_message(response: Response) -> Any:
    """The reply as a `ChatCompletionMessage`, for code that keeps or reads Chat messages.

    It is not declared as one, since that type also allows custom tool calls, and these never occur.
    """
    message: dict[str, Any] = {"content": response.output_text or None, "refusal": None}
    for item in response.output:
        if item.type == "function_call":
            function = {"name": item.name, "arguments": item.arguments}
            call = {"id": item.call_id, "type": "function", "function": function}
            message.setdefault("tool_calls", []).append(call)
        elif item.type == "message":
            for part in item.content:
                if part.type == "refusal":
                    message["refusal"] = part.refusal
    return ChatCompletionMessage.model_validate({"role": "assistant", **message})


def _raise_on_failure(event: ResponseStreamEvent, stream: Any) -> None:
    if event.type == "response.failed":
        error = event.response.error
        raise APIError(error.message if error else "failed", stream.response.request, body=None)
    if event.type == "error":
        raise APIError(event.message, stream.response.request, body=None)


def text_deltas(stream: Stream[ResponseStreamEvent]) -> Iterator[str]:
    """The text of a stream. Raises if the stream fails midway, as Chat did."""
    for event in stream:
        _raise_on_failure(event, stream)
        if event.type == "response.output_text.delta":
            yield event.delta


async def async_text_deltas(stream: AsyncStream[ResponseStreamEvent]) -> AsyncIterator[str]:
    """The text of a stream. Raises if the stream fails midway, as Chat did."""
    async for event in stream:
        _raise_on_failure(event, stream)
        if event.type == "response.output_text.delta":
            yield event.delta


def tool_call_deltas(event: ResponseStreamEvent, started: list[int]) -> list[ChoiceDeltaToolCall]:
    """The piece of a tool call that an event holds, if any. `started` is empty for a new stream."""
    piece: dict[str, Any]
    if event.type == "response.output_item.added" and event.item.type == "function_call":
        started.append(event.output_index)
        function = {"name": event.item.name, "arguments": ""}
        piece = {"id": event.item.call_id, "type": "function", "function": function}
    elif event.type == "response.function_call_arguments.delta":
        piece = {"function": {"arguments": event.delta}}
    else:
        return []
    piece["index"] = started.index(event.output_index)
    return [ChoiceDeltaToolCall.model_validate(piece)]
