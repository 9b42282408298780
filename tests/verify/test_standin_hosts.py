"""Where hosts and models treat the two endpoints differently, so does the stand-in."""

import json

import openai
import pytest
from openai.types.responses import Response

from migrator.verify.standin.answer import ASIDE
from migrator.verify.standin.api import StandIn
from tests.running import client_on
from tests.verify.test_standin_rejections import LOOK, URL, rejection
from tests.verify.test_standin_replies import EVENT, payloads, post, user

AZURE = {"azure_endpoint": "http://stand-in.invalid", "api_version": "2025-04-01-preview"}
ENCRYPTED = ["reasoning.encrypted_content"]
LOGPROBS = ["message.output_text.logprobs"]
FOUNDRY = "a.services.ai.azure.com/api/projects/p/openai/v1"


@pytest.mark.parametrize(
    ("base", "body", "reason"),
    [
        ("a.invalid", {"model": "gpt-4.1", "include": ENCRYPTED}, "does not reason"),
        ("a.invalid", {"model": "gpt-5", "include": ENCRYPTED}, None),
        ("a.invalid", {"model": "o3", "include": LOGPROBS}, "logprobs"),
        (
            "a.invalid",
            {"model": "gpt-5.1", "include": LOGPROBS, "reasoning": {"effort": "none"}},
            None,
        ),
        ("a.invalid", {"model": "openai/gpt-audio"}, "Chat Completions only"),
        ("a.openai.azure.com/openai/v1", {"model": "gpt-35-turbo"}, "Chat Completions only"),
        (FOUNDRY, {"input": user("hi")}, "input[0].type"),
        (FOUNDRY, {"input": [{"type": "message", "role": "user", "content": "hi"}]}, None),
        (FOUNDRY, {"input": "hi"}, None),
        ("open.bigmodel.cn/api/paas/v4", {}, "does not serve"),
        ("open.bigmodel.cn/api/v1", {}, None),
        ("api.perplexity.ai", {}, "does not serve"),
        ("api.perplexity.ai/v1", {}, None),
        ("api.groq.com/openai/v1", {"prompt_cache_key": "k"}, "prompt_cache_key"),
    ],
)
def test_what_a_host_or_a_model_rejects(base, body, reason):
    found = rejection(f"https://{base}/responses", **body)
    assert reason in found if reason else found is None


@pytest.mark.parametrize(("marker", "status"), [("<unsupported>", 400), ("<missing>", 404)])
def test_a_marker_leaves_a_request_to_chat(marker, status):
    client = client_on(StandIn(), base_url=URL)
    with pytest.raises(openai.APIStatusError) as caught:
        client.responses.create(model="m", input=marker)
    assert caught.value.status_code == status
    assert client.chat.completions.create(model="m", messages=user(marker)).choices


def test_reasoning_goes_back_only_to_the_host_that_made_it():
    stand_in = StandIn()
    east, west = (client_on(stand_in, base_url=f"http://{name}.invalid") for name in "ew")
    first = east.responses.create(model="gpt-5", input="one")
    items = [*user("one"), *first.output, *user("two")]
    assert east.responses.create(model="gpt-5", input=items).output_text
    with pytest.raises(openai.BadRequestError, match="another host"):
        west.responses.create(model="gpt-5", input=items)
    with pytest.raises(openai.BadRequestError, match="not stored"):
        west.responses.create(model="gpt-5", input="two", previous_response_id=first.id)


def test_a_cap_spent_on_reasoning_leaves_an_item_that_cannot_go_back():
    client = client_on(StandIn(), base_url=URL)
    (choice,) = client.chat.completions.create(model="gpt-5", messages=user("<exhaust>")).choices
    assert (choice.message.content, choice.finish_reason) == ("", "length")
    response = client.responses.create(model="gpt-5", input="<exhaust>")
    assert ([item.type for item in response.output], response.status) == (
        ["reasoning"],
        "incomplete",
    )
    with pytest.raises(openai.BadRequestError, match="lacks the item after it"):
        client.responses.create(model="gpt-5", input=[*response.output, *user("more")])
    assert client.responses.create(model="gpt-4.1", input="<exhaust>").output_text


@pytest.mark.parametrize(
    ("model", "aside"), [("gpt-5.4", ASIDE), ("gpt-6-sol", ASIDE), ("gpt-5.1", "")]
)
def test_commentary_joins_the_text_on_responses_alone(model, aside):
    stand_in = StandIn()
    client = client_on(stand_in, base_url=URL)
    asked = user("<commentary>")
    message = client.chat.completions.create(model=model, messages=asked).choices[0].message
    response = client.responses.create(model=model, input=asked)
    assert response.output_text == aside + message.content
    client.chat.completions.create(model=model, messages=[*asked, message, *user("more")])
    client.responses.create(model=model, input=[*asked, *response.output, *user("more")])
    assert stand_in.exchanges[2].request == stand_in.exchanges[3].request


def test_a_preamble_is_commentary_with_no_final_answer():
    body = post("responses", model="gpt-5.4", input="look <preamble> <commentary>", tools=[LOOK])
    _, message, call = Response.model_validate_json(body, strict=True).output
    assert (message.phase, call.type) == ("commentary", "function_call")


@pytest.mark.parametrize(
    ("question", "last", "text"),
    [
        ("<exhaust>", "response.incomplete", ""),
        ("<exhaust> <fail>", "response.failed", ""),
        ("<commentary> <error>", "error", f"{ASIDE}This"),
        ("<novel> <fail>", "response.failed", "This"),
    ],
)
def test_their_events_fit_the_sdks_types(question, last, text):
    stream = post("responses", model="gpt-5.4", input=question, stream=True)
    events = [EVENT.validate_json(payload, strict=True) for payload in payloads(stream)]
    assert events[-1].type == last
    assert "".join(event.delta for event in events if event.type.endswith(".delta")) == text


def test_the_sdk_retries_a_rate_limit_except_in_an_azure_stream():
    stand_in = StandIn()
    azure, other = client_on(stand_in, **AZURE), client_on(stand_in, base_url=URL)
    assert list(azure.chat.completions.create(model="m", messages=user("<busy>"), stream=True))
    assert azure.responses.create(model="m", input="<busy>").output_text
    assert list(other.responses.create(model="m", input="<busy> 2", stream=True))
    assert [exchange.obstacle for exchange in stand_in.exchanges] == ["busy", None] * 3

    stream = azure.responses.create(model="m", input="<busy> 3", stream=True)
    with pytest.raises(openai.APIError, match="busy") as caught:
        list(stream)
    assert not isinstance(caught.value, openai.RateLimitError)


def test_azures_filter_gives_innererror_on_chat_alone():
    azure = client_on(StandIn(), **AZURE)
    with pytest.raises(openai.BadRequestError) as chat:
        azure.chat.completions.create(model="m", messages=user("<blocked>"))
    with pytest.raises(openai.BadRequestError) as responses:
        azure.responses.create(model="m", input="<blocked>")
    assert chat.value.code == responses.value.code == "content_filter"
    assert chat.value.body["innererror"]["content_filter_result"]["violence"]["filtered"]
    assert "innererror" not in responses.value.body
    assert "error" not in json.loads(
        post("chat/completions", model="m", messages=user("<blocked>"))
    )


def test_ollama_ignores_json_mode_on_responses():
    client = client_on(StandIn(), base_url="http://stand-in.invalid:11434/v1")
    text = {"format": {"type": "json_object"}}
    assert client.responses.create(model="m", input="JSON", text=text).output_text.startswith(
        "This"
    )


def test_the_older_functions_form_takes_unpaired_turns_and_makes_one_call():
    client = client_on(StandIn(), base_url=URL)
    unasked = {"role": "function", "name": "look", "content": None}
    messages = [unasked, *user("look <parallel>")]
    options = {"model": "m", "messages": messages, "functions": [{"name": "look"}]}
    (choice,) = client.chat.completions.create(**options).choices
    assert (choice.finish_reason, choice.message.tool_calls) == ("function_call", None)
    chunks = client.chat.completions.create(**options, stream=True)
    pieces = [call for chunk in chunks if (call := chunk.choices[0].delta.function_call)]
    assert [piece.name for piece in pieces if piece.name] == [choice.message.function_call.name]


def test_a_lost_cache_breakpoint_shows():
    stand_in = StandIn()
    client = client_on(stand_in, base_url=URL)
    marked = {"text": "hi", "prompt_cache_breakpoint": {"mode": "explicit"}}
    client.chat.completions.create(model="m", messages=user([{"type": "text", **marked}]))
    client.responses.create(model="m", input=user([{"type": "input_text", **marked}]))
    client.responses.create(model="m", input="hi")
    chat, kept, lost = (exchange.request for exchange in stand_in.exchanges)
    assert chat == kept != lost
