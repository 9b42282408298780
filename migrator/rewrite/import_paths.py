"""What a project shows about how one of its files is reached: as a script, or under which names.

A root is a folder on `sys.path`. A file's top is the highest folder that is a package when the
file is imported; a relative import can reach that far and no further.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

from migrator.source.paths import folders_upward, is_within
from migrator.syntax.tree import Kind, Module
from migrator.trace.index import Index
from migrator.trace.index.resolver import stem_of

_LAUNCHER = rb"(python[\d.]*|\brun|\bpy)[^\w\n]"
_MAY_LAUNCH = re.compile(rb"\.|py|run|COPY|ADD")  # a line that is worth a search
_LONGEST_LAUNCH_FILE = 200_000  # a longer one is data, or a lock
_LAUNCH_FILE = re.compile(
    r"(^|/)(Dockerfile[^/]*|Procfile|Makefile|[Jj]ustfile|README[^/]*|[^/]+\.(toml|cfg|ini|sh|bat"
    r"|ya?ml|service|conf)|(langgraph|launch|package)\.json)$"
)


@dataclass(frozen=True)
class Import:
    """An import of one of the project's modules."""

    stem: str
    start: str  # the folder that the name starts from: a root, unless it is relative
    is_relative: bool

    @property
    def first(self) -> str:
        """The stem of the name's first part."""
        name = self.stem.removeprefix(self.start).lstrip("/").partition("/")[0]
        return posixpath.join(self.start, name)


@dataclass(frozen=True)
class Reach:
    """Every way in which the project is seen to import a file."""

    tops: frozenset[str] = frozenset()
    roots: frozenset[str] = frozenset()  # from which it is imported as part of a package
    is_top_level: bool = False  # whether it is imported by its bare name

    def __or__(self, other: Reach) -> Reach:
        is_top_level = self.is_top_level or other.is_top_level
        return Reach(self.tops | other.tops, self.roots | other.roots, is_top_level)

    def __bool__(self) -> bool:
        return bool(self.tops) or self.is_top_level


class ImportPaths:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._imports_in = cache(
            lambda path: self._resolved(path, index.imported_names(path, True))
        )
        self.reach = cache(self._reach)
        self._launching = cache(self._lines_naming)

    def always_imported(self, module: Module) -> list[Import]:
        """What the file cannot be loaded without."""
        names = []
        for statement in (each for each in module.imports if each.parent is module.root):
            own = [a.imported for a in statement.all("names") if a.kind is Kind.IMPORT_ALIAS]
            if statement.kind is Kind.IMPORT_FROM:
                own = [statement.source, *(f"{statement.source}.{n}".lstrip(".") for n in own)]
            names += [(statement.level, name) for name in own]
        return self._resolved(module.path, names)

    def is_packaged(self, root: str) -> bool:
        """Whether the root's packages may be installed, and run without the files beside them."""
        if posixpath.basename(root) == "src":
            root = posixpath.dirname(root)
        settings = self._index.project.text(posixpath.join(root, "pyproject.toml"))
        builds = b"[build-system]" in settings and b"package-mode = false" not in settings
        return builds or b"setup(" in self._index.project.text(posixpath.join(root, "setup.py"))

    def is_copied_alone(self, package: str) -> bool:
        """Whether a Dockerfile takes the package by name, and so not what is put beside it."""
        name = re.escape(posixpath.basename(package).encode())
        command = re.compile(rb"^(COPY|ADD) (\S+ )*?(\S*/)?%s/? " % name, re.MULTILINE)
        return bool(command.search(self._launching(posixpath.basename(package))))

    def is_launched_by_path(self, path: str) -> bool:
        """Whether a README, a Dockerfile or the like runs the file as a script."""
        name = posixpath.basename(path).encode()
        command = _LAUNCHER + rb"[^\n]*?(?<![\w-])" + re.escape(name)
        return bool(re.search(command, self._launching(name.decode())))

    def _lines_naming(self, name: str) -> bytes:
        """Of the files that may launch the program."""
        text, starts = self._launch_text, re.finditer(re.escape(name.encode()), self._launch_text)
        lines = {(text.rfind(b"\n", 0, at.end()) + 1, text.find(b"\n", at.end())) for at in starts}
        return b"\n".join(text[start:end] for start, end in lines)

    def _reach(self, path: str) -> Reach:
        """Also through relative imports, which pass on the way that their own file is reached."""
        reach = Reach()
        seen = {path}
        pending = [path]
        while pending:
            imported = pending.pop()
            for root in self._roots_named_for(imported):
                reach |= _reach_from(root, path, imported)
            for importer in sorted(self._index.importers_of(imported)):
                for each in self._imports_of(importer, imported):
                    if not each.is_relative:
                        reach |= _reach_from(each.start, path, imported)
                    elif importer not in seen:
                        seen.add(importer)
                        pending.append(importer)
        starts = [
            each.start
            for importer in self._index.importers_of(path)
            for each in self._imports_of(importer, path)
            # A project that is imported from its root is not also a package itself.
            if each.is_relative and (each.start or not reach.is_top_level)
        ]
        if starts and not reach.tops:  # with no absolute import to go by, the dots show a package
            reach |= Reach(frozenset(starts))
        return reach

    def _imports_of(self, importer: str, path: str) -> list[Import]:
        stem = stem_of(path)
        return [each for each in self._imports_in(importer) if is_within(each.stem, stem)]

    def _resolved(self, path: str, names: list[tuple[int, str]]) -> list[Import]:
        return [
            Import(stem, stem.removesuffix(dotted.replace(".", "/")).rstrip("/"), bool(level))
            for level, dotted in names
            for stem in self._index.resolve(path, level, dotted)
            if level or "." in dotted or not self._may_be_a_librarys_name(stem, path)
        ]

    def _may_be_a_librarys_name(self, stem: str, importer: str) -> bool:
        """`providers/ollama.py` wraps the library `ollama`, and that name means the library."""
        folder, name = posixpath.split(stem)
        if not folder:
            return False
        if is_within(importer, stem):
            return bool(self._index.file_of(folder))
        own_name = rb"(?m)^[ \t]*(from|import) %s\b(?!\.)" % re.escape(name.encode())
        is_module = self._index.file_of(stem) == f"{stem}.py"
        return is_module and bool(re.search(own_name, self._index.code(f"{stem}.py")))

    def _roots_named_for(self, path: str) -> Iterator[str]:
        """As in `uvicorn app.main:app`, `python -m app.worker` or an entry point."""
        stem = stem_of(path)
        texts = (self._launching(posixpath.basename(stem)), self._index.code(path))
        for root in list(folders_upward(posixpath.dirname(stem)))[1:]:
            dotted = stem.removeprefix(root).lstrip("/").replace("/", ".").encode()
            spelled = rb"(?<![\w./-])%s(?![\w/-])" % re.escape(dotted)
            if any(dotted in text and re.search(spelled, text) for text in texts):
                yield root

    @cached_property
    def _launch_text(self) -> bytes:
        project = self._index.project
        texts = (project.text(path) for path in filter(_LAUNCH_FILE.search, project.files))
        whole = b"\n".join(text for text in texts if len(text) < _LONGEST_LAUNCH_FILE)
        return b"\n".join(filter(_MAY_LAUNCH.search, set(whole.split(b"\n")))) + b"\n"


def _reach_from(root: str, path: str, imported: str) -> Reach:
    """What follows for `path` when `imported`, which is it or leads to it, is found from a root."""
    top = Import(stem_of(imported), root, is_relative=False).first
    if is_within(path, top):
        return Reach(frozenset([top]), frozenset([root]))
    return Reach(is_top_level=imported == path)
