"""Keeps a changed file as the project's formatter would leave it."""

from __future__ import annotations

import posixpath
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from migrator.model import UsageError

# Each reads stdin, and finds its settings from the file's name. A file that those settings
# exclude comes back as it is.
_ARGUMENTS = {"ruff": ("format", "--force-exclude", "--no-cache"), "black": ("--quiet",)}
_TIMEOUT = 120


@dataclass(frozen=True)
class Formatter:
    name: str
    program: str
    root: Path

    @classmethod
    def find(cls, name: str, root: Path) -> Formatter:
        program = shutil.which(name)
        if program is None:
            raise UsageError(
                f"the formatter {name} is not on PATH; activate the project's environment, "
                "install it, or pass --formatter none"
            )
        return cls(name, str(Path(program).absolute()), root)

    def format(self, path: str, before: bytes | None, after: bytes) -> bytes:
        """`after`, formatted if the file is new or was formatted that way before."""
        if before is not None and not self.is_formatted(path, before):
            return after
        return self._formatted(path, after)

    def is_formatted(self, path: str, data: bytes) -> bool:
        try:
            return self._formatted(path, data) == data
        except UsageError:
            # Broken settings fail on an empty file too. Otherwise it cannot read this one file.
            self._formatted(posixpath.splitext(path)[0] + ".py", b"")
            return False

    def _formatted(self, path: str, data: bytes) -> bytes:
        command = [
            self.program,
            *_ARGUMENTS[self.name],
            f"--stdin-filename={self.root / path}",
            "-",
        ]
        try:
            result = subprocess.run(
                command, input=data, capture_output=True, cwd=self.root, timeout=_TIMEOUT
            )
        except subprocess.TimeoutExpired:
            raise self._failure(path, f"no answer in {_TIMEOUT} s") from None
        if result.returncode or (data.strip() and not result.stdout.strip()):
            words = result.stderr.decode(errors="replace").split()
            raise self._failure(path, " ".join(words)[:300] or "it printed nothing")
        return result.stdout

    def _failure(self, path: str, cause: str) -> UsageError:
        return UsageError(f"{self.name} failed on {path}, so nothing was written: {cause}")


def format_files(
    name: str, root: Path, before: dict[str, bytes | None], after: dict[str, bytes]
) -> dict[str, bytes]:
    """`after` holds the new bytes of the changed Python files and notebooks."""
    formatter = Formatter.find(name, root)
    return {path: formatter.format(path, before[path], data) for path, data in after.items()}
