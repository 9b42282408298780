"""Threads share one bridge and one client."""

import functools
import json
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.bridge.wire import HELLO, called, events_of, response, said

THREADS = 8


@pytest.fixture(autouse=True)
def frequent_switches():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


def together(work):
    start = threading.Barrier(THREADS)

    def begin(number):
        start.wait()
        return work(f"thread {number}")

    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(begin, range(THREADS)))


def echo(request):
    text = json.loads(request.content)["input"][0]["content"]
    return response(said(text), called(text, text))


def test_each_thread_gets_its_own_reply(bridge, server):
    server.reply = echo
    create = bridge.via_responses(server.client()).create

    def work(name):
        ask = {"model": "m", "messages": [{"role": "user", "content": name}]}
        message = create(**ask).choices[0].message
        deltas = [chunk.choices[0].delta for chunk in create(**ask, stream=True)]
        pieces = [piece for delta in deltas for piece in delta.tool_calls or ()]
        assert {piece.index for piece in pieces} == {0}
        return {
            message.content,
            message.tool_calls[0].id,
            "".join(delta.content or "" for delta in deltas),
            "".join(piece.function.arguments for piece in pieces),
        }

    assert together(work) == [{f"thread {number}"} for number in range(THREADS)]
    assert set(server.routes) == {"responses"}


def test_one_thread_logs_a_reason_that_all_meet(bridge, server, reasons):
    server.reply = 404
    create = bridge.via_responses(server.client()).create
    together(lambda name: create(model="m", messages=[{"role": "user", "content": name}]))
    assert reasons() == ["Using Chat: Responses answered 404 for m at api.openai.com"]
    assert server.routes.count("completions") == THREADS


def test_items_that_the_sdk_has_left_as_dicts_are_read_all_the_same(bridge, server, monkeypatch):
    """Some SDKs do that, for good, when threads race to parse the first reply."""

    def untyped(stream=False, **keywords):
        reply = json.loads(json.dumps(response(said("Hi."), called("a"))))
        return iter(events_of(reply)) if stream else reply

    client = server.client()
    monkeypatch.setattr(client.responses, "create", untyped)
    create = functools.partial(bridge.via_responses(client).create, model="m", messages=HELLO)
    message = create().choices[0].message
    deltas = [chunk.choices[0].delta for chunk in create(stream=True)]
    assert (message.content, message.tool_calls[0].id) == ("Hi.", "a")
    assert ("".join(delta.content or "" for delta in deltas), server.routes) == ("Hi.", [])
