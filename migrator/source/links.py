"""The other paths under which symbolic links let a file be imported."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path


def find_aliases(root: Path, links: Iterable[str], files: Iterable[str]) -> dict[str, str]:
    """Each path that leads through one link or two to one of `files`, and that file."""
    targets = {}
    for link in sorted(links):
        target = Path(os.path.realpath(root / link))
        if target.is_relative_to(root):
            targets[link] = "/".join(target.relative_to(root).parts)
    if not targets:
        return {}
    aliases = dict(_through(targets, {path: path for path in files}))
    # A link to a folder above it would lead back to itself without end.
    onward = {link: target for link, target in targets.items() if not _is_within(link, target)}
    return dict(_through(onward, aliases)) | aliases


def _through(targets: Mapping[str, str], files: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    for link, target in targets.items():
        for path, real in files.items():
            if _is_within(path, target):
                rest = path.removeprefix(target).lstrip("/")
                yield f"{link}/{rest}".rstrip("/"), real


def _is_within(path: str, target: str) -> bool:
    return not target or path == target or path.startswith(target + "/")
