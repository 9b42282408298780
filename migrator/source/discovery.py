"""Which files belong to a project, which configure it, and the paths that links give them."""

from __future__ import annotations

import os
import posixpath
import re
import stat
import subprocess
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from migrator.source.paths import ignore_rules, is_within, with_parents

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

MAX_SETTINGS_BYTES = 20_000_000
MAX_JSON_BYTES = 64_000
# An ignored folder may hold a data set or a build, so it is only glanced at.
_IGNORED_DEPTH = 2
_IGNORED_ENTRIES = 200

_SETTINGS = re.compile(
    r"\.env.*|.*\.env|env\.[\w.-]+|\.flaskenv|Dockerfile.*|.*\.Dockerfile|Containerfile|Makefile"
    r"|Procfile|\.?justfile|OAI_CONFIG_LIST.*|.*\.(ya?ml|toml|ini|cfg|conf|properties|sh|ps1|bat|cmd|service|tf|tfvars|bicep)"
    r"|.*\.(ya?ml|toml|ini|json)\.(example|sample|template|dist)",
    re.IGNORECASE,
)
_JSON_SETTINGS = re.compile(
    r"conf|setting|secret|credential|env|param|launch|devcontainer|vercel|\.vscode", re.IGNORECASE
)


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


def find_settings(
    root: Path, files: Iterable[str], code_folders: set[str], is_foreign: Callable[[str], bool]
) -> list[str]:
    """Git often ignores them for their keys, so the folders of `files` are searched whole."""
    listed = with_parents(posixpath.dirname(path) for path in files)
    found = []
    pending = [(folder, 0) for folder in listed]
    while pending:
        folder, depth = pending.pop()
        for entry in _entries(root / folder, _IGNORED_ENTRIES if depth else None):
            path = posixpath.join(folder, entry.name)
            if entry.is_dir(follow_symlinks=False):
                if path not in listed and depth < _IGNORED_DEPTH and not is_foreign(path + "/"):
                    pending.append((path, depth + 1))
            elif (limit := _size_limit(path, folder in code_folders)) and _fits(entry, limit):
                found.append(path)
    return sorted(found)


def _entries(folder: Path, limit: int | None) -> Iterator[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            yield from islice(entries, limit)
    except OSError:
        return


def _size_limit(path: str, is_beside_code: bool) -> int:
    """Zero for a file that holds no settings."""
    folder, name = posixpath.split(path)
    if name.lower().endswith((".json", ".jsonc", ".json5")):
        is_named_so = _JSON_SETTINGS.search(f"{posixpath.basename(folder)}/{name}")
        return (
            MAX_SETTINGS_BYTES if is_named_so else MAX_JSON_BYTES * (is_beside_code or not folder)
        )
    is_code = name.endswith((".py", ".pyc", ".js", ".ts"))
    return MAX_SETTINGS_BYTES if _SETTINGS.fullmatch(name) and not is_code else 0


def _fits(entry: os.DirEntry[str], limit: int) -> bool:
    try:
        return entry.is_file() and entry.stat().st_size <= limit
    except OSError:
        return False
