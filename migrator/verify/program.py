"""Makes one run of the user's command, in the copy and on a fresh stand-in."""

from __future__ import annotations

import socket
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from migrator.model import Call, FileChange, UsageError
from migrator.verify import environment, processes
from migrator.verify.run import Run
from migrator.verify.scenarios import Round
from migrator.verify.server import Listener, serving
from migrator.verify.standin.api import StandIn
from migrator.verify.workspace import Workspace

_TICK = 0.25  # seconds between two reports of progress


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
            hooked = environment.hooked(
                workspace, port, closed.getsockname()[1], version.watched, round_.host
            )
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
        return Run(
            output,
            errors,
            process.returncode,
            tuple(exchanges),
            tuple(listener.tests),
            tuple(listener.chat_reasons),
            is_hooked,
        )
