"""The order that ruff's `I` rules and isort give imports, with the project's settings."""

from __future__ import annotations

import configparser
import re
import sys
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from migrator import config
from migrator.model import UsageError

_SECTIONS = ["future", "standard-library", "third-party", "first-party", "local-folder"]
_ISORT_SECTIONS = {
    "stdlib": "standard-library",
    "thirdparty": "third-party",
    "firstparty": "first-party",
    "localfolder": "local-folder",
}
_RUFF_FILES = (".ruff.toml", "ruff.toml", "pyproject.toml")
_ISORT_FILES = (".isort.cfg", "pyproject.toml", "setup.cfg", "tox.ini")
_ISORT_PROFILES: dict[str, dict[str, Any]] = {
    "black": {"line-length": 88},
    "django": {"combine-as-imports": True},
    "google": {"force-single-line": True, "force-sort-within-sections": True},
}

Settings = dict[str, Any]  # by ruff's names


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
        self._base, self._settings = _settings(root, self._folder)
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
        return _section_name(str(self._settings.get("default-section", "third-party")))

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
        return _words(self._settings.get(setting, []))

    def _natural(self, name: str) -> str:
        cased = name if self.has("case-sensitive") else name.lower()
        return re.sub(r"\d+", lambda digits: digits[0].zfill(12), cased)


def _words(value: object) -> list[str]:
    if isinstance(value, list):
        return [str(item) for item in value]
    return str(value).replace(",", " ").split()


def _section_name(name: str) -> str:
    return _ISORT_SECTIONS.get(name.lower(), name.lower().replace("_", "-"))


def _settings(root: Path, start: Path) -> tuple[Path, Settings]:
    """The nearest settings, and the folder that their paths start from."""
    for folder in config.folders(root, start):
        ruff = next((s for name in _RUFF_FILES if (s := _ruff(folder / name)) is not None), None)
        isort = next((s for name in _ISORT_FILES if (s := _isort(folder / name)) is not None), None)
        if ruff is not None or isort is not None:
            return folder, (isort or {}) | (ruff or {})
    return root, {}


def _ruff(file: Path, seen: tuple[Path, ...] = ()) -> Settings | None:
    table = _table(_toml(file), "tool", "ruff") if file.name == config.PYPROJECT else _toml(file)
    if table is None or file in seen:
        return None
    base = None
    if isinstance(extend := table.get("extend"), str):
        base = _ruff((file.parent / extend).resolve(), (*seen, file))
    own = _table(table, "lint", "isort") or _table(table, "isort") or {}
    sections = {f"known-{name}": names for name, names in (_table(own, "sections") or {}).items()}
    general = {key: table[key] for key in ("src", "line-length") if key in table}
    return (base or {}) | general | own | sections


def _isort(file: Path) -> Settings | None:
    table = _table(_toml(file), "tool", "isort") if file.suffix == ".toml" else _ini(file)
    if table is None:
        return None
    own = {key.replace("_", "-"): value for key, value in table.items()}
    sections = [_section_name(name) for name in _words(own.get("sections", []))]
    renamed = {
        "section-order": sections,
        "src": own.get("src-paths", []),
        "no-lines-before": [_section_name(name) for name in _words(own.get("no-lines-before", []))],
    }
    return {"line-length": 79} | _ISORT_PROFILES.get(str(own.get("profile")), {}) | own | renamed


def _table(table: Any, *keys: str) -> Settings | None:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table if isinstance(table, dict) else None


def _toml(file: Path) -> Settings | None:
    """Settings that cannot be read sort nothing, so they count as none."""
    try:
        return config.parse(file.read_bytes())
    except (OSError, UsageError):
        return None


def _ini(file: Path) -> Settings | None:
    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read(file, "utf-8-sig")
    except (configparser.Error, UnicodeError):
        return None
    names = ("settings", "isort") if file.name == ".isort.cfg" else ("isort", "tool:isort")
    return next((dict(parser[name]) for name in names if name in parser), None)
