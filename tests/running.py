"""Runs a program through the real SDK on the stand-in, in a fork of the test process."""

from __future__ import annotations

import contextlib
import functools
import gc
import io
import logging
import os
import pickle
import runpy
import signal
import ssl
import sys
import traceback
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import anyio
import httpx2
import openai

from migrator.verify.compare import Comparison
from migrator.verify.hook.intercept import divert_httpx
from migrator.verify.run import Run, settled
from migrator.verify.standin.api import StandIn

__all__ = ["Run", "difference", "fallbacks", "run_program"]

KEYS = dict.fromkeys(("OPENAI_API_KEY", "AZURE_OPENAI_API_KEY", "XAI_API_KEY"), "stand-in")
SECONDS_TO_HANG = 60


def run_program(root: Path, env: Mapping[str, str] = {}) -> Run:
    """Runs `root/main.py`. In its output, the path of `root` reads `<root>`."""
    _warm_up()
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            with open(writer, "wb") as pipe:
                pickle.dump(_run_here(root.resolve(), env), pipe)
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader, "rb") as pipe:
        result = pipe.read()
    _, status = os.waitpid(child, 0)
    assert result, f"{root}/main.py hung or died (wait status {status})"
    return pickle.loads(result)


def difference(
    before: Run,
    after: Run,
    *,
    allow_storage: bool = False,
    dropped: Collection[str] = (),
    allow_known: bool = True,
) -> str | None:
    """The first difference that `migrator verify` would report."""
    result = Comparison(allow_storage, dropped).result("", before, after, again=before)
    found = result.difference or (None if allow_known else next(iter(result.known), None))
    if found is None:
        return None
    where = f" ({found.subject})" if found.subject else ""
    return f"{found.kind}{where}: {found.old} -> {found.new}"


def fallbacks(run: Run) -> list[str]:
    """Why Responses refused each request that the bridge then sent to Chat."""
    return [e.refused_first for e in settled(run).exchanges if e.refused_first]


def client_on(stand_in: StandIn, **options: Any) -> openai.OpenAI:
    """A client in this process, whose mock transport leads to the stand-in."""

    def handle(request: httpx2.Request) -> httpx2.Response:
        reply = stand_in.handle({"url": str(request.url), "body": request.content.decode()})
        return httpx2.Response(reply["status"], headers=reply["headers"], text=reply["body"])

    make = openai.AzureOpenAI if "azure_endpoint" in options else openai.OpenAI
    transport = httpx2.MockTransport(handle)
    return make(api_key="stand-in", http_client=httpx2.Client(transport=transport), **options)


@functools.cache
def _warm_up() -> None:
    """The SDK imports modules and builds schemas on first use. Do that once, ahead of the forks."""
    httpx2.Client().close()
    anyio.run(anyio.sleep, 0)
    client = client_on(StandIn(), base_url="http://stand-in.invalid/v1")
    function = {"name": "look", "parameters": {}}
    for text in ("hello", "look <preamble>", "<refuse>", "<cut>", "<fail>", "<error>"):
        messages = [{"role": "user", "content": text}]
        for create, arguments, tool in (
            (client.chat.completions.create, {"messages": messages}, {"function": function}),
            (client.responses.create, {"input": messages}, function),
        ):
            for stream in (False, True):
                with contextlib.suppress(openai.APIError):
                    tools = [{"type": "function", **tool}]
                    list(create(model="gpt-5", tools=tools, stream=stream, **arguments))


def _run_here(root: Path, env: Mapping[str, str]) -> Run:
    sys.settrace(None)  # what a fork covers is never saved, so measuring it only costs time
    gc.freeze()  # a collection would touch, and so copy, every page shared with the parent
    gc.disable()
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(SECONDS_TO_HANG)
    sys.addaudithook(_refuse_connections)
    # Loading certificates would take most of the run, for a client that never connects.
    ssl.SSLContext.load_verify_locations = lambda *args, **kwargs: None
    stand_in = StandIn()
    divert_httpx(httpx2, stand_in.handle)
    _enter(root, env)
    streams = [io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(3)]
    sys.stdin, sys.stdout, sys.stderr = streams
    status = _run_main(root)
    output, stderr = (
        s.buffer.getvalue().decode().replace(str(root), "<root>") for s in streams[1:]
    )
    return Run(output, stderr, status, tuple(stand_in.exchanges))


def _refuse_connections(event: str, args: tuple[Any, ...]) -> None:
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        raise ConnectionRefusedError("a program under test may open no connection")


def _enter(root: Path, env: Mapping[str, str]) -> None:
    """Makes this process look like a new interpreter started in `root`."""
    os.chdir(root)
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "AZURE_", "USE_RESPONSES_API")):
            del os.environ[name]
    os.environ.update({**KEYS, **env})
    own = {path.stem for path in root.iterdir() if path.suffix == ".py" or any(path.glob("*.py"))}
    for name in list(sys.modules):
        if name.partition(".")[0] in own:
            del sys.modules[name]
    # Without this project's folder, whose `tests` package would hide a program's.
    project = str(Path(__file__).resolve().parents[1])
    sys.path[:] = [str(root), *(entry for entry in sys.path if entry != project)]
    sys.path_importer_cache.clear()
    sys.argv = ["main.py"]
    sys.dont_write_bytecode = True
    logging.root.handlers.clear()


def _run_main(root: Path) -> int:
    try:
        runpy.run_path(str(root / "main.py"), run_name="__main__")
    except SystemExit as exit:
        if isinstance(exit.code, int | None):
            return int(exit.code or 0)
        print(exit.code, file=sys.stderr)
        return 1
    except BaseException:
        traceback.print_exc()
        return 1
    return 0
