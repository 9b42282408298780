"""Adds answers to a TOML file, and leaves each of its bytes in place."""

import codecs
import json
import re
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.container import OutOfOrderTableProxy

from migrator import config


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
    table = document = tomlkit.parse(text := data.decode("utf-8-sig"))
    if file.path.name == config.PYPROJECT:
        # Where other tables part those of `tool`, tomlkit loses the keys of one that it adds.
        tools = document.get("tool")
        if isinstance(tools, OutOfOrderTableProxy) and "migrator" not in tools:
            gap = "\n" if text.endswith("\n") else "\n\n"
            document = tomlkit.parse(f"{text}{gap}[tool.migrator]\n")
        tools = document.setdefault("tool", tomlkit.table(is_super_table=True))
        table = tools.setdefault("migrator", {})
    for key, value in answers.items():
        if key in table:
            table.setdefault(key, []).extend(value)
        else:
            table[key] = value
    text = document.as_string()
    text = re.sub(r"\r?\n", "\r\n", text) if b"\r\n" in data else text
    return text.encode("utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8")
