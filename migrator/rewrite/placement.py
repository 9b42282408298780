"""Where a copied module goes, so that a file can import it in every way that the file is run."""

from __future__ import annotations

import posixpath
from dataclasses import dataclass

from migrator.rewrite.copies import BRIDGE, holds_bridge
from migrator.rewrite.places import Place, Places
from migrator.syntax.tree import Module
from migrator.trace.index import Index, stem_of


@dataclass(frozen=True)
class Home:
    paths: tuple[str, ...]  # several where no one folder is on `sys.path` in every run
    spelling: str  # what stands between `from` and `import`


def home_for(index: Index, module: Module, name: str) -> Home | None:
    """The place for `responses_helpers` or `responses_bridge`. None if no place is safe.

    A place that has a copy wins, and then the highest, which the most files can share.
    """

    def exists(path: str) -> bool:
        return (index.project.root / path).exists()

    def is_taken(path: str) -> bool:
        is_foreign = name == BRIDGE and exists(path) and not holds_bridge(index.project, path)
        is_hidden_by_package = index.file_of(stem_of(path)) not in (None, path)
        return is_foreign or is_hidden_by_package

    places = Places(index, module)
    in_use = places.of_copy_in_use(name)
    homes = (_home_at(place, name) for place in ([in_use] if in_use else places.safe()))
    free = [home for home in homes if not any(map(is_taken, home.paths))]
    return min(free, key=lambda home: not all(map(exists, home.paths)), default=None)


def _home_at(place: Place, name: str) -> Home:
    paths = tuple(posixpath.join(folder, f"{name}.py") for folder in place.folders)
    return Home(paths, place.package + name)
