"""The entry point."""

from __future__ import annotations

import functools
import types
from collections.abc import Callable, Iterator
from typing import Any, Protocol, TypeVar, overload

from openai.resources.chat import AsyncChat, AsyncCompletions, Chat, Completions

from .completions import _to_completion
from .fallback import _falling_back, _log_chat, _NeedsChat
from .request import _Request
from .sdk import _is_from_sdk, _require_unwatched, _sdk
from .streams import _to_async_stream, _to_stream

_T_co = TypeVar("_T_co", covariant=True)


class _Creates(Protocol):
    @property
    def create(self) -> Any: ...


class _HasChat(Protocol[_T_co]):
    @property
    def chat(self) -> _T_co: ...


_T = TypeVar("_T", bound=_Creates)


# Invariant, or mypy would join a union of clients to `object`.
class _HasCompletions(Protocol[_T]):
    completions: _T


@overload
def via_responses(client: _HasChat[Chat] | types.ModuleType) -> Completions: ...
@overload
def via_responses(client: _HasChat[AsyncChat]) -> AsyncCompletions: ...
@overload
def via_responses(
    client: _HasChat[Chat | AsyncChat],
) -> Completions | AsyncCompletions: ...
@overload
def via_responses(client: _HasChat[_HasCompletions[_T]]) -> _T: ...
@overload
def via_responses(client: Any) -> Any: ...
def via_responses(client: Any) -> Any:
    """Stands for `client.chat.completions`, and uses Responses wherever it can."""
    completions = client.chat.completions
    if _is_from_sdk(completions):
        return _Bridge(completions)
    _log_chat("the client is not the openai SDK's")
    return completions


class _Bridge:
    """Chat's resource, with `create` and `parse` routed."""

    _completions: Any = None

    def __init__(self, completions: Any) -> None:
        self._completions = completions

    def __getattr__(self, name: str) -> Any:
        chat_method = getattr(self._completions, name)
        if name not in ("create", "parse"):
            return chat_method
        try:
            _sdk()
            client = self._completions._client
            _require_unwatched(chat_method, client.responses.create)
        except _NeedsChat as reason:
            _log_chat(str(reason))
            return chat_method
        is_async = type(self._completions).__name__ == "AsyncCompletions"
        route = _routed_async if is_async else _routed
        return functools.wraps(chat_method)(route(client, name, chat_method))


def _routed(client: Any, name: str, chat_method: Any) -> Callable[..., Any]:
    def method(**keywords: Any) -> Any:
        keywords = _repeatable(keywords)
        try:
            request = _Request(client, name, keywords)
            with request.sending():
                reply = client.responses.create(**request.keywords)
                if request.is_stream:
                    return _to_stream(reply, request.asked, client)
                completion = _to_completion(reply, request.asked)
            return request.result(completion)
        except _NeedsChat as reason:
            refusal = _falling_back(reason)
        with refusal:
            return chat_method(**keywords)

    return method


def _routed_async(client: Any, name: str, chat_method: Any) -> Callable[..., Any]:
    async def method(**keywords: Any) -> Any:
        keywords = _repeatable(keywords)
        try:
            request = _Request(client, name, keywords)
            with request.sending():
                reply = await client.responses.create(**request.keywords)
                if request.is_stream:
                    return await _to_async_stream(reply, request.asked, client)
                completion = _to_completion(reply, request.asked)
            return request.result(completion)
        except _NeedsChat as reason:
            refusal = _falling_back(reason)
        with refusal:
            return await chat_method(**keywords)

    return method


def _repeatable(keywords: dict[str, Any]) -> dict[str, Any]:
    """With a list for each generator, so that the request can be sent twice."""
    lists = {
        key: list(keywords[key])
        for key in ("messages", "tools", "functions")
        if isinstance(keywords.get(key), Iterator)
    }
    return {**keywords, **lists}
