"""Makes one run of the user's command, in the copy and on a fresh stand-in.

The hook talks to the stand-in on loopback: one line of JSON in, one reply out.
"""

import json
import socket
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from socketserver import StreamRequestHandler, TCPServer
from threading import Thread

from migrator.model import Call, FileChange, UsageError
from migrator.verify import environment, processes
from migrator.verify.run import CaseResult, Run
from migrator.verify.scenarios import Round
from migrator.verify.standin.api import Exchange, StandIn
from migrator.verify.standin.neutral import Json
from migrator.verify.workspace import Workspace

MOST_RETRIES = 50

_TICK = 0.25  # seconds between two reports of progress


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


@dataclass(frozen=True)
class Version:
    """The old code or the new."""

    changes: Sequence[FileChange]
    env: Mapping[str, str]
    watched: Sequence[Call]  # the calls to trace requests and tests to; they are the old code's


@dataclass(frozen=True)
class Program:
    workspace: Workspace
    command: Sequence[str]
    folder: Path  # where it runs, relative to the root

    def run(self, version: Version, round_: Round, on_tick: Callable[[int, int], None]) -> Run:
        """`on_tick` is given the number of requests and of tests so far."""
        on_tick(0, 0)
        workspace = self.workspace
        workspace.reset(version.changes)
        # Files, since a process left in the background would hold a pipe open.
        stdout, stderr = workspace.scratch / "stdout", workspace.scratch / "stderr"
        listener = Listener(StandIn(round_.markers), stdout)
        exchanges = listener.stand_in.exchanges
        with ExitStack() as stack:
            port = stack.enter_context(serving(listener))
            closed = stack.enter_context(socket.socket())
            closed.bind(("127.0.0.1", 0))  # never listening, and not free for anything else
            dead_end = closed.getsockname()[1]
            hooked = environment.hooked(workspace, port, dead_end, version.watched, round_.host)
            starting = processes.started(
                [workspace.moved(argument) for argument in self.command],
                workspace.roll,
                cwd=workspace.copy / self.folder,
                env={**hooked, **version.env},
                stdout=stack.enter_context(stdout.open("wb")),
                stderr=stack.enter_context(stderr.open("wb")),
            )
            try:
                process = stack.enter_context(starting)
            except OSError as error:
                raise UsageError(f"cannot run {self.command[0]}: {error.strerror}") from error
            while process.returncode is None:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_TICK)
                on_tick(len(exchanges), len(listener.tests))
            is_hooked = any(workspace.roll.iterdir())
            output, errors = (path.read_text("utf-8", "replace") for path in (stdout, stderr))
        reported = tuple(exchanges), tuple(listener.tests), tuple(listener.chat_reasons)
        return Run(output, errors, process.returncode, *reported, is_hooked)
