"""Which formatter a project uses on the files that will change."""

from __future__ import annotations

import re
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from migrator import config
from migrator.model import UsageError
from migrator.source.formatting import Formatter
from migrator.source.project import Project

_TOOL_LISTS = (
    *("pyproject.toml", "ruff.toml", ".ruff.toml", "setup.cfg", "tox.ini", "Pipfile"),
    *(".pre-commit-config.yaml", "Makefile", "*requirements*.txt", ".github/workflows/*.y*ml"),
)


@dataclass(frozen=True)
class Habit:
    name: str
    files: int  # that will change
    formatted: int  # of those
    trouble: str = ""  # why the formatter could not be asked


def find_habit(root: Path, paths: Iterable[str]) -> Habit | None:
    project = Project(root)
    files = [path for path in paths if project.is_code(path) and (root / path).is_file()]
    habits = [_habit(name, project, files) for name in _named_formatters(root, files)]
    return max(habits, key=lambda habit: habit.formatted, default=None)


def _named_formatters(root: Path, paths: list[str]) -> list[str]:
    """The likelier comes first. Many projects lint with ruff and format with black."""
    folders = {folder for path in paths for folder in config.folders(root, (root / path).parent)}
    lists = [file for folder in folders for name in _TOOL_LISTS for file in folder.glob(name)]
    text = "\n".join(
        f"{file.name}\n{file.read_text('utf-8', 'replace')}" for file in lists if file.is_file()
    )
    order = ("ruff", "black") if re.search(r"ruff[ .-]format", text) else ("black", "ruff")
    return [name for name in order if re.search(rf"\b{name}\b", text)]


def _habit(name: str, project: Project, paths: list[str]) -> Habit:
    if not shutil.which(name):
        return Habit(name, len(paths), 0, "it is not on PATH")
    formatter = Formatter.find(name, project.root)
    try:
        formatted = sum(formatter.is_formatted(path, project.read(path)) for path in paths)
    except UsageError:
        return Habit(name, len(paths), 0, "it fails with the project's settings")
    return Habit(name, len(paths), formatted)
