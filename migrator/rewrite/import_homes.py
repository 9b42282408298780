"""Where a new import goes: at the top of the file, unless the SDK may not be there to import."""

import sys
from functools import cached_property
from typing import NamedTuple

from migrator.rewrite import layout
from migrator.rewrite.edits import Edit, Replace, SetBody, Symbol
from migrator.syntax.literals import STRINGS
from migrator.syntax.tree import Kind, Module, Node
from migrator.trace.index import Index

SDK = "openai"
_DEFINITIONS = (Kind.FUNCTION_DEF, Kind.CLASS_DEF)


class Home(NamedTuple):
    statement: Node
    before: bool = False
    blank_lines: int = 0  # between that statement and the new imports


def source_of(statement: Node) -> str:
    if statement.kind is Kind.IMPORT:
        return statement["names"].imported
    return "." * statement.level + statement.source


def package_of(statement: Node) -> str:
    """Empty for a relative import."""
    return source_of(statement).partition(".")[0]


class Homes:
    def __init__(self, index: Index, module: Module, edits: list[Edit]) -> None:
        self._index, self._module = index, module
        rebuilding = (edit for edit in edits if isinstance(edit, Replace | SetBody))
        self._rebuilt = [edit.node for edit in rebuilding if edit.node.field == "body"]
        self._made: list[Node] = []  # the statements in functions that got imports above them

    def is_local(self, symbol: Symbol) -> bool:
        """Whether each use needs an import that runs only where the SDK is known to be there."""
        needs_sdk = symbol.module.partition(".")[0] == SDK
        return needs_sdk and symbol.beside is None and self._is_sdk_optional

    def of(self, symbol: Symbol, source: str, at: Node) -> Home:
        """`source` is how this file spells the symbol's module."""
        if self.is_local(symbol):
            return self._with_the_sdk(at)
        top = top_imports(at)
        if same := [n for n in top if n.kind is Kind.IMPORT_FROM and source_of(n) == source]:
            return Home(same[-1])
        if symbol.beside and layout.has_own_lines(symbol.beside):
            return Home(symbol.beside)
        return self._among(top, source, bool(symbol.name)) if top else self._at_the_top(at)

    def _among(self, top: list[Node], source: str, is_from: bool) -> Home:
        package = source.partition(".")[0]
        changes_path = any(node["value"].name == "sys" for node in self._module.dotted("path"))
        # Code among the first imports may install the SDK, set its variables or extend the path.
        body = self._module.root.kids
        code = next((node.start for node in body if node.kind in _DEFINITIONS), body[-1].end)
        header = [node for node in top if node.start < code] or top
        if package in sys.stdlib_module_names:
            kin = [node for node in header if package_of(node) in sys.stdlib_module_names]
            if not kin:
                return Home(top[0], before=True, blank_lines=1)
        else:
            kin = [node for node in top if package_of(node) == package in (SDK, "")]
        if not kin:
            last = top[-1] if changes_path else header[-1]
            is_own = bool(self._index.resolve(self._module.path, 0, package_of(last)))
            return Home(last, blank_lines=int(bool(package_of(last)) and not is_own))
        for node in reversed(kin):
            is_future = package_of(node) == "__future__"
            if is_future or (node.kind is Kind.IMPORT_FROM, source_of(node)) < (is_from, source):
                return Home(node, blank_lines=int(is_future))
        return Home(kin[0], before=True)

    def _at_the_top(self, at: Node) -> Home:
        """Of the file, or of the cell."""
        start = self._module.source.block(at.start)[0]
        first, *rest = (node for node in self._module.root.kids if node.start >= start)
        if first.kind is Kind.EXPR and first["value"].kind in STRINGS and not first.contains(at):
            first = rest[0]
        return Home(first, before=True, blank_lines=2 if first.kind in _DEFINITIONS else 1)

    def _with_the_sdk(self, at: Node) -> Home:
        for statement in filter(layout.has_own_lines, _sdk_imports(self._module)):
            owner = statement.parent
            is_guard = owner.kind is Kind.TRY and owner.parent.kind is Kind.MODULE
            is_only_sdk = set(owner.all("body")) <= set(_sdk_imports(self._module))
            if runs_before(statement, at) or (is_guard and is_only_sdk and owner.end < at.start):
                return Home(statement)
        home = next((each for each in self._made if runs_before(each, at)), None)
        if home is None:
            # As deep as can be: another branch may serve a user who has not installed the SDK.
            around = [n for n in (at, *at.ancestors()) if n.statement is n and n.field == "body"]
            home = next(filter(self._has_room_above, around), around[-1])
            self._made.append(home)
        return Home(home, before=True, blank_lines=1)

    def _has_room_above(self, statement: Node) -> bool:
        """An edit may repeat or leave out the statements within it."""
        around = (each for each in self._rebuilt if each is not statement)
        return layout.starts_line(statement) and not any(e.contains(statement) for e in around)

    @cached_property
    def _is_sdk_optional(self) -> bool:
        """Whether importing this module may have to work where the SDK is not installed."""
        if own := _sdk_imports(self._module):
            return not _has_one_at_the_top(own)
        index, path = self._index, self._module.path
        near = index.mentioning(SDK, index.neighbours(path) - {path}, r"\b(from|import) WORD\b")
        theirs = [_sdk_imports(other) for other in index.modules(near)]
        return any(theirs) and not any(map(_has_one_at_the_top, theirs))


def top_imports(at: Node) -> list[Node]:
    top = (node for node in at.module.imports if node.parent.kind is Kind.MODULE)
    return [node for node in top if node.end <= at.start and layout.has_own_lines(node)]


def runs_before(statement: Node, at: Node) -> bool:
    """Whether the node lies at or after this statement, within the statement's own block."""
    last = statement.parent.all(statement.field)[-1]
    return statement.parent.kind is not Kind.CLASS_DEF and statement.start <= at.start < last.end


def _sdk_imports(module: Module) -> list[Node]:
    own = (statement for statement in module.imports if package_of(statement) == SDK)
    return [statement for statement in own if not _is_for_checkers(statement)]


def _is_for_checkers(statement: Node) -> bool:
    tests = (outer["test"] for outer in statement.ancestors() if outer.kind is Kind.IF)
    return any(test.name == "TYPE_CHECKING" for test in tests)


def _has_one_at_the_top(imports: list[Node]) -> bool:
    return any(statement.parent.kind is Kind.MODULE for statement in imports)
