"""Chat's chunks, and the Responses events that stand for them.

https://platform.openai.com/docs/api-reference/responses-streaming
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

from migrator.api.results import Shape


class ChunkKind(Enum):
    OPENING = "opening"
    TEXT = "text"
    REFUSAL = "refusal"
    CALL = "tool call"
    FINISH = "finish"
    USAGE = "usage"


EVENT_TYPES = {
    ChunkKind.OPENING: ("response.created",),
    ChunkKind.TEXT: ("response.output_text.delta",),
    ChunkKind.REFUSAL: ("response.refusal.delta",),
    ChunkKind.FINISH: ("response.completed", "response.incomplete"),
}
FAILURE_TYPES = ("response.failed", "error")


@dataclass(frozen=True)
class FromEvent:
    template: str  # with `$event`, and `$calls` for the pieces of tool calls that it holds
    is_set: bool = True  # never `None`


_DELTA = FromEvent("$event.delta")

# Each field's value by kind of chunk. It is `None` for the other kinds.
CHUNK_FIELDS: dict[tuple[Shape, str], dict[ChunkKind, FromEvent | Shape | str | int]] = {
    (Shape.DELTA, "content"): {ChunkKind.OPENING: "", ChunkKind.TEXT: _DELTA},
    (Shape.DELTA, "role"): {ChunkKind.OPENING: "assistant"},
    (Shape.DELTA, "refusal"): {ChunkKind.REFUSAL: _DELTA},
    (Shape.DELTA, "tool_calls"): {ChunkKind.CALL: FromEvent("$calls")},
    (Shape.DELTA, "function_call"): {},
    (Shape.CHUNK_CHOICE, "finish_reason"): {ChunkKind.FINISH: Shape.FINISH},
    (Shape.CHUNK_CHOICE, "index"): dict.fromkeys(ChunkKind, 0),
    (Shape.CHUNK, "usage"): {ChunkKind.USAGE: FromEvent("$event.response.usage", is_set=False)},
}
# Every chunk has these, but only the final event does.
FINAL_FIELDS = ("model", "id", "service_tier")
