"""A project's settings for ruff's `I` rules or for isort, under ruff's names."""

from __future__ import annotations

import configparser
from pathlib import Path
from typing import Any

from migrator import config
from migrator.model import UsageError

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

Settings = dict[str, Any]


def words(value: object) -> list[str]:
    if isinstance(value, list):
        return [str(item) for item in value]
    return str(value).replace(",", " ").split()


def section_name(name: str) -> str:
    return _ISORT_SECTIONS.get(name.lower(), name.lower().replace("_", "-"))


def nearest_settings(root: Path, start: Path) -> tuple[Path, Settings]:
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
    sections = [section_name(name) for name in words(own.get("sections", []))]
    renamed = {
        "section-order": sections,
        "src": own.get("src-paths", []),
        "no-lines-before": [section_name(name) for name in words(own.get("no-lines-before", []))],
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
