"""The copy of the project in which the command runs. Every run finds it at the same path."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from migrator.model import FileChange, UsageError


@dataclass(frozen=True)
class Workspace:
    root: Path  # the user's tree, resolved
    scratch: Path  # a temporary folder, resolved

    @property
    def copy(self) -> Path:
        return self.scratch / "tree" / self.root.name

    def reset(self, changes: Iterable[FileChange] = ()) -> None:
        """Undoes whatever the last run did, then makes the changes."""
        self._mirror(self.root, self.copy)
        for change in changes:
            target = (self.copy / change.path).resolve()
            if not target.is_relative_to(self.copy):
                raise UsageError(f"cannot verify {change.path}: it is a link out of the project")
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(change.after)

    def moved(self, text: str) -> str:
        """An argument or a variable's value, with paths into the tree leading to the copy."""
        root = rf"(?<![\w./-]){re.escape(str(self.root))}(?![^/\\:;\s'\"])"
        return re.sub(root, lambda match: str(self.copy), text)

    def _mirror(self, source: Path, target: Path) -> None:
        target.mkdir(parents=True, exist_ok=True)
        wanted = {path.name: path for path in source.iterdir() if self._is_wanted(path)}
        for stale in target.iterdir():
            if stale.name not in wanted or not _is_current(wanted[stale.name], stale):
                _remove(stale)
        for name, path in wanted.items():
            with suppress(PermissionError):  # the command could not read it either
                self._bring(path, target / name)

    def _bring(self, source: Path, target: Path) -> None:
        if source.is_symlink() or _is_installed(source):
            real = Path(os.path.realpath(source))
            inside = source.is_symlink() and real.is_relative_to(self.root)
            target.symlink_to(self.copy / real.relative_to(self.root) if inside else real)
        elif source.is_dir():
            self._mirror(source, target)
        elif source.is_file() and not target.exists():
            shutil.copy2(source, target)

    def _is_wanted(self, path: Path) -> bool:
        # A `.git` file points at a repository elsewhere, which the command could then change.
        points_out = path.name == ".git" and path.is_file()
        return path.name != "__pycache__" and path != self.scratch and not points_out


def _is_installed(path: Path) -> bool:
    """Installed packages are large, and are linked rather than copied."""
    marks = (path / "pyvenv.cfg", path / "conda-meta")
    return path.name == "node_modules" or any(map(os.path.exists, marks))


def _is_current(source: Path, target: Path) -> bool:
    if source.is_symlink() or target.is_symlink():
        return False
    if source.is_dir():
        return target.is_dir() and not _is_installed(source)
    was, now = source.stat(), target.stat()
    return (was.st_size, was.st_mtime_ns, was.st_mode) == (
        now.st_size,
        now.st_mtime_ns,
        now.st_mode,
    )


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink()
