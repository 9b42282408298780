"""A set of test files that are read together, and how their names and fixtures resolve."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from migrator.rules.doubles.suite import Suite
from migrator.syntax.kinds import Kind
from migrator.syntax.literals import constant, dotted_name, keyword, string
from migrator.syntax.scopes import variable, variable_in
from migrator.syntax.tree import Node


class Files:
    def __init__(self, suite: Suite, paths: frozenset[str]) -> None:
        self.suite, self.index = suite, suite.index
        parsed = filter(None, map(self.index.module, sorted(paths)))
        self.modules = {module.path: module for module in parsed}
        self.nodes = [node for module in self.modules.values() for node in module.root.walk()]

    def bindings(self, read: Node) -> list[Node]:
        """What a name means. An import from one of these files is followed."""
        found = variable(read).bindings_at(read) or self._starred(read)
        return [target for binding in found for target in self._imported(binding) or [binding]]

    def _imported(self, alias: Node) -> list[Node]:
        if alias.kind is not Kind.IMPORT_ALIAS:
            return []
        if alias.parent.kind is Kind.IMPORT:
            return self._roots(alias, 0, alias.imported)
        source, level = source_of(alias.parent), alias.parent.level
        homes = self._roots(alias, level, source)
        members = [each for root in homes for each in members_of(root, alias.imported)]
        return members or self._roots(alias, level, f"{source}.{alias.imported}".strip("."))

    def _starred(self, read: Node) -> list[Node]:
        stars = (node for node in read.module.imports if node.kids[-1].kind is Kind.IMPORT_STAR)
        roots = (root for star in stars for root in self._roots(star, star.level, source_of(star)))
        return [each for root in roots for each in members_of(root, read.name)]

    def _roots(self, at: Node, level: int, dotted: str) -> list[Node]:
        paths = map(self.index.file_of, self.index.resolve(at.module.path, level, dotted))
        return [self.modules[path].root for path in paths if path in self.modules]

    def lineage(self, cls: Node) -> list[Node]:
        """The class and its ancestors in these files."""
        found = [cls]
        for each in found:
            for base in (base["value"] for base in each.all("bases")):
                named = self.bindings(base) if base.kind is Kind.NAME else []
                found += [n for n in named if n.kind is Kind.CLASS_DEF and n not in found]
        return found

    @cached_property
    def _fixtures(self) -> dict[str, list[Node]]:
        found: dict[str, list[Node]] = {}
        for function in filter(is_fixture, self.nodes):
            name = string(_fixture_option(function, "name")) or function.name
            found.setdefault(name, []).append(function)
        return found

    def fixtures_named(self, name: str, user: Node) -> list[Node]:
        """The nearest one. If none is in sight, a plugin or an import may bring any."""
        named = [each for each in self._fixtures.get(name, []) if each is not user]
        for scope in self._scopes(user):
            if nearest := [each for each in named if each.parent is scope]:
                return nearest
        return named

    def automatic_fixtures(self, user: Node) -> Iterator[Node]:
        scopes = list(self._scopes(user))
        for fixture in (each for named in self._fixtures.values() for each in named):
            if fixture.parent in scopes and is_automatic(fixture):
                yield fixture

    def _scopes(self, user: Node) -> Iterator[Node]:
        for cls in user.ancestors():
            if cls.kind is Kind.CLASS_DEF:
                yield from self.lineage(cls)
        yield user.module.root
        conftests = self.suite.conftests_of(user.module.path)
        yield from (self.modules[path].root for path in conftests if path in self.modules)


def members_of(scope: Node, name: str) -> list[Node]:
    found = variable_in(scope, name) if name.isidentifier() else None
    return found.bindings if found else []


def source_of(statement: Node) -> str:
    module = statement.get("module")
    return dotted_name(module) if module else ""


def is_test_function(node: Node) -> bool:
    is_outermost = node.enclosing(Kind.FUNCTION_DEF) is None
    is_named = node.kind is Kind.FUNCTION_DEF and node.name.startswith("test")
    return is_named and is_outermost and not is_fixture(node)


def decorator_names(function: Node) -> list[str]:
    decorators = (each["decorator"] for each in function.all("decorators"))
    return [(each.get("func") or each).name for each in decorators]


def is_fixture(node: Node) -> bool:
    return node.kind is Kind.FUNCTION_DEF and "fixture" in decorator_names(node)


def is_automatic(fixture: Node) -> bool:
    autouse = _fixture_option(fixture, "autouse")
    return autouse is not None and constant(autouse) is not False


def _fixture_option(function: Node, name: str) -> Node | None:
    options = (keyword(each["decorator"], name) for each in function.all("decorators"))
    return next(filter(None, options), None)
