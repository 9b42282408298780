"""Which files import which, read from their bytes."""

import posixpath
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from itertools import islice
from typing import NamedTuple

from migrator.source.paths import folders_upward
from migrator.source.project import Project
from migrator.trace.index.resolver import Resolver, stem_of

_IMPORT = re.compile(rb"import(?:_module|__)?\b[ \t]*(?:\([^)]*\)|(?:\\\r?\n|[^\r\n;])*)")
_FROM = re.compile(r"\bfrom\s+(\.*)([\w.]*)\s*$")
_STAR = re.compile(rb"import[\s\\]*\*")
_NOT_IMPORTED = re.compile(r"#.*|\bas\s+\w+")
_DOTTED = re.compile(r"[\w.]+")
_QUOTED = re.compile(r"""\A\w+\(\s*["'](\.*)([\w.]+)["']""")
_COMPUTED = re.compile(rb"import(?:_module|__)\((?!\s*[\"'][\w.]+[\"']\s*[,)])")


class _Import(NamedTuple):
    """The text before and after an `import`."""

    head: str
    tail: str
    origin: tuple[int, str] | None  # the level and the module of its `from`


@cache  # most statements stand in many files
def _import(before: bytes, rest: bytes) -> _Import:
    head, tail = before.decode(errors="ignore"), rest.decode(errors="ignore")[6:]
    origin = _FROM.search(head)
    return _Import(head, tail, (len(origin[1]), origin[2]) if origin else None)


class ImportGraph(Resolver):
    def __init__(self, project: Project, installed: frozenset[str], copied: frozenset[str]) -> None:
        super().__init__(project, installed, copied)
        self._imports = cache(self._read_imports)
        self._names_in = cache(self._read_names)
        self._loaded_with = cache(self._find_loaded_with)
        self._has_star = cache(lambda path: bool(_STAR.search(self.code(path))))
        self.imports_of = cache(self._imports_of)
        self.importers_of = cache(self._importers_of)
        imported = _Closures(self.imports_of)
        self.dependents = _Closures(self._users_of).of_file
        self.dependencies = imported.of_file
        self.reach = cache(imported.of_files)

    def _read_imports(self, path: str) -> list[_Import]:
        code = self.code(path)
        starts = ((match.start(), match[0]) for match in _IMPORT.finditer(code))
        return [_import(code[code.rfind(b"\n", 0, at) + 1 : at], rest) for at, rest in starts]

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

    def imported_names(self, path: str, surely: bool = False) -> list[tuple[int, str]]:
        """Each with its level. Unless `surely`, what a comment or a string imports counts too."""
        return [name for each in self._imports(path) for name in self._names_in(each, surely)]

    def _read_names(self, statement: _Import, surely: bool) -> list[tuple[int, str]]:
        head, tail, origin = statement
        words = _DOTTED.findall(_NOT_IMPORTED.sub("", tail))
        if tail[:1] == "_":  # `import_module(...)` or `__import__(...)`
            texts = _QUOTED.findall(tail) if surely else [("", w.strip(".")) for w in words]
            names = [(len(dots), name) for dots, name in texts]
        elif surely and head.split()[:1] not in ([], ["from"]):
            names = []
        elif origin:
            level, source = origin
            names = [(level, f"{source}.{word}".strip(".")) for word in ("", *words)]
        else:
            is_statement = not head.rpartition(";")[2].rpartition(":")[2].strip()
            names = [(0, word.strip(".")) for word in words if is_statement]
        return [(level, name) for level, name in names if level or self.stems_named(name)]

    def _imports_of(self, path: str) -> frozenset[str]:
        files: set[str | None] = set()
        for level, dotted in self.imported_names(path):
            for stem in self.resolve(path, level, dotted):
                files.update(self._loaded_with(stem, dotted.count(".")))
        return frozenset(file for file in files if file and file != path)

    def _find_loaded_with(self, stem: str, packages: int) -> list[str | None]:
        return list(map(self.file_of, islice(folders_upward(stem), packages + 1)))

    @cached_property
    def _files_by_import_word(self) -> dict[str, list[str]]:
        files = defaultdict(list)
        for path in self.code_files:
            text = " ".join(head + " " + tail for head, tail, _ in self._imports(path))
            for word in set(re.findall(r"\w+", text)):
                files[word].append(path)
        return files

    def importing(self, word: str) -> list[str]:
        """The files that have this word in an import."""
        return self._files_by_import_word.get(word, [])

    def _importers_of(self, path: str) -> frozenset[str]:
        candidates: list[str] = []
        for stem in map(stem_of, self.project.paths_to(path)):
            if self.file_of(stem) == path:
                candidates += self.importing(posixpath.basename(stem))
                if path.endswith("__init__.py"):
                    candidates += self._files_under(stem)
        return frozenset(file for file in candidates if path in self.imports_of(file))

    def _files_under(self, stem: str) -> list[str]:
        files = self.code_files  # which are sorted
        return files[bisect_left(files, stem) : bisect_left(files, f"{stem}\U0010ffff")]

    def _users_of(self, path: str) -> frozenset[str]:
        return self.importers_of(path) | self.project.sharing_globals_with(path)

    @cached_property
    def plugin_loaders(self) -> frozenset[str]:
        """Files that import a module whose name is computed."""
        candidates = self.importing("_module") + self.importing("__")
        return frozenset(path for path in candidates if _COMPUTED.search(self.code(path)))


class _Closures:
    """All that some steps lead to. A walk takes over what an earlier one found."""

    def __init__(self, step: Callable[[str], frozenset[str]]) -> None:
        self._step = step
        self._known: dict[str, frozenset[str]] = {}

    def of_file(self, path: str) -> frozenset[str]:
        if path not in self._known:
            self._known[path] = self.of_files([path])
        return self._known[path]

    def of_files(self, paths: Iterable[str]) -> frozenset[str]:
        seen: set[str] = set()
        pending = list(paths)
        while pending:
            if (path := pending.pop()) in seen:
                continue
            if path in self._known:
                seen |= self._known[path]
            else:
                seen.add(path)
                pending += self._step(path)
        return frozenset(seen)
