"""Adds answers to a TOML file, and leaves each of its bytes in place."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from migrator import config
from migrator.model import UsageError

_OUR_HEADER = re.compile(
    r"""^\ufeff?[ \t]*\[\s*["']?tool["']?\s*\.\s*["']?migrator["']?\s*\].*""", re.MULTILINE
)
_TABLE_END = re.compile(r"(?:\n[ \t]*(?:#.*)?\r?(?=\n|\Z))*(?:\n[ \t]*\[|\Z)")


def destination(root: Path, cwd: Path) -> config.ConfigFile:
    """The file that governs `cwd`, else the nearest `pyproject.toml`, else a new file."""
    projects = (folder / config.PYPROJECT for folder in config.folders(root, cwd))
    path = next(filter(Path.is_file, projects), cwd / config.OWN_FILE)
    return config.find(root, cwd) or config.ConfigFile(path, {})


def line(key: str, value: Any) -> str:
    return f"{key} = {json.dumps(value)}"


def with_answers(file: config.ConfigFile, data: bytes, answers: dict[str, Any]) -> bytes:
    """The items of a list are added to those that the file has."""
    config.parse(data)
    text = data.decode()
    for key, value in answers.items():
        expected = config.parse(text.encode())
        table = expected
        if file.path.name == config.PYPROJECT:
            table = expected.setdefault("tool", {}).setdefault("migrator", {})
        if key in table:
            table[key] = value + table[key]
            attempts = _extended(text, key, value)
        else:
            table[key] = value
            attempts = _added(text, line(key, value), has_header=table is not expected)
        # What looks like the right place may be in a string or another table, so the parser judges.
        found = next((attempt for attempt in attempts if _means(attempt, expected)), None)
        if found is None:
            raise UsageError("its settings are not under a plain [tool.migrator] line")
        text = found
    return text.encode()


def _extended(text: str, key: str, items: list[str]) -> Iterator[str]:
    listed = ", ".join(map(json.dumps, items))
    for match in re.finditer(rf"""\b{key}["']?\s*=\s*\[(\s*)""", text):
        at, is_empty = match.end(), text.startswith("]", match.end())
        gap = "" if is_empty else "," + (match[1] or " ")
        yield text[:at] + listed + gap + text[at:]


def _added(text: str, new: str, has_header: bool) -> Iterator[str]:
    end = "\r\n" if "\r\n" in text else "\n"
    whole = text if text.endswith("\n") or not text else text + end
    if not has_header:
        yield whole + new + end
        return
    for header in _OUR_HEADER.finditer(whole):
        for stop in _TABLE_END.finditer(whole, header.end()):
            at = stop.start() + 1
            yield whole[:at] + new + end + whole[at:]
    gap = end if whole and not whole.endswith(end * 2) else ""
    yield f"{whole}{gap}[tool.migrator]{end}{new}{end}"


def _means(text: str, expected: dict[str, Any]) -> bool:
    try:
        return config.parse(text.encode()) == expected
    except UsageError:
        return False
