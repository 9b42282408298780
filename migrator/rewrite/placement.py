"""Where a copied module goes, so that a file can import it in every way that the file is run.

What the file already imports is the best evidence, since it cannot run where that fails. Next is
how the project imports the file. Of the safe places, one that has a copy wins, and then the
highest, which the most files can share.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from migrator.rewrite.copies import BRIDGE, holds_bridge
from migrator.rewrite.import_paths import Import, ImportPaths
from migrator.rewrite.plugin_folders import PluginFolders, folders_upward, is_within
from migrator.trace.index import Index, stem_of
from migrator.trace.kinds import Kind
from migrator.trace.syntax import Module

_MAIN_GUARD = re.compile(r"""^if\W+(__name__\W+__main__|__main__\W+__name__)""", re.MULTILINE)
_TEST_FILE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|conftest)\.py$")
_RUNS_CODE = (Kind.FOR, Kind.WHILE, Kind.WITH)


@dataclass(frozen=True)
class Home:
    paths: tuple[str, ...]  # two where the file is both a script and a part of a package
    spelling: str  # what stands between `from` and `import`

    @property
    def path(self) -> str:
        return self.paths[0]

    @property
    def spellings(self) -> tuple[str, ...]:
        return (self.spelling,)


@dataclass(frozen=True)
class _Place:
    folders: tuple[str, ...]
    package: str = ""  # what the module's name follows in the import, with its last dot

    def home(self, name: str) -> Home:
        paths = tuple(posixpath.join(folder, f"{name}.py") for folder in self.folders)
        return Home(paths, self.package + name)


def home_for(index: Index, module: Module, name: str) -> Home | None:
    """The place for `responses_helpers` or `responses_bridge`. None if no place is safe."""
    survey = _Survey(index, module)
    if imported := survey.copy_in_use(name):
        homes = [imported.home(name)]
    else:
        homes = [place.home(name) for place in survey.places() if survey.is_safe(place)]

    def exists(path: str) -> bool:
        return (index.project.root / path).exists()

    def is_taken(path: str) -> bool:
        is_foreign = name == BRIDGE and exists(path) and not holds_bridge(index.project, path)
        return is_foreign or index.file_of(stem_of(path)) not in (None, path)

    homes = [home for home in homes if not any(map(is_taken, home.paths))]
    return min(homes, key=lambda home: not all(map(exists, home.paths)), default=None)


def home_beside(module: Module, name: str) -> Home:
    return _Place((posixpath.dirname(module.path),)).home(name)


class _Survey:
    """What is known of one file."""

    def __init__(self, index: Index, module: Module) -> None:
        self._index = index
        self._module = module
        self._path = module.path
        self._folder = posixpath.dirname(module.path)
        self._paths, self._plugins = _of_project(index)
        self._imports = self._paths.always_imported(module)

    def copy_in_use(self, name: str) -> _Place | None:
        for each in self._imports:
            folder, imported = posixpath.split(each.stem)
            if imported == name and self._index.file_of(each.stem):
                if each.is_relative and is_within(self._folder, folder):
                    return self._relative(folder)
                if not each.is_relative:
                    return _absolute(each.start, folder)
        return None

    def is_safe(self, place: _Place) -> bool:
        if any(map(self._plugins.is_loaded_whole, place.folders)):
            return False
        names = place.package.strip(".").split(".") if place.package.strip(".") else []
        return all(name.isidentifier() for name in names)

    def places(self) -> Iterator[_Place]:
        if len(self._index.project.paths_to(self._path)) > 1:
            # Through a link, the file is in another folder and another package.
            yield from self._in_imported_packages()
            return
        yield from self._by_own_imports()
        if any(each.is_relative for each in self._imports):
            yield from self._in_imported_packages()
        elif loaders := self._loaders():
            yield from self._in_imported_packages()
            yield from self._beside_loaders(loaders)
        else:
            yield from self._by_importers()

    def _by_own_imports(self) -> Iterator[_Place]:
        own = [e for e in self._imports if not e.is_relative and is_within(self._path, e.first)]
        for each in sorted(own, key=lambda each: -len(each.start))[:1]:
            for folder in _downward(each.first, self._folder):
                yield _absolute(each.start, folder)
        if starts := [each.start for each in self._imports if each.is_relative]:
            tops = self._paths.reach(self._path).tops
            top = min([*starts, max(tops, key=len, default=self._folder)], key=len)
            yield from map(self._relative, _downward(top, self._folder))
        if _TEST_FILE.search(self._path):
            yield from self._in_imported_packages()
        for each in self._imports:
            is_module = self._index.file_of(each.first) == f"{each.first}.py"
            if is_module and not each.is_relative and self._shows_root(each):
                yield _Place((each.start,))

    def _shows_root(self, bare: Import) -> bool:
        """Whether the import of a plain module shows that its folder is on the path."""
        if bare.start == self._folder:
            return True
        return is_within(self._path, bare.start) and not self._paths.is_packaged(bare.start)

    def _in_imported_packages(self) -> Iterator[_Place]:
        for each in self._imports:
            is_package = self._index.file_of(each.first) != f"{each.first}.py"
            is_found_here = is_within(self._path, re.sub(r"(^|/)src$", "", each.start))
            if is_package and is_found_here and not each.is_relative:
                is_shown = each.stem != each.first or self._index.file_of(each.first)
                if is_shown:  # a bare folder may only share its name with a library
                    yield _absolute(each.start, each.first)

    def _loaders(self) -> list[str]:
        """Those that may load this file, perhaps by its path and so with no package around it."""
        is_imported = bool(self._paths.reach(self._path))
        if not self._module.source.importable:
            return []
        loaders = self._plugins.loaders_of(self._path)
        if self._plugins.is_loaded_whole(self._folder):
            return loaders or self._plugins.blind_loaders
        if is_imported or self._is_script() or not self._folder:
            return []
        return loaders or [path for path in self._plugins.blind_loaders if path != self._path]

    def _beside_loaders(self, loaders: list[str]) -> Iterator[_Place]:
        """A plugin shares its loader's `sys.path`, so the loader's absolute imports work in it."""
        shared: list[_Place] | None = None
        for loader in loaders:
            places = self._absolute_places_of(loader)
            shared = places if shared is None else [place for place in shared if place in places]
        yield from shared or ()

    def _absolute_places_of(self, path: str) -> list[_Place]:
        reach = self._paths.reach(path)
        if not reach.tops:
            folder = posixpath.dirname(path)
            is_in_package = bool(folder and self._index.file_of(folder))
            if not is_in_package or reach.is_top_level:
                return [_Place((folder,))]
            top = self._top_package(folder)
            return [_absolute(posixpath.dirname(top), top)]
        if len(reach.roots) != 1 or reach.is_top_level:
            return []
        (root,), (top,) = reach.roots, reach.tops
        places = [_absolute(root, top)]
        if self._runs_from(root, path):
            places.append(_Place((root,)))
        return places

    def _by_importers(self) -> Iterator[_Place]:
        reach = self._paths.reach(self._path)
        tops, roots = reach.tops, reach.roots
        is_in_package = bool(self._folder and self._index.file_of(self._folder))
        if (
            not self._module.source.importable
            or not (tops or is_in_package)
            or (not tops and reach.is_top_level)
        ):
            yield _Place((self._folder,))
        elif reach.is_top_level or self._is_script():
            yield from self._in_imported_packages()
            yield from self._for_script_in_package(roots)
        else:
            for folder in _downward(max(tops, key=len, default=self._folder), self._folder):
                is_plainer = folder != self._folder and len(roots) == 1
                yield _absolute(min(roots), folder) if is_plainer else self._relative(folder)

    def _for_script_in_package(self, roots: frozenset[str]) -> Iterator[_Place]:
        """One import must work both ways. The bare name does, with a copy on each way's path."""
        reach = self._paths.reach(self._path)
        top = max(reach.tops, key=len, default=self._top_package(self._folder))
        roots = roots or frozenset([posixpath.dirname(top)])
        is_run_by_path = reach.is_top_level or self._paths.is_launched_by_path(self._path)
        if any(map(self._paths.is_packaged, roots)):
            # A copy beside the package would not be installed with it. Once the package is
            # installed, though, its name can be imported from a script too.
            if len(roots) == 1 and not is_run_by_path:
                yield _absolute(min(roots), top)
        elif not reach.tops and is_run_by_path:
            yield _Place((self._folder,))
        else:
            yield _Place((self._folder, *sorted(roots)))

    def _runs_from(self, root: str, path: str) -> bool:
        """Whether a script in the root itself leads to the file."""
        is_in_root = (posixpath.dirname(each) == root for each in self._index.dependents(path))
        return any(is_in_root) and not self._paths.is_packaged(root)

    def _is_script(self) -> bool:
        """Whether running the file does something. One that is imported needs a guard for that."""
        if _MAIN_GUARD.search(self._module.text) or posixpath.basename(self._path) == "__main__.py":
            return True
        if self._paths.reach(self._path):
            return self._paths.is_launched_by_path(self._path)
        return any(
            statement.kind in _RUNS_CODE
            or (statement.kind is Kind.EXPR and statement["value"].kind is Kind.CALL)
            for statement in self._module.root.kids
        )

    def _top_package(self, folder: str) -> str:
        while (parent := posixpath.dirname(folder)) and self._index.file_of(parent):
            folder = parent
        return folder

    def _relative(self, folder: str) -> _Place:
        dots = "." * len(_downward(folder, self._folder))
        return _Place((folder,), dots)


@lru_cache(maxsize=1)
def _of_project(index: Index) -> tuple[ImportPaths, PluginFolders]:
    return ImportPaths(index), PluginFolders(index)


def _absolute(root: str, folder: str) -> _Place:
    names = folder.removeprefix(root).strip("/")
    return _Place((folder,), f"{names.replace('/', '.')}." if names else "")


def _downward(top: str, folder: str) -> list[str]:
    """From the top to a folder within it."""
    return [each for each in folders_upward(folder) if is_within(each, top)][::-1]
