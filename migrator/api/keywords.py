"""Chat's keywords, one row each.

https://platform.openai.com/docs/api-reference/responses/create
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto

from migrator.api.sdk import FIRST_SDK

TOKEN_CAP = "max_output_tokens"
MIN_TOKEN_CAP = 16


class Fate(Enum):
    SAME = auto()
    RENAMED = auto()
    RESHAPED = auto()  # by a rule of its own
    NONE = auto()  # no equivalent: it goes if it is idle, and else holds the flow


@dataclass(frozen=True)
class Keyword:
    fate: Fate
    becomes: str = ""
    idle: tuple[object, ...] = (None,)
    sdk: str = FIRST_SDK
    is_on_responses: bool = False  # it changes, although Responses has a keyword of this name


def _each(names: str, keyword: Keyword) -> dict[str, Keyword]:
    return dict.fromkeys(names.split(), keyword)


KEYWORDS: dict[str, Keyword] = {
    **_each("model temperature top_p store stream parallel_tool_calls", Keyword(Fate.SAME)),
    **_each("metadata timeout extra_headers extra_query", Keyword(Fate.SAME)),
    "user": Keyword(Fate.SAME),
    "service_tier": Keyword(Fate.SAME, sdk="1.75.0"),
    **_each("safety_identifier prompt_cache_key", Keyword(Fate.SAME, sdk="1.98.0")),
    "prompt_cache_retention": Keyword(Fate.SAME, sdk="2.8.0"),
    "moderation": Keyword(Fate.SAME, sdk="2.41.0"),
    "prompt_cache_options": Keyword(Fate.SAME, sdk="2.45.0"),
    **_each("max_tokens max_completion_tokens", Keyword(Fate.RENAMED, TOKEN_CAP)),
    "messages": Keyword(Fate.RESHAPED, "input"),
    "response_format": Keyword(Fate.RESHAPED, "text"),
    "verbosity": Keyword(Fate.RESHAPED, "text", sdk="1.99.5"),
    "reasoning_effort": Keyword(Fate.RESHAPED, "reasoning"),
    "tools": Keyword(Fate.RESHAPED, "tools", is_on_responses=True),
    "tool_choice": Keyword(Fate.RESHAPED, "tool_choice", is_on_responses=True),
    "stream_options": Keyword(Fate.RESHAPED, is_on_responses=True),
    "n": Keyword(Fate.NONE, idle=(None, 1)),
    **_each("frequency_penalty presence_penalty", Keyword(Fate.NONE, idle=(None, 0))),
    "logprobs": Keyword(Fate.NONE, idle=(None, False)),
    "modalities": Keyword(Fate.NONE, idle=(None, "text")),
    **_each("stop seed logit_bias prediction audio web_search_options", Keyword(Fate.NONE)),
    **_each("functions function_call", Keyword(Fate.NONE)),
    # One is opaque, and the other does nothing without an `include`.
    **_each("extra_body top_logprobs", Keyword(Fate.NONE, is_on_responses=True)),
}

LEGACY_FUNCTIONS = ("functions", "function_call")
# Tracing wrappers take these, and send them to neither endpoint.
TRACING_KEYWORDS = {
    "langfuse": ("name", "trace_id", "parent_observation_id", "langfuse_prompt"),
    "langsmith": ("langsmith_extra",),
}


def having(fate: Fate) -> frozenset[str]:
    return frozenset(name for name, row in KEYWORDS.items() if row.fate is fate)


# Dropping the deprecated form of tools would take the tools away.
DROPPABLE = having(Fate.NONE).difference(LEGACY_FUNCTIONS)
CHAT_ONLY = frozenset(
    name for name, row in KEYWORDS.items() if row.fate is not Fate.SAME and not row.is_on_responses
)
