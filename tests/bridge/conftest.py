"""A bridge with nothing remembered, and a client of each kind on a scripted server.

This file and `wire.py` run on Python 3.8 and on every SDK: see `scripts/bridge_matrix.py`.
"""

import importlib
import importlib.util
import logging
import os
import sys

import pytest

from tests.bridge.wire import Caller, Server


class Bridge:
    def __init__(self, entry, settings):
        self.via_responses = entry.via_responses
        self._settings = settings

    def set(self, **values):
        for module in self._settings:
            vars(module).update({k: v for k, v in values.items() if hasattr(module, k)})


def load_copy(path):
    spec = importlib.util.spec_from_file_location("responses_bridge", path)
    module = sys.modules["responses_bridge"] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    finally:
        del sys.modules["responses_bridge"]
    return module


@pytest.fixture
def bridge(monkeypatch):
    """The source, or else the copy that BRIDGE_COPY names."""
    monkeypatch.delenv("USE_RESPONSES_API", raising=False)
    if os.environ.get("BRIDGE_COPY"):
        copy = load_copy(os.environ["BRIDGE_COPY"])
        return Bridge(copy, [copy])
    names = ("bridge", "fallback", "hosts", "request")
    entry, fallback, hosts, request = (
        importlib.import_module(f"migrator.runtime.{name}") for name in names
    )
    monkeypatch.setattr(fallback, "_logged", {})
    monkeypatch.setattr(hosts, "_not_found", set())
    monkeypatch.setattr(hosts, "HOSTS", [])
    monkeypatch.setattr(request, "STORE", False)
    return Bridge(entry, [hosts, request])


@pytest.fixture
def server():
    return Server()


@pytest.fixture(params=["sync", "async"])
def caller(request, bridge, server):
    """Calls through the bridge, with each kind of client in turn."""
    made = Caller(bridge, server, is_async=request.param == "async")
    yield made
    made.finish()


@pytest.fixture
def reasons(caplog):
    """Gives what has been logged at INFO."""
    caplog.set_level(logging.INFO, "responses_bridge")
    return lambda: [
        record.getMessage()
        for record in caplog.records
        if (record.name, record.levelno) == ("responses_bridge", logging.INFO)
    ]
