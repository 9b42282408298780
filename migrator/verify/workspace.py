"""The copy of the project in which the command runs, and what a git revision holds.

Every run finds the copy at the same path. Nothing in the repository changes.
"""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from migrator.model import FileChange, UsageError
from migrator.source.discovery import git


class Workspace(NamedTuple):
    root: Path  # the user's tree, resolved
    scratch: Path  # a temporary folder, resolved
    can_link: bool  # Windows needs a privilege for that

    @property
    def copy(self) -> Path:
        return self.scratch / "tree" / self.root.name

    @property
    def roll(self) -> Path:
        """Where each hooked process signs in, so that it can be ended."""
        return self.scratch / "roll"

    def reset(self, changes: Iterable[FileChange] = ()) -> None:
        """Undoes whatever the last run did, then makes the changes."""
        links = list(self._mirror(self.root, self.copy))
        for change in changes:
            real = (self.root / change.path).resolve()
            if not real.is_relative_to(self.root):
                raise UsageError(f"cannot verify {change.path}: it is a link out of the project")
            target = self._in_copy(real)
            target.parent.mkdir(parents=True, exist_ok=True)
            if change.after is None:
                target.unlink(missing_ok=True)
            else:
                target.write_bytes(change.after)
        for source, target in links:  # last, so that a copy made in place of a link has the changes
            self._link(source, target)

    def moved(self, text: str) -> str:
        """An argument or a variable's value, with paths into the tree leading to the copy."""
        root = rf"(?<![\w./-]){re.escape(str(self.root))}(?![^/\\:;\s'\"])"
        return re.sub(root, lambda match: str(self.copy), text)

    def _in_copy(self, path: Path) -> Path:
        return self.copy / path.relative_to(self.root)

    def _mirror(self, source: Path, target: Path) -> Iterator[tuple[Path, Path]]:
        """Copies files and folders, and yields what is to be linked, with its place."""
        target.mkdir(parents=True, exist_ok=True)
        wanted = {path.name: path for path in source.iterdir() if self._is_wanted(path)}
        for stale in target.iterdir():
            if stale.name not in wanted or not _is_current(wanted[stale.name], stale):
                _remove(stale)
        for name, path in wanted.items():
            with suppress(PermissionError):  # the command could not read it either
                if path.is_symlink() or _is_installed(path):
                    yield path, target / name
                elif path.is_dir():
                    yield from self._mirror(path, target / name)
                elif path.is_file() and not (target / name).exists():
                    shutil.copy2(path, target / name)

    def _link(self, source: Path, target: Path) -> None:
        real = Path(os.path.realpath(source))
        is_inside = source.is_symlink() and real.is_relative_to(self.root)
        if is_inside and (self.can_link or self._in_copy(real).exists()):
            real = self._in_copy(real)
        if self.can_link:
            if target.exists():  # the command put a folder of its own there
                _remove(target)
            target.symlink_to(real, target_is_directory=source.is_dir())
        elif real.is_file():
            shutil.copy2(real, target)
        # A folder that holds its own link has no finite copy.
        elif real.is_dir() and not target.exists() and not target.is_relative_to(real):
            with suppress(shutil.Error):  # raised at the end, for files that cannot be read
                shutil.copytree(real, target, ignore=_links_to_folders)

    def _is_wanted(self, path: Path) -> bool:
        # A `.git` file points at a repository elsewhere, which the command could then change.
        points_out = path.name == ".git" and path.is_file()
        return path.name != "__pycache__" and path != self.scratch and not points_out


@contextmanager
def temporary_workspace(root: Path) -> Iterator[Workspace]:
    folder = TemporaryDirectory(prefix="migrator-", ignore_cleanup_errors=True)
    try:
        with folder:
            scratch = Path(folder.name).resolve()
            workspace = Workspace(root.resolve(), scratch, _can_link(scratch))
            workspace.roll.mkdir()
            yield workspace
    finally:
        folder.cleanup()  # once more, in case a signal came during the first


def _can_link(folder: Path) -> bool:
    try:
        (folder / "link").symlink_to("nowhere")
    except OSError:
        return False
    return True


def _links_to_folders(folder: str, names: list[str]) -> list[str]:
    """These may lead in a circle."""
    paths = (Path(folder, name) for name in names)
    return [path.name for path in paths if path.is_symlink() and path.is_dir()]


def _is_installed(path: Path) -> bool:
    """Installed packages are large, and are linked, or else copied only once."""
    marks = (path / "pyvenv.cfg", path / "conda-meta")
    return path.name == "node_modules" or any(map(os.path.exists, marks))


def _is_current(source: Path, target: Path) -> bool:
    if target.is_symlink() or (source.is_symlink() and not _is_installed(source)):
        return False
    if source.is_dir():
        return target.is_dir()
    was, now = ((s.st_size, s.st_mtime_ns, s.st_mode) for s in (source.stat(), target.stat()))
    return was == now


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink()


def changes_back_to(root: Path, revision: str) -> list[FileChange]:
    """An untracked file stays, since the command may need it on both sides."""
    if git(root, "rev-parse", "--git-dir") is None:
        raise UsageError("--against needs git, and a project that is a git repository")
    found = git(root, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    if found is None:
        raise UsageError(f"--against: git knows no revision '{revision}'")
    commit = found.decode().strip()
    names = git(root, "diff-index", "--name-only", "-z", commit, "--") or b""
    changes = []
    for path in os.fsdecode(names).split("\0")[:-1]:
        file = root / path
        if not file.is_symlink() and not file.is_dir():
            now = file.read_bytes() if file.exists() else None
            then = git(root, "cat-file", "--filters", f"{commit}:{path}")
            changes += [FileChange(path, now, then)] * (now != then)
    return changes
