"""Names that an older release of the SDK had, and a newer one lacks.

`scripts/removed_names.py` writes the table from the releases themselves.
"""

from __future__ import annotations

from functools import cache
from importlib.resources import files

from packaging.version import Version

# Attributes of a client that moved, with the release and their new place.
MOVED_RESOURCES = {"beta.vector_stores": ("1.66.0", "vector_stores")}


@cache
def lost_between(old: Version, new: Version) -> frozenset[str]:
    """The dotted names, of modules and their members, that going from `old` to `new` takes away."""
    lost: set[str] = set()
    for line in files("migrator.api").joinpath("removed_names.txt").read_text("utf-8").splitlines():
        releases, module, *names = line.split()
        gone, _, back = releases.partition("-")
        if old < Version(gone) <= new and not (back and Version(back) <= new):
            lost.update(f"{module}.{name}" for name in names)
    return frozenset(lost)
