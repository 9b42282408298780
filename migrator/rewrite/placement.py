"""Where a copied module goes, so that a file can import it in every way that the file is run."""

import os
import posixpath
from dataclasses import dataclass
from functools import lru_cache

from migrator.rewrite.copies import BRIDGE, is_bridge
from migrator.rewrite.import_homes import source_of
from migrator.rewrite.places import Place, Places
from migrator.source.paths import is_within
from migrator.syntax.tree import Module
from migrator.trace.index import Index, stem_of


@dataclass(frozen=True)
class Home:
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
    homes = (_home_at(place, name) for place in ([in_use] if in_use else places.safe()))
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


def _home_at(place: Place, name: str) -> Home:
    paths = tuple(posixpath.join(folder, f"{name}.py") for folder in place.folders)
    return Home(paths, place.package + name)
