"""The requests that rewritten code depends on, and what a host must answer to each.

A host may accept a field and ignore it, so a trial judges the answer and not only its status.
"""

import json
from collections.abc import Callable, Iterator
from enum import StrEnum
from typing import Any, NamedTuple

from migrator.probe.endpoint import Endpoint, NoAnswer

Json = dict[str, Any]

_TOKEN_CAP = 2000  # the answers are a few words, but a model may reason first
_CITY = {
    "type": "object",
    "properties": {"city": {"type": "string"}},
    "required": ["city"],
    "additionalProperties": False,
}
_WEATHER = {
    "type": "function",
    "name": "get_weather",
    "description": "The weather in a city.",
    "parameters": _CITY,
    "strict": False,
}
_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")


class Verdict(StrEnum):
    SERVED = "served"
    FAILED = "failed"
    UNTRIED = "not tried"


class Result(NamedTuple):
    name: str
    verdict: Verdict
    cause: str = ""
    status: int | None = 200  # of the last answer; None if there was none


class _NotServed(Exception):
    def __init__(self, cause: str, status: int = 200) -> None:
        super().__init__(cause)
        self.status = status


class _Host(NamedTuple):
    endpoint: Endpoint
    model: str

    def send(self, **fields: Any) -> str:
        request = {"model": self.model, "store": False, "max_output_tokens": _TOKEN_CAP, **fields}
        reply = self.endpoint.post(request)
        if 300 <= reply.status < 400:
            target = self.endpoint.quote(reply.location) or "another address"
            cause = f"HTTP {reply.status} redirects to {target}, which was not followed."
            raise _NotServed(cause, reply.status)
        if reply.status >= 400:
            raise _NotServed(f"HTTP {reply.status}: {self.complaint(reply.text)}", reply.status)
        return reply.text

    def create(self, **fields: Any) -> Json:
        text = self.send(**fields)
        if not (response := _object(text)):
            raise _NotServed(f"The answer is no JSON object: {self.complaint(text)}")
        return self.checked(response)

    def checked(self, response: Json) -> Json:
        if response.get("error") or response.get("status") == "failed":
            raise _NotServed(f"The response failed: {self.complaint(json.dumps(response))}")
        if "choices" in response:
            raise _NotServed("The answer is a Chat completion, not a response.")
        if not isinstance(response.get("output"), list):
            raise _NotServed("The answer has no `output` list, so it is not a response.")
        if response.get("store") is True:
            raise _NotServed("The host ignored `store=False`: it says that it stored the response.")
        return response

    def complaint(self, text: str) -> str:
        body = _object(text)
        error = body.get("error") or body
        message = error.get("message") if isinstance(error, dict) else error
        return self.endpoint.quote(message if isinstance(message, str) else text) or "(empty)"


def run(endpoint: Endpoint, model: str) -> Iterator[Result]:
    """Once the host gives no answer, the trials that are left are not tried."""
    host, is_silent = _Host(endpoint, model), False
    for name, trial in _TRIALS.items():
        if is_silent:
            yield Result(name, Verdict.UNTRIED, status=None)
            continue
        try:
            trial(host)
        except NoAnswer as error:
            is_silent = True
            yield Result(name, Verdict.FAILED, str(error), None)
        except _NotServed as error:
            yield Result(name, Verdict.FAILED, str(error), error.status)
        else:
            yield Result(name, Verdict.SERVED)


def _plain(host: _Host) -> None:
    _text(host.create(instructions="Answer in one word.", input="Say hello."))


def _stream(host: _Host) -> None:
    text = host.send(input="Say hello, in one word.", stream=True)
    lines = (line for line in text.split("\n") if line.startswith("data:"))
    events = [_object(line.removeprefix("data:")) for line in lines]
    if not events:
        if response := _object(text):
            host.checked(response)
        raise _NotServed("The host ignored `stream=True`: the answer has no events.")
    for event in events:
        if event.get("type") == "error" or event.get("error"):
            raise _NotServed(f"The stream failed: {host.complaint(json.dumps(event))}")
        if "choices" in event:
            raise _NotServed("The stream has Chat chunks, not Responses events.")
    last = next((event for event in events if event.get("type") in _LAST_EVENTS), {})
    if not isinstance(last.get("response"), dict):
        raise _NotServed("The stream ended with no `response.completed` event.")
    _text(host.checked(last["response"]))
    if not any(event.get("delta") for event in _of_type(events, "response.output_text.delta")):
        raise _NotServed("The stream has no `response.output_text.delta` event.")


def _tool_round_trip(host: _Host) -> None:
    question = {"role": "user", "content": "Use the tool to get the weather in Paris."}
    response = host.create(input=[question], tools=[_WEATHER], tool_choice="required")
    calls = _of_type(response["output"], "function_call")
    if not calls:
        _text(response)
        raise _NotServed("The host ignored `tools` or `tool_choice`: no tool was called.")
    call = {key: calls[0].get(key) for key in ("type", "call_id", "name", "arguments")}
    if not all(value and isinstance(value, str) for value in call.values()):
        raise _NotServed("The tool call lacks its `call_id`, `name` or `arguments`.")
    result = {"type": "function_call_output", "call_id": call["call_id"], "output": "Sunny, 21 C"}
    _text(host.create(input=[question, call, result], tools=[_WEATHER]))


def _json_schema(host: _Host) -> None:
    # The prompt names neither JSON nor the key, so only the schema can lead to them.
    schema = {"type": "json_schema", "name": "answer", "schema": _CITY, "strict": True}
    text = _text(host.create(input="What is the capital of France?", text={"format": schema}))
    answer = _object(text)
    if list(answer) != ["city"] or not isinstance(answer["city"], str):
        raise _NotServed(f"The host ignored `text.format`, and said: {host.endpoint.quote(text)}")


_TRIALS: dict[str, Callable[[_Host], None]] = {
    "plain, store=False": _plain,
    "stream": _stream,
    "tool round trip": _tool_round_trip,
    "JSON schema": _json_schema,
}


def _text(response: Json) -> str:
    """The text of the last message, since commentary may come before the answer."""
    messages = _of_type(response["output"], "message")
    parts = _of_type(messages[-1].get("content"), "output_text") if messages else []
    if text := "".join(part["text"] for part in parts if isinstance(part.get("text"), str)):
        return text
    if response.get("status") == "incomplete":
        raise _NotServed("The response was cut off before any text; try a model that reasons less.")
    raise _NotServed("The response has no text.")


def _of_type(items: object, kind: str) -> list[Json]:
    if not isinstance(items, list):
        return []
    return [item for item in items if isinstance(item, dict) and item.get("type") == kind]


def _object(text: str) -> Json:
    """Empty unless the text is a JSON object."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
