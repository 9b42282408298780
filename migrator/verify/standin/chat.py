"""Chat Completions: reads a request into the neutral form, and writes an answer or its chunks.

It is lenient, as the endpoint is: the old code is taken to work.
"""

from collections.abc import Iterator
from typing import Any

from migrator.verify.standin import neutral
from migrator.verify.standin.answer import CREATED, FAILURE, Answer, ToolCall, logprobs, tokens
from migrator.verify.standin.neutral import Json, Rejected, digest, present


class NullContent(Rejected):
    """A reply without text was sent back as a message."""


def read(body: Json) -> Json:
    request = present(body)
    request.pop("store", None)
    if request.pop("stream_options", None) and not request.get("stream"):
        raise Rejected("'stream_options' needs 'stream'.")
    if not request.get("messages") or not request.get("model"):
        raise Rejected("'model' and 'messages' are required.")
    request["turns"] = [turn for message in request.pop("messages") for turn in _turns(message)]
    if "max_completion_tokens" in request:
        request["max_tokens"] = request.pop("max_completion_tokens")
    if "response_format" in request:
        request["format"] = neutral.text_format(_flat(request.pop("response_format")))
    _read_tools(request)
    neutral.check_calls_are_paired(request["turns"])
    neutral.check_json_is_asked_for(request, request["turns"], "messages")
    return neutral.without_defaults(request)


def _flat(value: Json) -> Json:
    """Chat nests a thing's fields under the name of its type."""
    kind = value["type"]
    return {"type": kind} if kind in ("text", "json_object") else {"type": kind, **value[kind]}


def _read_tools(request: Json) -> None:
    tools = [_flat(tool) for tool in request.get("tools", ())]
    if functions := request.pop("functions", None):
        tools += [{"type": "function", **function} for function in functions]
        request["parallel_tool_calls"] = False
    for tool in tools:
        if tool.get("format"):
            tool["format"] = _flat(tool["format"])
    request["tools"] = [neutral.tool(tool, strict_by_default=False) for tool in tools]

    if isinstance(choice := request.get("tool_choice"), dict):
        request["tool_choice"] = choice = _flat(choice)
        if "tools" in choice:
            choice["tools"] = [_flat(tool) for tool in choice["tools"]]
    if choice := request.pop("function_call", None):
        named = isinstance(choice, dict)
        request["tool_choice"] = {"type": "function", **choice} if named else choice


def _turns(message: Json) -> list[Json]:
    role, said = message["role"], message.get("content")
    if role == "tool":
        return [{"result": _content(said), "id": message["tool_call_id"]}]
    if role == "function":
        return [{"result": said or "", "id": None}]
    if role not in neutral.ROLES:
        raise Rejected(f"'{role}' is not a role.")
    speaker = present({"name": message.get("name")})
    if role != "assistant":
        return [{"role": role, "content": _content(said), **speaker}]

    calls = [_call(_flat(call), call["id"]) for call in message.get("tool_calls") or ()]
    if message.get("function_call"):
        calls.append(_call(message["function_call"], None))
    refusal = message.get("refusal")
    if said is None and not calls and not refusal:
        raise NullContent("A message's 'content' is null.")
    if isinstance(said, list):
        refusal = refusal or "".join(part.get("refusal", "") for part in said)
        said = "".join(part.get("text", "") for part in said)
    return [{**turn, **speaker} for turn in neutral.assistant_turns(said, refusal)] + calls


def _call(flat: Json, call_id: str | None) -> Json:
    arguments = flat.get("arguments", flat.get("input"))
    return {"call": flat["name"], "arguments": arguments, "id": call_id}


def _content(said: Any) -> str | list[Json]:
    if said is None:
        raise NullContent("A message's 'content' is null.")
    if isinstance(said, str):
        return said
    return neutral.content([neutral.with_breakpoint(_part(part), part) for part in said])


def _part(part: Json) -> Json:
    match part:
        case {"type": "text", "text": str(text)}:
            return {"text": text}
        case {"type": "image_url", "image_url": {"url": str(url)} as image}:
            return {"image": url, "detail": image.get("detail") or "auto"}
        case {"type": "image_url", "image_url": str(url)}:
            return {"image": url, "detail": "auto"}
        case {"type": "file", "file": dict(file)}:
            return {"file": present(file)}
        case {"type": "input_audio", "input_audio": audio}:
            return {"audio": audio}
    raise Rejected(f"A content part of type '{part.get('type')}' is not valid here.")


def completion(body: Json, answer: Answer) -> Json:
    message: Json = {"role": "assistant", "content": answer.text, "refusal": answer.refusal}
    message["annotations"] = []
    if answer.calls and body.get("functions"):
        first = answer.calls[0]
        message["function_call"] = _tool_call(first, first.arguments)["function"]
    elif answer.calls:
        message["tool_calls"] = [_tool_call(call, call.arguments) for call in answer.calls]
    choice = {
        "message": message,
        "finish_reason": _finish_reason(body, answer),
        "logprobs": _logprobs(body, answer.text),
    }
    return {**_envelope(body, "chat.completion", choice), "usage": _usage(answer)}


def chunks(body: Json, answer: Answer) -> list[Json]:
    def chunk(delta: Json, finish_reason: str | None = None) -> Json:
        scores = _logprobs(body, delta.get("content"))
        choice = {"delta": delta, "finish_reason": finish_reason, "logprobs": scores}
        return _envelope(body, "chat.completion.chunk", choice)

    deltas = list(_deltas(answer, legacy=bool(body.get("functions"))))
    opening = chunk({"role": "assistant", "content": "", "refusal": None})
    if answer.calls and not answer.text:
        opening = chunk({"role": "assistant", "content": None, "refusal": None})
    if is_lone_call := len(answer.calls) == 1 and not answer.text:
        opening = chunk({**opening["choices"][0]["delta"], **deltas.pop(0)})
    if answer.failure:
        # A call's first delta names it, and the failure comes after the first piece of anything.
        sent = deltas[: 1 if answer.text or answer.refusal or is_lone_call else 2]
        error = {"message": FAILURE, "type": "server_error", "code": "server_error", "param": None}
        return [opening, *map(chunk, sent), {"error": error}]
    stream = [opening, *map(chunk, deltas), chunk({}, _finish_reason(body, answer))]
    if (body.get("stream_options") or {}).get("include_usage"):
        stream.append({**opening, "choices": [], "usage": _usage(answer)})
    return stream


def _deltas(answer: Answer, *, legacy: bool) -> Iterator[Json]:
    yield from ({"content": token} for token in tokens(answer.text or ""))
    yield from ({"refusal": token} for token in tokens(answer.refusal or ""))
    for index, call in enumerate(answer.calls):
        kind, field = ("custom", "input") if call.custom else ("function", "arguments")
        pieces = [{kind: {field: token}} for token in tokens(call.arguments)]
        for piece in [_tool_call(call, ""), *pieces]:
            if legacy:
                yield {"function_call": piece["function"]}
            else:
                yield {"tool_calls": [{"index": index, **piece}]}


def _envelope(body: Json, kind: str, choice: Json) -> Json:
    return {
        "id": f"chatcmpl-{digest(body)}",
        "object": kind,
        "created": CREATED,
        "model": body["model"],
        "service_tier": "default",
        "choices": [{"index": index, **choice} for index in range(body.get("n") or 1)],
    }


def _tool_call(call: ToolCall, arguments: str) -> Json:
    kind, field = ("custom", "input") if call.custom else ("function", "arguments")
    return {"id": call.id, "type": kind, kind: {"name": call.name, field: arguments}}


def _finish_reason(body: Json, answer: Answer) -> str:
    is_forced = isinstance(body.get("tool_choice") or body.get("function_call"), dict)
    if is_forced and answer.finish == "tool_calls":
        return "stop"
    return "function_call" if answer.calls and body.get("functions") else answer.finish


def _logprobs(body: Json, text: str | None) -> Json | None:
    return {"content": logprobs(text), "refusal": None} if text and body.get("logprobs") else None


def _usage(answer: Answer) -> Json:
    return {
        "prompt_tokens": answer.input_tokens,
        "completion_tokens": answer.output_tokens,
        "total_tokens": answer.input_tokens + answer.output_tokens,
        "prompt_tokens_details": {"cached_tokens": answer.cached_tokens, "cache_write_tokens": 0},
        "completion_tokens_details": {"reasoning_tokens": answer.reasoning_tokens},
    }
