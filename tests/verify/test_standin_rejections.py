"""The stand-in rejects what the real API rejects."""

import json

import openai
import pytest

from migrator.verify.standin.api import StandIn
from tests.running import client_on

URL = "http://stand-in.invalid/v1"
HELLO = {"role": "user", "content": "look"}
CALL = {"type": "function_call", "call_id": "call_1", "name": "look", "arguments": "{}"}
RESULT = {"type": "function_call_output", "call_id": "call_1", "output": "seen"}
LOOK = {"type": "function", "name": "look", "parameters": {}, "strict": False}


def rejection(url=f"{URL}/responses", **body):
    """Hands the stand-in a request directly: the URL is only read."""
    stand_in = StandIn()
    stand_in.handle({"url": url, "body": json.dumps({"model": "m", "input": "hi", **body})})
    return stand_in.exchanges[0].rejection


def saying(role, content, **more):
    return {"input": [{"role": role, "content": content, **more}]}


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ({"stop": ["."]}, "'stop'"),
        ({"input": []}, "empty"),
        ({"max_output_tokens": 15}, "at least 16"),
        ({"stream": True, "stream_options": {"include_usage": True}}, "include_usage"),
        ({"instructions": "JSON", "text": {"format": {"type": "json_object"}}}, "word 'json'"),
        ({"text": {"format": {"type": "json_schema", "json_schema": {}}}}, "format.json_schema"),
        ({"tools": [{"type": "function", "function": {"name": "a"}}]}, "tools[0].function"),
        ({"tool_choice": {"type": "function", "function": {"name": "a"}}}, "tool_choice.function"),
        (saying("user", "hi", name="ann"), "input[0].name"),
        (saying("assistant", None), "null"),
        (saying("assistant", "hi", tool_calls=[]), "tool_calls"),
        (saying("tool", "hi"), "not a role"),
        (saying("user", [{"type": "text", "text": "hi"}]), "content[0].type"),
        (saying("assistant", [{"type": "input_text", "text": "hi"}]), "output_text"),
        (saying("user", [{"type": "input_image", "image_url": {"url": "u"}}]), "must be a string"),
        ({"input": [HELLO, CALL]}, "has no result"),
        ({"input": [HELLO, RESULT]}, "answers no call"),
        ({"input": [HELLO, {**CALL, "id": "call_1"}, RESULT]}, "start with 'fc'"),
        ({"previous_response_id": "resp_0"}, "not stored"),
        ({"model": "gpt-4o-search-preview"}, "Chat Completions only"),
        ({"input": [HELLO] * 501}, "turns long"),
        ({"tools": [7]}, "malformed"),
    ],
)
def test_a_wrong_shape(body, reason):
    assert reason in rejection(**body)


@pytest.mark.parametrize(
    ("base", "body", "reason"),
    [
        ("api.anthropic.com/v1", {}, "does not serve"),
        ("api.groq.com/openai/v1", {"previous_response_id": "r"}, "no state"),
        ("api.x.ai/v1", {"previous_response_id": "r", "instructions": "i"}, "'instructions'"),
        ("api.x.ai/v1", {"metadata": {"a": "b"}}, "'metadata'"),
    ],
)
def test_a_provider_that_cannot(base, body, reason):
    assert reason in rejection(f"https://{base}/responses", **body)


def test_azure_needs_a_recent_version_and_the_deployment_as_its_model():
    stand_in = StandIn()
    azure = {"azure_endpoint": "http://stand-in.invalid", "azure_deployment": "live"}
    with pytest.raises(openai.BadRequestError, match="older"):
        client_on(stand_in, api_version="2024-10-21", **azure).responses.create(
            model="m", input="a"
        )
    client = client_on(stand_in, api_version="2025-03-01-preview", **azure)
    client.chat.completions.create(model="m", messages=[HELLO])
    client.responses.create(model="m", input=[HELLO])
    _, chat, responses = stand_in.exchanges
    assert chat.host == responses.host
    assert (chat.request["model"], responses.request["model"]) == ("live", "m")


@pytest.mark.parametrize(
    ("replay", "reason"),
    [
        (lambda reasoning, call: [reasoning, call], None),
        (lambda reasoning, call: [{**CALL, "call_id": call.call_id}], None),
        (lambda reasoning, call: [call], "lacks its reasoning item"),
        (lambda reasoning, call: [reasoning, {**CALL, "call_id": call.call_id}], "item after it"),
        (lambda reasoning, call: [reasoning.model_dump(), call], "status"),
        (
            lambda reasoning, call: [
                {"type": "reasoning", "id": reasoning.id, "summary": []},
                call,
            ],
            "not stored",
        ),
    ],
)
def test_reasoning_goes_back_whole_or_not_at_all(replay, reason):
    stand_in = StandIn()
    client = client_on(stand_in, base_url=URL)
    options = {"model": "gpt-5", "tools": [LOOK], "store": False}
    reasoning, call = client.responses.create(input=[HELLO], **options).output
    items = [HELLO, *replay(reasoning, call), {**RESULT, "call_id": call.call_id}]
    if reason:
        with pytest.raises(openai.APIStatusError, match=reason):
            client.responses.create(input=items, **options)
    else:
        assert client.responses.create(input=items, **options).output_text


def test_an_unstored_response_cannot_be_continued():
    client = client_on(StandIn(), base_url=URL)
    first = client.responses.create(model="m", input="one", store=False)
    with pytest.raises(openai.BadRequestError, match="not stored"):
        client.responses.create(model="m", input="two", previous_response_id=first.id)
