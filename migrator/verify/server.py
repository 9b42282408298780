"""Listens to the hook on loopback: one line of JSON in, one reply out."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from socketserver import StreamRequestHandler, TCPServer
from threading import Thread

from migrator.verify.run import CaseResult
from migrator.verify.standin.api import Exchange, StandIn
from migrator.verify.standin.neutral import Json

MOST_RETRIES = 50


@dataclass
class Listener:
    stand_in: StandIn
    stdout: Path  # its size at each request ties output to the call before it
    tests: list[CaseResult] = field(default_factory=list)
    chat_reasons: list[str] = field(default_factory=list)

    def reply(self, message: Json) -> Json:
        match message:
            case {"test": name, "outcome": outcome, "error": error, "calls": calls}:
                self.tests.append(CaseResult(name, outcome, error, tuple(calls)))
            case {"reason": reason}:
                self.chat_reasons.append(reason)
            case _:
                reply = self.stand_in.handle({**message, "printed": self.stdout.stat().st_size})
                return {**reply, "give_up": _is_retrying_forever(self.stand_in.exchanges)}
        return {"give_up": False}


class _Server(TCPServer):
    request_queue_size = 128  # a thread pool connects all at once, and is answered in turn


@contextmanager
def serving(listener: Listener) -> Iterator[int]:
    """Yields the port."""

    class Handler(StreamRequestHandler):
        def handle(self) -> None:
            with suppress(ConnectionError):  # the process may be ended at any point
                line = self.rfile.readline()
                if line.endswith(b"\n"):
                    self.wfile.write(json.dumps(listener.reply(json.loads(line))).encode())

    with _Server(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def _is_retrying_forever(exchanges: list[Exchange]) -> bool:
    """The answer depends only on the request, so a loop that retries until it works never ends."""
    recent = exchanges[-MOST_RETRIES:]
    if len(recent) < MOST_RETRIES or not all(map(_has_failed, recent)):
        return False
    # Through the bridge, each try is a request to Responses and then one to Chat.
    tries = [(exchange.request, exchange.frames) for exchange in recent]
    return all(one in tries[:2] for one in tries)


def _has_failed(exchange: Exchange) -> bool:
    answer = exchange.answer
    return bool(exchange.rejection or exchange.obstacle or (answer and answer.failure))
