"""What a stream's events hold."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterator
from typing import Any

from openai import AsyncStream, Stream
from openai.types.chat.chat_completion_chunk import ChoiceDeltaToolCall
from openai.types.responses import ResponseStreamEvent

from .replies import _tool_call


def _failure_of(event: Any) -> dict[str, Any] | None:
    """The body of Chat's error, if the event says that the stream has failed."""
    if event.type == "response.failed":
        error = dict(event.response.error or {})
    elif event.type == "error":
        error = dict(getattr(event, "error", None) or {**dict(event), "type": None})
    elif getattr(event, "event", None) == "error":  # as the SDK wraps it up to 1.97.1
        error = event.data
    else:
        return None
    message = error.get("message") or "An error occurred during streaming"
    details = {key: error.get(key) for key in ("code", "param")}
    return {"message": message, "type": error.get("type") or details["code"], **details}


def _raise_on_failure(event: ResponseStreamEvent, stream: Any) -> None:
    if failure := _failure_of(event):
        from openai import APIError

        request: Any = getattr(stream.response, "request", None)  # a tracer may hide it
        raise APIError(failure["message"], request, body=failure)


def text_deltas(stream: Stream[ResponseStreamEvent]) -> Iterator[str]:
    """The text of a stream. Raises if the stream fails midway, as Chat did."""
    for event in stream:
        _raise_on_failure(event, stream)
        if event.type == "response.output_text.delta":
            yield event.delta


async def async_text_deltas(
    stream: AsyncStream[ResponseStreamEvent],
) -> AsyncIterator[str]:
    """The text of a stream. Raises if the stream fails midway, as Chat did."""
    async for event in stream:
        _raise_on_failure(event, stream)
        if event.type == "response.output_text.delta":
            yield event.delta


def tool_call_deltas(
    event: ResponseStreamEvent, started: list[int]
) -> list[ChoiceDeltaToolCall]:
    """The piece of a tool call in an event, if any. `started` is at first empty."""
    if event.type == "response.output_item.added":
        if event.item.type != "function_call":
            return []
        started.append(event.output_index)
        piece = _tool_call(event.item, "")
    elif event.type == "response.function_call_arguments.delta":
        started.append(
            ~event.output_index
        )  # marks the call as one that comes in pieces
        piece = {"function": {"arguments": event.delta}}
    elif event.type == "response.function_call_arguments.done":
        if ~event.output_index in started:
            return []
        piece = {"function": {"arguments": event.arguments}}
    else:
        return []
    from openai.types.chat.chat_completion_chunk import ChoiceDeltaToolCall

    piece["index"] = [each for each in started if each >= 0].index(event.output_index)
    return [ChoiceDeltaToolCall.model_validate(piece)]
