"""The converters that `--helpers` copies out, judged by what the stand-in reads from them."""

import asyncio
import copy
from types import SimpleNamespace

import openai
import pydantic
import pytest
from hypothesis import given
from hypothesis import strategies as st

from migrator.runtime import events, keywords, messages, replies
from migrator.verify.standin.api import StandIn
from tests.bridge.strategies import SCHEMA, conversations, offers, options, quick, user
from tests.running import client_on

helpers = SimpleNamespace(**vars(events) | vars(keywords) | vars(messages) | vars(replies))

HOST = "http://stand-in.invalid/v1"
TOOL = {"type": "function", "function": {"name": "stock", "parameters": SCHEMA}}
ENDINGS = [
    "Hello",
    "<cut>",
    "<filtered>",
    "<refuse>",
    "stock",
    "stock <preamble> <parallel>",
    "<exhaust>",
]


@pytest.fixture(scope="module")
def stand_in():
    return StandIn()


@pytest.fixture(scope="module")
def client(stand_in):
    return client_on(stand_in, base_url=HOST)


def on_both(client, **chat):
    converted = helpers.to_responses_keywords(**chat)
    return client.chat.completions.create(**chat), client.responses.create(**converted)


@quick
@given(messages=conversations)
def test_input_items_are_read_as_the_same_conversation(client, stand_in, messages):
    original = copy.deepcopy(messages)
    items = helpers.to_input_items(iter(messages))
    assert messages == original
    client.chat.completions.create(model="gpt-4.1", messages=messages)
    client.responses.create(model="gpt-4.1", input=items, store=False)
    old, new = stand_in.exchanges[-2:]
    assert new.request == old.request


@quick
@given(options=options, offer=offers | st.just({}))
def test_keywords_are_read_as_the_same_request(client, stand_in, options, offer):
    chat = {"messages": [user("Answer in JSON.")], **options, **offer}
    original = repr(chat)
    on_both(client, **chat)
    assert repr(chat) == original
    old, new = stand_in.exchanges[-2:]
    assert (new.request, new.stored) == (old.request, old.stored)


@pytest.mark.parametrize(
    "keywords",
    [
        {"seed": 0},
        {"stop": "\n"},
        {"n": 2},
        {"frequency_penalty": -0.1},
        {"logit_bias": {"1": 1}},
        {"logprobs": True},
        {"modalities": ["text", "audio"]},
        {"web_search_options": {}},
        {"extra_body": {"top_k": 3}},
        {"top_logprobs": 2},
        {"messages": [user({"type": "text", "text": "Hello"})]},
        {"functions": [{"name": "stock"}]},
        {"tools": [{"type": "custom", "custom": {"name": "shell"}}]},
        {"tool_choice": {"type": "allowed_tools", "allowed_tools": {}}},
        {"messages": [{**user("Hello"), "name": "ines"}]},
        {"messages": [{"role": "function", "name": "stock", "content": "4"}]},
        {"messages": [{"role": "assistant", "function_call": {"name": "stock"}}]},
        {"messages": [user([{"type": "input_audio", "input_audio": {}}])]},
    ],
    ids=str,
)
def test_a_shape_without_an_equivalent_raises(keywords):
    with pytest.raises(ValueError, match=r"no equivalent|Cannot convert"):
        helpers.to_responses_keywords(**keywords)


@pytest.mark.parametrize("prompt", ENDINGS)
def test_a_reply_is_described_as_chat_would(client, prompt):
    old, new = on_both(client, model="gpt-5", messages=[user(prompt)], tools=[TOOL])
    fields = {"role", "content", "refusal", "tool_calls"}
    message = helpers.assistant_message(new)
    assert message.model_dump(include=fields) == old.choices[0].message.model_dump(include=fields)
    assert helpers.finish_reason_of(new) == old.choices[0].finish_reason


@pytest.mark.parametrize("prompt", ENDINGS)
def test_a_stream_gives_the_same_text_and_pieces_of_calls(client, prompt):
    chat = {"model": "gpt-5", "messages": [user(prompt)], "tools": [TOOL], "stream": True}
    chunks, stream = on_both(client, **chat)
    deltas = [chunk.choices[0].delta for chunk in chunks]
    assert "".join(helpers.text_deltas(stream)) == "".join(delta.content or "" for delta in deltas)

    started = []
    events = client.responses.create(**helpers.to_responses_keywords(**chat))
    pieces = [piece for event in events for piece in helpers.tool_call_deltas(event, started)]
    expected = [piece for delta in deltas for piece in delta.tool_calls or []]
    assert [p.model_dump() for p in pieces] == [p.model_dump() for p in expected]


@pytest.mark.parametrize("prompt", ["<fail>", "<error>"])
def test_a_stream_that_fails_midway_raises(client, prompt):
    stream = client.responses.create(model="gpt-5", input=prompt, stream=True)
    with pytest.raises(openai.APIError, match="failed on purpose"):
        list(helpers.text_deltas(stream))


def test_no_timeout_stays_no_timeout():
    assert helpers.to_responses_keywords(timeout=None, user=None) == {
        "store": False,
        "timeout": None,
    }


def test_a_foundry_project_takes_the_items(stand_in):
    project = "https://acme.services.ai.azure.com/api/projects/desk/openai/v1"
    system = {"role": "system", "content": "Be brief."}
    on_both(client_on(stand_in, base_url=project), model="gpt-4.1", messages=[system, user("Hi")])
    old, new = stand_in.exchanges[-2:]
    assert new.request == old.request


def test_a_bare_string_is_a_text_part():
    (item,) = helpers.to_input_items([user(["Hello"])])
    assert item["content"] == [{"type": "input_text", "text": "Hello"}]


def test_commentary_is_no_part_of_the_message(client):
    old, new = on_both(client, model="gpt-5.4", messages=[user("<commentary>")])
    assert new.output_text != old.choices[0].message.content
    assert helpers.assistant_message(new).content == old.choices[0].message.content


class Stock(pydantic.BaseModel):
    sku: str


def test_a_pydantic_tool_suits_both_create_and_parse(client, stand_in):
    chat = {"model": "gpt-4.1", "messages": [user("Stock")]}
    chat["tools"] = [openai.pydantic_function_tool(Stock)]
    (old,) = client.chat.completions.parse(**chat).choices[0].message.tool_calls
    (new,) = client.responses.parse(**helpers.to_responses_keywords(**chat)).output
    client.responses.create(**helpers.to_responses_keywords(**chat))
    assert isinstance(new.parsed_arguments, Stock)
    assert new.parsed_arguments == old.function.parsed_arguments
    first, *others = (exchange.request for exchange in stand_in.exchanges[-3:])
    assert others == [first, first]


def test_an_async_stream_gives_the_same_text(server):
    async def read():
        client = server.client(openai.AsyncOpenAI)
        stream = await client.responses.create(model="m", input="Hello", stream=True)
        return "".join([text async for text in helpers.async_text_deltas(stream)])

    assert asyncio.run(read()) == "From Responses."
