"""A project's files, each read at most once."""

import os
import posixpath
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Self

from migrator.model import Skipped, Unreadable, UsageError
from migrator.source import discovery, magics, notebooks
from migrator.source.discovery import STAGED_SUFFIX, Discovery, find_settings
from migrator.source.limits import refuse_binary
from migrator.source.paths import excluded_by

_CODE_SUFFIXES = (".py", ".pyw", ".ipynb")
_MANIFESTS = ("pyproject.toml", "migrator.toml", "setup.py", "Pipfile", "requirements.txt")
_SERVED_SUFFIXES = (".cgi", ".fcgi", ".wsgi")
_PYTHON_SHEBANG = re.compile(rb"(\xef\xbb\xbf)?#!.*\b(python|pypy|(uv|pipx) run)")
_FOREIGN = "it is in a virtual environment or among installed packages"
_EXCLUDED = "it is excluded"
NOT_PYTHON = "it has neither a Python suffix nor a Python shebang"


class Project:
    """Paths are relative to `root`, with `/`."""

    def __init__(self, root: Path, overlay: Mapping[str, bytes] | None = None) -> None:
        """`overlay` stands in for the bytes of some files, which need not be on disk."""
        self.root = root.resolve()
        self._discovery = Discovery(self.root)
        self._files: list[str] | None = None
        self._overlay = overlay or {}
        self._named = set(self._overlay)
        self._scripts: dict[str, bool] = {}
        self.unread: list[Skipped] = []  # what `select` was given by name, and passed over
        self._data = dict(self._overlay)
        self._code: dict[str, bytes] = {}

    @classmethod
    def find(cls, cwd: Path) -> Self:
        """The git work tree around `cwd`, else the nearest folder with a manifest, else `cwd`."""
        folders = [cwd.resolve(), *cwd.resolve().parents]
        shared = (Path.home(), *Path.home().parents)  # a stray manifest there is no project's
        roots = chain(
            (f for f in folders if (f / ".git").exists()),
            (f for f in folders if f not in shared and any((f / m).exists() for m in _MANIFESTS)),
            (f for f in folders if not (f / "__init__.py").exists()),
        )
        return cls(next(roots, folders[0]))

    @property
    def files(self) -> list[str]:
        """Every file, sorted. An ignored file belongs once `select` was given its name."""
        if self._files is None:
            self._files = sorted(self._discovery.files() | self._named)
        return self._files

    def select(self, paths: Sequence[Path], exclude: Sequence[str]) -> list[str]:
        """The files within `paths` that no glob excludes, sorted. It also fills `unread`."""
        is_excluded = excluded_by(exclude)
        chosen: set[str] = set()
        unread = {}
        for path in paths:
            relative = self._relative(path)
            if self._discovery.is_foreign(
                posixpath.join(relative, "") if path.is_dir() else relative
            ):
                unread[relative] = _FOREIGN
            elif path.is_dir():
                chosen.update(self._files_under(relative))
            elif path.is_file() or relative in self._overlay:
                chosen.add(relative)
                if not _has_code_suffix(relative):
                    self._scripts[relative] = _has_python_shebang(path)
                if is_excluded(relative):
                    unread[relative] = _EXCLUDED
                elif not self.is_code(relative):
                    unread[relative] = NOT_PYTHON
            else:
                unread[relative] = "it is not a regular file"
        self.unread = [Skipped(path, reason) for path, reason in sorted(unread.items())]
        self._named |= chosen
        if self._files is not None:
            self._files = sorted(chosen.union(self._files))
        return sorted(path for path in chosen if not is_excluded(path))

    def is_code(self, path: str) -> bool:
        if _has_code_suffix(path):
            return True
        if path not in self._scripts:
            full = f"{self.root}/{path}"
            self._scripts[path] = _may_be_script(full) and _has_python_shebang(Path(full))
        return self._scripts[path]

    @cached_property
    def aliases(self) -> dict[str, str]:
        """Each other path that a symbolic link gives to a code file, and that file's own."""
        files = self.files  # listing them finds the links
        return discovery.find_aliases(self.root, self._discovery.links, filter(self.is_code, files))

    def paths_to(self, path: str) -> list[str]:
        """A code file's own path, then its aliases."""
        return [path, *(alias for alias, real in self.aliases.items() if real == path)]

    def sharing_globals_with(self, path: str) -> frozenset[str]:
        """The files that run this one with `%run`, that it runs, or that are run beside it."""
        return self._sharers.get(path, frozenset())

    @cached_property
    def settings_files(self) -> list[str]:
        """`.env` files, secrets, deployment files and the like, ignored or not, sorted."""
        code_folders = {posixpath.dirname(path) for path in self.files if _has_code_suffix(path)}
        return find_settings(self.root, self.files, code_folders, self._discovery.is_foreign)

    def read(self, path: str) -> bytes:
        if path not in self._data:
            try:
                with open(f"{self.root}/{path}", "rb", buffering=0) as file:
                    self._data[path] = file.read()
            except OSError as error:
                reason = f"it cannot be read ({error.strerror}); make it readable, or exclude it"
                raise Unreadable(reason) from None
        return self._data[path]

    def text(self, path: str) -> bytes:
        """For a search, to which a file that cannot be read has no matches."""
        try:
            return self.read(path)
        except Unreadable:
            return b""

    @cached_property
    def closed_code(self) -> list[str]:
        """The folders and code files that cannot be read, and so may use anything."""
        files = filter(_has_code_suffix, self.files)
        closed = [path for path in files if not os.access(f"{self.root}/{path}", os.R_OK)]
        return sorted({*closed, *self._discovery.closed} - set(self._overlay))

    @cached_property
    def closed_settings(self) -> list[str]:
        return [path for path in self.settings_files if not os.access(self.root / path, os.R_OK)]

    def code_bytes(self, path: str) -> bytes:
        """What a prefilter searches: of a notebook, only the code cells."""
        if path not in self._code:
            data = self.read(path)
            refuse_binary(data)
            self._code[path] = notebooks.code_bytes(data) if notebooks.is_notebook(path) else data
        return self._code[path]

    def leftovers(self) -> list[str]:
        """Files that a killed run staged and never renamed."""
        return [path for path in self.files if path.endswith(STAGED_SUFFIX)]

    @cached_property
    def _sharers(self) -> dict[str, frozenset[str]]:
        code = {}
        for path in filter(self.is_code, self.files):
            with suppress(Unreadable):
                code[path] = self.code_bytes(path)
        return magics.find_sharers(code)

    def _relative(self, path: Path) -> str:
        resolved = Path(os.path.realpath(path))
        is_overlaid = any(resolved == self.root / name for name in self._overlay)
        if not is_overlaid and not os.path.exists(path):
            raise UsageError(f"{path}: no such file or folder")
        if not resolved.is_relative_to(self.root):
            raise UsageError(f"{path} is outside the project at {self.root}; run migrator there")
        return "/".join(resolved.relative_to(self.root).parts)

    def _files_under(self, folder: str) -> list[str]:
        if not folder:
            return self.files
        listed = [path for path in self.files if path.startswith(folder + "/")]
        # An ignored folder or a submodule, asked for by name, must not pass as clean.
        return listed or list(self._discovery.walk(folder))


def _has_code_suffix(path: str) -> bool:
    return path.lower().endswith(_CODE_SUFFIXES)


def _may_be_script(path: str) -> bool:
    """Opening every image and data file to look for a shebang would be slow."""
    suffix = posixpath.splitext(path)[1]
    if not suffix or suffix in _SERVED_SUFFIXES:
        return True
    return os.name == "posix" and os.access(path, os.X_OK)


def _has_python_shebang(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return _PYTHON_SHEBANG.match(file.readline(200)) is not None
    except OSError:
        return False
