"""Path patterns, as `--exclude` and `.gitignore` write them."""

from __future__ import annotations

from dataclasses import dataclass
from fnmatch import fnmatchcase


@dataclass(frozen=True)
class Glob:
    """`*` stays within a name and `**` crosses folders. With no `/`, any depth matches."""

    names: tuple[str, ...]
    folders_only: bool

    @classmethod
    def parse(cls, pattern: str) -> Glob:
        names = tuple(name for name in pattern.split("/") if name not in ("", "."))
        anchored = "/" in pattern.rstrip("/")
        return cls(names if anchored else ("**", *names), pattern.endswith("/"))

    def matches(self, path: str, is_folder: bool) -> bool:
        return (is_folder or not self.folders_only) and _match(self.names, path.split("/"))

    def covers(self, path: str) -> bool:
        """Whether it matches the file, or a folder that holds it."""
        parts = path.split("/")
        return self.matches(path, is_folder=False) or any(
            _match(self.names, parts[:depth]) for depth in range(1, len(parts))
        )


def _match(names: tuple[str, ...], parts: list[str]) -> bool:
    if not names or not parts:
        return not names and not parts
    if names[0] == "**":
        return len(names) == 1 or any(_match(names[1:], parts[i:]) for i in range(len(parts)))
    return fnmatchcase(parts[0], names[0]) and _match(names[1:], parts[1:])
