"""What the bridge adds to a call and to a chunk, and whether a stream's memory grows.

    python -m benchmarks.bridge

It runs a real copy on a mock transport, beside the `responses.create` that the copy itself makes.
Times are CPU times: the median difference over rounds that alternate between the two.
"""

from __future__ import annotations

import json
import statistics
import sys
import time
import tracemalloc
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from types import ModuleType
from typing import Any

import httpx2
import openai

from migrator.rewrite.bridge_module import bridge_text

ROUNDS = 21
CALLS_IN_A_ROUND = 10
CHUNKS_IN_A_ROUND = 300
TURNS = 21
SHORT_STREAM, LONG_STREAM = 1_000, 20_000

_SENTENCE = "The order left the warehouse on Monday, and should arrive within three days. "
_FUNCTION = {"name": "track", "parameters": {"type": "object", "properties": {}}}
CHAT = {
    "model": "gpt-4.1",
    "messages": [
        {"role": "assistant" if turn % 2 else "user", "content": _SENTENCE * 3}
        for turn in range(TURNS)
    ],
    "tools": [{"type": "function", "function": _FUNCTION}],
    "max_tokens": 300,
}
_TEXT = {"type": "output_text", "text": _SENTENCE, "annotations": []}
_MESSAGE = {"type": "message", "id": "m", "role": "assistant", "status": "completed"}
_CALL = {"type": "function_call", "call_id": "c", "name": "track", "arguments": "{}"}
_RESPONSE = {
    "id": "r",
    "created_at": 1,
    "model": "gpt-4.1",
    "status": "completed",
    "output": [{**_MESSAGE, "content": [_TEXT]}, _CALL],
    "usage": {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2},
}


def _load_bridge() -> Any:
    module = sys.modules["responses_bridge"] = ModuleType("responses_bridge")
    exec(bridge_text(), vars(module))
    return module


def _frames(chunks: int) -> Iterator[bytes]:
    def frame(kind: str, **fields: Any) -> bytes:
        return f"data: {json.dumps({'type': f'response.{kind}', **fields})}\n\n".encode()

    at = {"item_id": "m", "output_index": 0, "content_index": 0, "sequence_number": 0}
    piece = frame("output_text.delta", delta=" word", logprobs=[], **at)
    yield frame("created", response={**_RESPONSE, "output": []})
    for _ in range(chunks):
        yield piece
    yield frame("completed", response=_RESPONSE)


def _client(chunks: int = 0) -> openai.OpenAI:
    def handle(request: httpx2.Request) -> httpx2.Response:
        if not request.url.path.endswith("/responses"):
            raise SystemExit("the bridge sent the request to Chat, so there is nothing to measure")
        if chunks:
            return httpx2.Response(200, content=_frames(chunks))
        return httpx2.Response(200, json=_RESPONSE)

    http_client = httpx2.Client(transport=httpx2.MockTransport(handle))
    return openai.OpenAI(api_key="key", base_url="http://bench.invalid", http_client=http_client)


def _milliseconds(work: Callable[[], object], times: int) -> float:
    start = time.process_time()
    for _ in range(times):
        work()
    return (time.process_time() - start) * 1000 / times


def _added(
    plain: Callable[[], object], bridged: Callable[[], object], times: int
) -> tuple[float, float]:
    """The plain time, and what the bridge adds to it."""
    plain(), bridged()  # the SDK builds its schemas on first use
    pairs = [(_milliseconds(plain, times), _milliseconds(bridged, times)) for _ in range(ROUNDS)]
    return statistics.median(a for a, _ in pairs), statistics.median(b - a for a, b in pairs)


def _drain(create: Callable[..., Any], keywords: dict[str, Any]) -> None:
    deque(create(**keywords, stream=True), maxlen=0)


def _peak_kilobytes(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1000


def main() -> int:
    """A missed target is a result, and does not change the status."""
    bridge = _load_bridge()
    bridge.HOSTS.append("bench.invalid")
    converted = bridge.to_responses_keywords(**CHAT)

    def bridged_stream(chunks: int) -> Callable[[], None]:
        return partial(_drain, bridge.via_responses(_client(chunks)).create, CHAT)

    client = _client()
    plain_call, call = _added(
        lambda: client.responses.create(**converted),
        lambda: bridge.via_responses(client).create(**CHAT),
        CALLS_IN_A_ROUND,
    )
    plain_stream = partial(_drain, _client(CHUNKS_IN_A_ROUND).responses.create, converted)
    stream_times = _added(plain_stream, bridged_stream(CHUNKS_IN_A_ROUND), 1)
    plain_chunk, chunk = (each / CHUNKS_IN_A_ROUND for each in stream_times)
    short, long = (_peak_kilobytes(bridged_stream(n)) for n in (SHORT_STREAM, LONG_STREAM))

    print(f"bridge: openai {openai.__version__}, {TURNS} messages and a tool, CPU time")
    rows = [
        (call <= 1, "a call costs at most 1 ms more", f"{call:.2f} ms on {plain_call:.2f} ms"),
        (chunk <= 0.1, "a chunk, at most 0.1 ms", f"{chunk:.3f} ms on {plain_chunk:.3f} ms"),
        (
            long <= 2 * short,
            "a stream's memory is constant",
            f"{short:.0f} KB for {SHORT_STREAM:,} chunks, {long:.0f} KB for {LONG_STREAM:,}",
        ),
    ]
    for is_met, target, measured in rows:
        print(f"  {'met' if is_met else 'MISSED':<8}{target:<34}{measured}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
