import socket

import pytest

from tests.verify.project import Project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture
def own_server(monkeypatch):
    """A loopback port, as `OWN_SERVER` and `OPENAI_BASE_URL`, to which nothing may connect."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        monkeypatch.setenv("OWN_SERVER", url)
        monkeypatch.setenv("OPENAI_BASE_URL", f"{url}/v1")
        monkeypatch.delenv("OPENAI_API_KEY", raising=False)
        yield url
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
