"""The project's code, as bytes and on demand as trees."""

from __future__ import annotations

from functools import cached_property

from migrator.source.errors import Unreadable
from migrator.source.project import Project
from migrator.source.reading import read_unparsed
from migrator.syntax.tree import Module
from migrator.trace.index.word_search import WordSearch


class Files:
    def __init__(self, project: Project, copied: frozenset[str]) -> None:
        self.project = project
        self.skipped: dict[str, str] = {}
        self.mentioning = WordSearch(self.code).mentioning
        self._copied = copied
        self._modules: dict[str, Module | None] = {}

    @cached_property
    def code_files(self) -> list[str]:
        files = (path for path in self.project.files if path not in self._copied)
        return list(filter(self.project.is_code, files))

    def module(self, path: str) -> Module | None:
        if path not in self._modules:
            self._modules[path] = None
            try:
                self._modules[path] = self._parse(path)
            except Unreadable as error:
                self.skipped[path] = error.reason
            except RecursionError:
                self.skipped[path] = "nested too deeply to analyse; split its longest expression"
        return self._modules[path]

    def _parse(self, path: str) -> Module:
        try:
            return Module(read_unparsed(path, self.project.read(path)))
        except Unreadable:  # a notebook may still be readable without one of its cells
            return Module(self.project.source(path))

    def code(self, path: str) -> bytes:
        try:
            return self.project.code_bytes(path)
        except Unreadable:
            return self._salvage(path)

    def _salvage(self, path: str) -> bytes:
        """Enough of a UTF-16 file to tell whether it names something."""
        try:
            return self.project.read(path).replace(b"\0", b"")
        except Unreadable:
            return b""
