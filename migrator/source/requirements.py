"""Which files say what is installed for a piece of code, and what they say."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from packaging.version import Version

from migrator.model import Place, Unreadable
from migrator.source import declarations, locks, notebooks
from migrator.source.declarations import Span, decode
from migrator.source.paths import folders_upward, is_test, with_parents
from migrator.source.project import Project
from migrator.source.upgrade import SDK, Declaration, Upgrade, plan_upgrade
from migrator.source.versions import Constraint


class Install(NamedTuple):
    """The declarations that govern some code. Files with the same one share an SDK."""

    files: tuple[str, ...]
    pythons: tuple[Declaration, ...]


class Requirements:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.install_of = cache(self._install_of)
        self.upgrade = cache(self._upgrade)
        self._cells = cache(self._read_cells)
        self._text = cache(self._read_text)
        self._normalised = lru_cache(64)(lambda path: _normalised(self._text(path)))
        self._list = cache(self._read_folder)
        self._declared_in = cache(self._read_declarations)
        self._files_above = cache(self._find_files_above)
        self._pythons_above = cache(self._find_pythons_above)

    def assess(self, code_path: str, needed: str) -> Upgrade:
        return self.upgrade(self.install_of(code_path), Version(needed))

    def declared(self, code_path: str, package: str) -> list[Declaration]:
        """What is said of any package beside the SDK, else in the nearest folder that names it."""
        folder = posixpath.dirname(code_path)
        files = self.install_of(code_path).files or self._files_above(folder, package)
        return [found for path in files for found in self._declared_in(path, package)]

    def _upgrade(self, install: Install, needed: Version) -> Upgrade:
        def declared(package: str) -> list[Declaration]:
            return [found for path in install.files for found in self._declared_in(path, package)]

        return plan_upgrade(declared, install.pythons, needed)

    def _install_of(self, code_path: str) -> Install:
        """The file's own declarations, else the nearest above it and above each link to it."""
        folders = [posixpath.dirname(path) for path in self._project.paths_to(code_path)]
        around = tuple(found for folder in folders for found in self._pythons_above(folder))
        if self._declared_in(code_path, SDK):
            return Install((code_path,), tuple(self._pythons_in(code_path)) or around)
        files = (path for folder in folders for path in self._files_above(folder, SDK))
        return Install(tuple(dict.fromkeys(files)), tuple(dict.fromkeys(around)))

    def _find_files_above(self, folder: str, package: str) -> list[str]:
        """Up to the first folder whose own manifests name the package."""
        own, others = self._requirements_files(folder), self._other_installers.get(folder, [])
        found = own + [path for path in others if self._declared_in(path, package)]
        if any(self._declared_in(path, package) for path in own):
            return sorted({*found, *self._workspace_lock(folder)})
        above = self._files_above(posixpath.dirname(folder), package) if folder else []
        return found + above if len(found) > len(own) else above

    @cached_property
    def _other_installers(self) -> dict[str, list[str]]:
        """Workflows, scripts and the like, by the nearest folder around them that holds code."""
        files = self._project.files
        folders = {posixpath.dirname(path) for path in files if path.endswith((".py", ".ipynb"))}
        with_code = with_parents(folders)
        found = defaultdict(list)
        for path in files:
            folder, name = posixpath.split(path)
            if declarations.may_install(name) and not is_test(path):
                while folder not in with_code:
                    folder = posixpath.dirname(folder)
                found[folder].append(path)
        return found

    def _find_pythons_above(self, folder: str) -> list[Declaration]:
        names = sorted(filter(declarations.may_name_python, self._list(folder)))
        found = [each for name in names for each in self._pythons_in(posixpath.join(folder, name))]
        return self._pythons_above(posixpath.dirname(folder)) if folder and not found else found

    def _pythons_in(self, path: str) -> Iterator[Declaration]:
        text = self._text(path)
        for span in declarations.pythons_in(posixpath.basename(path), text):
            yield _declaration("python", path, 0, text, span)

    def _requirements_files(self, folder: str) -> list[str]:
        """Those of a folder, and all that they include."""
        pending = [name for name in self._list(folder) if declarations.is_requirements_file(name)]
        listed = self._list(posixpath.join(folder, "requirements"))
        pending += [f"requirements/{name}" for name in listed if name.endswith((".txt", ".in"))]
        pending = [posixpath.join(folder, name) for name in pending]
        found = set()
        while pending:
            full = os.path.realpath(self._project.root / pending.pop())
            path = os.path.relpath(full, self._project.root).replace(os.sep, "/")
            if path in found or path.startswith("../") or not os.path.isfile(full):
                continue
            found.add(path)
            is_lock = posixpath.basename(path) in locks.LOCKS
            names = [] if is_lock else declarations.includes(self._text(path))
            pending += [posixpath.join(posixpath.dirname(path), name) for name in names]
        return sorted(found)

    def _workspace_lock(self, member: str) -> list[str]:
        """The members of a uv workspace share one lock, at its root."""
        for folder in list(folders_upward(member))[1:]:
            lock = posixpath.join(folder, "uv.lock")
            name = member.removeprefix(folder).lstrip("/")
            text = self._text(lock)
            if any(f'source = {{ {kind} = "{name}" }}' in text for kind in ("editable", "virtual")):
                return [lock]
        return []

    def _read_declarations(self, path: str, package: str) -> list[Declaration]:
        if notebooks.is_notebook(path):
            found = ((c, declarations.in_commands(c.text, package)) for c in self._cells(path))
            return [_declaration(package, path, c.number, c.text, s) for c, at in found for s in at]
        if _normalised(package) not in self._normalised(path):
            return []
        text = self._text(path)
        spans = declarations.in_file(path, text, package)
        refresh = locks.refresh_of(path, text, self._exists) if spans else None
        listed = [_declaration(package, path, 0, text, span, refresh) for span in spans]
        is_listing = refresh is None and declarations.may_install(posixpath.basename(path))
        archives = declarations.in_archives(text, package) if is_listing else []
        by_hand = locks.Refresh(is_resolved=False)
        return listed + [_declaration(package, path, 0, text, span, by_hand) for span in archives]

    def _read_cells(self, path: str) -> list[notebooks.Cell]:
        try:
            return notebooks.code_cells(self._project.read(path))
        except Unreadable:
            return []

    def _read_text(self, path: str) -> str:
        try:
            return declarations.with_plain_line_ends(decode(self._project.read(path)))
        except (Unreadable, UnicodeError):
            return ""  # no installer can read it either

    def _exists(self, path: str) -> bool:
        return os.path.isfile(self._project.root / path)

    def _read_folder(self, folder: str) -> list[str]:
        try:
            return os.listdir(self._project.root / folder)
        except OSError:
            return []


def _normalised(text: str) -> str:
    return text.lower().replace("_", "-").replace(".", "-")


def _declaration(
    package: str, path: str, cell: int, text: str, span: Span, refresh: locks.Refresh | None = None
) -> Declaration:
    start, end = span
    line = text[text.rfind("\n", 0, start) + 1 :].partition("\n")[0]
    shown = line.strip().encode(errors="replace").decode()
    place = Place(path, cell, text.count("\n", 0, start) + 1, shown)
    return Declaration(package, place, Constraint(text[start:end]), refresh)
