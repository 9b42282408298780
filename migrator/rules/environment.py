"""Where a project sets `OPENAI_BASE_URL`, which redirects a client that names no host."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import libcst as cst

from migrator.model import Place
from migrator.rules.settings import setting
from migrator.source.project import Unreadable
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
_ASSIGNMENT = re.compile(
    rf"""^[^#\n]*?(?<![\w{{$]){VARIABLE}["']?"""
    r"""(?:[ \t]*[=:][ \t]*|[ \t]+(?=["']?http)|\s+value:[ ]*)["']?([^\s"',]+)""",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Redirect:
    url: str  # empty if it is computed
    place: Place
    folder: str | None  # the folder that it governs; None for code, which governs what it runs with


class Environment:
    def __init__(self, tracer: Tracer) -> None:
        self.tracer = tracer
        self.index = tracer.index

    def redirects(self, path: str) -> list[Redirect]:
        def governs(redirect: Redirect) -> bool:
            if redirect.folder is None:
                return path in self.index.neighbours(redirect.place.path)
            return path.startswith(redirect.folder)

        return [redirect for redirect in self._redirects if governs(redirect)]

    @cached_property
    def _redirects(self) -> list[Redirect]:
        project = self.index.project
        folders = {posixpath.dirname(path) for path in self.index.code_files} | {""}
        ignored = (posixpath.join(folder, ".env") for folder in folders)
        files = {path for path in ignored if (project.root / path).is_file()}
        files.update(filter(_CONFIGURATION.search, project.files))
        found = [redirect for path in sorted(files) for redirect in self._in_configuration(path)]
        for path in self.index.mentioning(VARIABLE, self.index.code_files):
            module = self.index.module(path)
            names = (node for node in module.strings if string(node) == VARIABLE) if module else ()
            found += [redirect for name in names for redirect in self._in_code(name)]
            for place, text in module.source.unread if module else ():
                found += [Redirect(match[1], place, None) for match in _ASSIGNMENT.finditer(text)]
        return found

    def _in_configuration(self, path: str) -> Iterator[Redirect]:
        try:
            text = self.index.project.read(path).decode(errors="replace")
        except Unreadable:
            return
        folder = posixpath.dirname(path)
        while folder and not any(file.startswith(folder + "/") for file in self.index.code_files):
            folder = posixpath.dirname(folder)
        for match in _ASSIGNMENT.finditer(text) if VARIABLE in text else ():
            # The line itself is left out: it may hold a secret.
            place = Place(path, 0, text.count("\n", 0, match.start()) + 1, f"{VARIABLE}=...")
            yield Redirect(match[1], place, posixpath.join(folder, ""))

    def _in_code(self, name: Node) -> Iterator[Redirect]:
        parent, value = name.parent, None
        if parent.kind is cst.Subscript and is_target(parent) and "environ" in parent.text:
            value = edge.source if (edge := assigned(parent)) else None
        elif parent.kind is cst.Arg and parent.parent["func"].name in ("setdefault", "putenv"):
            value = argument_at(parent.parent, 1)
        elif name.is_in(cst.DictElement, "key") and "environ.update" in name.statement.text:
            value = parent["value"]
        if value:
            found = setting(self.tracer, value)
            urls = [url for url, _ in found.texts] + [""] * bool(found.others)
            yield from (Redirect(url, name.place, None) for url in urls)
