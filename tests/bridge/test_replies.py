"""The `ChatCompletion` that a response becomes, from `create` and from `parse`."""

import json
import pickle

import openai
import pydantic
import pytest
from openai.types.chat import ChatCompletion, ParsedChatCompletion

from tests.bridge.wire import (
    FUNCTION,
    HELLO,
    OPENAI,
    TOOL,
    USAGE,
    called,
    cut_off,
    refused,
    response,
    said,
    thought,
)

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

ASIDE = said("Checking.", phase="commentary")
CALL = {"name": "clock", "arguments": '{"zone": "UTC"}'}


class Zone(pydantic.BaseModel):
    zone: str


def calls(*ids):
    return [{"id": each, "type": "function", "function": CALL} for each in ids]


def test_it_is_chats_own_object(caller, server):
    server.reply = response(thought(), said("Hi."), service_tier="default", metadata={})
    completion = caller.create()
    assert type(completion) is ChatCompletion
    assert completion._request_id == "req_1"
    assert pickle.loads(pickle.dumps(completion)).to_dict() == completion.to_dict()
    message = {"role": "assistant", "content": "Hi.", "refusal": None}
    assert json.loads(completion.to_json()) == {
        "id": "resp_1",
        "object": "chat.completion",
        "created": 1700000000,
        "model": "gpt-4.1",
        "service_tier": "default",
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": {
            "prompt_tokens": 11,
            "completion_tokens": 7,
            "total_tokens": 18,
            "prompt_tokens_details": {"cached_tokens": 3},
            "completion_tokens_details": {"reasoning_tokens": 5},
        },
    }
    assert type(completion.created) is int


ENDINGS = {
    "two messages": (response(said("a"), said("b")), {"content": "ab"}, "stop"),
    "nothing": (response(), {"content": ""}, "stop"),
    "a refusal": (response(refused("No.")), {"refusal": "No."}, "stop"),
    "the cap": (cut_off("max_output_tokens", said("a")), {"content": "a"}, "length"),
    "the cap, in reasoning": (cut_off("max_output_tokens", thought()), {"content": ""}, "length"),
    "no reason given": (response(said("a"), status="incomplete"), {"content": "a"}, "length"),
    "the filter": (cut_off("content_filter"), {}, "content_filter"),
    "calls": (response(called("a"), called("b")), {"tool_calls": calls("a", "b")}, "tool_calls"),
    "a cut call": (cut_off("max_output_tokens", called("a")), {"tool_calls": calls("a")}, "length"),
    "commentary and an answer": (response(ASIDE, said("Hi.")), {"content": "Hi."}, "stop"),
    "commentary and a call": (
        response(ASIDE, called("a")),
        {"content": "Checking.", "tool_calls": calls("a")},
        "tool_calls",
    ),
    "reasoning text": (
        response(thought(content=[{"type": "reasoning_text", "text": "Hm."}]), said("Hi.")),
        {"content": "Hi.", "reasoning_content": "Hm."},
        "stop",
    ),
    "a summary of reasoning": (
        response(thought(summary=[{"type": "summary_text", "text": "Hm."}]), said("Hi.")),
        {"content": "Hi.", "reasoning_content": "Hm."},
        "stop",
    ),
}


@pytest.mark.parametrize(("reply", "message", "reason"), ENDINGS.values(), ids=list(ENDINGS))
def test_the_message_and_why_it_ended(caller, server, reply, message, reason):
    server.reply = reply
    (choice,) = caller.create().choices
    assert choice.message.model_dump(exclude_none=True) == {"role": "assistant", **message}
    assert choice.finish_reason == reason


@pytest.mark.parametrize(
    ("url", "cap", "reason"),
    [
        (OPENAI, 16, "stop"),
        ("http://localhost/v1", 16, "length"),
        ("http://localhost/v1", 17, "stop"),
    ],
)
def test_a_named_host_may_reach_the_cap_without_saying_so(bridge, caller, server, url, cap, reason):
    bridge.set(HOSTS=["localhost"])
    caller.connect(base_url=url)
    server.reply = response(said("Once upon"), usage={**USAGE, "output_tokens": 16})
    *_, last = caller.read(caller.create(max_tokens=cap, stream=True))
    assert caller.create(max_tokens=cap).choices[0].finish_reason == reason
    assert last.choices[0].finish_reason == reason


def test_citations_are_nested_as_on_chat(caller, server):
    citation = {"start_index": 0, "end_index": 2, "title": "A", "url": "https://example.com"}
    annotations = [{"type": "url_citation", **citation}]
    part = {"type": "output_text", "text": "Hi", "annotations": annotations}
    server.reply = response(said("", content=[part]))
    (annotation,) = caller.create().choices[0].message.annotations
    assert annotation.url_citation.to_dict() == citation


def test_a_sparse_or_newer_reply_is_taken_as_it_is(caller, server):
    counts = {"input_tokens": 1, "output_tokens": 2, "total_tokens": 3}
    server.reply = response(called("a"), usage=counts, service_tier="novel", metadata={"a": "b"})
    completion = caller.create()
    assert (completion.service_tier, completion.metadata) == ("novel", {"a": "b"})
    assert (completion.usage.total_tokens, completion.usage.prompt_tokens_details) == (3, None)
    assert completion.choices[0].message.tool_calls[0].function.name == "clock"
    server.reply = response(said("Hi."), usage=None)
    assert caller.create().usage is None


def test_a_request_with_functions_gets_a_function_call(caller, server):
    server.reply = response(called("a"))
    (choice,) = caller.create(functions=[FUNCTION]).choices
    assert (choice.finish_reason, choice.message.tool_calls) == ("function_call", None)
    assert choice.message.function_call.to_dict() == CALL


def test_parse_asks_for_chats_schema_and_fills_parsed(caller, server):
    server.reply = response(ASIDE, said('{"zone": "UTC"}'))
    completion = caller.parse(response_format=Zone)
    assert isinstance(completion, ParsedChatCompletion)
    assert completion.choices[0].message.parsed == Zone(zone="UTC")
    assert completion._request_id == "req_1"
    asked = server.sent["text"]["format"]
    assert (asked["name"], asked["strict"], asked["schema"]["required"]) == ("Zone", True, ["zone"])


def test_a_parsed_message_can_be_sent_back(caller, server):
    server.reply = response(said('{"zone": "UTC"}'))
    message = caller.parse(response_format=Zone).choices[0].message
    caller.create(messages=[*HELLO, message, *HELLO])
    assert server.sent["input"][1]["content"] == '{"zone": "UTC"}'


def test_parse_reads_a_tools_arguments_into_its_model(caller, server):
    server.reply = response(called("a"))
    tool = openai.pydantic_function_tool(Zone, name="clock")
    (call,) = caller.parse(tools=iter([tool])).choices[0].message.tool_calls
    assert call.function.parsed_arguments == Zone(zone="UTC")
    assert server.sent["tools"][0]["strict"] is True


def test_parse_leaves_a_refusal_unparsed(caller, server):
    server.reply = response(refused("No."))
    message = caller.parse(response_format=Zone).choices[0].message
    assert (message.parsed, message.refusal) == (None, "No.")


@pytest.mark.parametrize(
    ("reply", "error"),
    [
        (cut_off("max_output_tokens", said('{"zo')), openai.LengthFinishReasonError),
        (cut_off("content_filter"), openai.ContentFilterFinishReasonError),
        (response(said('{"hour": 1}')), pydantic.ValidationError),
    ],
)
def test_parse_raises_as_on_chat_and_asks_once(caller, server, reply, error):
    server.reply = reply
    with pytest.raises(error):
        caller.parse(response_format=Zone)
    assert server.routes == ["responses"]


@pytest.mark.parametrize(
    ("method", "keywords", "error", "words"),
    [
        ("parse", {"tools": [TOOL]}, ValueError, "is not strict"),
        ("parse", {"stream": False}, TypeError, "unexpected keyword"),
        ("parse", {"response_format": int}, TypeError, "Unsupported response_format"),
        ("create", {"response_format": Zone}, TypeError, "parse"),
    ],
)
def test_what_chat_refuses_to_send_is_not_sent(caller, server, method, keywords, error, words):
    with pytest.raises(error, match=words):
        getattr(caller, method)(**keywords)
    assert server.routes == []
