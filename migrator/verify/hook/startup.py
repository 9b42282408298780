"""Sets the hook up, from `sitecustomize`, in every Python process that the command starts."""

from __future__ import annotations

import _socket
import contextlib
import functools
import os
import sys
from collections.abc import Callable
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from json import dumps, load, loads  # by name, since a test may patch the module
from types import ModuleType
from typing import Any

from . import callers, imports, intercept, results

# The folder on PYTHONPATH. It holds the settings too, since a child's environment may be emptied.
_HOME = os.path.dirname(os.path.dirname(__file__))


def start() -> None:
    with open(os.path.join(_HOME, "settings.json"), encoding="utf-8") as file:
        settings = load(file)
    ask = functools.partial(_ask, settings["port"])
    divert = functools.partial(intercept.divert_httpx, ask=ask)
    patches: dict[str, Callable[[ModuleType], None]] = {
        "httpx": divert,
        "httpx2": divert,
        "http.client": intercept.guard_http_client,
        "aiohttp": intercept.guard_aiohttp,
        "subprocess": functools.partial(_follow_children, dead_end=settings["dead_end"]),
        "ipykernel.iostream": _steady_cells,
        "_pytest.config": functools.partial(results.watch_pytest, send=ask),
        "unittest.result": functools.partial(results.watch_unittest, send=ask),
        f"*.{callers.BRIDGE}": functools.partial(results.watch_bridge, send=ask),
    }
    # Only in the old code: the bridge would take a wrapped `create` for a mock, and keep to Chat.
    if settings["calls"]:
        callers.watch_calls(settings["calls"])
        patches["openai.resources.chat.completions.completions"] = callers.follow_coroutines
        patches["concurrent.futures.thread"] = callers.follow_threads
    if settings["host"]:
        patches["openai._base_client"] = functools.partial(_move_clients, to=settings["host"])
    _sign_in(settings["roll"])
    imports.Finder(settings["root"], settings["copy"], patches).install()
    sys.addaudithook(intercept.guard_lookups)
    _restore_proxies(settings["proxies"], settings["dead_end"])
    _run_hidden_sitecustomize()


def _ask(port: int, message: dict[str, Any]) -> dict[str, Any]:
    # Below `socket`, which test suites patch to keep themselves offline.
    connection = _socket.socket()
    try:
        connection.settimeout(None)
        connection.connect(("127.0.0.1", port))
        connection.sendall(dumps(message).encode() + b"\n")
        reply: dict[str, Any] = loads(b"".join(iter(lambda: connection.recv(1 << 16), b"")))
    finally:
        connection.close()
    if reply["give_up"]:
        os.write(2, f"{intercept.GAVE_UP}\n".encode())
        os._exit(1)  # the loop would catch an exception
    return reply


def _move_clients(module: ModuleType, to: str) -> None:
    """Gives each client a host, or an Azure version, on one side of a split's test."""
    initialise = module.BaseClient.__init__

    @functools.wraps(initialise)
    def moved(client: Any, **keywords: Any) -> None:
        query = keywords.get("custom_query") or {}
        if "api-version" in query:
            version = "2025-04-01-preview" if to == "responses" else "2024-10-21"
            keywords["custom_query"] = {**query, "api-version": version}
        else:
            host = "api.openai.com" if to == "responses" else "chat-only.invalid"
            keywords["base_url"] = f"https://{host}/v1"
        initialise(client, **keywords)

    module.BaseClient.__init__ = moved


def _steady_cells(iostream: ModuleType) -> None:
    """A kernel flushes on a timer, which would split a cell's output anew in each run."""
    iostream.OutStream.flush_interval = 24 * 3600


def _sign_in(roll: str) -> None:
    """Names this process's group in a file, and holds a lock on that for as long as it lives."""
    with contextlib.suppress(OSError):  # as another user, it could not be ended anyway
        if sys.platform == "win32":
            open(os.path.join(roll, "any"), "wb").close()
        else:
            import fcntl

            name = os.path.join(roll, f"{os.getpgrp()}.{os.getpid()}")
            fcntl.lockf(os.open(name, os.O_WRONLY | os.O_CREAT), fcntl.LOCK_EX)


def _restore_proxies(proxies: dict[str, str], dead_end: dict[str, str]) -> None:
    """This process is hooked and may use the network. Its children have yet to show that."""
    for name in dead_end:
        os.environ.pop(name, None)
    os.environ.update(proxies)
    for name, value in dead_end.items():
        os.putenv(name, value)  # inherited, yet absent from `os.environ`


def _follow_children(subprocess: ModuleType, dead_end: dict[str, str]) -> None:
    """A child that is given an environment of its own would lose the hook."""
    initialise = subprocess.Popen.__init__

    @functools.wraps(initialise)
    def hooked(process: Any, *args: Any, **kwargs: Any) -> None:
        if kwargs.get("env") is not None:
            env = {**kwargs["env"], **dead_end, "PYTHONDONTWRITEBYTECODE": "1"}
            env["PYTHONPATH"] = os.pathsep.join(filter(None, [_HOME, env.get("PYTHONPATH")]))
            kwargs["env"] = env
        initialise(process, *args, **kwargs)

    subprocess.Popen.__init__ = hooked


def _run_hidden_sitecustomize() -> None:
    spec = PathFinder.find_spec("sitecustomize", [entry for entry in sys.path if entry != _HOME])
    if spec and spec.loader:
        sys.modules["sitecustomize"] = module = module_from_spec(spec)
        spec.loader.exec_module(module)
