"""The converters and the bridge, as files of the user's project."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

from migrator.config import Options
from migrator.rewrite import helper_module
from migrator.rewrite.bridge_module import bridge_file
from migrator.rewrite.edits import HELPERS
from migrator.trace.index import Index


@dataclass(frozen=True)
class Copy:
    """Some names that a rewritten file imports from a copied module."""

    path: str
    module: str
    names: frozenset[str]


@dataclass
class Copies:
    files: dict[str, bytes] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)


def write_copies(index: Index, wanted: list[Copy], bridges: list[str], options: Options) -> Copies:
    """`bridges` are the copies that the project has, which are brought up to date."""
    copies, converters = Copies(), defaultdict[str, set[str]](set)
    for copy in wanted:
        if copy.module == HELPERS:
            converters[copy.path] |= copy.names
    for path, names in converters.items():
        copies.files[path] = helper_module.contents(index, path, names)
    used = {copy.path for copy in wanted if copy.module != HELPERS}
    for path in sorted(used.union(bridges)):
        bridge = bridge_file(index, path, options.hosts, options.store if path in used else None)
        copies.files[path] = bridge.data
        if bridge.is_behind:
            copies.notices.append(
                f"{path} was edited, so it is left as it is, although it is out of date or lacks "
                "a setting. Change it by hand, or undo the edit and apply again."
            )
    return copies
