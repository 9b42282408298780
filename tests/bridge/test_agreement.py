"""The copied modules stand alone, so they are checked against every row of `migrator/api/`."""

import re
import typing
from functools import reduce
from operator import getitem

import pytest
from openai.types import ChatModel
from openai.types.responses import Response

from migrator.api import hosts, keywords, models, results
from migrator.api.keywords import KEYWORDS, LEGACY_FUNCTIONS, MIN_TOKEN_CAP, Conversion
from migrator.runtime import known
from migrator.runtime.events import _failure_of
from migrator.runtime.keywords import _IDLE_VALUES, _PATHS, to_responses_keywords
from migrator.runtime.messages import to_input_items
from migrator.runtime.replies import finish_reason_of
from tests.bridge.wire import FUNCTION, HELLO, TOOL, USAGE, called, cut_off, response, said

# A value that has an effect. Any other keyword is given a string.
ACTIVE = {
    **dict.fromkeys(("max_tokens", "max_completion_tokens", "timeout"), 99),
    **dict.fromkeys(("extra_headers", "extra_query", "extra_body"), {"a": "b"}),  # noqa: RUF024
    "messages": HELLO,
    "response_format": {"type": "json_object"},
    "stream_options": {"include_usage": True},
    "tools": [TOOL],
    "functions": [FUNCTION],
}
IN_A_LIST = {"modalities"}
LEFT_TO_CHAT = {"moderation"}  # Responses takes it, but its result has another shape
HOST_URLS = {
    "OpenAI": "https://api.openai.com/v1",
    "xAI": "https://api.x.ai/v1",
    "Azure": "https://acme.openai.azure.com/openai/v1",
    "A Foundry project": "https://acme.services.ai.azure.com/api/projects/desk/openai/v1",
    "Groq": "https://api.groq.com/openai/v1",
    "Ollama": "http://localhost:11434/v1",
}
PARTS = {"text": "Hi", "image_url": {"url": "a.png"}, "file": {"file_id": "file-1"}}


def active(name):
    return {name: ACTIVE.get(name, "value")}


def route(bridge, server, url=HOST_URLS["OpenAI"], **keywords):
    create = bridge.via_responses(server.client(base_url=url)).create
    create(**{"model": "gpt-4.1", "messages": HELLO, **keywords})
    return server.routes[-1]


def rows(*fates):
    return [name for name, row in KEYWORDS.items() if row.conversion in fates]


def test_the_tables_have_no_keyword_that_the_rows_lack():
    assert {*known._CARRIED_KEYWORDS, *_PATHS, *_IDLE_VALUES, *LEFT_TO_CHAT} == set(KEYWORDS)
    assert set(_IDLE_VALUES) == set(rows(Conversion.NONE))


@pytest.mark.parametrize("name", rows(Conversion.SAME, Conversion.MOVED, Conversion.RESHAPED))
def test_a_keyword_becomes_what_its_row_says(bridge, server, name):
    row = KEYWORDS[name]
    becomes = name if row.conversion is Conversion.SAME else row.becomes
    converted = to_responses_keywords(**active(name))
    assert set(converted) == {"store", becomes} - {""}
    if row.conversion is not Conversion.RESHAPED:
        assert reduce(getitem, row.path or [name], converted) == active(name)[name]
    expected = "completions" if name in LEFT_TO_CHAT else "responses"
    assert route(bridge, server, **{"stream": True, **active(name)}) == expected


@pytest.mark.parametrize("name", rows(Conversion.NONE))
def test_a_keyword_with_no_equivalent_goes_only_when_it_is_idle(bridge, server, name):
    for value in KEYWORDS[name].idle:
        idle = {name: [value] if value and name in IN_A_LIST else value}
        assert to_responses_keywords(**idle) == {"store": False}
        assert route(bridge, server, **idle) == "responses"
    with pytest.raises(ValueError, match=name):
        to_responses_keywords(**active(name))
    if name not in LEGACY_FUNCTIONS:
        assert route(bridge, server, **active(name)) == "completions"


def test_the_smallest_cap(bridge, server):
    assert route(bridge, server, max_tokens=MIN_TOKEN_CAP) == "responses"
    assert route(bridge, server, max_tokens=MIN_TOKEN_CAP - 1) == "completions"


@pytest.mark.parametrize(("kind", "becomes"), keywords.CONTENT_PARTS.items())
def test_a_part_becomes_what_its_row_says(bridge, server, kind, becomes):
    turns = [{"role": "user", "content": [{"type": kind, kind: PARTS[kind]}]}]
    assert to_input_items(turns)[0]["content"][0]["type"] == becomes
    assert route(bridge, server, messages=turns) == "responses"


def test_the_roles_and_their_parts():
    assert {*known._PARTS_BY_ROLE, "function"} == keywords.ROLES
    assert set(known._PARTS_BY_ROLE["user"]) == set(keywords.CONTENT_PARTS)
    parts = [{"type": "text", "text": "a"}] * 2
    (item,) = to_input_items([{"role": "assistant", "content": parts}])
    assert item["content"][0]["type"] == keywords.ASSISTANT_TEXT


def test_each_finish_reason():
    replies = {"stop": response(said("a")), "tool_calls": response(called("a"))}
    replies |= {old: cut_off(new) for old, new in results.CUT_OFF.items()}
    assert set(replies) == set(results.FINISH_REASONS)
    for reason, reply in replies.items():
        assert (
            finish_reason_of(Response.construct(**{**reply, "output": [*reply["output"]]}))
            == reason
        )


@pytest.mark.parametrize("kind", results.FAILURE_TYPES)
def test_each_kind_of_failure(server, kind):
    server.reply = [{"type": kind, "message": "No.", "response": {"error": {"message": "No."}}}]
    (event,) = server.client().responses.create(model="m", input="a", stream=True)
    assert _failure_of(event)["message"] == "No."


def test_each_count_of_tokens(bridge, server):
    shapes = results.Shape
    usage = {**USAGE, "input_tokens_details": {"cached_tokens": 3, "cache_write_tokens": 4}}
    server.reply = response(usage=usage)
    got = bridge.via_responses(server.client()).create(model="m", messages=HELLO).usage.to_dict()
    names = {
        shape: {field for owner, field in results.ROWS if owner is shape}
        for shape in (shapes.USAGE, shapes.INPUT_DETAILS, shapes.OUTPUT_DETAILS)
    }
    assert set(got) == names[shapes.USAGE]
    assert set(got["prompt_tokens_details"]) == names[shapes.INPUT_DETAILS]
    assert set(got["completion_tokens_details"]) == names[shapes.OUTPUT_DETAILS]


@pytest.mark.parametrize("host", hosts.HOSTS, ids=lambda host: host.name)
def test_a_host_is_served_as_its_row_says(bridge, server, host):
    if host.serves is hosts.Serves.FULLY or host.refuses:
        urls = [HOST_URLS[host.name]]
        assert hosts.host_at(urls[0]) is host
    else:
        names = re.findall(r"[\w.]+\.\w+", host.pattern.replace("\\", ""))
        urls = [f"https://{name}/v1" for name in names]
    expected = "responses" if host.serves is hosts.Serves.FULLY else "completions"
    assert {route(bridge, server, url) for url in urls} == {expected}

    if host.serves is not hosts.Serves.NEVER:
        bridge.set(HOSTS=[urls[0].split("/")[2]])
        carried = set(rows(Conversion.SAME, Conversion.RESHAPED)) - {
            "stream_options",
            *LEFT_TO_CHAT,
        }
        to_chat = {n for n in carried if route(bridge, server, urls[0], **active(n)) != "responses"}
        assert to_chat == set(host.refuses)


def test_the_first_version_of_azure(bridge, server):
    url = "https://acme.openai.azure.com/openai"
    for version, expected in ((hosts.FIRST_AZURE_VERSION, "responses"), ("2025-02", "completions")):
        assert route(bridge, server, url, extra_query={"api-version": version}) == expected


@pytest.mark.parametrize("host", ["OpenAI", "Azure"])
def test_each_model_that_the_sdk_names(bridge, server, host):
    names = [*typing.get_args(ChatModel), "gpt-6-search-api", "openai/o1-mini", "gpt-35-turbo"]
    routes = {name: route(bridge, server, HOST_URLS[host], model=name) for name in names}
    to_chat = {name for name in names if routes[name] == "completions"}
    assert to_chat == {name for name in names if models.needs_chat(name, host == "Azure")}
