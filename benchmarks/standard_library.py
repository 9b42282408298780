"""Code with no calls: copies of the running Python's standard library."""

from __future__ import annotations

import os
import sysconfig
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from random import Random

# Installed packages differ between machines, and the rest holds Python that is wrong on purpose.
_LEFT_OUT = frozenset({"site-packages", "dist-packages", "lib2to3", "tokenizedata"})


def copies(lines: int) -> Iterator[tuple[str, str]]:
    """Paths and texts, in a seeded order, so that a small tree is a fair sample of a large one."""
    root = Path(sysconfig.get_path("stdlib"))
    paths = sorted(_modules(root))
    Random(0).shuffle(paths)
    for copy in count(1):
        for path in paths:
            data = path.read_bytes()
            if data.isascii():  # a few files test other encodings
                yield f"vendor/copy{copy}/{path.relative_to(root).as_posix()}", data.decode()
                lines -= data.count(b"\n")
            if lines <= 0:
                return


def _modules(root: Path) -> Iterator[Path]:
    for folder, folders, names in os.walk(root):
        folders[:] = set(folders) - _LEFT_OUT
        for name in names:
            if name.endswith(".py") and not name.startswith("bad"):
                yield Path(folder, name)
