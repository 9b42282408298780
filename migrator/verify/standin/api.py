"""Takes a request as the hook sends it, routes it to an endpoint, and keeps a record of it."""

import json
import re
from dataclasses import dataclass, field
from random import Random
from typing import Any
from urllib.parse import SplitResult, urlsplit

from migrator.verify.standin import chat, providers, responses_reply, responses_request
from migrator.verify.standin.answer import FAILURE, Answer, answer, markers_in
from migrator.verify.standin.neutral import Json, Rejected, digest
from migrator.verify.standin.responses_request import Memory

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
                return _http(200, reply(url.path, body))
            if exchange.endpoint == "chat":
                # Azure picks the model by the deployment in the path, whatever the body says.
                return self._chat({**body, "model": route[2] or body.get("model")}, exchange)
            return self._responses(url, body, exchange)
        except Rejected as rejection:
            exchange.rejection, status = str(rejection), rejection.status
            exchange.null_content = isinstance(rejection, chat.NullContent)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            exchange.rejection, status = f"The request is malformed ({error!r}).", 400
        return _http(status, _error(exchange.rejection, "invalid_request_error"))

    def _chat(self, body: Json, exchange: Exchange) -> Json:
        exchange.request = chat.read(body)
        exchange.stored = bool(body.get("store"))
        markers = self._markers | markers_in(exchange.request)
        exchange.answer = said = answer(exchange.request, markers)
        exchange.obstacle = self._obstacle(exchange, markers)
        if exchange.obstacle:
            return _obstructed(exchange)
        if body.get("stream"):
            return _http(200, chat.chunks(body, said), end="data: [DONE]\n\n")
        if said.failure:
            return _http(500, _error(FAILURE, "server_error"))
        return _http(200, chat.completion(body, said))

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
            return _http(200, responses_reply.events_without_output(response, rate_limit()))
        if exchange.obstacle:
            return _obstructed(exchange)
        if not said.failure:
            memory.remember(response, history + said.turns)
        if body.get("stream"):
            return _http(200, responses_reply.events(response, said.failure))
        if said.failure:
            return _http(500, _error(FAILURE, "server_error"))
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
        return _http(400, blocked_prompt(exchange.endpoint))
    reply = _http(429, rate_limit())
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


def _error(message: str, kind: str | None, code: str | None = None, **details: object) -> Json:
    return {"error": {"message": message, "type": kind, "param": None, "code": code, **details}}


def rate_limit() -> Json:
    return _error("The stand-in is busy on purpose.", "too_many_requests", "rate_limit_exceeded")


def blocked_prompt(endpoint: str) -> Json:
    """Azure gives its filter's verdicts in another place on each endpoint."""
    verdicts = {
        "hate": {"filtered": False, "severity": "safe"},
        "violence": {"filtered": True, "severity": "medium"},
    }
    details: Json
    if endpoint == "chat":
        inner = {"code": "ResponsibleAIPolicyViolation", "content_filter_result": verdicts}
        details = {"innererror": inner}
    else:
        details = {"content_filters": [{"blocked": True, "content_filter_results": verdicts}]}
    return _error("The stand-in blocked the prompt on purpose.", None, "content_filter", **details)


def reply(path: str, body: Json) -> Json:
    given = body.get("input")
    inputs = given if isinstance(given, list) and not isinstance(given[0], int) else [given]
    match path.rpartition("/")[2]:
        case "embeddings":
            size = body.get("dimensions") or (3072 if "3-large" in body["model"] else 1536)
            data = [
                {"object": "embedding", "index": index, "embedding": _vector(str(text), size)}
                for index, text in enumerate(inputs)
            ]
            usage = {"prompt_tokens": len(inputs), "total_tokens": len(inputs)}
            return {"object": "list", "model": body["model"], "data": data, "usage": usage}
        case "moderations":
            results = [{"flagged": False, "categories": {}, "category_scores": {}}] * len(inputs)
            return {"id": "modr-0", "model": "stand-in", "results": results}
        case "models":
            model = {"id": "stand-in", "object": "model", "created": 0, "owned_by": "migrator"}
            return {"object": "list", "data": [model]}
    raise Rejected(f"The stand-in does not serve {path}, and the request was not sent.", 404)


def _vector(text: str, size: int) -> list[float]:
    random = Random(text)
    return [round(random.gauss(0, size**-0.5), 6) for _ in range(size)]
