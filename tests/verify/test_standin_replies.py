"""The stand-in's replies fit the SDK's types, and say the same on both endpoints."""

import datetime
import enum
import json

import openai
import pytest
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from openai.types.responses import Response, ResponseStreamEvent
from pydantic import BaseModel, Field, TypeAdapter

from migrator.verify.standin.api import StandIn
from tests.running import client_on

URL = "http://stand-in.invalid/v1"
EVENT = TypeAdapter(ResponseStreamEvent)
WEATHER = {
    "name": "weather",
    "parameters": {"type": "object", "properties": {"city": {"type": "string"}}},
}
CHAT_TOOLS = [
    {"type": "function", "function": WEATHER},
    {"type": "custom", "custom": {"name": "shell"}},
]
TOOLS = [{"type": "function", "strict": False, **WEATHER}, {"type": "custom", "name": "shell"}]
QUESTIONS = ["hi", "<cut>", "<filtered>", "<refuse>", "weather", "weather <preamble> <parallel>"]


def post(path, **body):
    return StandIn().handle({"url": f"{URL}/{path}", "body": json.dumps(body)})["body"]


def payloads(stream):
    return [line[6:] for line in stream.splitlines() if line.startswith("data: {")]


def user(text):
    return [{"role": "user", "content": text}]


@pytest.fixture
def stand_in():
    return StandIn()


@pytest.fixture
def client(stand_in):
    return client_on(stand_in, base_url=URL)


@pytest.mark.parametrize("model", ["gpt-4o", "gpt-5"])
@pytest.mark.parametrize("question", [*QUESTIONS, "shell"])
def test_both_endpoints_give_one_answer_in_the_sdks_types(model, question):
    body = post("chat/completions", model=model, messages=user(question), tools=CHAT_TOOLS)
    chat = ChatCompletion.model_validate_json(body, strict=True)
    body = post("responses", model=model, input=question, tools=TOOLS)
    response = Response.model_validate_json(body, strict=True)

    message = chat.choices[0].message
    calls = [item for item in response.output if item.type.endswith("_call")]
    assert (message.content or "") == response.output_text
    assert [call.id for call in message.tool_calls or ()] == [call.call_id for call in calls]
    assert all(call.id != call.call_id for call in calls)
    assert chat.usage.total_tokens == response.usage.total_tokens
    assert (response.output[0].type == "reasoning") == (model == "gpt-5")
    cut = chat.choices[0].finish_reason in ("length", "content_filter")
    assert response.status == ("incomplete" if cut else "completed")


@pytest.mark.parametrize("question", [*QUESTIONS, "shell", "<fail>", "<error>"])
def test_events_fit_the_sdks_types(question):
    stream = post("responses", model="gpt-5", input=question, tools=TOOLS, stream=True)
    events = [EVENT.validate_json(payload, strict=True) for payload in payloads(stream)]
    last = {
        "<cut>": "response.incomplete",
        "<filtered>": "response.incomplete",
        "<fail>": "response.failed",
        "<error>": "error",
    }
    assert events[-1].type == last.get(question, "response.completed")
    assert any(event.type.endswith(".delta") for event in events)


@pytest.mark.parametrize("question", QUESTIONS)
def test_chunks_fit_the_sdks_types(question):
    options = {"stream": True, "stream_options": {"include_usage": True}, "logprobs": True}
    stream = post(
        "chat/completions", model="m", messages=user(question), tools=CHAT_TOOLS, **options
    )
    first, *_, finish, usage = (
        ChatCompletionChunk.model_validate_json(chunk, strict=True) for chunk in payloads(stream)
    )
    assert (first.choices[0].delta.role, first.choices[0].delta.content or "") == ("assistant", "")
    assert finish.choices[0].finish_reason and finish.usage is None
    assert usage.choices == [] and usage.usage.total_tokens


def test_the_sdks_stream_helpers_rebuild_the_same_calls(client):
    question = "weather <preamble> <parallel>"
    tool = openai.pydantic_function_tool(Leaf, name="weather")
    with client.chat.completions.stream(model="o3", messages=user(question), tools=[tool]) as chat:
        message = chat.get_final_completion().choices[0].message
    with client.responses.stream(model="o3", input=question, tools=[tool]) as stream:
        response = stream.get_final_response()
    assert message.content == response.output_text != ""
    arguments = [item.arguments for item in response.output if item.type == "function_call"]
    assert [call.function.arguments for call in message.tool_calls] == arguments
    assert len(arguments) == 2


def test_a_failure_raises_on_chat_after_some_text(client):
    text = ""
    with pytest.raises(openai.APIError, match="on purpose"):
        for chunk in client.chat.completions.create(
            model="m", messages=user("<fail>"), stream=True
        ):
            text += chunk.choices[0].delta.content
    assert text == "This"


class Colour(enum.Enum):
    RED = "red"


class Leaf(BaseModel):
    colour: Colour
    day: datetime.date
    score: float = Field(gt=0, le=1)
    rank: int = Field(ge=10)
    note: str | None


class Tree(BaseModel):
    leaves: list[Leaf] = Field(max_length=1)
    branches: list["Tree"]
    parent: "Tree | None"


def test_parse_gets_a_value_that_fits_a_recursive_model(client, stand_in):
    chat = client.chat.completions.parse(model="m", messages=user("hi"), response_format=Tree)
    response = client.responses.parse(model="m", input="hi", text_format=Tree)
    assert chat.choices[0].message.parsed == response.output_parsed
    assert response.output_parsed.leaves[0].colour is Colour.RED
    assert stand_in.exchanges[0].request == stand_in.exchanges[1].request


def test_json_mode_answers_with_the_keys_that_the_prompt_quotes(client):
    text = {"format": {"type": "json_object"}}
    response = client.responses.create(model="m", input='JSON with "title"', text=text)
    assert "title" in json.loads(response.output_text)


def test_a_faithful_migration_has_the_same_neutral_request(client, stand_in):
    image, file = "data:image/png;base64,AA==", {"file_data": "AA==", "filename": "a.pdf"}
    client.chat.completions.create(
        model="m",
        messages=[
            {"role": "system", "content": "Be brief."},
            {
                "role": "user",
                "content": [
                    {"type": "text", "text": "Look"},
                    {"type": "image_url", "image_url": {"url": image}},
                    {"type": "file", "file": file},
                ],
            },
        ],
        tools=CHAT_TOOLS,
        tool_choice={"type": "function", "function": {"name": "weather"}},
        max_completion_tokens=50,
        reasoning_effort="low",
        verbosity="low",
        logprobs=True,
        n=1,
        stop=None,
    )
    parts = [
        {"type": "input_text", "text": "Look"},
        {"type": "input_image", "image_url": image, "detail": "auto"},
        {"type": "input_file", **file},
    ]
    client.responses.create(
        model="m",
        instructions="Be brief.",
        input=user(parts),
        tools=TOOLS,
        tool_choice={"type": "function", "name": "weather"},
        max_output_tokens=50,
        reasoning={"effort": "low"},
        text={"verbosity": "low"},
        include=["message.output_text.logprobs"],
    )
    chat, responses = stand_in.exchanges
    assert chat.request == responses.request
    assert chat.answer.calls[0].name == "weather"


@pytest.mark.parametrize(("host", "inherited"), [("stand-in.invalid", False), ("api.x.ai", True)])
def test_a_chained_request_expands_to_its_history(stand_in, host, inherited):
    client = client_on(stand_in, base_url=f"https://{host}/v1")
    first = client.responses.create(model="m", instructions="Be brief.", input="one")
    client.responses.create(model="m", input="two", previous_response_id=first.id)
    said = [turn["content"] for turn in stand_in.exchanges[1].request["turns"]]
    assert said == ["Be brief."] * inherited + ["one", first.output_text, "two"]


def test_embeddings_are_answered_and_other_endpoints_refused(client):
    first, second, again = client.embeddings.create(model="e", input=["a", "b", "a"]).data
    assert first.embedding == again.embedding != second.embedding
    with pytest.raises(openai.NotFoundError, match="not sent"):
        client.images.generate(prompt="a cat")
