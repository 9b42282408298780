"""A project's files, each read and parsed at most once.

LibCST is imported only when a file is parsed, so that a check of files that never mention the
API starts fast.
"""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from migrator.model import UsageError
from migrator.source import notebooks
from migrator.source.discovery import STAGED_SUFFIX, Discovery
from migrator.source.errors import Unreadable, refuse_binary
from migrator.source.patterns import excluded_by

if TYPE_CHECKING:
    from migrator.source.reading import Source

__all__ = ["Project", "Unreadable"]

_CODE_SUFFIXES = (".py", ".pyw", ".ipynb")
_PYTHON_SHEBANG = re.compile(rb"#!.*\b(python|pypy|uv run)")


class Project:
    """Paths are relative to `root`, with `/`."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self._discovery = Discovery(self.root)
        self._files: list[str] | None = None
        self._named: set[str] = set()
        self._scripts: set[str] = set()
        self._data: dict[str, bytes] = {}
        self._code: dict[str, bytes] = {}
        self._sources: dict[str, Source | str] = {}

    @classmethod
    def find(cls, cwd: Path) -> Project:
        """The git work tree around `cwd`, else `cwd` itself."""
        cwd = cwd.resolve()
        return cls(next((f for f in (cwd, *cwd.parents) if (f / ".git").exists()), cwd))

    @property
    def files(self) -> list[str]:
        """Every file, sorted. An ignored file belongs once `select` was given its name."""
        if self._files is None:
            self._files = sorted(self._discovery.files() | self._named)
        return self._files

    def select(self, paths: Sequence[Path], exclude: Sequence[str]) -> list[str]:
        """The files within `paths` that no glob excludes, sorted."""
        chosen: set[str] = set()
        for path in paths:
            relative = self._relative(path)
            if path.is_dir():
                chosen.update(self._files_under(relative))
            elif path.is_file() and not self._discovery.is_foreign(relative):
                chosen.add(relative)
                if not self.is_code(relative) and _has_python_shebang(path):
                    self._scripts.add(relative)
        self._named |= chosen
        if self._files is not None:
            self._files = sorted(chosen.union(self._files))
        is_excluded = excluded_by(exclude)
        return sorted(path for path in chosen if not is_excluded(path))

    def is_code(self, path: str) -> bool:
        return path.lower().endswith(_CODE_SUFFIXES) or path in self._scripts

    def read(self, path: str) -> bytes:
        if path not in self._data:
            try:
                self._data[path] = (self.root / path).read_bytes()
            except OSError as error:
                reason = f"it cannot be read ({error.strerror}); make it readable, or exclude it"
                raise Unreadable(reason) from None
        return self._data[path]

    def code_bytes(self, path: str) -> bytes:
        """What a prefilter searches: of a notebook, only the code cells."""
        if path not in self._code:
            data = self.read(path)
            refuse_binary(data)
            self._code[path] = notebooks.code_bytes(data) if notebooks.is_notebook(path) else data
        return self._code[path]

    def source(self, path: str) -> Source:
        if path not in self._sources:
            from migrator.source.reading import read_source

            try:
                self._sources[path] = read_source(path, self.read(path))
            except Unreadable as error:
                self._sources[path] = error.reason
        source = self._sources[path]
        if isinstance(source, str):
            raise Unreadable(source)
        return source

    def leftovers(self) -> list[str]:
        """Files that a killed run staged and never renamed."""
        return [path for path in self.files if path.endswith(STAGED_SUFFIX)]

    def _relative(self, path: Path) -> str:
        if not os.path.exists(path):
            raise UsageError(f"{path}: no such file or folder")
        resolved = path.resolve()
        if not resolved.is_relative_to(self.root):
            raise UsageError(f"{path} is outside the project at {self.root}; run migrator there")
        return "/".join(resolved.relative_to(self.root).parts)

    def _files_under(self, folder: str) -> list[str]:
        if not folder:
            return self.files
        listed = [path for path in self.files if path.startswith(folder + "/")]
        if listed or self._discovery.is_foreign(folder + "/"):
            return listed
        # An ignored folder or a submodule, asked for by name, must not pass as clean.
        return list(self._discovery.walk(folder))


def _has_python_shebang(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return _PYTHON_SHEBANG.match(file.readline(200)) is not None
    except OSError:
        return False
