import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from migrator.verify.standin.api import StandIn
from tests.cli.conftest import project  # noqa: F401


class Server(ThreadingHTTPServer):
    """A host on loopback. `behave` answers each request, and is the stand-in API by default."""

    def __init__(self, behave):
        super().__init__(("127.0.0.1", 0), Handler)
        self.behave = behave or (lambda request: request.serve(request.body))
        self.stand_in = StandIn()
        self.requests = []
        self.stopping = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def handle_error(self, request, client_address):
        """The probe hangs up on a slow host."""


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        self.server.requests.append(self)
        self.server.behave(self)

    do_GET = do_CONNECT = do_POST

    def serve(self, body, edit=lambda text: text):
        message = {"url": f"http://127.0.0.1{self.path}", "body": json.dumps(body)}
        reply = self.server.stand_in.handle(message)
        self.answer(reply["status"], edit(reply["body"]), reply["headers"])

    def answer(self, status, body, headers=None):
        self.send_response(status)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else body.encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def serve(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    servers = []

    def start(behave=None):
        servers.append(server := Server(behave))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return server

    yield start
    for server in servers:
        server.stopping.set()
        server.shutdown()
        server.server_close()
