"""What `via_responses` may be given, and who else may be waiting for the call."""

import copy
import functools
import inspect
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from unittest import mock

import openai
import pytest
from openai.resources.chat import Completions
from openai.resources.responses import Responses

from tests.bridge.wire import HELLO, OPENAI, httpx

ASK = {"model": "gpt-4.1", "messages": HELLO}


def metered(method, calls):
    @functools.wraps(method)
    def wrapper(*args, **keywords):
        calls.append(keywords)
        return method(*args, **keywords)

    return wrapper


@pytest.mark.parametrize("make", [mock.MagicMock, lambda: mock.create_autospec(openai.OpenAI)])
def test_a_mock_client_is_handed_back(bridge, make):
    client = make()
    client.chat = mock.MagicMock(completions=mock.MagicMock(spec=Completions))
    assert bridge.via_responses(client) is client.chat.completions


def test_a_look_alike_is_handed_back_and_logged(bridge, reasons):
    completions = type("Completions", (), {"__module__": "groq.resources.chat.completions"})()
    client = SimpleNamespace(chat=SimpleNamespace(completions=completions))
    assert bridge.via_responses(client) is completions
    assert reasons() == ["Using Chat: the client is not the openai SDK's"]


def test_a_missing_client_raises_as_it_did(bridge):
    with pytest.raises(AttributeError, match="'NoneType' object has no attribute 'chat'"):
        bridge.via_responses(None)


def test_with_options_keeps_its_options(bridge, server):
    client = server.client().with_options(default_headers={"x-team": "a"}, timeout=3)
    bridge.via_responses(client).create(**ASK)
    (request,) = server.requests
    assert (server.routes, request.headers["x-team"]) == (["responses"], "a")
    assert request.extensions["timeout"]["read"] == 3


def test_the_module_is_a_client_too(bridge, server, monkeypatch):
    http_client = httpx.Client(transport=httpx.MockTransport(server.handle))
    settings = {"api_key": "key", "api_type": "openai", "base_url": f"{OPENAI}/", "_client": None}
    for name, value in {**settings, "http_client": http_client}.items():
        monkeypatch.setattr(openai, name, value)
    bridge.via_responses(openai).create(**ASK)
    monkeypatch.setattr(openai, "base_url", "https://llm.example.com/v1/")
    bridge.via_responses(openai).create(**ASK)
    assert server.routes == ["responses", "completions"]


def test_other_methods_are_chats_own(bridge, server):
    client = server.client()
    completions = copy.copy(bridge.via_responses(client))
    assert completions.retrieve == client.chat.completions.retrieve
    completions.with_raw_response.create(**ASK)
    bridge.via_responses(client.with_raw_response).create(**ASK)
    assert server.routes == ["completions", "completions"]


def test_the_method_is_a_value_like_chats(bridge, server):
    client = server.client()
    create = bridge.via_responses(client).create
    assert create.__name__ == "create"
    own, chats = (inspect.signature(f).parameters for f in (create, client.chat.completions.create))
    assert {*own} - {"self"} == {*chats}
    with ThreadPoolExecutor(1) as pool:
        completion = pool.submit(functools.partial(create, **ASK)).result()
    assert completion.choices[0].message.content == "From Responses."


@pytest.mark.parametrize("options", [{}, {"autospec": True}])
@pytest.mark.parametrize("on_class", [True, False])
def test_a_patched_method_gets_the_call(bridge, server, on_class, options):
    client = server.client()
    owner = Completions if on_class else client.chat.completions
    messages = iter(HELLO)
    with mock.patch.object(owner, "create", return_value="stub", **options) as create:
        assert bridge.via_responses(client).create(model="m", messages=messages) == "stub"
    assert create.call_args[1] == {"model": "m", "messages": messages}
    assert server.routes == []


@pytest.mark.parametrize("options", [{}, {"autospec": True}])
def test_a_mock_gets_the_call_even_if_responses_has_one_too(bridge, server, options):
    chat = mock.patch.object(Completions, "create", return_value="stub", **options)
    with chat, mock.patch.object(Responses, "create", **options) as responses:
        assert bridge.via_responses(server.client()).create(**ASK) == "stub"
    responses.assert_not_called()


def test_a_fake_gets_the_call_when_a_tracer_has_wrapped_responses(bridge, server, monkeypatch):
    monkeypatch.setattr(Responses, "create", functools.partialmethod(Responses.create))
    monkeypatch.setattr(Completions, "create", lambda self, **keywords: "stub")
    assert bridge.via_responses(server.client()).create(**ASK) == "stub"


def test_a_meter_on_chat_alone_still_counts(bridge, server, monkeypatch):
    calls = []
    monkeypatch.setattr(Completions, "create", metered(Completions.create, calls))
    bridge.via_responses(server.client()).create(**ASK)
    assert (calls, server.routes) == ([ASK], ["completions"])


def test_a_meter_on_both_sees_one_call_on_responses(bridge, server, monkeypatch):
    calls = []
    for resource in (Completions, Responses):
        monkeypatch.setattr(resource, "create", metered(resource.create, calls))
    bridge.via_responses(server.client()).create(**ASK)
    assert (len(calls), server.routes) == (1, ["responses"])


def test_a_patched_client_class_does_not_disturb_a_real_client(caller, server):
    with mock.patch("openai.OpenAI"), mock.patch("openai.AsyncOpenAI"):
        caller.create()
    assert server.routes == ["responses"]


def test_a_tracer_may_hand_back_a_generator_for_the_stream(caller, server, monkeypatch):
    seen = []

    def traced(stream):
        for event in stream:
            seen.append(event.type)
            yield event

    async def traced_async(stream):
        async for event in await stream:
            seen.append(event.type)
            yield event

    async def awaitable(value):
        return value

    def create(**keywords):
        stream = original(**keywords)
        return awaitable(traced_async(stream)) if caller.is_async else traced(stream)

    original = caller.client.responses.create
    monkeypatch.setattr(caller.client.responses, "create", create)
    stream = caller.create(stream=True)
    texts = [chunk.choices[0].delta.content or "" for chunk in caller.read(stream)]
    caller.wait(stream.close())
    assert ("".join(texts), seen[-1]) == ("From Responses.", "response.completed")
