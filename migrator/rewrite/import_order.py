"""The order that ruff's `I` rules and isort give imports, with the project's settings."""

from __future__ import annotations

import re
import sys
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from migrator import config
from migrator.rewrite.sorter_settings import nearest_settings, section_name, words

_SECTIONS = ["future", "standard-library", "third-party", "first-party", "local-folder"]


@dataclass(frozen=True)
class Line:
    """One import statement. `import a as b` has the source `a as b`, and no members."""

    source: str
    members: tuple[str, ...] = ()


class ImportOrder:
    def __init__(self, root: Path, path: str, own: Collection[str] = ()) -> None:
        """`own` holds the dotted names of modules that are about to be added to the project."""
        self._folder = (root / path).parent
        self._own = own
        self._base, self._settings = nearest_settings(root, self._folder)
        self._sections = self._words("section-order") or _SECTIONS
        # The folder from which this file's own package, or its neighbours, are imported.
        above = config.folders(root, self._folder)
        self._top = next((f for f in above if not (f / "__init__.py").is_file()), root)

    def has(self, setting: str, default: bool = False) -> bool:
        return str(self._settings.get(setting, default)).lower() == "true"

    def number(self, setting: str, default: int) -> int:
        value = str(self._settings.get(setting))
        return int(value) if value.isdecimal() else default

    def is_own(self, line: Line) -> bool:
        return line.source in self._own

    def key(self, line: Line) -> tuple[Any, ...]:
        name = line.source.lstrip(".")
        is_late = bool(line.members) != self.has("from-first")
        return (
            self._rank(line),
            is_late and not self.has("force-sort-within-sections"),
            len(name) - len(line.source) or 1,
            self._natural(name),
            [self.member_key(member) for member in line.members[:1]],
        )

    def member_key(self, member: str) -> tuple[int, str, str]:
        name = member.partition(" ")[0]
        kind = 0
        if self.has("order-by-type", default=True):
            is_constant = len(name) > 1 and name.isupper()
            kind = 0 if is_constant else 1 if name[0].isupper() else 2
        return kind, self._natural(name), member

    def blank_lines(self, above: Line, below: Line) -> int:
        if self.section(above) != self.section(below):
            opened = self._sections[self._rank(above) + 1 : self._rank(below) + 1]
            return 0 if opened and set(opened) <= set(self._words("no-lines-before")) else 1
        is_same_type = bool(above.members) == bool(below.members)
        return 0 if is_same_type else self.number("lines-between-types", 0)

    def section(self, line: Line) -> str:
        module = line.source.partition(" ")[0]
        package = module.partition(".")[0]
        if package == "__future__":
            return "future"
        if self.has("no-sections"):
            return "first-party"
        if not package:
            return "local-folder"
        known = [
            (len(name), section)
            for section, name in self._known()
            if fnmatchcase(module, name) or fnmatchcase(module, f"{name}.*")
        ]
        if known:
            return max(known)[1]
        if package in sys.stdlib_module_names:
            return "standard-library"
        if self._is_first_party(module):
            return "first-party"
        return section_name(str(self._settings.get("default-section", "third-party")))

    def _rank(self, line: Line) -> int:
        section = self.section(line)
        return self._sections.index(section) if section in self._sections else len(self._sections)

    def _known(self) -> Iterator[tuple[str, str]]:
        for key in self._settings:
            if key.startswith("known-") or key == "extra-standard-library":
                yield from ((key.partition("-")[2], name) for name in self._words(key))

    def _is_first_party(self, module: str) -> bool:
        package = module.partition(".")[0]
        is_own_package = self._folder.relative_to(self._top).parts[:1] == (package,)
        if is_own_package and self.has("detect-same-package", default=True):
            return True
        for pattern in self._words("src") or [".", "src"]:
            is_glob = "*" in pattern and not Path(pattern).is_absolute()
            for folder in self._base.glob(pattern) if is_glob else [self._base / pattern]:
                stem = folder.joinpath(*module.split("."))
                if stem.is_dir() or stem.with_name(f"{stem.name}.py").is_file():
                    return True
                is_near = self._folder.is_relative_to(folder.resolve())
                if module in self._own and is_near and self._will_exist(stem.resolve()):
                    return True
        return False

    def _will_exist(self, stem: Path) -> bool:
        """A new module lies in a package of the file's, or else beside the file or its package."""
        is_above = self._folder.is_relative_to(stem.parent)
        is_loose = stem.name in self._own
        return is_above and (not is_loose or stem.parent in (self._folder, self._top))

    def _words(self, setting: str) -> list[str]:
        return words(self._settings.get(setting, []))

    def _natural(self, name: str) -> str:
        cased = name if self.has("case-sensitive") else name.lower()
        return re.sub(r"\d+", lambda digits: digits[0].zfill(12), cased)
