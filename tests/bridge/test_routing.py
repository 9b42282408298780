"""Which endpoint a request goes to. What goes to Chat goes byte for byte."""

import logging
import sys

import openai
import pytest

from tests.bridge.wire import FUNCTION, HELLO, SDK, TOOL, httpx, response

AZURE = {"azure": True, "azure_endpoint": "https://acme.openai.azure.com"}
NEW_VERSION, OLD_VERSION = "2025-04-01-preview", "2024-10-21"
IMAGE = {"type": "image_url", "image_url": {"url": "https://example.com/a.png"}}
CALL = {"name": "clock", "arguments": "{}"}


def turns(*messages):
    return {"messages": [*messages]}


def parts(*content, role="user"):
    return turns({"role": role, "content": [*content]})


NEEDING_CHAT = {
    "stop": {"stop": ["\n"]},
    "seed 0": {"seed": 0},
    "n": {"n": 2},
    "n 0": {"n": 0},
    "a penalty": {"presence_penalty": 0.5},
    "logprobs": {"logprobs": True},
    "extra_body": {"extra_body": {"top_k": 3}},
    "empty search options": {"web_search_options": {}},
    "a small cap": {"max_tokens": 15},
    "a cap of 0": {"max_completion_tokens": 0},
    "a cap as text": {"max_tokens": "100"},
    "two caps": {"max_tokens": 50, "max_completion_tokens": 50},
    "a Chat-only model": {"model": "gpt-4o-search-preview"},
    "no model": {"model": None},
    "stream options with no stream": {"stream_options": {"include_usage": True}},
    "an unknown stream option": {"stream": True, "stream_options": {"continuous": True}},
    "an unknown format": {"response_format": {"type": "grammar"}},
    "a vendor's key in a format": {"response_format": {"type": "json_object", "schema": {}}},
    "a custom tool": {"tools": [{"type": "custom", "custom": {"name": "shell"}}]},
    "a flat tool": {"tools": [{"type": "function", **FUNCTION}]},
    "a vendor's key in a tool": {"tools": [{**TOOL, "cache_control": {}}]},
    "an unknown tool choice": {"tools": [TOOL], "tool_choice": {"type": "allowed_tools"}},
    "functions beside tools": {"functions": [FUNCTION], "tools": [TOOL]},
    "a function choice alone": {"function_call": "auto"},
    "a name": turns({**HELLO[0], "name": "ines"}),
    "an unknown role": turns({"role": "model", "content": "Hi"}),
    "no role": turns({"type": "function_call_output", "call_id": "a", "output": ""}),
    "no content": turns({"role": "assistant", "content": None}, *HELLO),
    "a dict for content": turns({"role": "user", "content": {"type": "text", "text": "Hi"}}),
    "content and a refusal": turns({"role": "assistant", "content": "a", "refusal": "b"}),
    "a user's tool call": turns({**HELLO[0], "tool_calls": [{"id": "a", "function": CALL}]}),
    "a custom call": turns({"role": "assistant", "tool_calls": [{"id": "a", "type": "custom"}]}),
    "earlier audio": turns({"role": "assistant", "content": "Hi", "audio": {"id": "a"}}),
    "a result with no call": turns({"role": "function", "name": "clock", "content": "noon"}),
    "a call with no result": turns({"role": "assistant", "function_call": CALL}),
    "an audio part": parts({"type": "input_audio", "input_audio": {"data": "", "format": "wav"}}),
    "another provider's part": parts({"type": "image", "source": {}}),
    "a vendor's key in a part": parts({"type": "text", "text": "a", "cache_control": {}}),
    "a vendor's key in an image": parts({**IMAGE, "image_url": {"url": "a", "format": "png"}}),
    "the system's image": parts(IMAGE, role="system"),
    "the assistant's breakpoint": parts(
        {"type": "text", "text": "a", "prompt_cache_breakpoint": {"mode": "explicit"}},
        role="assistant",
    ),
}
IDLE = {
    "stop": [],
    "seed": None,
    "n": 1,
    "frequency_penalty": 0.0,
    "logit_bias": {},
    "logprobs": False,
    "extra_body": {},
    "modalities": ["text"],
    "tools": openai.NOT_GIVEN,
}


@pytest.mark.parametrize("keywords", NEEDING_CHAT.values(), ids=list(NEEDING_CHAT))
def test_a_request_with_no_equivalent_goes_to_chat_as_it_is(caller, server, reasons, keywords):
    caller.create(**keywords)
    caller.create_unbridged(**keywords)
    bridged, unbridged = server.requests
    assert server.routes == ["completions", "completions"]
    assert (bridged.content, bridged.headers) == (unbridged.content, unbridged.headers)
    assert len(reasons()) == 1


def test_idle_keywords_are_left_out(caller, server):
    caller.create(**IDLE, max_tokens=16)
    assert server.routes == ["responses"]
    assert set(server.sent) == {"model", "input", "store", "max_output_tokens"}


@pytest.mark.parametrize("keywords", [{"top_k": 3}, {"top_k": None}, {"instructions": "Hi"}])
def test_a_keyword_that_chat_lacks_raises_in_chats_words(caller, server, keywords):
    with pytest.raises(TypeError, match=r"create\(\) got an unexpected keyword"):
        caller.create(**keywords)
    assert server.routes == []


def test_a_keyword_goes_to_responses_once_the_sdk_has_it_there(caller, server):
    caller.create(service_tier="auto")
    assert server.routes == ["responses" if SDK >= (1, 75) else "completions"]


def test_parts_in_a_generator_reach_chat_whole(caller, server):
    part = {"type": "text", "text": "Hi"}
    caller.create(messages=[{"role": "user", "content": iter([part])}])
    assert server.routes == ["completions"]
    assert server.sent["messages"][0]["content"] == [part]


@pytest.mark.parametrize(
    ("value", "route"),
    [("0", "completions"), ("False", "completions"), ("1", "responses"), ("", "responses")],
)
def test_the_switch_is_read_at_each_call(bridge, server, monkeypatch, value, route):
    create = bridge.via_responses(server.client()).create
    create(model="m", messages=HELLO)
    monkeypatch.setenv("USE_RESPONSES_API", value)
    create(model="m", messages=HELLO)
    assert server.routes == ["responses", route]


@pytest.mark.parametrize(
    ("url", "route"),
    [
        ("https://eu.api.openai.com/v1", "responses"),
        ("https://API.X.AI/v1/", "responses"),
        ("https://acme.openai.azure.com/openai/v1/", "responses"),
        ("https://acme.services.ai.azure.com/api/projects/desk/openai/v1", "responses"),
        ("https://acme.services.ai.azure.com/models", "completions"),
        ("https://api.openai.com.example.com/v1", "completions"),
        ("https://example.com/api.openai.com/v1", "completions"),
        ("https://api.cerebras.ai/v1", "completions"),
        ("https://llm.example.com:8443/v1", "responses"),
        ("https://eu.llm.example.com/v1", "completions"),
        ("http://localhost:8000/v1", "responses"),
        ("http://localhost:8001/v1", "completions"),
        ("https://gateway.example.com/v1", "responses"),
    ],
)
def test_only_a_known_or_named_host_gets_responses(bridge, caller, server, url, route):
    bridge.set(HOSTS=["llm.example.com", "localhost:8000", "gateway.example.com:443"])
    caller.connect(base_url=url)
    caller.create()
    assert server.routes == [route]


def test_a_keyword_that_the_host_refuses_goes_to_chat(caller, server):
    caller.create(metadata={"team": "a"})
    caller.connect(base_url="https://api.x.ai/v1")
    caller.create(metadata={"team": "a"})
    assert server.routes == ["responses", "completions"]


@pytest.mark.parametrize(
    ("version", "query", "route"),
    [
        (NEW_VERSION, {}, "responses"),
        ("preview", {}, "responses"),
        (OLD_VERSION, {}, "completions"),
        (NEW_VERSION, {"api-version": OLD_VERSION}, "completions"),
        (OLD_VERSION, {"api-version": NEW_VERSION}, "responses"),
    ],
)
def test_azure_needs_a_new_enough_version(caller, server, version, query, route):
    caller.connect(**AZURE, api_version=version)
    caller.create(extra_query=query)
    assert server.routes == [route]


def test_an_azure_deployment_becomes_the_model(caller, server):
    caller.connect(**AZURE, api_version=NEW_VERSION, azure_deployment="prod")
    caller.create(model="ignored")
    assert (server.requests[0].url.path, server.sent["model"]) == ("/openai/responses", "prod")


def test_a_deployment_in_the_base_url_goes_to_chat(caller, server):
    url = "https://acme.openai.azure.com/openai/deployments/prod"
    caller.connect(azure=True, base_url=url, api_version=NEW_VERSION)
    caller.create()
    assert server.routes == ["completions"]


def test_an_azure_client_on_a_gateway_needs_the_host_named(bridge, caller, server):
    caller.connect(azure=True, azure_endpoint="https://gw.example.com", api_version=NEW_VERSION)
    caller.create()
    bridge.set(HOSTS=["gw.example.com"])
    caller.create()
    assert server.routes == ["completions", "responses"]


FAILED = response(status="failed", error={"code": "server_error", "message": "It broke."})
NOT_ANSWERS = [400, 401, 403, 404, FAILED, response(status="queued"), {"choices": []}, "<html>"]


@pytest.mark.parametrize("reply", NOT_ANSWERS, ids=str)
def test_what_responses_does_not_answer_is_sent_again_to_chat(caller, server, reply):
    server.reply = reply
    completion = caller.create(messages=iter(HELLO), tools=iter([TOOL]))
    assert completion.choices[0].message.content == "From Chat."
    assert server.routes == ["responses", "completions"]
    assert (server.sent["messages"], server.sent["tools"]) == (HELLO, [TOOL])


def test_the_error_is_chats_own_and_hides_nothing_behind_it(caller, server):
    server.reply = server.chat_status = 400
    with pytest.raises(openai.BadRequestError, match="Chat says no") as raised:
        caller.create()
    assert "_NeedsChat" not in repr(raised.value.__context__.__context__)


@pytest.mark.parametrize(
    ("status", "error"), [(429, openai.RateLimitError), (500, openai.InternalServerError)]
)
def test_an_error_that_chat_would_meet_too_is_raised(caller, server, status, error):
    server.reply = status
    with pytest.raises(error):
        caller.create()
    assert server.routes == ["responses"]


def test_a_timeout_is_not_waited_for_twice(caller, server):
    def time_out(request):
        raise httpx.ReadTimeout("slow", request=request)

    server.reply = time_out
    with pytest.raises(openai.APITimeoutError):
        caller.create()
    assert server.routes == ["responses"]


def test_a_404_is_remembered_for_that_host_and_model_alone(caller, server):
    server.reply = 404
    for model in ("a", "a", "b"):
        caller.create(model=model)
    assert server.routes == ["responses", "completions", "completions", "responses", "completions"]


def test_a_400_is_not_remembered(caller, server):
    server.reply = 400
    caller.create()
    caller.create()
    assert server.routes == ["responses", "completions"] * 2


def test_an_sdk_that_is_too_old_goes_to_chat(bridge, server, monkeypatch, reasons):
    names = bridge.via_responses.__globals__["_sdk"].__globals__
    monkeypatch.setattr(names["_installed_sdk"](), "version", (1, 66, 3))
    bridge.via_responses(server.client()).create(model="m", messages=HELLO)
    assert server.routes == ["completions"]
    assert reasons() == ["Using Chat: this version of openai is not supported"]


def test_an_sdk_without_responses_goes_to_chat(bridge, server, monkeypatch):
    installed = bridge.via_responses.__globals__["_sdk"].__globals__["_installed_sdk"]
    client = server.client()
    monkeypatch.setitem(sys.modules, "openai.types.responses", None)
    installed.cache_clear()
    try:
        bridge.via_responses(client).create(model="m", messages=HELLO)
    finally:
        installed.cache_clear()
    assert server.routes == ["completions"]


def test_each_reason_is_logged_once_and_quotes_no_value(caller, reasons):
    for keywords in ({"stop": "secret"}, {"stop": "other"}, {}, {"max_tokens": 1}):
        caller.create(**keywords)
    assert reasons() == [
        "Using Chat: Responses has no equivalent of 'stop'",
        "Using Chat: the token cap is below 16",
    ]


def test_a_reason_is_not_spent_before_logging_is_set_up(caller, caplog):
    caller.create(seed=1)
    caplog.set_level(logging.INFO, "responses_bridge")
    caller.create(seed=1)
    assert caplog.messages == ["Using Chat: Responses has no equivalent of 'seed'"]


def test_debug_shows_the_route_of_every_request(caller, caplog):
    caplog.set_level(logging.DEBUG, "responses_bridge")
    for keywords in ({}, {"n": 2}, {"n": 2}, {"stream": True}):
        caller.create(**keywords)
    chat = "Using Chat: Responses has no equivalent of 'n'"
    responses = "Using Responses: gpt-4.1 at api.openai.com"
    assert caplog.messages == [responses, chat, chat, responses]
