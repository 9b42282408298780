"""What Responses is sent."""

import copy
from collections import deque

import pytest
from openai.types.chat import ChatCompletionMessage

from tests.bridge.wire import FUNCTION, HELLO, SCHEMA, TOOL

CALL = {"name": "clock", "arguments": "{}"}
FLAT_TOOL = {"type": "function", **FUNCTION, "strict": False}
BREAKPOINT = {"prompt_cache_breakpoint": {"mode": "explicit"}}


def item(role, content):
    return {"type": "message", "role": role, "content": content}


def test_a_plain_request_is_not_stored(caller, server):
    system = {"role": "system", "content": "Be brief."}
    caller.create(messages=[system, *HELLO], temperature=0, user="u")
    assert server.sent == {
        "model": "gpt-4.1",
        "input": [item("system", "Be brief."), item("user", "Hello")],
        "temperature": 0,
        "user": "u",
        "store": False,
    }


@pytest.mark.parametrize(
    ("setting", "given", "sent"),
    [(False, True, True), (False, None, False), (True, None, True), (True, False, False)],
)
def test_the_call_decides_on_storage_and_then_the_setting(
    bridge, caller, server, setting, given, sent
):
    bridge.set(STORE=setting)
    caller.create(store=given)
    assert server.sent["store"] is sent


def test_request_options_are_kept(caller, server):
    caller.create(timeout=None, extra_headers={"x-team": "a"}, extra_query={"trace": "1"})
    (request,) = server.requests
    assert (server.routes, request.extensions["timeout"]["read"]) == (["responses"], None)
    assert (request.headers["x-team"], request.url.params["trace"]) == ("a", "1")


def test_keywords_are_reshaped(caller, server):
    wanted = {"type": "json_schema", "json_schema": {"name": "time", "schema": SCHEMA}}
    caller.create(
        max_completion_tokens=99,
        reasoning_effort="low",
        response_format=wanted,
        tools=(TOOL,),
        tool_choice={"type": "function", "function": {"name": "clock"}},
    )
    flat_format = {"type": "json_schema", "name": "time", "schema": SCHEMA, "strict": False}
    assert server.sent == {
        "model": "gpt-4.1",
        "input": [item("user", "Hello")],
        "store": False,
        "max_output_tokens": 99,
        "reasoning": {"effort": "low"},
        "text": {"format": flat_format},
        "tools": [FLAT_TOOL],
        "tool_choice": {"type": "function", "name": "clock"},
    }


def test_parts_are_converted(caller, server):
    content = [
        "Compare these.",
        {"type": "text", "text": "Closely.", **BREAKPOINT},
        {"type": "image_url", "image_url": {"url": "a.png", "detail": "low"}, **BREAKPOINT},
        {"type": "image_url", "image_url": "b.png"},
        {"type": "file", "file": {"file_id": "file-1"}},
    ]
    answer = {"role": "assistant", "content": [{"type": "text", "text": "Alike."}]}
    caller.create(messages=[{"role": "user", "content": content}, answer])
    asked, answered = server.sent["input"]
    assert asked["content"] == [
        {"type": "input_text", "text": "Compare these."},
        {"type": "input_text", "text": "Closely.", **BREAKPOINT},
        {"type": "input_image", "image_url": "a.png", "detail": "low", **BREAKPOINT},
        {"type": "input_image", "image_url": "b.png", "detail": "auto"},
        {"type": "input_file", "file_id": "file-1"},
    ]
    assert answered == item("assistant", "Alike.")


@pytest.mark.parametrize("container", [list, tuple, deque, iter])
def test_a_tool_round_is_sent_with_no_item_id_and_is_left_as_it_was(caller, server, container):
    call = {"id": "call_1", "type": "function", "function": CALL}
    reply = ChatCompletionMessage(
        role="assistant", content="Looking.", tool_calls=[call], reasoning_content="Hm."
    )
    result = {"role": "tool", "tool_call_id": "call_1", "name": "clock", "content": "noon"}
    messages = [{**HELLO[0], "sent_at": "09:14"}, reply, result]
    original = copy.deepcopy(messages)
    caller.create(messages=container(messages))
    assert messages == original
    assert server.sent["input"] == [
        item("user", "Hello"),
        item("assistant", "Looking."),
        {"type": "function_call", "call_id": "call_1", **CALL},
        {"type": "function_call_output", "call_id": "call_1", "output": "noon"},
    ]


def test_an_earlier_refusal_is_kept(caller, server):
    caller.create(messages=[ChatCompletionMessage(role="assistant", refusal="No."), *HELLO])
    assert server.sent["input"][0] == item("assistant", [{"type": "refusal", "refusal": "No."}])


@pytest.mark.parametrize(
    ("choice", "sent"),
    [(None, None), ("none", "none"), ({"name": "clock"}, {"type": "function", "name": "clock"})],
)
def test_functions_become_tools_with_one_call_at_most(caller, server, choice, sent):
    caller.create(functions=[FUNCTION], function_call=choice)
    assert (server.sent["tools"], server.sent["parallel_tool_calls"]) == ([FLAT_TOOL], False)
    assert server.sent.get("tool_choice") == sent


def test_each_function_result_is_paired_with_the_call_before_it(caller, server):
    call = {"role": "assistant", "content": None, "function_call": CALL}
    results = [{"role": "function", "name": "clock", "content": each} for each in ("noon", None)]
    caller.create(messages=[*HELLO, call, results[0], call, results[1]], functions=[FUNCTION])
    _, first, first_result, second, second_result = server.sent["input"]
    assert first["call_id"] == first_result["call_id"] != second["call_id"]
    assert second["call_id"] == second_result["call_id"]
    assert (first_result["output"], second_result["output"]) == ("noon", "")
