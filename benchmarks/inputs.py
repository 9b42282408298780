"""The folders that are measured. Each generated one is built when a row first asks for it."""

from __future__ import annotations

import shutil
import subprocess
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import applications, standard_library

TREE_LINES = 1_300_000
NO_API_FILE = "chores.py"

_SHARE_WITH_CALLS = 0.05

_Files = Iterable[tuple[str, str]]  # paths, with their text


@dataclass(frozen=True)
class Inputs:
    home: Path  # of the generated folders
    folder: Path | None = None  # the user's, in place of a generated tree
    projects_folder: Path | None = None

    def tree(self, lines: int) -> Path:
        return self._project(f"tree-{lines}", lambda: _tree(lines))

    def long_file(self, lines: int) -> Path:
        return self._project(f"lines-{lines}", lambda: [("app.py", applications.long_file(lines))])

    def many_calls(self, calls: int) -> Path:
        return self._project(f"calls-{calls}", lambda: [("app.py", applications.many_calls(calls))])

    def projects(self) -> list[Path]:
        entries = self.projects_folder.iterdir() if self.projects_folder else ()
        return sorted(path for path in entries if path.is_dir() and not path.name.startswith("."))

    def _project(self, name: str, files: Callable[[], _Files]) -> Path:
        if not (self.home / name).exists():
            self.home.mkdir(parents=True, exist_ok=True)
            # Renamed when whole, so that an interrupted build is never reused.
            with TemporaryDirectory(dir=self.home) as staging:
                _write(Path(staging, name), files()).rename(self.home / name)
        return self.home / name


def _write(root: Path, files: _Files) -> Path:
    for path, text in files:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text, "utf-8")
    (root / "requirements.txt").write_text("openai>=2.8\n", "utf-8")
    if shutil.which("git"):  # or a work tree around it would count as the project
        subprocess.run(["git", "init", "--quiet"], cwd=root, check=True)
    return root


def _tree(lines: int) -> Iterator[tuple[str, str]]:
    yield NO_API_FILE, applications.chores(200)
    written = 0
    for path, text in applications.packages(round(lines * _SHARE_WITH_CALLS)):
        written += text.count("\n")
        yield path, text
    yield from standard_library.copies(lines - written)
