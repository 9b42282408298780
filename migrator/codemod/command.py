"""The transformer: it plans when it enters a module, and swaps statements as it leaves them."""

from __future__ import annotations

from typing import Any

import libcst as cst
from libcst.codemod import CodemodContext, VisitorBasedCodemodCommand

from migrator.codemod.one_file import migrate
from migrator.codemod.statements import Changes, compare
from migrator.report.words import printable


class ChatToResponses(VisitorBasedCodemodCommand):
    """Rewrites the flows that need no edit in another file, and warns of the rest.

    It plans on the tree that it is given, so it can follow another transformer. The project's
    other files, and its configuration, are read from disk.
    """

    DESCRIPTION = "Moves calls from OpenAI Chat Completions to the Responses API."

    def __init__(self, context: CodemodContext) -> None:
        super().__init__(context)
        self._new: cst.Module | None = None
        self._changes = Changes()

    def visit_Module(self, node: cst.Module) -> bool:
        self._new, self._changes = None, Changes()
        code, warnings = migrate(self.context.filename, node.bytes)
        for warning in warnings:
            self.warn(printable(warning))
        if code is None:
            return False
        self._new = cst.parse_module(code, node.config_for_parsing)
        self._changes = compare(node, self._new)
        return True

    def on_visit(self, node: cst.CSTNode) -> bool:
        return super().on_visit(node) and node not in self._changes.closed

    def on_leave(self, original_node: Any, updated_node: Any) -> Any:
        statements = self._changes.replacements.get(original_node)
        if statements is None:
            return super().on_leave(original_node, updated_node)
        return cst.FlattenSentinel(updated_node if s is original_node else s for s in statements)

    def leave_Module(self, original_node: cst.Module, updated_node: cst.Module) -> cst.Module:
        if self._new is None:
            return updated_node
        result = updated_node.with_changes(header=self._new.header, footer=self._new.footer)
        # An earlier transformer may have put one node in two places, of which only one changes.
        return result if result.code == self._new.code else self._new
