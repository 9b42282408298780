"""A random request gives the same Chat objects through the bridge, or goes to Chat whole."""

import json
import re
from collections import Counter

import openai
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from migrator.verify.standin.api import StandIn
from tests.bridge.strategies import SCHEMA, conversations, offers, options, quick, shaped, user
from tests.bridge.wire import OPENAI, httpx

pytestmark = pytest.mark.slow

MARKERS = ["cut", "filtered", "exhaust", "refuse", "fail", "error", "commentary", "unsupported"]
MARKERS += ["tools", "parallel", "preamble"]
# The fields that `docs/bridge.md` lists as different.
DIFFERENT = {"id": True, "choices": {"__all__": {"message": {"annotations"}}}}

questions = st.lists(st.sampled_from(MARKERS), max_size=2).map(
    lambda markers: user(" ".join(["Answer in JSON.", *(f"<{each}>" for each in markers)]))
)
function_offers = shaped(
    {"functions": [{"name": "stock", "parameters": SCHEMA}]},
    function_call=st.sampled_from(["auto", "none", {"name": "stock"}]),
)
streaming = shaped({"stream": True}, stream_options=shaped({"include_usage": st.booleans()}))
odd_keywords = st.sampled_from(
    [
        {"stop": "."},
        {"seed": 0},
        {"n": 2},
        {"logprobs": True},
        {"max_tokens": 3},
        {"max_tokens": 40},
        {"top_k": 3},
        {"extra_body": {"top_k": 3}},
        {"stream_options": {"include_usage": True}},
        {"tools": [{"type": "custom", "custom": {"name": "shell"}}]},
        {"response_format": {"type": "grammar"}},
        {"model": "gpt-4o-audio-preview"},
    ]
)
CALL = {"role": "assistant", "function_call": {"name": "stock", "arguments": "{}"}}
RESULT = {"role": "function", "name": "stock", "content": "4"}
odd_turns = st.sampled_from(
    [
        [CALL, RESULT],
        [CALL],
        [RESULT],
        [{"role": "assistant", "content": None, "refusal": "No."}],
        [{"role": "assistant", "content": None}],
        [{"role": "tool", "tool_call_id": "call_lost", "content": "4"}],
        [{"role": "narrator", "content": "Meanwhile."}],
        [{**user("Hi"), "name": "ines"}],
        [user([{"type": "input_audio", "input_audio": {"data": "", "format": "wav"}}])],
        [user([{"type": "video_url", "video_url": {"url": "a.mp4"}}])],
        [user([{"type": "text", "text": "Hi", "cache_control": {"type": "ephemeral"}}])],
        [{"content": "Hi"}],
    ]
)


def seldom(strategy, otherwise):
    return st.integers(0, 3).flatmap(lambda roll: strategy if roll == 3 else st.just(otherwise))


@st.composite
def chat_requests(draw):
    messages = [*draw(seldom(odd_turns, [])), *draw(conversations), draw(questions)]
    request = {"messages": messages, **draw(options)}
    request["model"] = draw(st.sampled_from(["gpt-4.1", "gpt-5.4"]))
    request.pop("verbosity", None)  # which the oldest SDK lacks
    for more in (offers | function_offers, streaming):
        request.update(draw(more | st.just({})))
    return {**request, **draw(seldom(odd_keywords, {}))}


def observe(completions_of, request):
    """What the program gets, what was sent, and what the stand-in made of that."""
    stand_in, bodies = StandIn(), []

    def handle(sent):
        bodies.append(sent.content)
        reply = stand_in.handle({"url": str(sent.url), "body": sent.content.decode()})
        return httpx.Response(reply["status"], headers=reply["headers"], text=reply["body"])

    http_client = httpx.Client(transport=httpx.MockTransport(handle))
    client = openai.OpenAI(api_key="key", base_url=OPENAI, http_client=http_client)
    got = []
    try:
        result = completions_of(client).create(**request)
        for each in result if request.get("stream") else [result]:
            # Responses tells a stream's tier only at its end.
            unlike = {*DIFFERENT, "service_tier"} if request.get("stream") else DIFFERENT
            got.append((type(each), json.loads(each.model_dump_json(exclude=unlike))))
    except (openai.APIError, TypeError) as error:
        got.append((type(error), str(error)))
    return got, bodies, stand_in.exchanges


def test_a_request_gives_the_same_objects_or_goes_to_chat_byte_for_byte(bridge):
    routes = Counter()

    @settings(quick, max_examples=200, suppress_health_check=list(HealthCheck))
    @given(chat_requests())
    def check(request):
        original = repr(request)
        old, old_bodies, old_exchanges = observe(lambda client: client.chat.completions, request)
        new, new_bodies, new_exchanges = observe(bridge.via_responses, request)
        route = tuple(exchange.endpoint for exchange in new_exchanges)
        routes[route] += 1
        assert new == old
        assert repr(request) == original
        if route == ("responses",):
            ((before,), (after,)) = old_exchanges, new_exchanges
            invented_ids = r'"call_function_\d+"'
            asked = json.loads(re.sub(invented_ids, "null", json.dumps(after.request)))
            assert (asked, after.stored) == (before.request, before.stored)
        else:
            assert new_bodies[-1:] == old_bodies
        if route == ("responses", "chat"):  # a wrong conversion must not hide behind this
            is_at_fault = old_exchanges[0].rejection or old_exchanges[0].answer.failure
            assert is_at_fault or "<unsupported>" in request["messages"][-1]["content"]

    check()
    assert routes["responses",] > routes.total() / 3
    assert routes["chat",] > routes.total() / 10
    assert routes["responses", "chat"]
