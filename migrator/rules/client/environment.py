"""What a project's configuration says of its clients, such as `OPENAI_BASE_URL`."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property

from migrator.model import Place
from migrator.rules.shared.literal_values import setting
from migrator.source.project import Unreadable
from migrator.trace.kinds import Kind
from migrator.trace.literals import argument_at, string
from migrator.trace.names import assigned
from migrator.trace.scopes import is_target
from migrator.trace.syntax import Node
from migrator.trace.tracer import Tracer

VARIABLE = "OPENAI_BASE_URL"
_CONFIGURATION = re.compile(
    r"(^|/)(\.env[^/]*|[^/]*\.env|Dockerfile[^/]*|Makefile|Procfile|devcontainer\.json|launch\.json"
    r"|[^/]*\.(ya?ml|sh|toml|ini|cfg|ps1|bat))$"
)
_TEMPLATE = re.compile(r"example|sample|template", re.IGNORECASE)
_ROUTE = rb"""\.(post|route|api_route|add_api_route)\(\s*["'][^"']*/%b/?["']"""


def _assignments(key: str, text: str) -> Iterator[re.Match[str]]:
    pattern = (
        rf"""^[^#\n]*?(?<![\w{{$]){re.escape(key)}["']?"""
        r"""(?:[ \t]*[=:][ \t]*|[ \t]+(?=["']?http)|\s+value:[ ]*)["']?([^\s"',]+)"""
    )
    return re.finditer(pattern, text, re.MULTILINE) if key in text else iter(())


@dataclass(frozen=True)
class Configured:
    value: str  # empty if it is computed
    place: Place
    folder: str | None  # the folder that it governs; None for code, which governs what it runs with


class Environment:
    def __init__(self, tracer: Tracer) -> None:
        self.tracer = tracer
        self.index = tracer.index
        self._in_configuration = cache(lambda key: list(self._read_configuration(key)))

    def redirects(self, path: str) -> list[Configured]:
        """The hosts that a client in this file may talk to if it names none."""
        return [redirect for redirect in self._redirects if self._governs(redirect, path)]

    def shipped(self, key: str, path: str) -> list[Configured]:
        """What the configuration sets this key to, leaving out files that are only a template."""
        return [
            found
            for found in self._in_configuration(key)
            if self._governs(found, path)
            and not _TEMPLATE.search(posixpath.basename(found.place.path))
        ]

    @cached_property
    def chat_only_server(self) -> str | None:
        """A file that serves Chat Completions, if the project has no route for Responses."""
        servers = [
            [path for path in self.index.code_files if _serves(endpoint, self.index.code(path))]
            for endpoint in (b"chat/completions", b"responses")
        ]
        return servers[0][0] if servers[0] and not servers[1] else None

    def _governs(self, found: Configured, path: str) -> bool:
        if found.folder is None:
            return path in self.index.neighbours(found.place.path)
        return path.startswith(found.folder)

    @cached_property
    def _redirects(self) -> list[Configured]:
        found = list(self._in_configuration(VARIABLE))
        for path in self.index.mentioning(VARIABLE, self.index.code_files):
            module = self.index.module(path)
            names = (node for node in module.strings if string(node) == VARIABLE) if module else ()
            found += [redirect for name in names for redirect in self._in_code(name)]
            for place, text in module.source.unread if module else ():
                found += [Configured(m[1], place, None) for m in _assignments(VARIABLE, text)]
        return found

    @cached_property
    def _configuration(self) -> dict[str, str]:
        project = self.index.project
        folders = {posixpath.dirname(path) for path in self.index.code_files} | {""}
        ignored = (posixpath.join(folder, ".env") for folder in folders)
        files = {path for path in ignored if (project.root / path).is_file()}
        files.update(filter(_CONFIGURATION.search, project.files))
        texts = {}
        for path in sorted(files):
            with suppress(Unreadable):
                texts[path] = project.read(path).decode(errors="replace")
        return texts

    def _read_configuration(self, key: str) -> Iterator[Configured]:
        for path, text in self._configuration.items():
            for match in _assignments(key, text):
                # The line itself is left out: it may hold a secret.
                place = Place(path, 0, text.count("\n", 0, match.start()) + 1, f"{key}=...")
                yield Configured(match[1], place, self._governed_by(path))

    def _governed_by(self, path: str) -> str:
        folder = posixpath.dirname(path)
        while folder and not any(file.startswith(folder + "/") for file in self.index.code_files):
            folder = posixpath.dirname(folder)
        return posixpath.join(folder, "")

    def _in_code(self, name: Node) -> Iterator[Configured]:
        parent, value = name.parent, None
        if parent.kind is Kind.SUBSCRIPT and is_target(parent) and "environ" in parent.text:
            value = edge.source if (edge := assigned(parent)) else None
        elif parent.kind is Kind.ARG and parent.parent["func"].name in ("setdefault", "putenv"):
            value = argument_at(parent.parent, 1)
        elif name.is_in(Kind.DICT_ELEMENT, "key") and "environ.update" in name.statement.text:
            value = parent["value"]
        if value:
            found = setting(self.tracer, value)
            urls = [url for url, _ in found.texts] + [""] * bool(found.others)
            yield from (Configured(url, name.place, None) for url in urls)


def _serves(endpoint: bytes, code: bytes) -> bool:
    return b"/" + endpoint in code and bool(re.search(_ROUTE % endpoint, code))
