"""Whether the SDK that a file runs on has the Responses API, and raising it if not."""

from __future__ import annotations

import json
import os
import posixpath
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from packaging.version import Version

from migrator.model import Place
from migrator.source import declarations, notebooks
from migrator.source.declarations import LOCKS, Span
from migrator.source.project import Project, Unreadable
from migrator.source.splicing import Replacement
from migrator.source.versions import Constraint

_FIRST_MODERN_SDK = Version("1.0")


@dataclass(frozen=True)
class Verdict:
    too_old: tuple[Place, ...] = ()  # excludes the needed version and all above it
    floors: tuple[Place, ...] = ()  # starts below it, but admits a newer SDK
    legacy: bool = False  # restricted to the SDK before 1.0
    editable: tuple[str, ...] = ()  # the files that `raise_requirement` would change
    lock_commands: tuple[str, ...] = ()  # run from the project's root


@dataclass(frozen=True)
class _Declaration:
    place: Place
    constraint: Constraint
    lock_command: str | None = None


class Requirements:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._folders: dict[str, list[_Declaration]] = {}
        self._verdicts: dict[tuple[str, str], Verdict] = {}

    def assess(self, code_path: str, needed: str) -> Verdict:
        """Judges the nearest declarations: the file's own, else those of a folder above it."""
        if (code_path, needed) not in self._verdicts:
            governing = self._declared_in(code_path) or self._above(posixpath.dirname(code_path))
            self._verdicts[code_path, needed] = _judge(governing, Version(needed))
        return self._verdicts[code_path, needed]

    def _above(self, folder: str) -> list[_Declaration]:
        if folder not in self._folders:
            paths = self._requirements_files(folder)
            found = [declaration for path in paths for declaration in self._declared_in(path)]
            if found:
                found += self._workspace_lock(folder)
            elif folder:
                found = self._above(posixpath.dirname(folder))
            self._folders[folder] = found
        return self._folders[folder]

    def _requirements_files(self, folder: str) -> list[str]:
        """Those of a folder, and all that they include."""
        pending = [name for name in self._list(folder) if declarations.is_requirements_file(name)]
        pending += [
            f"requirements/{name}"
            for name in self._list(posixpath.join(folder, "requirements"))
            if name.endswith((".txt", ".in"))
        ]
        pending = [posixpath.join(folder, name) for name in pending]
        found = set()
        while pending:
            full = os.path.realpath(self._project.root / pending.pop())
            path = os.path.relpath(full, self._project.root).replace(os.sep, "/")
            if path in found or path.startswith("../") or not os.path.isfile(full):
                continue
            found.add(path)
            names = declarations.includes(path, self._text(path))
            pending += [posixpath.join(posixpath.dirname(path), name) for name in names]
        return sorted(found)

    def _workspace_lock(self, member: str) -> list[_Declaration]:
        """The members of a uv workspace share one lock, at its root."""
        folder = member
        while folder:
            folder = posixpath.dirname(folder)
            lock = posixpath.join(folder, "uv.lock")
            name = member.removeprefix(folder).lstrip("/")
            text = self._text(lock)
            if any(f'source = {{ {kind} = "{name}" }}' in text for kind in ("editable", "virtual")):
                return self._declared_in(lock)
        return []

    def _declared_in(self, path: str) -> list[_Declaration]:
        if notebooks.is_notebook(path):
            return list(self._installed_by(path))
        text = self._text(path)
        spans = declarations.in_file(path, text)
        command = declarations.lock_command(path, text) if spans else None
        if command and (folder := posixpath.dirname(path)):
            command = _run_in(folder, command)
        return [_declaration(path, 0, text, span, command) for span in spans]

    def _installed_by(self, path: str) -> Iterator[_Declaration]:
        try:
            cells = notebooks.code_cells(self._project.read(path))
        except Unreadable:
            return
        for cell in cells:
            for span in declarations.in_cell(cell.text):
                yield _declaration(path, cell.number, cell.text, span, None)

    def _text(self, path: str) -> str:
        try:
            return _decode(self._project.read(path))
        except (Unreadable, UnicodeError):
            return ""  # no installer can read it either

    def _list(self, folder: str) -> list[str]:
        try:
            return os.listdir(self._project.root / folder)
        except OSError:
            return []


def raise_requirement(path: str, data: bytes, needed: str) -> bytes:
    """The file with every constraint on `openai` that is below `needed` raised to it."""
    version = Version(needed)
    if notebooks.is_notebook(path):
        edits = {
            cell.number: notebooks.CellEdit(raised)
            for cell in notebooks.code_cells(data)
            if (raised := _raised(cell.text, declarations.in_cell(cell.text), version))
        }
        return notebooks.splice(data, edits)
    text = _decode(data)
    replacements = _raised(text, declarations.in_file(path, text), version)
    if not replacements or declarations.lock_command(path, text):
        return data
    for start, end, new in reversed(replacements):
        text = text[:start] + new + text[end:]
    return text.encode(json.detect_encoding(data), "surrogateescape")


def _decode(data: bytes) -> str:
    # Like pip, this goes by the BOM: `pip freeze >` in Windows PowerShell writes UTF-16.
    return data.decode(json.detect_encoding(data), "surrogateescape")


def _raised(text: str, spans: list[Span], needed: Version) -> list[Replacement]:
    return [
        (start, end, new)
        for start, end in spans
        if (new := Constraint(text[start:end]).raised(needed)) != text[start:end]
    ]


def _declaration(path: str, cell: int, text: str, span: Span, command: str | None) -> _Declaration:
    start, end = span
    line = text[text.rfind("\n", 0, start) + 1 :].partition("\n")[0]
    shown = line.strip().encode(errors="replace").decode()
    place = Place(path, cell, text.count("\n", 0, start) + 1, shown)
    return _Declaration(place, Constraint(text[start:end]), command)


def _run_in(folder: str, command: str) -> str:
    # A compiled file's header may give its paths from the root already.
    return command if f"{folder}/" in command else f"cd {shlex.quote(folder)} && {command}"


def _judge(governing: list[_Declaration], needed: Version) -> Verdict:
    below = [d for d in governing if d.constraint.is_below(needed)]
    too_old = [d for d in below if d.constraint.stops_below(needed)]
    editable = sorted({d.place.path for d in below if d.lock_command is None})
    edited_names = set(map(posixpath.basename, editable))
    commands = [
        d.lock_command.replace("NEEDED", str(needed))
        for d in governing
        if d.lock_command and (d in below or _manifest_of(d.place.path) in edited_names)
    ]
    floors = [d.constraint.floor for d in governing if d.constraint.floor is not None]
    return Verdict(
        too_old=tuple(d.place for d in too_old),
        floors=tuple(d.place for d in below if d not in too_old and d.lock_command is None),
        legacy=any(d.constraint.stops_below(_FIRST_MODERN_SDK) for d in governing)
        and all(floor < _FIRST_MODERN_SDK for floor in floors),
        editable=tuple(editable),
        lock_commands=tuple(dict.fromkeys(commands)),
    )


def _manifest_of(lock: str) -> str | None:
    name = posixpath.basename(lock)
    return LOCKS[name][0] if name in LOCKS else None
