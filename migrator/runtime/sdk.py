"""The SDK. It is imported late, since a test may have put a stub in its place."""

from __future__ import annotations

import functools
import re
import threading
import types
from typing import Any

from .fallback import _NeedsChat, _require

# The oldest on which the bridge is tested.
_OLDEST_SDK = (1, 66, 5)
_loading = threading.Lock()


class _Sdk:
    """All that the bridge takes from `openai`, its private names included."""

    def __init__(self) -> None:
        import openai
        from openai import _models
        from openai.lib import _parsing
        from openai.types.chat import (
            ChatCompletion,
            ChatCompletionChunk,
            completion_create_params,
        )
        from openai.types.responses import response_create_params

        self.openai = openai
        self.version = tuple(map(int, re.findall(r"\d+", openai.__version__)[:3]))
        self.add_request_id = _models.add_request_id
        self.check_parsed_tools = _parsing.validate_input_tools
        self.response_format_of = _parsing.type_to_response_format_param
        self.parse_completion = _parsing.parse_chat_completion
        self.chat_keywords = _keywords_of(
            completion_create_params.CompletionCreateParamsStreaming
        )
        self.responses_keywords = _keywords_of(
            response_create_params.ResponseCreateParamsStreaming
        )
        self.completion = ChatCompletion
        self.chunk = ChatCompletionChunk
        for model in (self.completion, self.chunk):
            if hasattr(model, "model_rebuild"):
                model.model_rebuild()  # else on first use, which threads cannot share


def _keywords_of(parameters: type) -> set[str]:
    options = ("extra_body", "extra_headers", "extra_query", "timeout")
    return {*parameters.__annotations__, *options}


@functools.lru_cache(maxsize=None)
def _installed_sdk() -> _Sdk | None:
    with _loading:
        try:
            return _Sdk()
        except (ImportError, AttributeError):
            return None


def _sdk() -> _Sdk:
    sdk = _installed_sdk()
    if sdk is None or sdk.version < _OLDEST_SDK:
        raise _NeedsChat("this version of openai is not supported")
    return sdk


def _build(model: Any, fields: dict[str, Any]) -> Any:
    """An SDK object. Validating is ten times as fast as constructing."""
    try:
        return model.model_validate(fields)
    except (AttributeError, ValueError):  # pydantic 1, or a value newer than the SDK
        return model.construct(**fields)


class _Fields(dict):  # type: ignore[type-arg]
    """Reads an object and a dict alike. A field that is absent is None."""

    def __getattr__(self, name: str) -> Any:
        return _readable(self.get(name))


def _readable(value: Any) -> Any:
    """If threads race to its first use, the SDK may leave items as dicts."""
    if isinstance(value, list):
        return [_readable(each) for each in value]
    if isinstance(value, dict) or hasattr(type(value), "model_dump"):
        return _Fields(value)
    return value


def _is_from_sdk(completions: object) -> bool:
    kind = type(completions)  # a mock can fake `isinstance`
    is_resource = kind.__module__.startswith("openai.resources.")
    return is_resource and kind.__name__ in ("Completions", "AsyncCompletions")


def _require_unwatched(chat_method: object, responses_method: object) -> None:
    """Whoever has wrapped Chat's method expects the call, unless it wrapped both."""
    package = _package_of(chat_method)
    if package != "openai":
        _require(package not in ("unittest", "mock"), "Chat's method is a mock")
        is_shared = package == _package_of(responses_method)
        _require(is_shared, "Chat's method is wrapped, and that of Responses is not")


def _package_of(method: Any) -> str:
    """Whose code a call runs first. `functools.wraps` and proxies cannot hide that."""
    if type(method) is types.MethodType:
        method = method.__func__
    is_function = type(method) is types.FunctionType
    module = (
        method.__globals__.get("__name__") if is_function else type(method).__module__
    )
    if is_function and hasattr(method, "assert_called"):  # made by `autospec`
        module = "mock"
    return str(module).partition(".")[0]
