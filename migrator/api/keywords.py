"""What a Chat request is made of: its methods, its messages, and a row for each keyword.

https://platform.openai.com/docs/api-reference/responses/create

https://platform.openai.com/docs/guides/migrate-to-responses
"""

from dataclasses import dataclass
from enum import Enum, auto

from migrator.api.sdk import FIRST_SDK

REQUESTS = ("create", "parse", "stream")
STORED_METHODS = ("retrieve", "list", "update", "delete")
VIEWS = ("with_raw_response", "with_streaming_response")
INSTRUCTOR_METHODS = ("create_with_completion", "create_partial", "create_iterable")
LOOK_ALIKE_METHODS = ("acreate",)
METHODS = (*REQUESTS, *INSTRUCTOR_METHODS, *STORED_METHODS, *LOOK_ALIKE_METHODS)
BRIDGED_METHODS = ("create", "parse")  # the bridge leaves the others to Chat

ROLES = frozenset({"system", "developer", "user", "assistant", "tool", "function"})
MESSAGE_KEYS = frozenset({"role", "content", "tool_calls", "tool_call_id", "name"})
TOOL_TURN_KEYS = ("tool_calls", "tool_call_id")  # no input item has these

# Each part's `type`, and what it becomes.
CONTENT_PARTS = {"text": "input_text", "image_url": "input_image", "file": "input_file"}
ASSISTANT_TEXT = "output_text"

TOKEN_CAP = "max_output_tokens"
MIN_TOKEN_CAP = 16

LEGACY_FUNCTIONS = ("functions", "function_call")
# Tracing wrappers take these, and send them to neither endpoint.
TRACING_KEYWORDS = {
    "langfuse": ("name", "trace_id", "parent_observation_id", "langfuse_prompt"),
    "langsmith": ("langsmith_extra",),
}


class Conversion(Enum):
    SAME = auto()
    MOVED = auto()  # to its `path`, with its value as it is
    RESHAPED = auto()  # to its `path`, with a rule of its own for the value
    NONE = auto()  # no equivalent: it goes if it is idle, and else holds the flow


@dataclass(frozen=True)
class Keyword:
    conversion: Conversion
    path: tuple[str, ...] = ()  # the new keyword, and the key in it if that takes a dict
    idle: tuple[object, ...] = (None,)
    sdk: str = FIRST_SDK
    is_on_responses: bool = False  # it changes, although Responses has a keyword of this name

    @property
    def becomes(self) -> str:
        return self.path[0] if self.path else ""


def _each(names: str, keyword: Keyword) -> dict[str, Keyword]:
    return dict.fromkeys(names.split(), keyword)


KEYWORDS: dict[str, Keyword] = {
    **_each("model temperature top_p store stream parallel_tool_calls", Keyword(Conversion.SAME)),
    **_each("metadata timeout extra_headers extra_query", Keyword(Conversion.SAME)),
    "user": Keyword(Conversion.SAME),
    "service_tier": Keyword(Conversion.SAME, sdk="1.75.0"),
    **_each("safety_identifier prompt_cache_key", Keyword(Conversion.SAME, sdk="1.98.0")),
    "prompt_cache_retention": Keyword(Conversion.SAME, sdk="2.8.0"),
    "moderation": Keyword(Conversion.SAME, sdk="2.41.0"),
    "prompt_cache_options": Keyword(Conversion.SAME, sdk="2.45.0"),
    **_each("max_tokens max_completion_tokens", Keyword(Conversion.MOVED, (TOKEN_CAP,))),
    "verbosity": Keyword(Conversion.MOVED, ("text", "verbosity"), sdk="1.99.5"),
    "reasoning_effort": Keyword(Conversion.MOVED, ("reasoning", "effort")),
    "response_format": Keyword(Conversion.RESHAPED, ("text", "format")),
    "messages": Keyword(Conversion.RESHAPED, ("input",)),
    "tools": Keyword(Conversion.RESHAPED, ("tools",), is_on_responses=True),
    "tool_choice": Keyword(Conversion.RESHAPED, ("tool_choice",), is_on_responses=True),
    "stream_options": Keyword(Conversion.RESHAPED, is_on_responses=True),
    "n": Keyword(Conversion.NONE, idle=(None, 1)),
    **_each("frequency_penalty presence_penalty", Keyword(Conversion.NONE, idle=(None, 0))),
    "logprobs": Keyword(Conversion.NONE, idle=(None, False)),
    "modalities": Keyword(Conversion.NONE, idle=(None, "text")),
    **_each("stop seed logit_bias prediction audio web_search_options", Keyword(Conversion.NONE)),
    **_each("functions function_call", Keyword(Conversion.NONE)),
    # One is opaque, and the other does nothing without an `include`.
    **_each("extra_body top_logprobs", Keyword(Conversion.NONE, is_on_responses=True)),
}


def having(conversion: Conversion) -> frozenset[str]:
    return frozenset(name for name, row in KEYWORDS.items() if row.conversion is conversion)


# Dropping the deprecated form of tools would take the tools away.
DROPPABLE = having(Conversion.NONE).difference(LEGACY_FUNCTIONS)
_CHANGED = frozenset(KEYWORDS) - having(Conversion.SAME)
CHAT_ONLY = frozenset(name for name in _CHANGED if not KEYWORDS[name].is_on_responses)
