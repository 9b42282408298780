"""Reads of a result, and every other expression.

response.choices[0].message.content  ->  response.output_text
"""

import re
from typing import Any, cast

import libcst as cst

from migrator.rewrite import layout
from migrator.rewrite.edits import Code, Copy, Item, Remove, Rename, Replace, Symbol, Template
from migrator.rewrite.transformers import spacing
from migrator.rewrite.transformers.editor import Conflict, Editor
from migrator.rewrite.transformers.templates import Filler, parsed
from migrator.syntax.tree import Node


class ReadTransformer(Editor):
    def expression(self, new: Code, at: Node) -> cst.BaseExpression:
        match new:
            case Node():
                return self._moved(new, at)
            case Copy():
                with self.adding(new.edits):
                    return self._moved(new.node, at)
            case Symbol():
                return cst.parse_expression(self.names(new, at))
            case str() | Template():
                template = Template(new) if isinstance(new, str) else new
                line: Any = parsed(f"({template.source})").body[0]
                filled: Any = spacing.bare(line.body[0].value).visit(Filler(self, template, at))
                return cast(cst.BaseExpression, filled)
        raise Conflict

    def _moved(self, node: Node, at: Node) -> cst.BaseExpression:
        """Parentheses stay only where they let it span lines. Its new place adds what it needs."""
        tree: cst.BaseExpression = self.edited(node)
        is_own = spacing.precedence(tree) is spacing.Precedence.ENCLOSED
        if not is_own and (node is at or "\n" not in spacing.printed(tree)):
            tree = spacing.bare(tree)
        return spacing.shifted(
            tree, spacing.hang(node, bare=not tree.lpar), spacing.hang(at, bare=True)
        )

    def on_leave(self, original_node: Any, updated_node: Any) -> Any:
        is_expression = isinstance(original_node, cst.BaseExpression)
        for edit in self.due(self.node_of(original_node), Replace) if is_expression else ():
            if isinstance(edit.new, Item | tuple):  # the list around it takes these
                return original_node
            with self.carrying_out(edit):
                return self._in_place(self.expression(edit.new, edit.node), edit.node)
        return super().on_leave(original_node, updated_node)

    def _in_place(self, new: cst.BaseExpression, node: Node) -> cst.BaseExpression:
        old: Any = self.twins.of(node)
        was_needed = spacing.precedence(old) < spacing.Precedence.ATOM or "\n" in node.text
        is_needless = was_needed and "\n" not in spacing.printed(new) and layout.stands_apart(node)
        if old.lpar and not new.lpar and not is_needless and spacing.precedence(old):
            return new.with_changes(lpar=old.lpar, rpar=old.rpar)
        if type(new) is type(old) and not old.lpar and not spacing.precedence(old):
            return new  # such as a tuple, in a place that takes a bare one
        return spacing.enclosed(new, None if node.field == "slice" else self.twins.of(node.parent))

    def leave_Attribute(
        self, original_node: cst.Attribute, updated_node: cst.Attribute
    ) -> cst.Attribute:
        for edit in self.due(self.node_of(original_node), Rename):
            return updated_node.with_changes(attr=cst.Name(str(edit.name)))
        return updated_node

    def leave_SimpleString(self, original_node: Any, updated_node: Any) -> Any:
        text = updated_node.value
        for edit in self.due(self.node_of(original_node), Rename):
            name = edit.name if isinstance(edit.name, str) else self.names(edit.name, edit.node)
            text = re.sub(rf"\b{re.escape(edit.word)}\b", name, text)
        return updated_node.with_changes(value=text)

    leave_FormattedStringText = leave_SimpleString

    def leave_CompFor(self, original_node: cst.CompFor, updated_node: cst.CompFor) -> cst.CompFor:
        tests = zip(original_node.ifs, updated_node.ifs, strict=True)
        kept = [new for old, new in tests if not self.due(self.node_of(old), Remove)]
        return updated_node.with_changes(ifs=kept)
