"""What the project as a whole shows about its clients."""

from __future__ import annotations

from functools import cached_property

from migrator.source.test_files import is_test
from migrator.syntax.kinds import Kind
from migrator.syntax.literals import argument_at, method_name, string
from migrator.syntax.tree import Node
from migrator.trace.tracer import Tracer

_END_OF_A_PATH = r"""/WORD/?["']"""
_REGISTERING = ("route", "api_route", "add_api_route", "add_url_rule", "add_post", "add_route")


class Environment:
    def __init__(self, tracer: Tracer) -> None:
        self.tracer = tracer
        self.index = tracer.index

    @cached_property
    def chat_only_server(self) -> str | None:
        """A file that serves Chat Completions, if the project has no route for Responses."""
        server = self._serving("/chat/completions")
        return server if server and not self._serving("/responses") else None

    def _serving(self, endpoint: str) -> str | None:
        index = self.index
        word = endpoint.rpartition("/")[2]
        paths = [path for path in index.code_files if f"/{word}".encode() in index.code(path)]
        for path in index.mentioning(word, paths, _END_OF_A_PATH):
            module = None if is_test(path) else index.module(path)
            for node in module.strings if module else ():
                if (string(node) or "").rstrip("/").endswith(endpoint) and _is_route(node):
                    return path
        return None


def _is_route(path: Node) -> bool:
    """`@app.post(path)` serves it, while `session.post(path)` only sends a request there."""
    call = path.parent.parent
    if call.kind is not Kind.CALL or argument_at(call, 0) is not path:
        return False
    is_decorator = call.parent.kind is Kind.DECORATOR or call.field == "func"
    return method_name(call) in _REGISTERING or (method_name(call) == "post" and is_decorator)
