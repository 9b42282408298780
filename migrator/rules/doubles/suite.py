"""The project's tests: which files they are, which code each runs, and which of them reach a call.

A unit is an outermost function, or a statement outside any.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import filterfalse

from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.finder import ChatCall
from migrator.source.paths import is_test, is_within
from migrator.syntax.literals import keyword, spells, string
from migrator.syntax.scopes import frame_of
from migrator.syntax.tree import FUNCTIONS, Kind, Module, Node
from migrator.trace.shared import calls
from migrator.trace.shared.classes import owner_of
from migrator.trace.shared.injection import is_fixture
from migrator.trace.uses import Use, UseKind

# These see a file's bytes, so that only the tests near a call are parsed.
_TESTING_IMPORTS = [
    re.compile(opening + rb" (unittest|pytest|mock|respx)\b") for opening in (b"import", b"from")
]
_PATCHED_NAME = re.compile(rb"""(?:patch|setattr|import_module|run_module)\(\s*["']([\w.]+)["']""")
_FEW_SCRIPTS = 3
LOADERS = ("spec_from_file_location", "SourceFileLoader", "run_path", "load_source")
_FOLDER_NAME = re.compile(rb"""["'/]([\w.-]+)/?(?=["'])""")
_SCRIPT_NAME = re.compile(rb"""["'][./]*([\w./-]+\.py)["']""")


def is_conftest(path: str) -> bool:
    return posixpath.basename(path) == "conftest.py"


def testing_files(analysis: Analysis) -> list[str]:
    def is_one(path: str) -> bool:
        return is_test(path) or any(p.search(analysis.index.code(path)) for p in _TESTING_IMPORTS)

    return list(filter(is_one, analysis.index.code_files))


class Suite:
    def __init__(self, analysis: Analysis) -> None:
        self.index = analysis.index
        self.files = analysis.survey(testing_files)
        self.has = frozenset(self.files).__contains__
        self.conftests_of = cache(self._conftests_of)
        self.named_files = cache(self._named_files)
        self.users = cache(self._users)
        self.scope_of = cache(self._scope_of)
        self.loading = cache(self._loading)
        self.may_fake_replies = cache(self._may_fake_replies)

    @cached_property
    def _conftests(self) -> list[str]:
        return sorted(filter(is_conftest, self.index.code_files), key=len, reverse=True)

    def _conftests_of(self, path: str) -> list[str]:
        """The nearest first."""
        return [each for each in self._conftests if is_within(path, posixpath.dirname(each))]

    def supports_of(self, path: str) -> set[str]:
        """The test files whose fixtures and helpers this one may use."""
        return {*self.conftests_of(path), *filter(self.has, self.index.imports_of(path))}

    def _may_fake_replies(self, path: str) -> bool:
        return bool(self.index.mentioning("choices", {path, *self.supports_of(path)}))

    def file_named(self, user: str, dotted: str) -> tuple[str, list[str]]:
        """The project's file that a dotted name leads into, and the names that are left."""
        words = dotted.split(".")
        for count in range(len(words), 0, -1):
            stems = self.index.resolve(user, 0, ".".join(words[:count]))
            if file := next(filter(None, map(self.index.file_of, stems)), None):
                return file, words[count:]
        return "", []

    def scripts_named(self, user: str, tail: str) -> list[str]:
        """Where many files have that name, as with `main.py`, those that lie nearest,
        and those whose folder the user spells.
        """
        tail = f"/{tail.lstrip('./')}"
        found = [p for p in self._by_name[posixpath.basename(tail)] if f"/{p}".endswith(tail)]
        if len(found) <= _FEW_SCRIPTS:
            return found
        shared = {path: posixpath.commonpath([path, user]) for path in found}
        nearest = max(shared.values(), key=len)
        near = {p for p in found if shared[p] == nearest or p == f"{shared[p]}{tail}".lstrip("/")}
        spelled = {name.decode() for name in _FOLDER_NAME.findall(self.index.code(user))}
        return [p for p in found if p in near or posixpath.basename(p[: -len(tail)]) in spelled]

    @cached_property
    def _by_name(self) -> defaultdict[str, list[str]]:
        found = defaultdict(list)
        for path in self.index.code_files:
            found[posixpath.basename(path)].append(path)
        return found

    def _named_files(self, path: str) -> set[str]:
        """The project's files that this one names in a string, to patch or to run them."""
        code = self.index.code(path)
        dotted = (self.file_named(path, name.decode()) for name in set(_PATCHED_NAME.findall(code)))
        names = set(_SCRIPT_NAME.findall(code)) if b".py" in code else ()
        scripts = (self.scripts_named(path, name.decode()) for name in names)
        return {file for file, _ in dotted if file}.union(*scripts)

    def _users(self, path: str) -> frozenset[str]:
        """The files that run with this file's doubles."""
        if is_conftest(path):
            folder = posixpath.dirname(path)
            return frozenset(each for each in self.files if is_within(each, folder))
        importers = self.index.dependents(path)
        if self.has(path):
            importers = frozenset(filter(self.has, importers))
        return importers.union(*map(self.users, filter(is_conftest, importers)))

    def _loading(self, path: str) -> list[str]:
        """The tests that are in the file's part of the project, and may load it."""
        tests = filter(self.index.project_around(path).__contains__, self.files)
        return [test for test in tests if path in self.scope_of(test)]

    def _scope_of(self, path: str) -> frozenset[str]:
        """The files that may be loaded while this file's doubles are in place."""
        users = self.users(path)
        loaded = users.union(*map(self.conftests_of, users))
        named = map(self.named_files, filter(self.has, loaded))
        return frozenset[str]().union(*map(self.index.dependencies, loaded.union(*named)))


def suite_of(analysis: Analysis) -> Suite:
    return analysis.survey(Suite)


def unit_of(node: Node) -> Node:
    """A class is the unit of its decorators and bases only."""
    unit = node.module.root
    for inner in reversed([node, *node.ancestors()][:-1]):
        if unit.kind not in (Kind.MODULE, Kind.CLASS_DEF) or inner.field != "body":
            break
        unit = inner
    return unit


def parts_of(unit: Node) -> Iterator[Node]:
    has_members = unit.kind in (Kind.MODULE, Kind.CLASS_DEF)
    own = [kid for kid in unit.kids if kid.field != "body"] if has_members else [unit]
    return (node for each in own for node in each.walk())


def tests_in(analysis: Analysis, module: Module) -> dict[Node, frozenset[Node]]:
    """Each test, with the units that it may run. A file without tests counts as one."""
    suite = suite_of(analysis)
    others = analysis.index.modules(sorted(suite.supports_of(module.path)))
    members = [unit for each in dict.fromkeys([module, *others]) for unit in each.root.kids]
    by_name: dict[str, list[Node]] = defaultdict(list)
    for member in members:
        for name in _names_given_by(member):
            by_name[name].append(member)

    def closure(start: list[Node]) -> frozenset[Node]:
        found = list(dict.fromkeys([*start, *by_name[""]]))
        for unit in found:
            names = {node.name or string(node) for node in parts_of(unit)}
            needed = [each for name in filter(None, names) for each in by_name.get(name, ())]
            needed += filterfalse(_is_test, unit.all("body") if unit.kind is Kind.CLASS_DEF else ())
            found += set(needed).difference(found)
        return frozenset(found)

    tests = [node for node in module.root.walk(skip=FUNCTIONS) if _is_test(node)]
    if tests or is_conftest(module.path):
        return {test: closure([test, *filter(None, [owner_of(test)])]) for test in tests}
    is_used = bool(suite.users(module.path).intersection(suite.files) - {module.path})
    return {} if is_used else {module.root: closure(module.root.kids)}


def _is_test(node: Node) -> bool:
    return node.kind is Kind.FUNCTION_DEF and node.name.startswith("test") and not is_fixture(node)


def _names_given_by(statement: Node) -> list[str]:
    """The empty name stands for what runs without being asked for."""
    if _is_test(statement) or statement.kind in (Kind.IMPORT, Kind.IMPORT_FROM):
        return []
    if statement.name:
        marks = statement.decorators
        is_automatic = any(keyword(mark, "autouse") for mark in marks)
        is_set_up = statement.name.lower().startswith(("setup", "pytest_"))
        aliases = filter(None, (string(keyword(mark, "name")) for mark in marks))
        return [statement.name, *aliases, *[""] * (is_automatic or is_set_up)]
    targets = statement.targets
    return [node.name for each in targets for node in each.walk() if node.kind is Kind.NAME] or [""]


@dataclass
class Callers:
    functions: list[Node] = field(default_factory=list)
    units: set[Node] = field(default_factory=set)  # that call one of them, or hand one to a library
    open_files: set[str] = field(default_factory=set)  # once loaded, these may make the call
    is_unseen: bool = False  # one of the functions has callers that the project does not show

    @property
    def files(self) -> set[str]:
        return {unit.module.path for unit in self.units}


def callers_of(analysis: Analysis, call: ChatCall) -> Callers:
    """What the budget does not cover may be called from anywhere."""
    found = Callers()
    if not analysis.tracer.within_budget(lambda: _climb(analysis, call, found), otherwise=False):
        found.open_files.add(call.path)
    return found


def _climb(analysis: Analysis, call: ChatCall, found: Callers) -> bool:
    suite = suite_of(analysis)
    pending, seen = [call.node], set()
    while pending:
        site = pending.pop()
        frame, path = frame_of(site), site.module.path
        found.units.add(unit_of(site))
        if frame.kind not in FUNCTIONS:
            guards = (node["test"] for node in site.ancestors() if node.kind is Kind.IF)
            if not suite.has(path) and not any(spells(guard, "__main__") for guard in guards):
                found.open_files.add(path)
        elif frame not in seen and not (suite.has(path) and frame.name.startswith("test")):
            seen.add(frame)
            found.functions.append(frame)
            for caller in calls.callers(analysis.tracer, frame):
                if not isinstance(caller, Use):
                    pending.append(caller.call)
                    continue
                found.is_unseen = found.is_unseen or not suite.has(path)
                if caller.how is not UseKind.UNSEEN:
                    pending.append(caller.node)
    return True


def is_shown_to_run(analysis: Analysis, path: str, call: ChatCall) -> bool:
    """Whether code that has this file's doubles is seen to lead to the call."""
    suite, files = suite_of(analysis), analysis.once(callers_of, call).files
    return bool(files & suite.users(path)) or call.path in suite.named_files(path)


def may_run(analysis: Analysis, path: str, call: ChatCall) -> bool:
    scope = suite_of(analysis).scope_of(path)
    if call.path not in scope:
        return False
    is_open = bool(analysis.once(callers_of, call).open_files & scope)
    return is_open or is_shown_to_run(analysis, path, call)
