"""Which files belong to a project, and the other paths that symbolic links give them."""

from __future__ import annotations

import os
import posixpath
import stat
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from migrator.source.paths import ignore_rules, is_within

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

    # By the folder of each `.gitignore`, outermost first, with a final `/` unless it is the root.
    _Rules = dict[str, GitIgnoreSpec]

# Not `.py`, so that a file left by a killed run is never imported or migrated.
STAGED_SUFFIX = ".migrator-staged"

_FOREIGN_FOLDERS = {
    ".git",
    ".hg",
    ".ipynb_checkpoints",
    ".nox",
    ".tox",
    ".venv",
    "__pycache__",
    "dist-packages",
    "node_modules",
    "site-packages",
}
_ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta", "Scripts/activate.bat", "bin/activate.csh")


class Discovery:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._is_foreign_folder = cache(self._is_among_packages)
        self.links: set[str] = set()  # the symbolic links met while listing
        self.closed: set[str] = set()  # the folders that could not be opened

    def files(self) -> set[str]:
        listing = git(self._root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
        if listing is None:
            return set(self.walk(""))
        listed = os.fsdecode(listing).split("\0")[:-1]
        kinds = {path: self._kind(path) for path in listed if not self.is_foreign(path)}
        self.links.update(path for path, kind in kinds.items() if kind == stat.S_IFLNK)
        return {path for path, kind in kinds.items() if kind == stat.S_IFREG}

    def is_foreign(self, path: str) -> bool:
        """Whether a file lies among installed packages or copies, not the project's own code."""
        return self._is_foreign_folder(posixpath.dirname(path))

    def walk(self, start: str) -> Iterator[str]:
        """The files under a folder, without asking git."""
        pending: list[tuple[str, _Rules]] = [(f"{start}/" if start else "", {})]
        while pending:
            folder, rules = pending.pop()
            try:
                entries = list(os.scandir(self._root / folder))
            except OSError:
                self.closed.add(folder.rstrip("/"))
                continue
            rules = rules | self._ignore_rules(folder)
            for entry in entries:
                path = folder + entry.name
                is_folder = entry.is_dir(follow_symlinks=False)
                if _is_ignored(path + "/" if is_folder else path, rules):
                    continue
                if is_folder and not self._is_foreign_folder(path):
                    pending.append((path + "/", rules))
                elif entry.is_file(follow_symlinks=False):
                    yield path
                elif entry.is_symlink():
                    self.links.add(path)

    def _kind(self, path: str) -> int | None:
        """Git also lists deleted files, links and submodules."""
        try:
            return stat.S_IFMT(os.lstat(f"{self._root}/{path}").st_mode)
        except PermissionError:
            self.closed.add(posixpath.dirname(path))
            return None
        except OSError:
            return None

    def _is_among_packages(self, folder: str) -> bool:
        (parent, name), full = posixpath.split(folder), f"{self._root}/{folder}"
        return bool(folder) and (
            name in _FOREIGN_FOLDERS
            or self._is_foreign_folder(parent)
            or os.path.islink(full)
            or any(os.path.exists(f"{full}/{marker}") for marker in _ENVIRONMENT_MARKERS)
        )

    def _ignore_rules(self, folder: str) -> _Rules:
        try:
            text = (self._root / folder / ".gitignore").read_text("utf-8-sig", "surrogateescape")
        except OSError:
            return {}
        return {folder: ignore_rules(text.split("\n"))}


def git(root: Path, *arguments: str) -> bytes | None:
    """What the command prints. None if it fails, or there is no git."""
    if not (root / ".git").exists():
        return None

    try:
        return subprocess.run(["git", *arguments], cwd=root, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return None


def _is_ignored(path: str, rules: _Rules) -> bool:
    for folder in reversed(rules):
        verdict = rules[folder].check_file(path.removeprefix(folder)).include
        if verdict is not None:
            return verdict
    return False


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
    onward = {link: target for link, target in targets.items() if not is_within(link, target)}
    return dict(_through(onward, aliases)) | aliases


def _through(targets: Mapping[str, str], files: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    for link, target in targets.items():
        for path, real in files.items():
            if is_within(path, target):
                rest = path.removeprefix(target).lstrip("/")
                yield f"{link}/{rest}".rstrip("/"), real
