"""Where a copied module goes, so that a file can import it in every way that the file is run.

What the file already imports is the best evidence, since it cannot run where that fails. Next is
how the project reaches the file: by a loader, as part of a package, or as a script.
"""

import os
import posixpath
import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import dropwhile
from typing import NamedTuple

from migrator.rewrite.copies import BRIDGE, is_bridge
from migrator.rewrite.import_homes import source_of
from migrator.rewrite.import_paths import ImportPaths, Reach
from migrator.rewrite.loaders import Loaders
from migrator.source.paths import folders_upward, is_test_file, is_within
from migrator.syntax.tree import Kind, Module
from migrator.trace.index import Index
from migrator.trace.index.resolver import stem_of

_MAIN_GUARD = re.compile(r"^if\W+(__name__\W+__main__|__main__\W+__name__)", re.MULTILINE)


class Home(NamedTuple):
    paths: tuple[str, ...]  # several where no one folder is on `sys.path` in every run
    spelling: str  # what stands between `from` and `import`


def home_for(index: Index, module: Module, name: str) -> Home | None:
    """The place for `responses_helpers` or `responses_bridge`. None if no place is safe.

    A place that has a copy wins, and then the one that most files with a call can import.
    """

    def exists(path: str) -> bool:
        return os.path.exists(f"{index.project.root}/{path}")

    def is_taken(path: str) -> bool:
        is_foreign = name == BRIDGE and exists(path) and not is_bridge(index.project.text(path))
        is_hidden_by_package = index.file_of(stem_of(path)) not in (None, path)
        return is_foreign or is_hidden_by_package

    places = Places(index, module)
    in_use = places.of_copy_in_use(name)
    homes = (place.home(name) for place in ([in_use] if in_use else places.safe()))
    free = [home for home in homes if not any(map(is_taken, home.paths))]
    if spelled := {s for s in map(source_of, module.imports) if s.split(".")[-1] == name}:
        free = [home for home in free if in_use or home.spelling in spelled]

    def rank(home: Home) -> tuple[bool, int]:
        return all(map(exists, home.paths)), _users_of(index, posixpath.dirname(home.paths[0]))

    return max(free, key=rank, default=None)


@lru_cache(maxsize=64)
def _users_of(index: Index, folder: str) -> int:
    near = (index.imports_of(path) | {path} for path in _with_calls(index))
    return sum(any(is_within(path, folder) for path in paths) for paths in near)


@lru_cache(maxsize=1)
def _with_calls(index: Index) -> list[str]:
    return [path for path in index.code_files if b"chat.completions" in index.code(path)]


class Place(NamedTuple):
    folders: tuple[str, ...]
    package: str = ""  # what the module's name follows in the import, with its last dot

    def home(self, name: str) -> Home:
        paths = tuple(posixpath.join(folder, f"{name}.py") for folder in self.folders)
        return Home(paths, self.package + name)


class Places:
    def __init__(self, index: Index, module: Module) -> None:
        self._index = index
        self._module = module
        self._path = module.path
        self._folder = posixpath.dirname(module.path)
        self._paths, self._loaders = _survey(index, index.project_around(module.path))
        self._imports = self._paths.always_imported(module)

    def of_copy_in_use(self, name: str) -> Place | None:
        for each in self._imports:
            folder, imported = posixpath.split(each.stem)
            if imported == name and self._index.file_of(each.stem):
                if not each.is_relative:
                    return _absolute(each.start, folder)
                if is_within(self._folder, folder):
                    return self._relative(folder)
        return None

    def safe(self) -> Iterator[Place]:
        """The best first."""
        places = list(self._importable())
        for place in [*places, *self._in_imported_packages()] if places else ():
            is_spelled = all(map(str.isidentifier, filter(None, place.package.split("."))))
            if is_spelled and not any(map(self._loaders.is_loaded_whole, place.folders)):
                yield place

    @cached_property
    def _reach(self) -> Reach:
        return self._paths.reach(self._path)

    def _importable(self) -> Iterator[Place]:
        if len(self._index.project.paths_to(self._path)) > 1:
            # Through a link, the file is in another folder and another package.
            yield from self._in_imported_packages()
            return
        yield from self._by_own_imports()
        if any(each.is_relative for each in self._imports):
            yield from self._in_imported_packages()
        elif loaders := self._plugin_loaders():
            yield from self._in_imported_packages()
            # A plugin shares its loader's `sys.path`, so the loader's absolute imports work in it.
            first, *others = map(self._absolute_places_of, loaders)
            yield from (place for place in first if all(place in other for other in others))
        else:
            yield from self._by_importers()

    def _by_own_imports(self) -> Iterator[Place]:
        absolute = [each for each in self._imports if not each.is_relative]
        if own := [each for each in absolute if is_within(self._path, each.first)]:
            nearest = max(own, key=lambda each: len(each.start))
            yield from (_absolute(nearest.start, f) for f in self._packages_from(nearest.first))
        if starts := [each.start for each in self._imports if each.is_relative]:
            top = min([*starts, max(self._reach.tops, key=len, default=self._folder)], key=len)
            yield from map(self._relative, self._packages_from(top))
        if is_test_file(self._path):
            yield from self._in_imported_packages()
        for each in absolute:
            # A plain module shows that its folder is on the path, unless it may be installed.
            is_above = is_within(self._path, each.start) and not self._paths.is_packaged(each.start)
            if self._is_plain_module(each.first) and (each.start == self._folder or is_above):
                yield Place((each.start,))

    def _in_imported_packages(self) -> Iterator[Place]:
        for each in self._imports:
            is_found_here = is_within(self._path, re.sub(r"(^|/)src$", "", each.start))
            # A bare folder may only share its name with a library.
            is_shown = each.stem != each.first or self._index.file_of(each.first)
            is_package = is_shown and not self._is_plain_module(each.first)
            if is_package and is_found_here and not each.is_relative:
                yield _absolute(each.start, each.first)

    def _plugin_loaders(self) -> list[str]:
        """Those that may load this file, perhaps by its path and so with no package around it."""
        if not self._module.source.importable:
            return []
        importers = self._index.importers_of(self._path)
        is_imported = not all(map(is_test_file, importers))
        is_plugin = self._loaders.is_loaded_whole(self._folder)
        if not is_plugin and (is_imported or self._is_script() or not self._folder):
            return []
        if loaders := self._loaders.listing(self._path):
            return loaders
        return [path for path in self._loaders.blind if path != self._path]

    def _absolute_places_of(self, path: str) -> list[Place]:
        reach = self._paths.reach(path)
        folder = posixpath.dirname(path)
        if not reach.tops and (reach.is_top_level or not self._is_package(folder)):
            return [Place((folder,))]
        if not reach.tops:
            top = self._top_package(folder)
            return [_absolute(posixpath.dirname(top), top)]
        if len(reach.roots) != 1 or reach.is_top_level:
            return []
        root, top = min(reach.roots), min(reach.tops)
        starts_in_root = any(posixpath.dirname(f) == root for f in self._index.dependents(path))
        if starts_in_root and not self._paths.is_packaged(root):
            return [_absolute(root, top), Place((root,))]
        return [_absolute(root, top)]

    def _by_importers(self) -> Iterator[Place]:
        reach = self._reach
        # Loaded by its path, the file finds a bare name only where its loader would.
        runners = self._loaders.naming(self._path)
        elsewhere = {self._root_of_script(runner) for runner in runners}
        is_loose = not reach.tops and (reach.is_top_level or not self._is_package(self._folder))
        if is_loose or not self._module.source.importable:
            yield self._beside_and_in(elsewhere)
        elif reach.is_top_level or runners or self._is_script():
            yield from self._in_imported_packages()
            yield from self._for_script_in_package(elsewhere)
        else:
            for folder in self._packages_from(max(reach.tops, key=len, default=self._folder)):
                is_plainer = folder != self._folder and len(reach.roots) == 1
                yield _absolute(min(reach.roots), folder) if is_plainer else self._relative(folder)

    def _for_script_in_package(self, elsewhere: set[str]) -> Iterator[Place]:
        """One import must work both ways. The bare name does, with a copy on each way's path."""
        reach = self._reach
        top = max(reach.tops, key=len, default=self._top_package(self._folder))
        roots = reach.roots or {posixpath.dirname(top)}
        is_run_by_path = reach.is_top_level or self._paths.is_launched_by_path(self._path)
        if is_run_by_path and not reach.tops:
            yield self._beside_and_in(elsewhere)
        elif any(map(self._paths.is_packaged, roots)):
            # A copy beside the package would not be installed with it. Once the package is
            # installed, though, its name can be imported from a script too.
            if len(roots) == 1 and not (is_run_by_path or elsewhere):
                yield _absolute(min(roots), top)
        elif top and not self._paths.is_copied_alone(top):  # the root above "" is out of reach
            yield self._beside_and_in({*roots, *elsewhere})

    def _is_script(self) -> bool:
        """Whether running the file does something. One that is imported needs a guard for that."""
        if _MAIN_GUARD.search(self._module.text) or posixpath.basename(self._path) == "__main__.py":
            return True
        if self._paths.is_launched_by_path(self._path):
            return True
        return not self._reach and any(
            statement.kind in (Kind.FOR, Kind.WHILE, Kind.WITH, Kind.IF)
            or (statement.kind is Kind.EXPR and statement["value"].kind is Kind.CALL)
            for statement in self._module.root.kids
        )

    def _is_package(self, folder: str) -> bool:
        return bool(folder and self._index.file_of(folder))

    def _is_plain_module(self, stem: str) -> bool:
        return self._index.file_of(stem) == f"{stem}.py"

    def _packages_from(self, top: str) -> list[str]:
        """Down to the file's own. A bare folder above a real package may be no part of a build."""
        folders = _downward(top, self._folder)
        is_built = self._paths.is_packaged(posixpath.dirname(top))
        running = map(posixpath.dirname, self._index.neighbours(self._path))
        if not is_built and top in running:  # the program already needs a module from there
            return folders
        return list(dropwhile(lambda folder: not self._is_package(folder), folders)) or folders

    def _top_package(self, folder: str) -> str:
        while self._is_package(parent := posixpath.dirname(folder)):
            folder = parent
        return folder

    def _root_of_script(self, path: str) -> str:
        """The folder that Python, pytest or a notebook puts on the path to run a file."""
        folder = posixpath.dirname(path)
        if self._is_package(folder) and path.endswith(".py"):
            return posixpath.dirname(self._top_package(folder))
        return folder

    def _beside_and_in(self, folders: set[str]) -> Place:
        return Place((self._folder, *sorted(folders - {self._folder})))

    def _relative(self, folder: str) -> Place:
        return Place((folder,), "." * len(_downward(folder, self._folder)))


@lru_cache(maxsize=8)
def _survey(index: Index, files: frozenset[str]) -> tuple[ImportPaths, Loaders]:
    return _import_paths(index), Loaders(index, files)


_import_paths = lru_cache(maxsize=1)(ImportPaths)


def _absolute(root: str, folder: str) -> Place:
    names = folder.removeprefix(root).strip("/")
    return Place((folder,), f"{names.replace('/', '.')}." if names else "")


def _downward(top: str, folder: str) -> list[str]:
    """From the top to a folder within it."""
    return [each for each in folders_upward(folder) if is_within(each, top)][::-1]
