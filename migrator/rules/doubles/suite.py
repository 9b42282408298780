"""The project's tests: which files they are, and which code each of them may run."""

from __future__ import annotations

import posixpath
import re
from dataclasses import dataclass
from functools import cache, cached_property

from migrator.rules.shared.finder import ChatCall
from migrator.trace import calls
from migrator.trace.kinds import FUNCTIONS
from migrator.trace.scopes import frame_of
from migrator.trace.syntax import Node
from migrator.trace.tracer import Tracer
from migrator.trace.values import Use, UseKind

_TEST_PATH = re.compile(r"(^|[/_.-])(conf|unit)?test(s|ing)?([/_.-]|$)", re.IGNORECASE)
_PATCHED_NAME = re.compile(rb"""(?:patch|setattr)\(\s*["']([\w.]+)["']""")


def is_test(path: str) -> bool:
    return bool(_TEST_PATH.search(path))


def is_conftest(path: str) -> bool:
    return posixpath.basename(path) == "conftest.py"


@dataclass(frozen=True)
class Callers:
    """The functions, classes and modules whose code leads to a call."""

    frames: frozenset[Node]
    is_open: bool  # other code may lead there too

    @cached_property
    def files(self) -> set[str]:
        return {frame.module.path for frame in self.frames}


class Suite:
    def __init__(self, tracer: Tracer) -> None:
        self.tracer, self.index = tracer, tracer.index
        self.patched_files = cache(self._patched_files)
        self.users = cache(self._users)
        self.scope_of = cache(self._scope_of)
        self.callers_of = cache(self._callers_of)

    @cached_property
    def files(self) -> list[str]:
        return list(filter(is_test, self.index.code_files))

    def conftests_of(self, path: str) -> list[str]:
        """The nearest first."""
        found = (p for p in self.files if is_conftest(p) and path.startswith(_folder_of(p)))
        return sorted(found, key=len, reverse=True)

    def _patched_files(self, path: str) -> set[str]:
        """The project's files that are named by dotted strings in this one, which is not parsed."""
        found: set[str | None] = set()
        for name in set(_PATCHED_NAME.findall(self.index.code(path))):
            words = name.decode().split(".")
            prefixes = (".".join(words[:n]) for n in range(len(words), 0, -1))
            resolved = (self.index.resolve(path, 0, prefix) for prefix in prefixes)
            found.update(map(self.index.file_of, next(filter(None, resolved), ())))
        return {file for file in found if file}

    def _users(self, path: str) -> set[str]:
        """The files that run with this file's doubles."""
        if is_conftest(path):
            return {p for p in self.files if p.startswith(_folder_of(path))}
        importers = self.index.dependents(path) - {path}
        through_conftests = (self.users(p) for p in importers if is_conftest(p))
        return {path}.union(importers, *through_conftests)

    def _scope_of(self, path: str) -> frozenset[str]:
        """The files that may be loaded while this file's doubles are in place."""
        users = self.users(path)
        starts = users.union(self.patched_files(path), *map(self.conftests_of, users))
        return frozenset[str]().union(*map(self.index.dependencies, starts))

    def _callers_of(self, call: ChatCall) -> Callers:
        is_open = False
        pending, seen = [frame_of(call.node)], set()
        while pending:
            if (frame := pending.pop()) in seen:
                continue
            seen.add(frame)
            if frame.kind not in FUNCTIONS:
                is_open = is_open or not is_test(frame.module.path)
                continue
            for caller in calls.callers(self.tracer, frame):
                if not isinstance(caller, Use):
                    pending.append(frame_of(caller.call))
                elif caller.how is not UseKind.UNSEEN and not is_test(frame.module.path):
                    is_open = True
        return Callers(frozenset(seen), is_open)

    def is_shown_to_run(self, path: str, call: ChatCall) -> bool:
        """Whether code that has this file's doubles is seen to lead to the call."""
        return bool(self.callers_of(call).files & self.users(path))

    def may_run(self, path: str, call: ChatCall) -> bool:
        home = call.node.module.path
        if home not in self.scope_of(path):
            return False

        def is_reached() -> bool:
            return self.is_shown_to_run(path, call) or self.callers_of(call).is_open

        return home in self.patched_files(path) or self.tracer.within_budget(is_reached, True)


def _folder_of(conftest: str) -> str:
    return conftest.removesuffix("conftest.py")
