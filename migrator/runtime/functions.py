"""The old `functions=`, by way of `tools=`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from .fallback import _require
from .messages import _as_dict


def _functions_as_tools(chat: Mapping[str, Any]) -> dict[str, Any]:
    """The same request to Chat, with tools in place of any functions."""
    modern = {**chat, "messages": _with_call_ids(chat["messages"])}
    if not chat.get("functions"):
        return modern
    for key in ("tools", "tool_choice", "parallel_tool_calls"):
        _require(key not in chat, f"'functions' is given with {key!r}")
    functions = modern.pop("functions")
    modern["tools"] = [{"type": "function", "function": each} for each in functions]
    modern["parallel_tool_calls"] = False  # a reply has room for one call
    choice = modern.pop("function_call", None)
    if isinstance(choice, str):
        modern["tool_choice"] = choice
    elif choice is not None:
        modern["tool_choice"] = {"type": "function", "function": choice}
    return modern


def _with_call_ids(messages: Iterable[Any]) -> list[Mapping[str, Any]]:
    """A function's result belongs to the call just before it, and neither has an id."""
    unpaired = "a function's call and its result do not follow each other"
    modern: list[Mapping[str, Any]] = []
    open_call = None
    for position, message in enumerate(map(_as_dict, messages)):
        is_result = message["role"] == "function"
        _require(is_result == (open_call is not None), unpaired)
        if is_result:
            content = message.get("content") or ""
            message = {"role": "tool", "tool_call_id": open_call, "content": content}
            open_call = None
        elif function := message.get("function_call"):
            _require(not message.get("tool_calls"), "a message has both kinds of call")
            open_call = f"call_function_{position}"
            call = {"id": open_call, "type": "function", "function": function}
            message = {**message, "function_call": None, "tool_calls": [call]}
        modern.append(message)
    _require(open_call is None, unpaired)
    return modern


def _call_as_function(message: dict[str, Any]) -> dict[str, Any]:
    """A message or a delta, as Chat gives it to a request with `functions=`."""
    old = dict(message)
    if calls := old.pop("tool_calls", None):
        old["function_call"] = calls[0]["function"]
    return old


def _reason_as_function(finish_reason: str | None) -> str | None:
    return "function_call" if finish_reason == "tool_calls" else finish_reason
