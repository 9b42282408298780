"""What each read of a result becomes: `(shape, attribute) -> (shape, change)`.

Choices, a choice and its message have no counterpart, so the `Response` stands for all three and
the steps between them vanish. That is why every alias works with no rule of its own.
https://platform.openai.com/docs/api-reference/responses/object

https://platform.openai.com/docs/api-reference/responses-streaming
"""

from enum import Enum, auto
from typing import NamedTuple

FIRST = "[0]"
FUNCTION_CALLS = '[item for item in $response.output if item.type == "function_call"]'
HAS_FUNCTION_CALLS = 'any(item.type == "function_call" for item in $response.output)'
_REFUSAL = (
    'next((part.refusal for item in $response.output if item.type == "message" '
    'for part in item.content if part.type == "refusal"), None)'
)

DUMPS = ("model_dump", "to_dict", "dict")
JSON_DUMPS = ("model_dump_json", "to_json", "json")


# The fields of a Response or its usage that no row names, and those that only xAI gives.
OTHER_FIELDS = (
    "background", "conversation", "created_at", "error", "incomplete_details", "instructions",
    "max_output_tokens", "output", "output_text", "output_parsed", "prompt", "reasoning", "status",
    "store", "temperature", "text", "tool_choice", "tools", "top_p", "truncation", "type", "usage",
    "user", "input_tokens", "output_tokens", "input_tokens_details", "output_tokens_details",
    "name", "call_id", "arguments", "cost_in_usd_ticks",
)  # fmt: skip

# The reasons for a reply that was cut off, and their names in `incomplete_details`.
CUT_OFF = {"length": "max_output_tokens", "content_filter": "content_filter"}
FINISH_REASONS = ("stop", "tool_calls", *CUT_OFF)
# What Chat's `parse` raises for them, and Responses never does.
CUT_OFF_ERRORS = ("LengthFinishReasonError", "ContentFilterFinishReasonError")

UNFILLED_FIELDS = (
    *("system_fingerprint", "annotations", "obfuscation"),
    *("prompt_filter_results", "content_filter_results"),  # Azure
    *("citations", "num_sources_used"),  # xAI
    *("audio_tokens", "text_tokens", "image_tokens"),
    *("accepted_prediction_tokens", "rejected_prediction_tokens"),
    # A stream's HTTP response is the one that Responses sent.
    *("iter_lines", "iter_text", "iter_bytes", "aiter_lines", "aiter_text", "aiter_bytes"),
)
# What the bridge's objects have, beside the rows of `results`. The last are pydantic's methods.
FILLED_FIELDS = (
    "id|model|created|object|service_tier|metadata|response|logprobs|audio|role|content|refusal"
    "|tool_calls|function_call|reasoning_content|aclose|copy|get|_.*|model_.*"
)
CHAT_ONLY_KEYWORDS = ("moderation",)  # its result has no place in the bridge's reply
FAILURE_TYPES = ("response.failed", "error")
# Every chunk has these, but only the final event does.
FINAL_FIELDS = ("model", "id", "service_tier")

TYPES_PACKAGE = "openai.types.responses"
CHAT_TYPE_HOMES = ("openai.types", "openai.resources.chat")  # editors offer the second too


class Shape(Enum):
    RAW = "raw response"
    COMPLETION = "result"
    CHOICES = "list of choices"
    CHOICE = "choice"
    MESSAGE = "reply message"
    CONTENT = "text"
    FINISH = "`finish_reason`"
    TOOL_CALLS = "`tool_calls`"
    TOOL_CALL = "tool call"
    TOOL_TYPE = "tool call's `type`"
    FUNCTION = "tool call's `function`"
    USAGE = "`usage`"
    INPUT_DETAILS = "`prompt_tokens_details`"
    OUTPUT_DETAILS = "`completion_tokens_details`"
    CHUNK = "chunk"
    CHUNK_CHOICES = "chunk's `choices`"
    CHUNK_CHOICE = "chunk's choice"
    DELTA = "delta"


class Change(Enum):
    SAME = auto()
    VANISH = auto()
    RENAME = auto()
    TEMPLATE = auto()  # with `$response`
    SEARCH = auto()  # a template that goes through the output


class Row(NamedTuple):
    change: Change
    text: str = ""
    gives: Shape | None = None
    sdk: str | None = None


def _same(shape: Shape, names: str) -> dict[tuple[Shape, str], Row]:
    return {(shape, name): Row(Change.SAME) for name in names.split()}


def _vanishes(gives: Shape) -> Row:
    return Row(Change.VANISH, gives=gives)


ROWS: dict[tuple[Shape, str], Row] = {
    **_same(Shape.RAW, "headers request_id status_code elapsed retries_taken http_version"),
    **_same(Shape.COMPLETION, "id model service_tier _request_id close __aiter__ __iter__"),
    (Shape.COMPLETION, "choices"): _vanishes(Shape.CHOICES),
    (Shape.COMPLETION, "usage"): Row(Change.SAME, gives=Shape.USAGE),
    (Shape.COMPLETION, "created"): Row(Change.TEMPLATE, "int($response.created_at)"),
    (Shape.CHOICES, FIRST): _vanishes(Shape.CHOICE),
    (Shape.CHOICE, "message"): _vanishes(Shape.MESSAGE),
    (Shape.CHOICE, "finish_reason"): _vanishes(Shape.FINISH),
    (Shape.CHOICE, "index"): Row(Change.TEMPLATE, "0"),
    (Shape.MESSAGE, "content"): Row(Change.RENAME, "output_text", Shape.CONTENT),
    (Shape.MESSAGE, "parsed"): Row(Change.RENAME, "output_parsed"),
    (Shape.MESSAGE, "role"): Row(Change.TEMPLATE, '"assistant"'),
    (Shape.MESSAGE, "refusal"): Row(Change.SEARCH, _REFUSAL),
    (Shape.MESSAGE, "tool_calls"): Row(Change.SEARCH, FUNCTION_CALLS, Shape.TOOL_CALLS),
    (Shape.TOOL_CALLS, FIRST): Row(Change.SAME, gives=Shape.TOOL_CALL),
    (Shape.TOOL_CALL, "id"): Row(Change.RENAME, "call_id"),
    (Shape.TOOL_CALL, "type"): Row(Change.TEMPLATE, '"function"', Shape.TOOL_TYPE),
    (Shape.TOOL_CALL, "function"): _vanishes(Shape.FUNCTION),
    **_same(Shape.FUNCTION, "name arguments parsed_arguments"),
    **_same(Shape.USAGE, "total_tokens"),
    (Shape.USAGE, "prompt_tokens"): Row(Change.RENAME, "input_tokens"),
    (Shape.USAGE, "completion_tokens"): Row(Change.RENAME, "output_tokens"),
    (Shape.USAGE, "prompt_tokens_details"): Row(
        Change.RENAME, "input_tokens_details", Shape.INPUT_DETAILS, "1.66.5"
    ),
    (Shape.USAGE, "completion_tokens_details"): Row(
        Change.RENAME, "output_tokens_details", Shape.OUTPUT_DETAILS
    ),
    **_same(Shape.INPUT_DETAILS, "cached_tokens"),
    (Shape.INPUT_DETAILS, "cache_write_tokens"): Row(Change.SAME, sdk="2.45.0"),
    **_same(Shape.OUTPUT_DETAILS, "reasoning_tokens"),
    # A chunk's leaves depend on its kind: see `streams`.
    (Shape.CHUNK, "choices"): _vanishes(Shape.CHUNK_CHOICES),
    (Shape.CHUNK, "usage"): Row(Change.SAME, gives=Shape.USAGE),
    (Shape.CHUNK_CHOICES, FIRST): _vanishes(Shape.CHUNK_CHOICE),
    (Shape.CHUNK_CHOICE, "delta"): _vanishes(Shape.DELTA),
}
# Not a row, since it is this only in the reply to a request with the deprecated `functions`.
FUNCTION_CALL = Row(
    Change.SEARCH, 'next((item for item in $response.output if item.type == "function_call"), None)'
)
# The keys that every dump has, and that mean what the attribute does.
KEYED_FIELDS: dict[Shape, tuple[str, ...]] = {
    Shape.COMPLETION: ("id", "model", "created", "choices", "usage"),
    Shape.CHOICES: (FIRST,),
    Shape.CHOICE: ("message", "finish_reason"),
    Shape.MESSAGE: ("content",),
    Shape.USAGE: ("prompt_tokens", "completion_tokens", "total_tokens"),
}


def renamed(shape: Shape) -> dict[str, str]:
    """The fields of this shape that only change their name."""
    rows = ((name, row) for (owner, name), row in ROWS.items() if owner is shape)
    return {name: row.text for name, row in rows if row.change is Change.RENAME}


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


class FromEvent(NamedTuple):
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


def _each(names: str, new: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), new)


RESULT_TYPES = {
    **_each("ChatCompletion Choice ChatCompletionMessage", "Response"),
    **_each("ParsedChatCompletion ParsedChoice ParsedChatCompletionMessage", "ParsedResponse"),
    **_each(
        "ChatCompletionMessageToolCall ChatCompletionMessageFunctionToolCall Function "
        "ChatCompletionMessageToolCallUnion",
        "ResponseFunctionToolCall",
    ),
    "ChatCompletionChunk": "ResponseStreamEvent",
    "CompletionUsage": "ResponseUsage",
}
INPUT_TYPES = {
    "ChatCompletionMessageParam": "ResponseInputItemParam",
    **_each(
        "ChatCompletionUserMessageParam ChatCompletionSystemMessageParam "
        "ChatCompletionDeveloperMessageParam ChatCompletionAssistantMessageParam",
        "EasyInputMessageParam",
    ),
    "ChatCompletionToolMessageParam": "ResponseInputItemParam",
    **_each(
        "ChatCompletionToolParam ChatCompletionFunctionToolParam ChatCompletionToolUnionParam",
        "FunctionToolParam",
    ),
    "ChatCompletionContentPartParam": "ResponseInputContentParam",
    "ChatCompletionContentPartTextParam": "ResponseInputTextParam",
    "ChatCompletionContentPartImageParam": "ResponseInputImageParam",
}
