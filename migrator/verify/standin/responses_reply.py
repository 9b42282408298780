"""Writes an answer as a response, or as its events."""

from collections.abc import Iterator

from migrator.verify.standin.answer import ASIDE, CREATED, FAILURE, Answer, logprobs, tokens
from migrator.verify.standin.neutral import Json, digest

_INCOMPLETE = {"length": "max_output_tokens", "content_filter": "content_filter"}
_ECHOED = (
    *("instructions", "max_output_tokens", "metadata", "previous_response_id"),
    *("reasoning", "temperature", "text", "top_p"),
)
# For a part or a call: the stem of its events' names, and the field that they fill.
_STREAMED = {
    "output_text": ("response.output_text", "text"),
    "refusal": ("response.refusal", "refusal"),
    "function_call": ("response.function_call_arguments", "arguments"),
    "custom_tool_call": ("response.custom_tool_call_input", "input"),
}


def response(body: Json, request: Json, answer: Answer, seal: str) -> Json:
    key = digest(body)
    reason = _INCOMPLETE.get(answer.finish)
    status = "incomplete" if reason else "completed"
    return {
        **{name: body.get(name) for name in _ECHOED},
        "id": f"resp_{key}",
        "object": "response",
        "truncation": "disabled",
        "created_at": CREATED,
        "model": body["model"],
        "service_tier": "default",
        "status": status,
        "error": None,
        "incomplete_details": {"reason": reason} if reason else None,
        "output": list(_output(answer, key, status, seal, scored="logprobs" in request)),
        "parallel_tool_calls": request.get("parallel_tool_calls", True),
        "tool_choice": request.get("tool_choice", "auto"),
        "tools": request.get("tools", []),
        "store": body.get("store") is not False,
        "usage": {
            "input_tokens": answer.input_tokens,
            "output_tokens": answer.output_tokens,
            "total_tokens": answer.input_tokens + answer.output_tokens,
            "input_tokens_details": {
                "cached_tokens": answer.cached_tokens,
                "cache_write_tokens": 0,
            },
            "output_tokens_details": {"reasoning_tokens": answer.reasoning_tokens},
        },
    }


def _output(answer: Answer, key: str, status: str, seal: str, *, scored: bool) -> Iterator[Json]:
    if answer.reasoning_tokens:
        yield {"type": "reasoning", "id": f"rs_{key}", "summary": [], "encrypted_content": seal}
    message = {"type": "message", "id": f"msg_{key}", "role": "assistant", "status": status}
    if answer.refusal:
        yield {**message, "content": [{"type": "refusal", "refusal": answer.refusal}]}
    if answer.text:
        scores = logprobs(answer.text) if scored else []
        part = {"type": "output_text", "text": answer.text, "annotations": [], "logprobs": scores}
        if answer.has_phases and answer.calls:
            message["phase"] = "commentary"  # a preamble, which Chat gives as content
        elif answer.has_phases:
            aside = {**part, "text": ASIDE, "logprobs": []}
            yield {**message, "id": f"msg_{key}c", "phase": "commentary", "content": [aside]}
            message["phase"] = "final_answer"
        yield {**message, "content": [part]}
    for index, call in enumerate(answer.calls):
        kind, prefix = ("custom_tool_call", "ctc") if call.custom else ("function_call", "fc")
        yield {
            "type": kind,
            "id": f"{prefix}_{key}{index}",
            "call_id": call.id,
            "name": call.name,
            _STREAMED[kind][1]: call.arguments,
            "status": status,
        }


def events(final: Json, failure: str | None) -> list[Json]:
    stream = _opening(final)
    for index, item in enumerate(final["output"]):
        stream += ({**event, "output_index": index} for event in _item_events(item))
    if failure:
        stream[_after_first_piece(stream) :] = [_failure(failure, stream[0]["response"])]
    else:
        stream.append({"type": f"response.{final['status']}", "response": final})
    return _numbered(stream)


def events_without_output(final: Json, error: Json) -> list[Json]:
    """A stream that opens, and then reports what is an HTTP error elsewhere."""
    return _numbered([*_opening(final), {"type": "error", **error}])


def _opening(final: Json) -> list[Json]:
    pending: Json = {**final, "status": "in_progress", "output": [], "usage": None}
    pending["incomplete_details"] = None
    steps = ("created", "in_progress")
    return [{"type": f"response.{step}", "response": pending} for step in steps]


def _numbered(stream: list[Json]) -> list[Json]:
    return [{**event, "sequence_number": number} for number, event in enumerate(stream)]


def _after_first_piece(stream: list[Json]) -> int:
    """Of those that Chat would send too."""
    phases = [event.get("item", {}).get("phase") for event in stream]
    start = phases.index("final_answer") if "final_answer" in phases else 0
    pieces = (index for index in range(start, len(stream)) if "delta" in stream[index])
    return next(pieces, len(stream)) + 1


def _failure(failure: str, pending: Json) -> Json:
    error = {"code": "server_error", "message": FAILURE}
    if failure == "error":
        return {"type": "error", "param": None, **error}
    return {"type": "response.failed", "response": {**pending, "status": "failed", "error": error}}


def _item_events(item: Json) -> Iterator[Json]:
    added = {"type": "response.output_item.added"}
    if item["type"] == "reasoning":
        yield {**added, "item": item}
    elif item["type"] == "message":
        (part,) = item["content"]
        at = {"item_id": item["id"], "content_index": 0}
        yield {**added, "item": {**item, "status": "in_progress", "content": []}}
        yield {"type": "response.content_part.added", "part": _emptied(part), **at}
        yield from _filling(part, at)
        yield {"type": "response.content_part.done", "part": part, **at}
    else:
        yield {**added, "item": {**_emptied(item), "status": "in_progress"}}
        yield from _filling(item, {"item_id": item["id"]})
    yield {"type": "response.output_item.done", "item": item}


def _emptied(whole: Json) -> Json:
    return {**whole, _STREAMED[whole["type"]][1]: ""}


def _filling(whole: Json, at: Json) -> Iterator[Json]:
    stem, field = _STREAMED[whole["type"]]

    def scores(span: slice) -> Json:
        return {"logprobs": whole["logprobs"][span]} if "logprobs" in whole else {}

    for index, token in enumerate(tokens(whole[field])):
        yield {"type": f"{stem}.delta", "delta": token, **at, **scores(slice(index, index + 1))}
    yield {"type": f"{stem}.done", field: whole[field], **at, **scores(slice(None))}
