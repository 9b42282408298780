"""The stand-in's front door: takes a request as the hook sends it, and keeps a record of it."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import SplitResult, urlsplit

from migrator.verify.standin import (
    chat_reply,
    chat_request,
    other_endpoints,
    providers,
    responses_reply,
    responses_request,
)
from migrator.verify.standin.answer import FAILURE, Answer, answer
from migrator.verify.standin.memory import Memory
from migrator.verify.standin.neutral import Json, Rejected

_ENDPOINTS = {"chat/completions": "chat", "responses": "responses"}
_ROUTE = re.compile(r"(.*?)(?:/deployments/([^/]+))?/(chat/completions|responses)/?")


@dataclass
class Exchange:
    """One request, and what became of it."""

    endpoint: str  # chat, responses or other
    host: str  # with the base path
    frames: list[Any]  # the caller's stack, innermost first, as file, line and a cell's source
    caller: str  # tells processes, threads and tasks apart
    request: Json = field(default_factory=dict)  # neutral; empty if it was rejected
    stored: bool = False
    rejection: str | None = None
    null_content: bool = False  # whether that is what it was rejected for
    answer: Answer | None = None
    printed: int = 0  # bytes that were on stdout by then


class StandIn:
    def __init__(self, markers: frozenset[str] = frozenset()) -> None:
        self.exchanges: list[Exchange] = []
        self._markers = markers
        self._memory = Memory()

    def handle(self, message: Json) -> Json:
        """From `url` and `body` to `status`, `headers` and `body`."""
        url = urlsplit(message["url"])
        route = _ROUTE.fullmatch(url.path) if message["body"] else None
        exchange = Exchange(
            endpoint=_ENDPOINTS[route[3]] if route else "other",
            host=url.netloc + (route[1] if route else url.path),
            frames=message.get("frames", []),
            caller=message.get("caller", ""),
            printed=message.get("printed", 0),
        )
        self.exchanges.append(exchange)
        try:
            body = json.loads(message["body"] or "{}")
            if not route:
                exchange.request = body
                return _http(200, other_endpoints.reply(url.path, body))
            if exchange.endpoint == "chat":
                # Azure picks the model by the deployment in the path, whatever the body says.
                return self._chat({**body, "model": route[2] or body.get("model")}, exchange)
            return self._responses(url, body, exchange)
        except Rejected as rejection:
            exchange.rejection, status = str(rejection), rejection.status
            exchange.null_content = isinstance(rejection, chat_request.NullContent)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            exchange.rejection, status = f"The request is malformed ({error!r}).", 400
        return _error(status, "invalid_request_error", exchange.rejection)

    def _chat(self, body: Json, exchange: Exchange) -> Json:
        exchange.request = chat_request.read(body)
        exchange.stored = bool(body.get("store"))
        exchange.answer = said = answer(exchange.request, self._markers)
        if body.get("stream"):
            return _http(200, chat_reply.chunks(body, said), end="data: [DONE]\n\n")
        if said.failure:
            return _error(500, "server_error", FAILURE)
        return _http(200, chat_reply.completion(body, said))

    def _responses(self, url: SplitResult, body: Json, exchange: Exchange) -> Json:
        providers.check_serves_responses(url, body)
        exchange.request, history = responses_request.read(
            body, self._memory, keeps_instructions=providers.is_xai(url)
        )
        exchange.answer = said = answer(exchange.request, self._markers)
        response = responses_reply.response(body, exchange.request, said)
        exchange.stored = response["store"]
        if not said.failure:
            self._memory.remember(response, history + said.turns)
        if body.get("stream"):
            return _http(200, responses_reply.events(response, said.failure))
        if said.failure:
            return _error(500, "server_error", FAILURE)
        return _http(200, response)


def _error(status: int, kind: str, message: str) -> Json:
    return _http(status, {"error": {"message": message, "type": kind, "param": None, "code": None}})


def _http(status: int, payload: Json | list[Json], end: str = "") -> Json:
    if isinstance(payload, dict):
        kind, body = "application/json", json.dumps(payload)
    else:
        kind, body = "text/event-stream", "".join(map(_server_sent, payload)) + end
    # A retry would get the same answer, after the SDK's pause.
    headers = {"content-type": kind, "x-should-retry": "false", "x-request-id": "req_stand_in"}
    return {"status": status, "headers": headers, "body": body}


def _server_sent(event: Json) -> str:
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"
