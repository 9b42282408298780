"""Which files can see each other.

All of it works on bytes, so that a file is parsed only when a trace finds its name there.
"""

import posixpath
import re
from collections import defaultdict
from functools import cache, cached_property, lru_cache

from migrator.source.paths import is_test
from migrator.source.project import Project
from migrator.trace.index import patterns
from migrator.trace.index.import_graph import ImportGraph

_TESTING = re.compile(rb"def test|pytest|unittest|[mM]ock|\bassert\b")
_BUILT_IN_METHODS = frozenset(dir(str) + dir(list) + dir(dict))


class Index(ImportGraph):
    def __init__(self, project: Project, installed: frozenset[str], copied: frozenset[str]) -> None:
        super().__init__(project, installed, copied)
        self.may_define = cache(self._may_define)
        self._loaders_of = cache(self._find_loaders)
        self._program_folder = cache(self._find_program_folder)
        self._reach_of_loaders = cache(
            lambda loaders: self.reach(frozenset[str]().union(*map(self.dependents, loaders)))
        )
        self._spells = cache(lambda path, text: text.encode() in self.code(path))
        self.neighbours = cache(self._neighbours)
        self.project_around = lru_cache(maxsize=64)(self._project_around)
        self.is_test = cache(self._is_test)

    def speaks_for(self, path: str, user: str) -> bool:
        """Whether a value written in one file is evidence about the code in another."""
        return self.is_test(user) or not self.is_test(path)

    def _is_test(self, path: str) -> bool:
        """A script such as `ab_test.py` is only named like one."""
        is_loose = path.endswith(".py") and not is_test(posixpath.dirname(path) + "/")
        return is_test(path) and (not is_loose or bool(_TESTING.search(self.code(path))))

    def near(self, path: str, word: str, pattern: patterns.Spelling = r"\bWORD\b") -> list[str]:
        """The neighbours of a file in which the word stands as in the pattern."""
        return self.mentioning(word, self.neighbours(path), pattern)

    def users_mentioning(self, path: str, word: str, pattern: patterns.Spelling) -> list[str]:
        return self.mentioning(word, self.dependents(path), pattern)

    def _may_define(self, name: str, importer: str) -> bool:
        """Whether the project may give this attribute to an object that the file meets."""
        pattern = patterns.is_function if name in _BUILT_IN_METHODS else patterns.is_defined
        return bool(self.near(importer, name, pattern)) or name in self._stems_by_name

    def _neighbours(self, path: str) -> frozenset[str]:
        """The files that an object made in this one can be handed to."""
        loaders = self._loaders_of(posixpath.dirname(path) or path)
        return self.reach(self.dependents(path)) | self._reach_of_loaders(loaders)

    def _project_around(self, path: str) -> frozenset[str]:
        """Its neighbours, and the files under its manifest, which a framework may join to it."""
        folder = self.project_of(path)
        if not folder and "" not in self._projects:  # a folder of unrelated programs
            folder = path[: path.find("/") + 1]
            own = self._files_under(folder) if self._projects else self.code_files
        else:
            own = self._files_of_projects[folder]
        return self.neighbours(path).union(own)

    @cached_property
    def _files_of_projects(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self.code_files:
            found[self.project_of(path)].append(path)
        return found

    def _find_loaders(self, folder: str) -> frozenset[str]:
        return frozenset(each for each in self.plugin_loaders if self._may_load(each, folder))

    def _may_load(self, loader: str, folder: str) -> bool:
        """Plugins live in their loader's program and top folder, or in a folder that it names."""
        if "/" not in loader:
            return True
        is_near = loader.partition("/")[0] == folder.partition("/")[0]
        shared = posixpath.commonpath([loader, folder]) if is_near else ""
        if shared and f"{folder}/".startswith(self._program_folder(loader)):
            return True
        fork = folder.removeprefix(shared).lstrip("/").partition("/")[0]
        return self._spells(loader, fork)

    def _find_program_folder(self, path: str) -> str:
        """The one that holds all the files which run with this one, and their whole package."""
        files = self.reach(self.dependents(path))
        folder = posixpath.commonpath([posixpath.dirname(file) for file in files])
        while folder and self.file_of(parent := posixpath.dirname(folder)):
            folder = parent
        return posixpath.join(folder, "")
