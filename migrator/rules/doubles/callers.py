"""Which code each test runs, and which code leads to a call.

A unit is an outermost function, or a statement outside any.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import filterfalse

from migrator.rules.doubles.suite import is_conftest, suite_of
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.finder import ChatCall
from migrator.syntax.literals import keyword, spells, string
from migrator.syntax.scopes import frame_of
from migrator.syntax.tree import FUNCTIONS, Kind, Module, Node
from migrator.trace.shared import calls
from migrator.trace.shared.injection import is_fixture
from migrator.trace.values import Use, UseKind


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
    suite = analysis.once(suite_of)
    others = filter(None, map(analysis.index.module, sorted(suite.supports_of(module.path))))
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
        return {test: closure([test, *filter(_is_class, [test.parent])]) for test in tests}
    is_used = bool(suite.users(module.path).intersection(suite.files) - {module.path})
    return {} if is_used else {module.root: closure(module.root.kids)}


def _is_test(node: Node) -> bool:
    return node.kind is Kind.FUNCTION_DEF and node.name.startswith("test") and not is_fixture(node)


def _is_class(node: Node) -> bool:
    return node.kind is Kind.CLASS_DEF


def _names_given_by(statement: Node) -> list[str]:
    """The empty name stands for what runs without being asked for."""
    if _is_test(statement) or statement.kind in (Kind.IMPORT, Kind.IMPORT_FROM):
        return []
    if statement.name:
        marks = [each["decorator"] for each in statement.all("decorators")]
        is_automatic = any(keyword(mark, "autouse") for mark in marks)
        is_set_up = statement.name.lower().startswith(("setup", "pytest_"))
        aliases = filter(None, (string(keyword(mark, "name")) for mark in marks))
        return [statement.name, *aliases, *[""] * (is_automatic or is_set_up)]
    targets = statement.all("targets") or statement.all("target")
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
        found.open_files.add(call.node.module.path)
    return found


def _climb(analysis: Analysis, call: ChatCall, found: Callers) -> bool:
    suite = analysis.once(suite_of)
    pending, seen = [call.node], set()
    while pending:
        site = pending.pop()
        frame, path = frame_of(site), site.module.path
        found.units.add(unit_of(site))
        if frame.kind not in FUNCTIONS:
            if not suite.has(path) and not _is_for_scripts(site):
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


def _is_for_scripts(site: Node) -> bool:
    guards = (node["test"] for node in site.ancestors() if node.kind is Kind.IF)
    return any(spells(guard, "__main__") for guard in guards)


def is_shown_to_run(analysis: Analysis, path: str, call: ChatCall) -> bool:
    """Whether code that has this file's doubles is seen to lead to the call."""
    suite, files = analysis.once(suite_of), analysis.once(callers_of, call).files
    return bool(files & suite.users(path)) or call.node.module.path in suite.named_files(path)


def may_run(analysis: Analysis, path: str, call: ChatCall) -> bool:
    scope = analysis.once(suite_of).scope_of(path)
    if call.node.module.path not in scope:
        return False
    is_open = bool(analysis.once(callers_of, call).open_files & scope)
    return is_open or is_shown_to_run(analysis, path, call)
