"""Writes an answer as a chat completion, or as its chunks."""

from __future__ import annotations

from collections.abc import Iterator

from migrator.verify.standin.answer import CREATED, FAILURE, Answer, ToolCall, logprobs, tokens
from migrator.verify.standin.neutral import Json, digest


def completion(body: Json, answer: Answer) -> Json:
    message: Json = {"role": "assistant", "content": answer.text, "refusal": answer.refusal}
    message["annotations"] = []
    if answer.calls and body.get("functions"):
        message["function_call"] = _tool_call(answer.calls[0], answer.calls[0].arguments)[
            "function"
        ]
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
    if len(answer.calls) == 1 and not answer.text and not answer.failure:
        opening = chunk({**opening["choices"][0]["delta"], **deltas.pop(0)})
    if answer.failure:
        # A call's first delta names it, and the failure comes after the first piece of anything.
        sent = deltas[: 1 if answer.text or answer.refusal else 2]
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
