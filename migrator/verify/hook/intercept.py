"""Hands model requests to the stand-in, or refuses them, before they reach the network."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Callable
from importlib import import_module
from types import ModuleType
from typing import Any

from . import callers

GAVE_UP = "migrator verify stopped this process: it kept retrying a failed request"

_MODEL_PATH = re.compile(
    r"(/completions|/embeddings|/(v1|openai)/responses|/v1/messages|[gG]enerateContent)/?(\?|$)"
)
_MODEL_HOST = re.compile(
    r"(^|\.)(api\.(openai|anthropic|groq|deepseek)\.com|openai\.azure\.com|openrouter\.ai"
    r"|api\.(x|mistral|together|fireworks|cerebras|perplexity|moonshot)\.ai"
    r"|generativelanguage\.googleapis\.com)$"
)


def _refusal(target: object) -> OSError:
    return ConnectionRefusedError(f"migrator verify does not send model requests: {target}")


def _is_for_a_model(request: Any) -> bool:
    # The SDK marks all its requests with this header, as do Anthropic's and Groq's.
    is_marked, url = "x-stainless-lang" in request.headers, request.url
    return bool(is_marked or _MODEL_PATH.search(url.path) or _MODEL_HOST.search(url.host))


def divert_httpx(httpx: ModuleType, ask: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
    """Works on `httpx` and `httpx2`, above the transport, to cover proxies and aiohttp too."""

    def answer(request: Any, task: int = 0) -> Any:
        is_json = "json" in request.headers.get("content-type", "")
        message = {
            "url": str(request.url),
            "body": request.content.decode() if is_json else "",
            "frames": callers.frames(),
            "caller": f"{os.getpid()} {threading.current_thread().name} {task}",
        }
        reply = ask(message)
        body = httpx.ByteStream(reply["body"].encode())
        return httpx.Response(reply["status"], headers=reply["headers"], stream=body)

    class Diverted:
        def __init__(self, transport: Any) -> None:
            self.transport = transport

        def handle_request(self, request: Any) -> Any:
            if not _is_for_a_model(request):
                return self.transport.handle_request(request)
            request.read()
            return answer(request)

        async def handle_async_request(self, request: Any) -> Any:
            if not _is_for_a_model(request):
                return await self.transport.handle_async_request(request)
            await request.aread()
            return answer(request, import_module("anyio").get_current_task().id)

    def diverting(choose: Any) -> Any:
        def transport_for_url(client: Any, url: Any) -> Any:
            transport = choose(client, url)
            # These stay in the process: they are the program's test doubles, or its own web app.
            local = (httpx.MockTransport, httpx.ASGITransport, httpx.WSGITransport)
            is_test_client = type(transport).__module__ == "starlette.testclient"
            is_local = isinstance(transport, local) or is_test_client
            return transport if is_local else Diverted(transport)

        return transport_for_url

    for client in (httpx.Client, httpx.AsyncClient):
        client._transport_for_url = diverting(client._transport_for_url)


def guard_http_client(http_client: ModuleType) -> None:
    """Covers `urllib` and `requests`."""
    put_request = http_client.HTTPConnection.putrequest

    def guarded(connection: Any, method: str, url: str, *args: Any, **kwargs: Any) -> Any:
        if _MODEL_PATH.search(url):
            raise _refusal(url)
        return put_request(connection, method, url, *args, **kwargs)

    http_client.HTTPConnection.putrequest = guarded


def guard_aiohttp(aiohttp: ModuleType) -> None:
    request = aiohttp.ClientSession._request

    async def guarded(session: Any, method: str, url: Any, **kwargs: Any) -> Any:
        if _MODEL_PATH.search(str(url)):
            raise _refusal(url)
        return await request(session, method, url, **kwargs)

    aiohttp.ClientSession._request = guarded


def guard_lookups(event: str, args: tuple[Any, ...]) -> None:
    """An audit hook, for any other way to a provider, such as a WebSocket."""
    if event == "socket.getaddrinfo":
        host = args[0].decode() if isinstance(args[0], bytes) else args[0]
        if _MODEL_HOST.search(host or ""):
            raise _refusal(host)
