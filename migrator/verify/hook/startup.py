"""Sets the hook up, from `sitecustomize`, in every Python process that the command starts."""

from __future__ import annotations

import _socket
import functools
import json
import os
import sys
from collections.abc import Callable
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from types import ModuleType
from typing import Any

from . import callers, imports, intercept

# The folder on PYTHONPATH. It holds the settings too, since a child's environment may be emptied.
_HOME = os.path.dirname(os.path.dirname(__file__))


def start() -> None:
    with open(os.path.join(_HOME, "settings.json"), encoding="utf-8") as file:
        settings = json.load(file)
    divert = functools.partial(
        intercept.divert_httpx, ask=functools.partial(_ask, settings["port"])
    )
    patches: dict[str, Callable[[ModuleType], None]] = {
        "httpx": divert,
        "httpx2": divert,
        "http.client": intercept.guard_http_client,
        "aiohttp": intercept.guard_aiohttp,
        "openai.resources.chat.completions.completions": callers.follow_coroutines,
        "subprocess": functools.partial(_follow_children, dead_end=settings["dead_end"]),
    }
    imports.Finder(settings["root"], settings["copy"], patches).install()
    sys.addaudithook(intercept.guard_lookups)
    _restore_proxies(settings["proxies"], settings["dead_end"])
    _run_hidden_sitecustomize()


def _ask(port: int, message: dict[str, Any]) -> dict[str, Any]:
    # Below `socket`, which test suites patch to keep themselves offline.
    connection = _socket.socket()
    try:
        connection.connect(("127.0.0.1", port))
        connection.sendall(json.dumps(message).encode() + b"\n")
        reply: dict[str, Any] = json.loads(b"".join(iter(lambda: connection.recv(1 << 16), b"")))
    finally:
        connection.close()
    if reply["give_up"]:
        os.write(2, b"migrator verify stopped this process: it kept retrying a failed request\n")
        os._exit(1)  # the loop would catch an exception
    return reply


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
