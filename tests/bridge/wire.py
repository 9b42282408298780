"""A server on a mock transport that answers as it is told, and the JSON to tell it with."""

import asyncio
import importlib
import inspect
import json

import openai

SDK = tuple(int(number) for number in openai.__version__.split(".")[:2])
httpx = importlib.import_module("httpx2" if SDK >= (3, 0) else "httpx")

OPENAI = "https://api.openai.com/v1"
HELLO = [{"role": "user", "content": "Hello"}]
SCHEMA = {"type": "object", "properties": {"zone": {"type": "string"}}}
FUNCTION = {"name": "clock", "parameters": SCHEMA}
TOOL = {"type": "function", "function": FUNCTION}
USAGE = {
    "input_tokens": 11,
    "output_tokens": 7,
    "total_tokens": 18,
    "input_tokens_details": {"cached_tokens": 3},
    "output_tokens_details": {"reasoning_tokens": 5},
}
_CHAT = {"id": "chatcmpl-1", "created": 1, "model": "m"}
_FROM_CHAT = {"role": "assistant", "content": "From Chat."}


def said(text, **more):
    part = {"type": "output_text", "text": text, "annotations": []}
    item = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed"}
    return {**item, "content": [part], **more}


def refused(text):
    return said("", content=[{"type": "refusal", "refusal": text}])


def called(call_id, arguments='{"zone": "UTC"}'):
    item = {"type": "function_call", "id": f"fc_{call_id}", "call_id": call_id}
    return {**item, "name": "clock", "arguments": arguments}


def thought(**more):
    return {"type": "reasoning", "id": "rs_1", "summary": [], **more}


def response(*output, **more):
    head = {"id": "resp_1", "object": "response", "created_at": 1700000000.0, "model": "gpt-4.1"}
    offered = {"tools": [], "tool_choice": "auto", "parallel_tool_calls": True}
    return {**head, **offered, "status": "completed", "output": output, "usage": USAGE, **more}


def cut_off(reason, *output):
    return response(*output, status="incomplete", incomplete_details={"reason": reason})


def events_of(final):
    """The stream that ends in this response, with text and arguments in two pieces each."""
    events = [{"type": "response.created", "response": response(status="in_progress", usage=None)}]
    for index, item in enumerate(final["output"]):
        at = {"output_index": index}
        events.append({"type": "response.output_item.added", "item": item, **at})
        for kind, whole in _streamed_in(item):
            for piece in (whole[:2], whole[2:]):
                events.append({"type": f"response.{kind}.delta", "delta": piece, **at})
        events.append({"type": "response.output_item.done", "item": item, **at})
    return [*events, {"type": f"response.{final['status']}", "response": final}]


def _streamed_in(item):
    if item["type"] == "function_call":
        return [("function_call_arguments", item["arguments"])]
    parts = [*item.get("content", ()), *item.get("summary", ())]
    names = {"summary_text": "reasoning_summary_text"}
    return [(names.get(p["type"], p["type"]), p.get("text", p.get("refusal"))) for p in parts]


class Body(httpx.SyncByteStream, httpx.AsyncByteStream):
    """Server-sent events, made as they are asked for. An exception among them is raised."""

    def __init__(self, events):
        self._events = events
        self.sent = 0
        self.is_closed = False

    def __iter__(self):
        for event in self._events:
            if isinstance(event, BaseException):
                raise event
            self.sent += 1
            name = f"event: {event['type']}\n" if "type" in event else ""
            yield f"{name}data: {json.dumps(event)}\n\n".encode()

    async def __aiter__(self):
        for frame in self:
            yield frame

    def close(self):
        self.is_closed = True

    async def aclose(self):
        self.is_closed = True


class Server:
    def __init__(self):
        self.requests = []
        self.bodies = []
        self.reply = response(said("From Responses."))  # or a status, or a stream's events
        self.chat_status = 200

    @property
    def routes(self):
        return [request.url.path.rpartition("/")[2] for request in self.requests]

    @property
    def sent(self):
        return json.loads(self.requests[-1].content)

    def client(self, kind=openai.OpenAI, **options):
        http = httpx.AsyncClient if kind.__name__.startswith("Async") else httpx.Client
        if "azure_endpoint" not in options:
            options.setdefault("base_url", OPENAI)
        transport = httpx.MockTransport(self.handle)
        return kind(api_key="key", max_retries=0, http_client=http(transport=transport), **options)

    def handle(self, request):
        self.requests.append(request)
        is_stream = json.loads(request.content).get("stream")
        if request.url.path.endswith("/responses"):
            reply = self.reply(request) if callable(self.reply) else self.reply
            if is_stream and isinstance(reply, dict):
                reply = events_of(reply)
            return self._http(reply, "Responses")
        if self.chat_status != 200:
            return self._http(self.chat_status, "Chat")
        if is_stream:
            choice = {"index": 0, "delta": _FROM_CHAT, "finish_reason": "stop"}
            return self._http([{**_CHAT, "choices": [choice]}], "Chat")
        choice = {"index": 0, "message": _FROM_CHAT, "finish_reason": "stop"}
        return self._http({**_CHAT, "choices": [choice]}, "Chat")

    def _http(self, reply, endpoint):
        headers = {"x-request-id": "req_1"}
        if isinstance(reply, int):
            return httpx.Response(reply, json={"error": {"message": f"{endpoint} says no."}})
        if isinstance(reply, dict):
            return httpx.Response(200, json=reply, headers=headers)
        if isinstance(reply, str):
            return httpx.Response(200, text=reply)
        self.bodies.append(Body(reply))
        headers["content-type"] = "text/event-stream"
        return httpx.Response(200, stream=self.bodies[-1], headers=headers)


def with_parse(client):
    """What holds `chat.completions.parse` in this SDK."""
    return client if hasattr(client.chat.completions, "parse") else client.beta


class Caller:
    """Lets one test drive a sync or an async client."""

    def __init__(self, bridge, server, is_async):
        self.is_async = is_async
        self._bridge = bridge
        self._server = server
        self._loop = asyncio.new_event_loop()
        self.connect()

    def connect(self, azure=False, **options):
        name = ("Async" if self.is_async else "") + ("AzureOpenAI" if azure else "OpenAI")
        self.client = self._server.client(getattr(openai, name), **options)

    def create(self, **keywords):
        create = self._bridge.via_responses(self.client).create
        return self.wait(create(**{"model": "gpt-4.1", "messages": HELLO, **keywords}))

    def parse(self, **keywords):
        parse = self._bridge.via_responses(with_parse(self.client)).parse
        return self.wait(parse(**{"model": "gpt-4.1", "messages": HELLO, **keywords}))

    def create_unbridged(self, **keywords):
        create = self.client.chat.completions.create
        return self.wait(create(**{"model": "gpt-4.1", "messages": HELLO, **keywords}))

    def wait(self, result):
        return self._loop.run_until_complete(result) if inspect.isawaitable(result) else result

    def read(self, stream):
        """The chunks, each fetched when it is asked for."""
        if not self.is_async:
            yield from stream
            return
        while True:
            try:
                yield self.wait(stream.__anext__())
            except StopAsyncIteration:
                return

    def deltas(self, **keywords):
        chunks = self.read(self.create(stream=True, **keywords))
        return [chunk.choices[0].delta.model_dump(exclude_none=True) for chunk in chunks]

    def finish(self):
        self._loop.run_until_complete(self._loop.shutdown_asyncgens())
        self._loop.close()
