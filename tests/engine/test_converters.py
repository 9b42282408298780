"""The converters that `--helpers` copies out, judged by what the stand-in reads from them."""

import copy

import openai
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openai.types.chat import ChatCompletionMessage

from migrator.rewrite import responses_helpers as helpers
from migrator.verify.standin.api import StandIn
from tests.running import client_on

quick = settings(derandomize=True, database=None, deadline=None, max_examples=60)

HOST = "http://stand-in.invalid/v1"
SCHEMA = {"type": "object", "properties": {"sku": {"type": "string"}}}
STRICT = {**SCHEMA, "required": ["sku"], "additionalProperties": False}
TOOL = {"type": "function", "function": {"name": "stock", "parameters": SCHEMA}}
ENDINGS = ["Hello", "<cut>", "<filtered>", "<refuse>", "stock", "stock <preamble> <parallel>"]


def shaped(required, **optional):
    """Dicts with these keys. A value that is not a strategy is a constant."""

    def strategies(fields):
        return {k: v if isinstance(v, st.SearchStrategy) else st.just(v) for k, v in fields.items()}

    return st.fixed_dictionaries(strategies(required), optional=strategies(optional))


texts = st.text("ab é\n{", max_size=5)
text_parts = st.lists(shaped({"type": "text", "text": texts}), min_size=1, max_size=2)
images = shaped({"url": "https://example.com/a.png"}, detail=st.sampled_from(["low", "auto"]))
user_parts = st.lists(
    shaped({"type": "text", "text": texts})
    | shaped({"type": "image_url", "image_url": images})
    | shaped({"type": "file", "file": {"file_id": "file-1"}}),
    min_size=1,
    max_size=3,
)
plain_turns = st.one_of(
    shaped({"role": "user", "content": texts | user_parts}, sent_at="09:14"),
    shaped({"role": st.sampled_from(["system", "developer"]), "content": texts | text_parts}),
    shaped({"role": "assistant", "content": texts | text_parts}, tool_calls=None, refusal=None),
    texts.map(lambda text: ChatCompletionMessage(role="assistant", content=text)),
)


@st.composite
def tool_rounds(draw):
    ids = [f"call_{n}" for n in draw(st.sets(st.integers(0, 999), min_size=1, max_size=2))]
    function = {"name": "stock", "arguments": '{"sku": "a"}'}
    calls = [{"id": each, "type": "function", "function": function} for each in ids]
    turn = draw(shaped({"role": "assistant", "tool_calls": calls}, content=st.none() | texts))
    results = [
        shaped({"role": "tool", "tool_call_id": each, "content": texts | text_parts}, name="stock")
        for each in ids
    ]
    as_object = draw(st.booleans())
    return [ChatCompletionMessage(**turn) if as_object else turn, *map(draw, results)]


conversations = st.lists(plain_turns.map(lambda turn: [turn]) | tool_rounds(), max_size=4).map(
    lambda rounds: [*(turn for each in rounds for turn in each), user("Answer in JSON.")]
)
functions = shaped({"name": "stock"}, description=texts, parameters=SCHEMA, strict=None) | shaped(
    {"name": "stock", "parameters": STRICT, "strict": st.booleans()}
)
schemas = shaped({"name": "row", "schema": STRICT}, strict=st.booleans(), description=texts)
offers = shaped(
    {"tools": shaped({"type": "function", "function": functions}).map(lambda tool: [tool])},
    tool_choice=st.sampled_from(
        ["auto", "none", "required", {"type": "function", "function": {"name": "stock"}}]
    ),
    parallel_tool_calls=st.booleans(),
)
options = shaped(
    {"model": "gpt-5"},
    max_completion_tokens=st.none() | st.integers(16, 99),
    reasoning_effort=st.sampled_from([None, "low", openai.omit]),
    verbosity="low",
    response_format=shaped({"type": st.sampled_from(["text", "json_object"])})
    | shaped({"type": "json_schema", "json_schema": schemas}),
    store=st.sampled_from([None, False, True]),
    temperature=0,
    n=1,
    stop=st.sampled_from([None, []]),
    seed=st.sampled_from([None, openai.NOT_GIVEN]),
    presence_penalty=0.0,
    logit_bias={},
    logprobs=False,
    top_logprobs=None,
)


def user(content):
    return {"role": "user", "content": content}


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
