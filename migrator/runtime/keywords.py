"""Chat's keywords as those of Responses."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .messages import _as_dict, to_input_items

# Where each keyword goes: the new keyword, and the key in it if that takes a dict.
_PATHS = {
    "max_completion_tokens": ("max_output_tokens", ""),
    "max_tokens": ("max_output_tokens", ""),
    "reasoning_effort": ("reasoning", "effort"),
    "response_format": ("text", "format"),
    "verbosity": ("text", "verbosity"),
}

# The keywords with no equivalent, and the values with which each does nothing.
_IDLE_VALUES: dict[str, list[Any]] = {
    "audio": [],
    "extra_body": [{}],
    "frequency_penalty": [0],
    "function_call": [],
    "functions": [[], ()],
    "logit_bias": [{}],
    "logprobs": [False],
    "modalities": [["text"], ("text",)],
    "n": [1],
    "prediction": [],
    "presence_penalty": [0],
    "seed": [],
    "stop": [[], ()],
    "top_logprobs": [],
    "web_search_options": [],
}


def to_responses_keywords(
    store_by_default: bool = False, /, **chat: Any
) -> dict[str, Any]:
    """Chat keywords as Responses keywords. Raises on one that has no equivalent."""
    keywords: dict[str, Any] = {"store": store_by_default}
    for key, value in _given(chat).items():
        if key in _IDLE_VALUES:
            if value not in _IDLE_VALUES[key]:
                raise ValueError(f"Responses has no equivalent of {key!r}")
        elif key == "messages":
            keywords["input"] = to_input_items(value)
        elif key == "tools":
            keywords["tools"] = to_tools(value)
        elif key == "tool_choice":
            keywords["tool_choice"] = to_tool_choice(value)
        elif key == "response_format" and isinstance(value, type):
            keywords["text_format"] = value
        elif key != "stream_options":  # the last event always has the usage
            name, inner = _PATHS.get(key, (key, ""))
            value = to_text_format(value) if key == "response_format" else value
            keywords[name] = (
                {**keywords.get(name, {}), inner: value} if inner else value
            )
    return keywords


def _given(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords that say something. `timeout=None` does: it waits for ever."""
    return {
        key: value
        for key, value in keywords.items()
        if (value is not None or key == "timeout")
        and type(value).__name__ not in ("NotGiven", "Omit")
    }


def to_tools(tools: Any) -> Any:
    """Chat tools as Responses tools, no stricter than they were."""
    if not tools:
        return tools
    converted = []
    for tool in map(_as_dict, tools):
        if tool["type"] != "function":
            raise ValueError(f"Cannot convert a tool of type {tool['type']!r}")
        function: Any = _as_dict(tool["function"])
        flat: Any = {"type": "function", "name": function["name"]}
        if "description" in function:
            flat["description"] = function["description"]
        flat["parameters"] = function.get("parameters")
        flat["strict"] = bool(function.get("strict"))
        if type(function).__name__ == "PydanticFunctionTool":
            # `parse` reads the arguments into the model that this dict carries.
            from openai.lib._tools import ResponsesPydanticFunctionTool

            flat = ResponsesPydanticFunctionTool(flat, function.model)
        converted.append(flat)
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
        schema = response_format["json_schema"]
        return {"type": "json_schema", **schema, "strict": bool(schema.get("strict"))}
    return response_format
