"""Which code each test runs. A unit is an outermost function, or a statement outside any."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, cached_property

from migrator.rules.doubles import files
from migrator.rules.doubles.heap import Heap
from migrator.syntax.kinds import Kind
from migrator.syntax.literals import string
from migrator.syntax.scopes import is_target
from migrator.syntax.tree import Node

_SET_UP = ("setup", "teardown", "asyncsetup", "asyncteardown", "pytest_")
_DEFINITIONS = (Kind.FUNCTION_DEF, Kind.CLASS_DEF)


def unit_of(node: Node) -> Node:
    """A class is the unit of its decorators and bases only."""
    unit = node.module.root
    for inner in reversed([node, *node.ancestors()][:-1]):
        if unit.kind not in (Kind.MODULE, Kind.CLASS_DEF) or inner.field != "body":
            break
        unit = inner
    return unit


class Units:
    def __init__(self, heap: Heap) -> None:
        self.heap, self.files = heap, heap.files
        self._needs = cache(lambda unit: frozenset(self._needed_by(unit)))

    @cached_property
    def runs(self) -> dict[Node, frozenset[Node]]:
        """The units behind each test. A module stands for what runs without being asked for."""
        tests = filter(files.is_test_function, self.files.nodes)
        roots = (module.root for module in self.files.modules.values())
        return {start: self.closure(start) for start in (*tests, *roots)}

    def closure(self, start: Node) -> frozenset[Node]:
        found = {start, *self._around(start)}
        pending = list(found)
        while pending:
            fresh = self._needs(pending.pop()) - found
            found |= fresh
            pending += fresh
        return frozenset(found)

    def _around(self, test: Node) -> Iterator[Node]:
        """What runs before a test that does not name it."""
        yield from self.files.automatic_fixtures(test)
        for statement in test.module.root.all("body"):
            if _is_set_up(statement) or not _only_defines(statement):
                yield statement
        for cls in (each for each in test.ancestors() if each.kind is Kind.CLASS_DEF):
            for member in self._family(cls):
                if _is_set_up(member) or member.kind not in _DEFINITIONS:
                    yield member
            yield from self.files.lineage(cls)

    def _family(self, cls: Node) -> Iterator[Node]:
        """The members of a class, of its bases, and of the subclasses that inherit its tests."""
        for other in self._classes:
            if cls in self.files.lineage(other) or other in self.files.lineage(cls):
                yield from other.all("body")

    @cached_property
    def _classes(self) -> list[Node]:
        return [node for node in self.files.nodes if node.kind is Kind.CLASS_DEF]

    def _needed_by(self, unit: Node) -> Iterator[Node]:
        if unit.kind is Kind.MODULE:
            return
        is_class = unit.kind is Kind.CLASS_DEF
        for part in unit.all("decorators") if is_class else [unit]:
            for node in part.walk():
                for definition in self._named_at(node, unit):
                    if definition.kind is Kind.CLASS_DEF and not _has_tests(definition):
                        yield from map(unit_of, definition.walk())
                    elif definition.kind not in (Kind.CLASS_DEF, Kind.MODULE):
                        yield unit_of(definition)

    def _named_at(self, node: Node, unit: Node) -> list[Node]:
        if node.kind is Kind.PARAM and node.parent is unit:
            return self.files.fixtures_named(node.name, unit)
        if node.kind is Kind.SIMPLE_STRING and node.parent.kind is Kind.ARG:
            is_request = node.parent.parent.kind is Kind.CALL and _requests(node.parent.parent)
            return self.files.fixtures_named(string(node) or "", unit) if is_request else []
        if node.kind is Kind.NAME and not is_target(node):
            is_imported = node.statement.kind is Kind.IMPORT_FROM
            return [] if is_imported else self.files.bindings(node)
        if node.kind is Kind.ATTRIBUTE and node.statement.kind is not Kind.IMPORT_FROM:
            modules = (
                thing.node for thing in self.heap.of(node["value"]) if thing.is_a(Kind.MODULE)
            )
            members = [m for root in modules if root for m in files.members_of(root, node.name)]
            code = (thing.node for thing in self.heap.of(node) if thing.is_a(Kind.FUNCTION_DEF))
            return [*members, *filter(None, code)]
        return []


def _requests(call: Node) -> bool:
    return call["func"].name in ("usefixtures", "getfixturevalue")


def _is_set_up(node: Node) -> bool:
    return node.kind is Kind.FUNCTION_DEF and node.name.lower().startswith(_SET_UP)


def _has_tests(cls: Node) -> bool:
    return any(map(files.is_test_function, cls.all("body")))


def _only_defines(statement: Node) -> bool:
    """Whether it matters only to the code that names what it binds."""
    if statement.kind is Kind.IF:  # a script's own way to run its tests
        return any(node.name == "__name__" for node in statement["test"].walk())
    targets = statement.all("targets") or statement.all("target")
    is_named = bool(targets) and all(
        t.kind is Kind.NAME and t.name != "pytestmark" for t in targets
    )
    is_started = is_named and any(node.name == "start" for node in statement.walk())
    return statement.kind in _DEFINITIONS or (is_named and not is_started)
