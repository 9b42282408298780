"""The files that configure a program, which git often ignores because they hold its keys."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

from migrator.source.paths import with_parents

MAX_BYTES = 20_000_000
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


def find_settings(
    root: Path, files: Iterable[str], code_folders: set[str], is_foreign: Callable[[str], bool]
) -> list[str]:
    """`files` are those that git lists. Their folders are searched whole."""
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
        return MAX_BYTES if is_named_so else MAX_JSON_BYTES * (is_beside_code or not folder)
    is_code = name.endswith((".py", ".pyc", ".js", ".ts"))
    return MAX_BYTES if _SETTINGS.fullmatch(name) and not is_code else 0


def _fits(entry: os.DirEntry[str], limit: int) -> bool:
    try:
        return entry.is_file() and entry.stat().st_size <= limit
    except OSError:
        return False
