"""The stand-in keeps its own facts, so that it can catch a wrong row. The two must agree."""

import inspect
import json
import re

import pytest
from openai.resources.responses import Responses
from openai.types import ChatModel
from openai.types.responses import response_create_params

from migrator.api import hosts, keywords, models, results
from migrator.api.keywords import KEYWORDS, Conversion
from migrator.api.results import FIRST, Change, Shape
from migrator.verify.standin import providers, responses_request
from migrator.verify.standin.api import StandIn
from tests.running import client_on
from tests.verify.test_standin_rejections import LOOK, URL, rejection
from tests.verify.test_standin_replies import payloads, post, user

SDK_OPTIONS = {"extra_body", "extra_headers", "extra_query", "timeout"}
CHAT_LOOK = {"type": "function", "function": {"name": "look"}}
JSON_MODE = {"type": "json_object"}
# A keyword's value on Chat, and the value of what it becomes. Any other takes 20 on both.
VALUES = {
    "model": ("other", "other"),
    "messages": (user("other"), "other"),
    "stream": (True, True),
    "response_format": (JSON_MODE, {"format": JSON_MODE}),
    "verbosity": ("low", {"verbosity": "low"}),
    "reasoning_effort": ("low", {"effort": "low"}),
    "tools": ([CHAT_LOOK], [LOOK]),
    "tool_choice": (CHAT_LOOK, {"type": "function", "name": "look"}),
}
PARTS = {
    "text": ({"text": "a"}, {"text": "a"}),
    "image_url": ({"image_url": {"url": "u"}}, {"image_url": "u"}),
    "file": ({"file": {"file_id": "f"}}, {"file_id": "f"}),
}
# The stand-in only reads these. Nothing is sent to them.
BASE_URLS = [
    "https://api.openai.com/v1",
    "https://api.x.ai/v1",
    "https://a.openai.azure.com/openai/v1",
    "https://generativelanguage.googleapis.com/v1beta/openai",
    "https://api.anthropic.com/v1",
    "https://api.cerebras.ai/v1",
    "https://a.services.ai.azure.com/models",
    "https://models.github.ai/inference",
    "https://models.inference.ai.azure.com",
    "https://api.perplexity.ai",
    "https://api.perplexity.ai/v1",
    "https://api.groq.com/openai/v1",
    "https://open.bigmodel.cn/api/paas/v4",
    "http://stand-in.invalid:11434/v1",
    "http://stand-in.invalid/v1",
]
MODELS = [
    *ChatModel.__args__,
    *("gpt-oss-120b", "openai/o3", "openai/gpt-5.4", "openai/gpt-audio", "gpt-5-search-api"),
    *("grok-4-fast-reasoning", "grok-4-fast-non-reasoning", "gpt-35-turbo", "llama3", "prod"),
]


def is_same_request(chat, responses, base=URL):
    stand_in = StandIn()
    for path, body in (
        ("chat/completions", {"messages": user("JSON"), **chat}),
        ("responses", {"input": "JSON", **responses}),
    ):
        stand_in.handle({"url": f"{base}/{path}", "body": json.dumps({"model": "m", **body})})
    old, new = stand_in.exchanges
    assert old.rejection is None
    return old.request == new.request


def carries_over(name, base=URL):
    old, new = VALUES.get(name, (20, 20))
    return is_same_request({name: old}, {KEYWORDS[name].becomes or name: new}, base)


def test_the_stand_in_takes_the_keywords_of_the_sdk():
    taken = set(inspect.signature(Responses.create).parameters) - SDK_OPTIONS - {"self"}
    assert taken == responses_request.PARAMETERS


@pytest.mark.parametrize("name", sorted(KEYWORDS.keys() - SDK_OPTIONS))
def test_a_keyword(name):
    row = KEYWORDS[name]
    is_unknown = f"'{name}' is not a known parameter" in (rejection(**{name: 20}) or "")
    if row.conversion is Conversion.MOVED and not is_unknown:
        # The stand-in takes both names, and `verify` trusts the row. So the SDK must vouch for it.
        source = inspect.getsource(response_create_params)
        assert re.search(rf'\n    {name}: .*\n +"""[^"]*replaced by[^"]*`{row.becomes}`', source)
        return
    assert is_unknown == (name in keywords.CHAT_ONLY)
    if row.conversion is Conversion.NONE:
        for idle in row.idle:
            assert is_same_request({name: [idle] if name == "modalities" and idle else idle}, {})
    elif row.conversion is Conversion.SAME or row.becomes:
        assert carries_over(name)


def test_the_smallest_token_cap():
    assert rejection(**{keywords.TOKEN_CAP: keywords.MIN_TOKEN_CAP}) is None
    assert "at least" in rejection(**{keywords.TOKEN_CAP: keywords.MIN_TOKEN_CAP - 1})


@pytest.mark.parametrize(("kind", "becomes"), keywords.CONTENT_PARTS.items())
def test_a_content_part(kind, becomes):
    old, new = PARTS[kind]
    chat = {"messages": user([{"type": kind, **old}])}
    assert is_same_request(chat, {"input": user([{"type": becomes, **new}])})
    assert not is_same_request(chat, {"input": chat["messages"]})


def test_the_assistants_text_part():
    old, new = (
        [{"role": "assistant", "content": [{"type": kind, "text": "a"}]}]
        for kind in ("text", keywords.ASSISTANT_TEXT)
    )
    assert is_same_request({"messages": old}, {"input": new})


@pytest.mark.parametrize("question", ["hi", "look", "<refuse>"])
def test_each_result_field(question):
    """Walks the table from a completion and a response together."""
    client = client_on(StandIn(), base_url=URL)
    chat = client.chat.completions.create(model="o3", messages=user(question), tools=[CHAT_LOOK])
    response = client.responses.create(model="o3", input=question, tools=[LOOK])
    compared = set()

    def walk(shape, old, new):
        for (owner, name), row in results.ROWS.items():
            if owner is not shape or not (name == FIRST or hasattr(old, name)):
                continue
            before = old[0] if name == FIRST else getattr(old, name)
            after = rewritten(name, row, new)
            if row.gives is Shape.FINISH or (shape, name) == (Shape.COMPLETION, "id"):
                continue  # one is derived, and the other is a known difference
            if isinstance(before, str | int | None):
                assert (before or None) == (after or None), (shape, name)
                compared.add(name)
            else:
                walk(row.gives, before, after)

    walk(Shape.COMPLETION, chat, response)
    assert {"content", "created", "refusal", "cached_tokens", "reasoning_tokens"} <= compared
    assert ("arguments" in compared) == (question == "look")


def rewritten(name, row, value):
    match row.change:
        case Change.VANISH:
            return value
        case Change.SAME:
            return value[0] if name == FIRST else getattr(value, name)
        case Change.RENAME:
            return getattr(value, row.text)
    return eval(row.text.replace("$response", "value"), {"value": value})


def test_the_finish_reasons():
    found = {}
    for question in ("hi", "look", "<cut>", "<filtered>"):
        chat = post("chat/completions", model="m", messages=user(question), tools=[CHAT_LOOK])
        response = json.loads(post("responses", model="m", input=question, tools=[LOOK]))
        details = response["incomplete_details"] or {}
        found[json.loads(chat)["choices"][0]["finish_reason"]] = details.get("reason")
    assert found == {name: results.CUT_OFF.get(name) for name in results.FINISH_REASONS}


def test_the_stream_events():
    sent = {
        json.loads(payload)["type"]
        for question in ("hi", "<refuse>", "<cut>", "<fail>", "<error>")
        for payload in payloads(post("responses", model="m", input=question, stream=True))
    }
    assert set().union(*results.EVENT_TYPES.values(), results.FAILURE_TYPES) <= sent


def test_each_host_that_refuses_something_has_an_example():
    refusing = {host for host in hosts.HOSTS if host.serves is hosts.Serves.NEVER or host.refuses}
    assert refusing <= set(map(hosts.host_at, BASE_URLS))


@pytest.mark.parametrize("base", BASE_URLS)
def test_a_host(base):
    host = hosts.host_at(base)
    is_served = rejection(f"{base}/responses") is None
    if host is not hosts.UNKNOWN:  # which the planner never takes on trust
        assert is_served == (host.serves is not hosts.Serves.NEVER)
    if is_served:
        names = {*keywords.having(Conversion.SAME), "response_format", *host.refuses} - SDK_OPTIONS
        lost = {name for name in names if not carries_over(name, base)}
        # Ollama ignores `tool_choice` on Chat as well, so no request shows it.
        assert lost == set(host.refuses) - {"tool_choice"}


def test_the_first_azure_version():
    assert providers.FIRST_AZURE_VERSION == hosts.FIRST_AZURE_VERSION


@pytest.mark.parametrize(
    ("row", "own"),
    [
        (models.reasons, providers.reasons),
        (models.comments, providers.comments),
        (models.needs_chat, lambda model: rejection(model=model) is not None),
    ],
    ids=["reasons", "comments", "needs_chat"],
)
def test_the_models(row, own):
    assert [model for model in MODELS if row(model) != own(model)] == []
