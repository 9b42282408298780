"""The project's code files, and which one an import means.

A stem is a module's path, less `.py` or `/__init__.py`.
"""

import posixpath
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property

from migrator.model import Unreadable
from migrator.source.project import Project
from migrator.source.reading import read_source
from migrator.syntax.tree import Module
from migrator.trace.index.patterns import WordSearch

_MANIFESTS = ("pyproject.toml", "setup.py", "requirements.txt")
_MAX_GUESSES = 3


class Resolver:
    def __init__(self, project: Project, installed: frozenset[str], copied: frozenset[str]) -> None:
        """`installed` names packages that a project's file of the same name does not hide.

        `copied` files are taken for installed ones too, and are not looked into.
        """
        self._installed = installed | sys.stdlib_module_names
        self.resolve = cache(self._resolve)
        self.stems_named = cache(self._stems_named)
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
                self._modules[path] = Module(read_source(path, self.project.read(path)))
            except Unreadable as error:
                self.skipped[path] = str(error)
            except RecursionError:
                self.skipped[path] = "nested too deeply to analyse; split its longest expression"
        return self._modules[path]

    def modules(self, paths: Iterable[str]) -> Iterator[Module]:
        return filter(None, map(self.module, paths))

    def forget_trees(self) -> None:
        for module in filter(None, self._modules.values()):
            module.dismantle()
        self._modules.clear()

    def code(self, path: str) -> bytes:
        try:
            return self.project.code_bytes(path)
        except Unreadable:
            return self.project.text(path).replace(b"\0", b"")  # UTF-16 may still name something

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
        if not self.project.aliases:
            return self._resolve_at(importer, level, dotted)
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
        own = "" if "/" in tail else stem_of(importer)
        found = [stem for stem in self.stems_named(dotted) if stem != own]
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

    def _stems_named(self, dotted: str) -> list[str]:
        """Those that an absolute import may mean, from some file."""
        first, tail = dotted.partition(".")[0], "/" + dotted.replace(".", "/")
        named = self._stems_by_name.get(dotted.rpartition(".")[2], ())
        return [] if first in self._installed else [s for s in named if f"/{s}".endswith(tail)]

    def _may_reach(self, importer: str, root: str) -> bool:
        """One project can install another, but does not import from the other's inner folders."""
        ours, theirs = self.project_of(importer), self.project_of(root)
        is_nested = ours.startswith(theirs) or theirs.startswith(ours)
        return is_nested or root.removeprefix(theirs) in ("", "src/")

    def project_of(self, path: str) -> str:
        folders = (path[: slash.end()] for slash in re.finditer("/", path))
        return max(self._projects.intersection(folders), key=len, default="")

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


def stem_of(path: str) -> str:
    stem = posixpath.splitext(path)[0]
    return posixpath.dirname(stem) if posixpath.basename(stem) == "__init__" else stem
