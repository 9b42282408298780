"""Raising the constraints on one package, in the bytes of a file that declares it."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass

from packaging.version import Version

from migrator.source import declarations, notebooks
from migrator.source.declarations import Span
from migrator.source.splicing import Replacement
from migrator.source.versions import Constraint


@dataclass(frozen=True)
class Raise:
    """What stops below `pin` goes there. What only starts below `floor` starts at it."""

    package: str
    floor: Version | None = None
    pin: Version | None = None

    def target(self, constraint: Constraint) -> Version | None:
        if self.pin and constraint.stops_below(self.pin):
            return self.pin
        return self.floor if self.floor and constraint.is_below(self.floor) else None


def decode(data: bytes) -> str:
    # Like pip, this goes by the BOM: `pip freeze >` in Windows PowerShell writes UTF-16.
    return data.decode(json.detect_encoding(data), "surrogateescape")


def raised(path: str, data: bytes, change: Raise) -> bytes:
    if notebooks.is_notebook(path):
        edits = {}
        for cell in notebooks.code_cells(data):
            spans = declarations.in_commands(cell.text, change.package)
            if replacements := list(_replacements(cell.text, spans, change)):
                edits[cell.number] = notebooks.CellEdit(replacements)
        return notebooks.splice(data, edits)
    text = decode(data)
    spans = declarations.in_file(path, declarations.with_plain_line_ends(text), change.package)
    for start, end, new in reversed(list(_replacements(text, spans, change))):
        text = text[:start] + new + text[end:]
    return text.encode(json.detect_encoding(data), "surrogateescape")


def _replacements(text: str, spans: list[Span], change: Raise) -> Iterator[Replacement]:
    commands = [command.span() for command in declarations.INSTALL.finditer(text)]
    for start, end in spans:
        in_shell = any(first <= start < last for first, last in commands)
        constraint = Constraint(text[start:end])
        if target := change.target(constraint):
            new = constraint.raised(target)
            yield _quoted(text, start, end, new) if in_shell else (start, end, new)


def _quoted(text: str, start: int, end: int, constraint: str) -> Replacement:
    """To a shell, a bare `<` or `>` is a redirection."""
    before = text[text.rfind("\n", 0, start) + 1 : start]
    name = before.rstrip().split()[-1]
    if not {"<", ">"} & set(constraint) or {"'", '"'} & set(name):
        return start, end, constraint
    quote = "'" if before.count('"') % 2 else '"'  # the command may be a Python string
    name_start = text.rindex(name, 0, start)
    return name_start, end, f"{quote}{text[name_start:start]}{constraint}{quote}"
