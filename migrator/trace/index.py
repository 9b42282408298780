"""Which file an import means, and which files can see each other.

All of it works on bytes, so that a file is parsed only when a trace finds its name there.
"""

from __future__ import annotations

import posixpath
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from typing import NamedTuple

from migrator.source.project import Project, Unreadable
from migrator.source.reading import read_unparsed
from migrator.trace import patterns
from migrator.trace.syntax import Module
from migrator.trace.word_search import WordSearch

_IMPORT = re.compile(rb"import(?:_module|__)?\b[ \t]*(?:\([^)]*\)|(?:\\\r?\n|[^\r\n;])*)")
_FROM = re.compile(r"\bfrom\s+(\.*)([\w.]*)\s*$")
_STAR = re.compile(rb"import[\s\\]*\*")
_NOT_IMPORTED = re.compile(r"#.*|\bas\s+\w+")
_MANIFESTS = ("pyproject.toml", "setup.py", "requirements.txt")
_DOTTED = re.compile(r"[\w.]+")
_COMPUTED = re.compile(rb"import(?:_module|__)\((?!\s*[\"'][\w.]+[\"']\s*[,)])")
_BUILT_IN_METHODS = frozenset(dir(str) + dir(list) + dir(dict))
_MAX_GUESSES = 3


class _Import(NamedTuple):
    """The text before and after an `import`."""

    head: str
    tail: str
    origin: tuple[int, str] | None  # the level and the module of its `from`


class Index:
    def __init__(
        self, project: Project, installed: frozenset[str], copied: frozenset[str] = frozenset()
    ) -> None:
        """`installed` names packages that a project's file of the same name does not hide.

        `copied` files are taken for installed ones too, and are not looked into.
        """
        self._copied = copied
        self.project = project
        self.skipped: dict[str, str] = {}
        self._installed = installed | sys.stdlib_module_names
        self._modules: dict[str, Module | None] = {}
        self.mentioning = WordSearch(self.code).mentioning
        self._defined: dict[tuple[str, str], bool] = {}
        self._imports = cache(self._read_imports)
        self._has_star = cache(lambda path: bool(_STAR.search(self.code(path))))
        self.resolve = cache(self._resolve)
        self.imports_of = cache(self._imports_of)
        self.importers_of = cache(self._importers_of)
        self.dependents = cache(lambda path: _closure([path], self._users_of))
        self.dependencies = cache(lambda path: _closure([path], self.imports_of))
        self._reach = cache(lambda paths: _closure(paths, self.imports_of))
        self._loaders_of = cache(self._find_loaders)
        self._program_folder = cache(self._find_program_folder)
        self._reach_of_loaders = cache(
            lambda loaders: self._reach(frozenset[str]().union(*map(self.dependents, loaders)))
        )
        self.neighbours = cache(self._neighbours)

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
            return Module(self.project.source(path), by_libcst=True)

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

    @cached_property
    def _files_by_stem(self) -> dict[str, str | None]:
        """A folder with no `__init__.py` is a package with no file."""
        stems: dict[str, str | None] = {}
        for path, real in (self.project.aliases | {p: p for p in self.code_files}).items():
            if path.lower().endswith(".py"):
                stems[stem_of(path)] = real
                folder = posixpath.dirname(path)
                while folder and folder not in stems:
                    stems[folder] = None
                    folder = posixpath.dirname(folder)
        return stems

    @cached_property
    def _stems_by_name(self) -> dict[str, list[str]]:
        stems = defaultdict(list)
        for stem in self._files_by_stem:
            stems[posixpath.basename(stem)].append(stem)
        return stems

    def exists(self, stem: str) -> bool:
        return stem in self._files_by_stem

    def file_of(self, stem: str) -> str | None:
        return self._files_by_stem.get(stem)

    def _resolve(self, importer: str, level: int, dotted: str) -> tuple[str, ...]:
        """The stems that an import may mean: none if it leaves the project."""
        stems = (self._resolve_at(path, level, dotted) for path in self.project.paths_to(importer))
        # A link gives a file several stems, and one of them is enough.
        by_file = {self.file_of(stem) or stem: stem for stem in reversed(sum(stems, ()))}
        return tuple(reversed(by_file.values()))

    def _resolve_at(self, importer: str, level: int, dotted: str) -> tuple[str, ...]:
        tail, folder = dotted.replace(".", "/"), posixpath.dirname(importer)
        if level:
            for _ in range(level - 1):
                folder = posixpath.dirname(folder)
            stem = posixpath.join(folder, tail).rstrip("/")
            return (stem,) if self.exists(stem) or not stem else ()
        if dotted.partition(".")[0] in self._installed:
            return ()
        own = stem_of(importer)
        found = [
            stem
            for stem in self._stems_by_name.get(posixpath.basename(tail), ())
            if f"/{stem}".endswith(f"/{tail}") and (stem != own or "/" in tail)
        ]
        roots = {stem: stem[: -len(tail)] for stem in found}
        on_path = [s for s in found if importer.startswith(re.sub(r"(^|/)src/$", r"\1", roots[s]))]
        if on_path:
            return self._nearest(importer, {stem: roots[stem].rstrip("/") for stem in on_path})
        # Found through sys.path or an install, which the source does not show.
        found = [stem for stem in found if not self.file_of(roots[stem].rstrip("/"))]
        if not found or b"sys.path" in self.code(importer):
            return tuple(found)
        found = [stem for stem in found if self._may_reach(importer, roots[stem])]
        return tuple(found) if len(found) <= _MAX_GUESSES else ()

    def _may_reach(self, importer: str, root: str) -> bool:
        """One project can install another, but does not import from the other's inner folders."""
        ours, theirs = self._project_of(importer), self._project_of(root)
        is_nested = ours.startswith(theirs) or theirs.startswith(ours)
        return is_nested or root.removeprefix(theirs) in ("", "src/")

    def _project_of(self, path: str) -> str:
        return max(filter(path.startswith, self._projects), key=len, default="")

    @cached_property
    def _projects(self) -> set[str]:
        """The folders that declare their own dependencies, each with its last slash."""
        manifests = (path.rpartition("/") for path in self.project.files)
        return {folder + slash for folder, slash, name in manifests if name in _MANIFESTS}

    def _nearest(self, importer: str, roots: dict[str, str]) -> tuple[str, ...]:
        """A package's own folder is on the path only when one of its files is run as a script."""
        ranked = sorted(roots, key=lambda stem: (bool(self.file_of(stem)), len(stem)), reverse=True)
        usual = next((stem for stem in ranked if not self.file_of(roots[stem])), ranked[0])
        is_sibling = roots[ranked[0]] == posixpath.dirname(importer)
        is_rival = is_sibling and not importer.startswith(f"{usual}/")
        return tuple(dict.fromkeys([usual, *ranked[:is_rival]]))

    def _read_imports(self, path: str) -> list[_Import]:
        code, found = self.code(path), []
        for match in _IMPORT.finditer(code):
            before = code[code.rfind(b"\n", 0, match.start()) + 1 : match.start()]
            head, tail = before.decode(errors="ignore"), match[0].decode(errors="ignore")[6:]
            origin = _FROM.search(head)
            found.append(_Import(head, tail, (len(origin[1]), origin[2]) if origin else None))
        return found

    def may_import(self, path: str, name: str, home: str) -> bool:
        """Whether a statement of this file may take that name from `home`, if only by a star."""
        for _, tail, origin in self._imports(path):
            if name not in tail and "*" not in tail and name.isascii():
                continue
            if origin is None:  # its `from` may be on the line before
                return True
            files = filter(None, map(self.file_of, self.resolve(path, *origin)))
            if any(file == home or self._has_star(file) for file in files):
                return True
        return False

    def _imports_of(self, path: str) -> frozenset[str]:
        wanted: list[tuple[int, str]] = []
        for head, tail, origin in self._imports(path):
            words = _DOTTED.findall(_NOT_IMPORTED.sub("", tail))
            if origin:
                level, source = origin
                names = [source, *(f"{source}.{word}".strip(".") for word in words)]
                wanted += [(level, name) for name in names]
            elif not head.rpartition(";")[2].rpartition(":")[2].strip() or tail[:1] == "_":
                wanted += [(0, word.strip(".")) for word in words]
        files = set()
        for level, dotted in wanted:
            for stem in self.resolve(path, level, dotted):
                for _ in range(dotted.count(".") + 1):
                    files.add(self.file_of(stem))
                    stem = posixpath.dirname(stem)
        return frozenset(file for file in files if file and file != path)

    @cached_property
    def _files_by_import_word(self) -> dict[str, list[str]]:
        files = defaultdict(list)
        for path in self.code_files:
            text = " ".join(head + " " + tail for head, tail, _ in self._imports(path))
            for word in set(re.findall(r"\w+", text)):
                files[word].append(path)
        return files

    def _importers_of(self, path: str) -> frozenset[str]:
        candidates: list[str] = []
        for stem in map(stem_of, self.project.paths_to(path)):
            if self.file_of(stem) == path:
                candidates += self._files_by_import_word.get(posixpath.basename(stem), [])
                if path.endswith("__init__.py"):
                    candidates += [file for file in self.code_files if file.startswith(stem)]
        return frozenset(file for file in candidates if path in self.imports_of(file))

    def runners_of(self, path: str) -> frozenset[str]:
        """The files that may see this one's globals through `%run`."""
        return self.project.sharing_globals_with(path)

    def _users_of(self, path: str) -> frozenset[str]:
        return self.importers_of(path) | self.runners_of(path)

    def may_define(self, name: str, importer: str) -> bool:
        """Whether the project may give this attribute to an object that the file meets."""
        if (name, importer) not in self._defined:
            pattern = patterns.is_function if name in _BUILT_IN_METHODS else patterns.is_defined
            found = self.mentioning(name, self.neighbours(importer), pattern)
            self._defined[name, importer] = bool(found) or name in self._stems_by_name
        return self._defined[name, importer]

    @cached_property
    def plugin_loaders(self) -> frozenset[str]:
        """Files that import a module whose name is computed."""
        words = self._files_by_import_word
        candidates = words.get("_module", []) + words.get("__", [])
        return frozenset(path for path in candidates if _COMPUTED.search(self.code(path)))

    def _neighbours(self, path: str) -> frozenset[str]:
        """The files that an object made in this one can be handed to."""
        loaders = self._loaders_of(posixpath.dirname(path) or path)
        return self._reach(self.dependents(path)) | self._reach_of_loaders(loaders)

    def _find_loaders(self, folder: str) -> frozenset[str]:
        return frozenset(each for each in self.plugin_loaders if self._may_load(each, folder))

    def _may_load(self, loader: str, folder: str) -> bool:
        """Plugins live in their loader's program and top folder, or in a folder that it names."""
        if "/" not in loader:
            return True
        shared = posixpath.commonpath([loader, folder])
        if shared and f"{folder}/".startswith(self._program_folder(loader)):
            return True
        fork = folder.removeprefix(shared).lstrip("/").partition("/")[0]
        return fork.encode() in self.code(loader)

    def _find_program_folder(self, path: str) -> str:
        """The one that holds all the files which run with this one, and their whole package."""
        files = self._reach(self.dependents(path))
        folder = posixpath.commonpath([posixpath.dirname(file) for file in files])
        while folder and self.file_of(parent := posixpath.dirname(folder)):
            folder = parent
        return posixpath.join(folder, "")


def stem_of(path: str) -> str:
    stem = posixpath.splitext(path)[0]
    return posixpath.dirname(stem) if posixpath.basename(stem) == "__init__" else stem


def _closure(start: Iterable[str], step: Callable[[str], Iterable[str]]) -> frozenset[str]:
    seen = set(start)
    pending = list(seen)
    while pending:
        fresh = set(step(pending.pop())) - seen
        seen |= fresh
        pending += fresh
    return frozenset(seen)
