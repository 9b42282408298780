"""Events as `ChatCompletionChunk`s."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .completions import (
    _Asked,
    _choice,
    _ending_of,
    _envelope_of,
    _fields_of,
    _usage_of,
)
from .events import _failure_of
from .replies import _is_commentary, _tool_call
from .sdk import _build, _readable, _sdk

# The events that carry a piece of text, and the field of Chat's delta that takes it.
_TEXT_FIELDS = {
    "response.output_text.delta": "content",
    "response.refusal.delta": "refusal",
    "response.reasoning_text.delta": "reasoning_content",
    "response.reasoning_summary_text.delta": "reasoning_content",
}


@dataclass
class _StreamedCall:
    output_index: int | None
    has_arguments: bool = False


class _Chunker:
    """Turns events into chunks. It holds back only commentary and a first call."""

    def __init__(self, events: Any, asked: _Asked) -> None:
        http_response = getattr(events, "response", None)  # a tracer may hide it
        self._http_request: Any = getattr(http_response, "request", None)
        self._asked = asked
        self._envelope = _envelope_of(None, asked)
        self._is_open = False
        self._waiting: list[dict[str, Any]] = []
        self._calls: list[_StreamedCall] = []
        self._commentary: list[dict[str, Any]] = []
        self._in_commentary = False
        self._message_has_text = False
        self._has_answer = False

    def feed(self, event: Any) -> list[Any]:
        """The chunks that an event gives. The first come with the first output."""
        event = _readable(event)
        if failure := _failure_of(event):
            error = _sdk().openai.APIError
            raise error(failure["message"], self._http_request, body=failure)
        if event.type == "response.created":
            self._envelope = _envelope_of(event.response, self._asked)
            self._envelope.pop("service_tier", None)  # still the one that was asked for
        if event.type in ("response.completed", "response.incomplete"):
            return self._ending(event.response)
        return self._chunks(list(self._deltas(event)))

    def _deltas(self, event: Any) -> Iterator[dict[str, Any]]:
        if event.type in _TEXT_FIELDS:
            yield from self._text(_TEXT_FIELDS[event.type], event.delta)
        elif event.type == "response.function_call_arguments.delta":
            yield from self._arguments(event, event.delta)
        elif event.type == "response.output_item.added":
            yield from self._item_begins(event)
        elif event.type == "response.output_item.done":
            yield from self._item_ends(event)

    def _item_begins(self, event: Any) -> Iterator[dict[str, Any]]:
        if event.item.type == "message":
            self._in_commentary = _is_commentary(event.item)
        elif event.item.type == "function_call":
            yield from self._kept_commentary()
            piece = {"index": len(self._calls), **_tool_call(event.item, "")}
            self._calls.append(_StreamedCall(event.output_index))
            yield {"tool_calls": [piece]}

    def _item_ends(self, event: Any) -> Iterator[dict[str, Any]]:
        """Some hosts send an item whole, with no pieces before it."""
        item = event.item
        if item.type == "function_call":
            if self._index_of_call(event) is None:
                yield from self._item_begins(event)
            yield from self._arguments(event, item.arguments, is_whole=True)
        elif item.type == "message":
            unsent = () if self._message_has_text else item.content or ()
            self._in_commentary = _is_commentary(item)
            for part in unsent:
                if part.type == "output_text":
                    yield from self._text("content", part.text)
                elif part.type == "refusal":
                    yield from self._text("refusal", part.refusal)
            self._message_has_text = self._in_commentary = False

    def _text(self, field: str, text: str) -> Iterator[dict[str, Any]]:
        if not text:
            return
        if field != "reasoning_content":
            self._message_has_text = True
            if self._in_commentary:
                self._commentary.append({field: text})
                return
            self._has_answer = True
        yield {field: text}

    def _kept_commentary(self) -> list[dict[str, Any]]:
        """What was held back, once it is clear that no answer takes its place."""
        held, self._commentary = self._commentary, []
        return [] if self._has_answer or self._asked.wants_json else held

    def _arguments(
        self, event: Any, text: str, is_whole: bool = False
    ) -> Iterator[dict[str, Any]]:
        index = self._index_of_call(event)
        if index is None or not text:
            return
        call = self._calls[index]
        if not (is_whole and call.has_arguments):
            call.has_arguments = True
            yield {"tool_calls": [{"index": index, "function": {"arguments": text}}]}

    def _index_of_call(self, event: Any) -> int | None:
        """The latest that fits, since llama.cpp does not number its items."""
        for index in reversed(range(len(self._calls))):
            if self._calls[index].output_index == event.output_index:
                return index
        return None

    def _ending(self, response: Any) -> list[Any]:
        self._envelope.update(_fields_of(response, "service_tier"))  # known only now
        response["output"] = response.output or []
        reason = _ending_of(response, self._asked)
        if reason == "stop" and self._calls:  # the last event may leave out the output
            reason = "tool_calls"
        chunks = self._chunks([*self._kept_commentary(), {}], reason)
        if self._asked.wants_usage and response.usage:
            chunks.append(
                self._chunk(choices=[], usage=_usage_of(response, self._asked))
            )
        return chunks

    def _chunks(
        self, deltas: list[dict[str, Any]], finish_reason: str | None = None
    ) -> list[Any]:
        if not self._is_open:
            deltas = self._opened(deltas, is_over=finish_reason is not None)
        choices = (
            _choice("delta", delta, None if delta else finish_reason, self._asked)
            for delta in deltas
        )
        return [self._chunk(choices=[choice]) for choice in choices]

    def _opened(
        self, deltas: list[dict[str, Any]], is_over: bool
    ) -> list[dict[str, Any]]:
        """Chat names a lone call in its first chunk, and several after an empty one."""
        self._waiting += deltas
        first = self._waiting[0] if self._waiting else {"tool_calls": None}
        is_lone = "tool_calls" in first and len(self._calls) < 2
        if not self._waiting or (
            is_lone and not is_over and self._asked.may_call_several
        ):
            return []
        self._is_open = True
        opening = {
            "role": "assistant",
            "content": None if "tool_calls" in first else "",
        }
        return (
            [{**opening, **first}, *self._waiting[1:]]
            if is_lone
            else [opening, *self._waiting]
        )

    def _chunk(self, **fields: Any) -> Any:
        fields.update(self._envelope, object="chat.completion.chunk")
        return _build(_sdk().chunk, fields)
