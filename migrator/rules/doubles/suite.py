"""The project's tests: which files they are, and which code each of them may load."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from functools import cache, cached_property

from migrator.rules.shared.analysis import Analysis
from migrator.source.test_files import is_test
from migrator.trace.index import Index

# These see a file's bytes, so that only the tests near a call are parsed.
_TESTING_IMPORTS = [
    re.compile(opening + rb" (unittest|pytest|mock|respx)\b") for opening in (b"import", b"from")
]
_PATCHED_NAME = re.compile(rb"""(?:patch|setattr|import_module|run_module)\(\s*["']([\w.]+)["']""")
_FEW_SCRIPTS = 3
LOADERS = ("spec_from_file_location", "SourceFileLoader", "run_path", "load_source")
_FOLDER_NAME = re.compile(rb"""["'/]([\w.-]+)/?(?=["'])""")
_SCRIPT_NAME = re.compile(rb"""["'][./]*([\w./-]+\.py)["']""")


def is_conftest(path: str) -> bool:
    return posixpath.basename(path) == "conftest.py"


class Suite:
    def __init__(self, index: Index) -> None:
        self.index = index
        self.has = cache(self._has)
        self.conftests_of = cache(self._conftests_of)
        self.named_files = cache(self._named_files)
        self.naming = cache(self._naming)
        self.users = cache(self._users)
        self.scope_of = cache(self._scope_of)
        self.loading = cache(self._loading)

    def _has(self, path: str) -> bool:
        return is_test(path) or any(each.search(self.index.code(path)) for each in _TESTING_IMPORTS)

    @cached_property
    def files(self) -> list[str]:
        return list(filter(self.has, self.index.code_files))

    @cached_property
    def _conftests(self) -> list[str]:
        return sorted(filter(is_conftest, self.index.code_files), key=len, reverse=True)

    def _conftests_of(self, path: str) -> list[str]:
        """The nearest first."""
        return [each for each in self._conftests if path.startswith(_folder_of(each))]

    def supports_of(self, path: str) -> set[str]:
        """The test files whose fixtures and helpers this one may use."""
        return {*self.conftests_of(path), *filter(self.has, self.index.imports_of(path))}

    def file_named(self, user: str, dotted: str) -> tuple[str, list[str]] | None:
        """The project's file that a dotted name leads into, and the names that are left."""
        words = dotted.split(".")
        for count in range(len(words), 0, -1):
            stems = self.index.resolve(user, 0, ".".join(words[:count]))
            if file := next(filter(None, map(self.index.file_of, stems)), None):
                return file, words[count:]
        return None

    def scripts_named(self, user: str, tail: str) -> list[str]:
        """Where many files have that name, as with `main.py`, those that lie nearest,
        and those whose folder the user spells.
        """
        tail = f"/{tail.lstrip('./')}"
        found = [p for p in self._by_name[posixpath.basename(tail)] if f"/{p}".endswith(tail)]
        if len(found) <= _FEW_SCRIPTS:
            return found
        shared = {path: posixpath.commonpath([path, user]) for path in found}
        nearest = max(shared.values(), key=len)
        near = {p for p in found if shared[p] == nearest or p == f"{shared[p]}{tail}".lstrip("/")}
        spelled = {name.decode() for name in _FOLDER_NAME.findall(self.index.code(user))}
        return [p for p in found if p in near or posixpath.basename(p[: -len(tail)]) in spelled]

    @cached_property
    def _by_name(self) -> defaultdict[str, list[str]]:
        found = defaultdict(list)
        for path in self.index.code_files:
            found[posixpath.basename(path)].append(path)
        return found

    def _naming(self, name: str) -> list[str]:
        """The tests that have this text, and a word of some way to run a file's code."""
        return [test for test in self._running_files if name.encode() in self.index.code(test)]

    @cached_property
    def _running_files(self) -> list[str]:
        words = [word.encode() for word in (*LOADERS, "exec")]
        return [test for test in self.files if any(w in self.index.code(test) for w in words)]

    def _named_files(self, path: str) -> set[str]:
        """The project's files that this one names in a string, to patch or to run them."""
        code = self.index.code(path)
        dotted = (self.file_named(path, name.decode()) for name in set(_PATCHED_NAME.findall(code)))
        names = set(_SCRIPT_NAME.findall(code))
        scripts = (self.scripts_named(path, name.decode()) for name in names)
        return {found[0] for found in dotted if found}.union(*scripts)

    def _users(self, path: str) -> frozenset[str]:
        """The files that run with this file's doubles."""
        if is_conftest(path):
            return frozenset(each for each in self.files if each.startswith(_folder_of(path)))
        importers = self.index.dependents(path)
        if self.has(path):
            importers = frozenset(filter(self.has, importers))
        return importers.union(*map(self.users, filter(is_conftest, importers)))

    def _loading(self, path: str) -> list[str]:
        """The tests that are in the file's part of the project, and may load it."""
        tests = filter(self.index.project_around(path).__contains__, self.files)
        return [test for test in tests if path in self.scope_of(test)]

    def _scope_of(self, path: str) -> frozenset[str]:
        """The files that may be loaded while this file's doubles are in place."""
        users = self.users(path)
        loaded = users.union(*map(self.conftests_of, users))
        named = map(self.named_files, filter(self.has, loaded))
        return frozenset[str]().union(*map(self.index.dependencies, loaded.union(*named)))


def _folder_of(conftest: str) -> str:
    return conftest.removesuffix("conftest.py")


def suite_of(analysis: Analysis) -> Suite:
    return Suite(analysis.index)
