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
    errors,
    other_endpoints,
    providers,
    responses_reply,
    responses_request,
)
from migrator.verify.standin.answer import FAILURE, Answer, answer
from migrator.verify.standin.markers import markers_in
from migrator.verify.standin.memory import Memory
from migrator.verify.standin.neutral import Json, Rejected, digest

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
    obstacle: str | None = None  # the marker, busy or blocked, that kept the answer back
    is_azure: bool = False
    refused_first: str = ""  # why Responses refused it, if the bridge tried there first
    printed: int = 0  # bytes that were on stdout by then


class StandIn:
    def __init__(self, markers: frozenset[str] = frozenset()) -> None:
        self.exchanges: list[Exchange] = []
        self._markers = markers
        self._memories: dict[str, Memory] = {}
        self._limited: set[str] = set()  # the requests that have met the rate limit

    def handle(self, message: Json) -> Json:
        """From `url` and `body` to `status`, `headers` and `body`."""
        url = urlsplit(message["url"])
        route = _ROUTE.fullmatch(url.path) if message["body"] else None
        exchange = Exchange(
            endpoint=_ENDPOINTS[route[3]] if route else "other",
            host=url.netloc + (route[1] if route else url.path),
            frames=message.get("frames", []),
            caller=message.get("caller", ""),
            is_azure=providers.is_azure(url),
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
        return _http(status, errors.error(exchange.rejection, "invalid_request_error"))

    def _chat(self, body: Json, exchange: Exchange) -> Json:
        exchange.request = chat_request.read(body)
        exchange.stored = bool(body.get("store"))
        markers = self._markers | markers_in(exchange.request)
        exchange.answer = said = answer(exchange.request, markers)
        exchange.obstacle = self._obstacle(exchange, markers)
        if exchange.obstacle:
            return _obstructed(exchange)
        if body.get("stream"):
            return _http(200, chat_reply.chunks(body, said), end="data: [DONE]\n\n")
        if said.failure:
            return _http(500, errors.error(FAILURE, "server_error"))
        return _http(200, chat_reply.completion(body, said))

    def _responses(self, url: SplitResult, body: Json, exchange: Exchange) -> Json:
        providers.check_serves_responses(url, body)
        memory = self._memories.setdefault(url.netloc, Memory(url.netloc))
        request, history = responses_request.read(
            body, memory, keeps_instructions=providers.is_xai(url)
        )
        markers = self._markers | markers_in(request)
        if markers & {"missing", "unsupported"}:
            status = 404 if "missing" in markers else 400
            raise Rejected("The stand-in serves this on Chat Completions only, on purpose.", status)
        exchange.request = providers.as_heeded(url, request)
        exchange.answer = said = answer(exchange.request, markers)
        response = responses_reply.response(body, exchange.request, said, memory.seal)
        if "novel" in markers:
            response["reasoning"] = {"effort": "none"}
        exchange.stored = response["store"]
        exchange.obstacle = self._obstacle(exchange, markers)
        if exchange.obstacle == "busy" and exchange.is_azure and body.get("stream"):
            return _http(200, responses_reply.events_without_output(response, errors.rate_limit()))
        if exchange.obstacle:
            return _obstructed(exchange)
        if not said.failure:
            memory.remember(response, history + said.turns)
        if body.get("stream"):
            return _http(200, responses_reply.events(response, said.failure))
        if said.failure:
            return _http(500, errors.error(FAILURE, "server_error"))
        return _http(200, response)

    def _obstacle(self, exchange: Exchange, markers: frozenset[str]) -> str | None:
        if "blocked" in markers and exchange.is_azure:
            return "blocked"
        if "busy" in markers:
            key = digest([exchange.endpoint, exchange.request])
            if key not in self._limited:
                self._limited.add(key)
                return "busy"
        return None


def _obstructed(exchange: Exchange) -> Json:
    if exchange.obstacle == "blocked":
        return _http(400, errors.blocked_prompt(exchange.endpoint))
    reply = _http(429, errors.rate_limit())
    reply["headers"] |= {"x-should-retry": "true", "retry-after-ms": "1"}
    return reply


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
