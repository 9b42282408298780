"""The chunks that events become, and what a stream does when it is slow, left or broken."""

import asyncio
import itertools
import time
import tracemalloc

import openai
import pytest
from openai.types.chat import ChatCompletionChunk

from tests.bridge.wire import (
    FUNCTION,
    called,
    cut_off,
    events_of,
    httpx,
    refused,
    response,
    said,
    thought,
)

OPENING = {"role": "assistant", "content": ""}
ASIDE = said("Hm...", phase="commentary")
HI = [{"content": "Hi"}, {"content": "!"}]
ERROR = {"code": "server_error", "message": "It broke."}
FAILURES = {
    "failed": {"type": "response.failed", "response": response(status="failed", error=ERROR)},
    "flat error": {"type": "error", **ERROR},
    "nested error": {"type": "error", "error": ERROR},
}
CREATED, ADDED, PIECE, *_, COMPLETED = events_of(response(said("Hi!")))


def call_pieces(index, call_id, *arguments):
    first = {"id": call_id, "type": "function", "function": {"name": "clock", "arguments": ""}}
    pieces = [first, *({"function": {"arguments": each}} for each in arguments)]
    return [{"tool_calls": [{"index": index, **piece}]} for piece in pieces]


STREAMS = {
    "text": (response(thought(), said("Hi!")), HI, "stop"),
    "nothing": (cut_off("max_output_tokens", thought()), [], "length"),
    "the filter": (cut_off("content_filter", said("Hi!")), HI, "content_filter"),
    "a refusal": (response(refused("No.")), [{"refusal": "No"}, {"refusal": "."}], "stop"),
    "calls": (
        response(thought(), said("Hi!"), called("a", "{ }"), called("b", "{}")),
        [*HI, *call_pieces(0, "a", "{ ", "}"), *call_pieces(1, "b", "{}")],
        "tool_calls",
    ),
    "commentary and an answer": (response(ASIDE, said("Hi!")), HI, "stop"),
    "commentary alone": (response(ASIDE), [{"content": "Hm"}, {"content": "..."}], "stop"),
    "commentary and a call": (
        response(ASIDE, called("a", "{}")),
        [{"content": "Hm"}, {"content": "..."}, *call_pieces(0, "a", "{}")],
        "tool_calls",
    ),
    "reasoning": (
        response(thought(summary=[{"type": "summary_text", "text": "So"}]), said("Hi!")),
        [{"reasoning_content": "So"}, *HI],
        "stop",
    ),
}


@pytest.mark.parametrize(("reply", "deltas", "reason"), STREAMS.values(), ids=list(STREAMS))
def test_chunks_open_and_end_as_on_chat(caller, server, reply, deltas, reason):
    server.reply = reply
    choices = [chunk.choices[0] for chunk in caller.read(caller.create(stream=True))]
    assert [c.delta.model_dump(exclude_none=True) for c in choices] == [OPENING, *deltas, {}]
    assert [c.finish_reason for c in choices] == [None] * (len(deltas) + 1) + [reason]


def test_it_is_the_sdks_own_stream(caller):
    stream = caller.create(stream=True)
    assert type(stream) is (openai.AsyncStream if caller.is_async else openai.Stream)
    assert stream.response.headers["x-request-id"] == "req_1"
    heads = {(type(c), c.id, c.object, c.created, c.model, c.usage) for c in caller.read(stream)}
    head = ("resp_1", "chat.completion.chunk", 1700000000, "gpt-4.1")
    assert heads == {(ChatCompletionChunk, *head, None)}


def test_usage_comes_last_if_it_was_asked_for(caller, server):
    *_, last = caller.read(caller.create(stream=True, stream_options={"include_usage": True}))
    assert (last.choices, last.usage.prompt_tokens, last.usage.completion_tokens) == ([], 11, 7)
    assert "stream_options" not in server.sent


def test_a_request_with_functions_gets_pieces_of_a_function_call(caller, server):
    server.reply = response(called("a", "{}"))
    chunks = list(caller.read(caller.create(stream=True, functions=[FUNCTION])))
    pieces = [chunk.choices[0].delta.function_call.to_dict() for chunk in chunks[:-1]]
    assert pieces == [{"name": "clock", "arguments": ""}, {"arguments": "{}"}]
    assert chunks[-1].choices[0].finish_reason == "function_call"


@pytest.mark.parametrize("left_out", [(".delta",), (".delta", ".added")])
def test_a_host_may_send_items_whole(caller, server, left_out):
    events = events_of(response(said("Hi!"), refused("No."), called("a", "{ }")))
    server.reply = [event for event in events if not event["type"].endswith(left_out)]
    whole = [{"content": "Hi!"}, {"refusal": "No."}, *call_pieces(0, "a", "{ }")]
    assert caller.deltas() == [OPENING, *whole, {}]


def test_a_host_may_leave_items_unnumbered(caller, server):
    events = events_of(response(called("a", "{}"), called("b", "{}")))
    server.reply = [{k: v for k, v in event.items() if k != "output_index"} for event in events]
    assert caller.deltas()[1:-1] == [*call_pieces(0, "a", "{}"), *call_pieces(1, "b", "{}")]


def test_calls_may_be_interleaved_and_the_last_event_bare(caller, server):
    created, a1, a2, _, a3, b1, b2, _, b3, _ = events_of(response(called("a"), called("b")))
    server.reply = [created, a1, b1, b2, a2, a3, b3, {**COMPLETED, "response": response()}]
    choices = [chunk.choices[0] for chunk in caller.read(caller.create(stream=True))]
    assert [choice.delta.tool_calls[0].index for choice in choices[1:-1]] == [0, 1, 1, 0]
    assert choices[-1].finish_reason == "tool_calls"


def test_events_that_are_not_known_are_passed_over(caller, server):
    novel = [{"type": "keepalive"}, {"type": "response.novel.delta", "delta": "x"}]
    server.reply = [CREATED, *novel, ADDED, PIECE, *novel, COMPLETED]
    assert caller.deltas() == [OPENING, {"content": "Hi"}, {}]


@pytest.mark.parametrize("failure", FAILURES.values(), ids=list(FAILURES))
def test_a_failure_midway_raises_after_the_text_so_far(caller, server, failure):
    server.reply = [CREATED, ADDED, PIECE, failure, COMPLETED]
    chunks = caller.read(caller.create(stream=True))
    assert [chunk.choices[0].delta.content for chunk in itertools.islice(chunks, 2)] == ["", "Hi"]
    with pytest.raises(openai.APIError, match="It broke") as raised:
        next(chunks)
    assert (raised.value.code, raised.value.request.method) == ("server_error", "POST")
    assert (server.routes, server.bodies[0].is_closed) == (["responses"], True)


EARLY_ENDS = {
    **{name: [CREATED, ADDED, failure] for name, failure in FAILURES.items()},
    "a lost connection": [CREATED, httpx.ReadError("reset")],
    "no end": [CREATED],
    "a malformed event": [CREATED, {"type": "response.output_item.added"}],
    "Chat's chunks": [{"choices": []}],
}


@pytest.mark.parametrize("events", EARLY_ENDS.values(), ids=list(EARLY_ENDS))
def test_a_failure_before_any_output_goes_to_chat(caller, server, events):
    server.reply = events
    stream = caller.create(stream=True)
    assert (server.routes, server.bodies[0].is_closed) == (["responses", "completions"], True)
    assert [chunk.choices[0].delta.content for chunk in caller.read(stream)] == ["From Chat."]


def test_chats_error_is_then_raised_by_the_call_as_it_was(caller, server):
    server.reply, server.chat_status = [CREATED, FAILURES["flat error"]], 429
    with pytest.raises(openai.RateLimitError):
        caller.create(stream=True)


@pytest.mark.parametrize("kind", [RuntimeError, asyncio.CancelledError])
def test_an_interruption_before_any_output_is_not_swallowed(caller, server, kind):
    server.reply = [CREATED, kind()]
    with pytest.raises(kind):
        caller.create(stream=True)
    assert (server.routes, server.bodies[0].is_closed) == (["responses"], True)


def test_no_event_is_read_before_its_chunk_is_asked_for(caller, server):
    server.reply = itertools.chain([CREATED, ADDED], itertools.repeat(PIECE))
    chunks = caller.read(caller.create(stream=True))
    (body,) = server.bodies
    assert body.sent == 3
    assert [body.sent for _ in itertools.islice(chunks, 5)] == [3, 3, 4, 5, 6]


def test_closing_releases_the_connection(caller, server):
    server.reply = itertools.chain([CREATED, ADDED], itertools.repeat(PIECE))
    stream = caller.create(stream=True)
    assert not server.bodies[0].is_closed
    caller.wait(stream.close())
    assert server.bodies[0].is_closed


def test_leaving_a_with_block_releases_the_connection(caller, server):
    async def first_of(stream):
        async with stream as entered:
            async for chunk in entered:
                return chunk

    server.reply = itertools.chain([CREATED, ADDED], itertools.repeat(PIECE))
    stream = caller.create(stream=True)
    if caller.is_async:
        chunk = caller.wait(first_of(stream))
    else:
        with stream as entered:
            chunk = next(entered)
    assert (chunk.choices[0].delta.role, server.bodies[0].is_closed) == ("assistant", True)


def test_a_chunk_that_was_read_is_not_kept(caller, server):
    server.reply = itertools.chain(
        [CREATED, ADDED], itertools.repeat({**PIECE, "delta": "x" * 9999})
    )
    chunks = caller.read(caller.create(stream=True))
    tracemalloc.start()
    try:
        text_read = sum(len(c.choices[0].delta.content) for c in itertools.islice(chunks, 100))
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert held < text_read / 2


def test_a_host_may_open_with_a_bare_id(caller, server):
    server.reply = [{**CREATED, "response": {"id": "resp_2"}}, ADDED, PIECE, COMPLETED]
    chunks = caller.read(caller.create(stream=True, model="small"))
    ((chunk_id, model, created),) = {(chunk.id, chunk.model, chunk.created) for chunk in chunks}
    assert (chunk_id, model, created) == ("resp_2", "small", pytest.approx(time.time(), abs=600))
