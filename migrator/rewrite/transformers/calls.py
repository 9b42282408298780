"""The call and its keywords.

create(messages=m, max_tokens=50, n=1)  ->  create(input=m, max_output_tokens=50, store=False)
"""

from copy import copy

import libcst as cst

from migrator.rewrite import layout
from migrator.rewrite.edits import Gather, Rename
from migrator.rewrite.transformers.editor import Editor
from migrator.rewrite.transformers.rows import Rows, edited_rows, new_item
from migrator.rewrite.transformers.spacing import printed, shifted


class CallTransformer(Editor):
    def leave_Arg(self, original_node: cst.Arg, updated_node: cst.Arg) -> cst.Arg:
        for edit in self.due(self.node_of(original_node), Rename):
            return updated_node.with_changes(keyword=cst.Name(str(edit.name)))
        return updated_node

    def leave_Call(self, original_node: cst.Call, updated_node: cst.Call) -> cst.Call:
        rows = edited_rows(self, original_node, updated_node)
        for edit in self.due(self.node_of(original_node), Gather):
            self._gather(rows, edit)
        return self._realigned(rows.tree(), original_node)

    def _gather(self, outer: Rows, edit: Gather) -> None:
        gathered = [row for row in outer.rows if row.node in edit.arguments]
        inner = Rows(cst.Call(self.expression(edit.new, edit.node)))
        own = [new_item(self, each, inner.container, edit.node) for each in edit.first]
        has_lines = any("\n" in printed(row.item.value) or row.comment for row in gathered)
        indent = outer.rows[0].indent
        if outer.rows[0].starts_line and (has_lines or len(gathered) + len(own) > 2):
            inner.rows = [copy(row) for row in gathered]
            inner.insert(inner.rows[0], own, before=True)
            inner.one_to_a_line(indent, outer.closing.indent)
            call = shifted(inner.tree(), outer.closing.indent, indent)
        else:
            inner.append([*own, *(row.item for row in gathered)])
            call = inner.tree()
        outer.insert(outer.rows[-1], [cst.Arg(call, star="**")])
        for row in gathered:
            row.comment = None
            row.lead = row.lead.with_changes(empty_lines=()) if row.starts_line else row.lead
            outer.remove(row)

    def _realigned(self, call: cst.Call, original: cst.Call) -> cst.Call:
        """Arguments that are aligned under the first follow it, when the callee's name changes."""
        node, rows = self.node_of(original), Rows(original).rows
        hanging = next((row for row in rows if row.starts_line), None)
        if node is None or hanging is None or not layout.is_aligned(node):
            return call
        old, new = (len(printed(each.func).rpartition("\n")[2]) for each in (original, call))
        indent = " " * (len(hanging.indent) + new - old)
        return call.with_changes(args=[shifted(each, hanging.indent, indent) for each in call.args])
