"""Serves the stand-in to the hook on loopback: one line of JSON in, one reply out."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from socketserver import StreamRequestHandler, TCPServer
from threading import Thread

from migrator.verify.standin.api import StandIn

MOST_RETRIES = 50


class _Server(TCPServer):
    request_queue_size = 128  # a thread pool connects all at once, and is answered in turn


@contextmanager
def serving(stand_in: StandIn, stdout: Path) -> Iterator[int]:
    """Yields the port. The size of `stdout` at each request ties output to the call before it."""

    class Handler(StreamRequestHandler):
        def handle(self) -> None:
            message = {**json.loads(self.rfile.readline()), "printed": stdout.stat().st_size}
            reply = {**stand_in.handle(message), "give_up": _is_retrying_forever(stand_in)}
            self.wfile.write(json.dumps(reply).encode())

    with _Server(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def _is_retrying_forever(stand_in: StandIn) -> bool:
    """The answer depends only on the request, so a loop that retries until it works never ends."""
    recent = stand_in.exchanges[-MOST_RETRIES:]
    return len(recent) == MOST_RETRIES and all(
        (exchange.rejection or (exchange.answer and exchange.answer.failure))
        and (exchange.request, exchange.frames) == (recent[0].request, recent[0].frames)
        for exchange in recent
    )
