"""Where a new import goes: at the top of the file, unless the SDK may not be there to import."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from functools import cached_property

from migrator.rewrite import layout
from migrator.rewrite.edits import Replace, Symbol
from migrator.rewrite.import_blocks import Block, block_of, package_of, source_of
from migrator.syntax.kinds import Kind
from migrator.syntax.literals import STRINGS
from migrator.syntax.tree import Module, Node
from migrator.trace.index import Index

SDK = "openai"
_DEFINITIONS = (Kind.FUNCTION_DEF, Kind.CLASS_DEF)

Home = Block | Node  # a run of imports to join, or the statement that a new run goes above


class Homes:
    def __init__(self, index: Index, module: Module, edits: Sequence[Replace]) -> None:
        self._index, self._module, self._edits = index, module, edits
        self._made: list[Node] = []  # the statements in functions that got a run above them

    def is_local(self, symbol: Symbol) -> bool:
        """Whether each use needs an import that runs only where the SDK is known to be there."""
        needs_sdk = symbol.module.partition(".")[0] == SDK
        return needs_sdk and symbol.beside is None and self._is_sdk_optional

    def of(self, symbol: Symbol, source: str, at: int) -> Home:
        """For a use at the offset `at`. `source` is how this file spells the symbol's module."""
        if self.is_local(symbol):
            return self._with_the_sdk(at)
        top = top_imports(self._module, at)
        same = [n for n in top if n.kind is Kind.IMPORT_FROM and source_of(n) == source]
        if same:
            return block_of(same[-1])
        if symbol.beside and (block := block_of(symbol.beside)):
            return block
        return block_of(self._neighbour(source, top)) if top else self._first_statement(at)

    def _neighbour(self, source: str, top: list[Node]) -> Node:
        package = source.partition(".")[0]
        if package in sys.stdlib_module_names:
            return top[0]
        changes_path = any(node["value"].name == "sys" for node in self._module.dotted("path"))
        sdk = [node for node in top if package_of(node) == SDK]
        if sdk and (package == SDK or not changes_path):
            return sdk[0]
        # Code among the first imports may install the SDK, set its variables or extend the path.
        body = self._module.root.kids
        code = next((node.start for node in body if node.kind in _DEFINITIONS), body[-1].end)
        header = [node for node in top if node.start < code]
        return top[-1] if changes_path or not header else header[-1]

    def _first_statement(self, at: int) -> Node:
        """In the file, or in the cell."""
        start = self._module.source.block(at)[0]
        body = [node for node in self._module.root.kids if node.start >= start]
        is_docstring = body[0].kind is Kind.EXPR and body[0]["value"].kind in STRINGS
        code = body[1:] if is_docstring and body[0].end <= at else body
        return next(
            n for n in code if n.kind is not Kind.IMPORT_FROM or source_of(n) != "__future__"
        )

    def _with_the_sdk(self, at: int) -> Home:
        for statement in _sdk_imports(self._module):
            block, owner = block_of(statement), statement.parent
            is_guard = owner.kind is Kind.TRY and owner.parent.kind is Kind.MODULE
            is_only_sdk = block == tuple(owner.all("body")) and {*map(package_of, block)} == {SDK}
            if block and (
                runs_before(statement, at) or (is_guard and is_only_sdk and owner.end < at)
            ):
                return block
        if earlier := next((home for home in self._made if runs_before(home, at)), None):
            return earlier
        # As deep as can be: another branch may serve a user who has not installed the SDK.
        around = layout.statements_around(self._module, at, at + 1)
        upwards = (
            earlier
            for statement in reversed(around)
            for earlier in reversed(statement.parent.all("body"))
            if earlier.start <= statement.start
        )
        self._made.append(next(filter(self._has_room_above, upwards), around[0]))
        return self._made[-1]

    def _has_room_above(self, statement: Node) -> bool:
        """An edit may repeat or leave out the text within it."""
        start = layout.line_start(self._module, statement.start)
        is_within_edit = any(edit.start < start < edit.end for edit in self._edits)
        return layout.starts_line(statement) and not is_within_edit

    @cached_property
    def _is_sdk_optional(self) -> bool:
        """Whether importing this module may have to work where the SDK is not installed."""
        if own := _sdk_imports(self._module):
            return not _has_one_at_the_top(own)
        index, path = self._index, self._module.path
        near = index.mentioning(SDK, index.neighbours(path) - {path}, r"\b(from|import) WORD\b")
        lazy = False
        for other in filter(None, map(index.module, near)):
            theirs = _sdk_imports(other)
            if _has_one_at_the_top(theirs):
                return False
            lazy = lazy or bool(theirs)
        return lazy


def top_imports(module: Module, before: int) -> list[Node]:
    top = (node for node in module.imports if node.parent.kind is Kind.MODULE)
    return [node for node in top if node.end <= before and layout.has_own_lines(node)]


def runs_before(statement: Node, at: int) -> bool:
    """Whether the offset lies at or after this statement, within the statement's own block."""
    last = statement.parent.all(statement.field)[-1]
    return statement.parent.kind is not Kind.CLASS_DEF and statement.start <= at < last.end


def _sdk_imports(module: Module) -> list[Node]:
    own = (statement for statement in module.imports if package_of(statement) == SDK)
    return [statement for statement in own if not _is_for_checkers(statement)]


def _is_for_checkers(statement: Node) -> bool:
    tests = (outer["test"] for outer in statement.ancestors() if outer.kind is Kind.IF)
    return any(test.name == "TYPE_CHECKING" for test in tests)


def _has_one_at_the_top(imports: list[Node]) -> bool:
    return any(statement.parent.kind is Kind.MODULE for statement in imports)
