"""Messages, tools and formats: the dicts and lists of a request.

{"type": "function", "function": {"name": n}}  ->  {"type": "function", "name": n}
"""

import libcst as cst

from migrator.rewrite.edits import Flatten
from migrator.rewrite.transformers.editor import Editor
from migrator.rewrite.transformers.rows import Row, Rows, edited_rows, new_item, new_line
from migrator.rewrite.transformers.spacing import shifted


class MessageTransformer(Editor):
    def leave_List(self, original_node: cst.List, updated_node: cst.List) -> cst.List:
        tree: cst.List = edited_rows(self, original_node, updated_node).tree()
        return tree

    def leave_Dict(self, original_node: cst.Dict, updated_node: cst.Dict) -> cst.Dict:
        rows = edited_rows(self, original_node, updated_node)
        for row in list(rows.rows):
            for edit in self.due(row.node, Flatten):
                inner = Rows(self.edited(edit.node["value"]))
                more = edit.new if isinstance(edit.new, tuple) else (edit.new,)
                inner.append([new_item(self, each, original_node, edit.node) for each in more])
                _flatten(rows, row, inner)
        tree: cst.Dict = rows.tree()
        return tree


def _flatten(outer: Rows, site: Row, inner: Rows) -> None:
    first, last = inner.rows[0], inner.rows[-1]
    is_tall, indent = first.starts_line, first.indent
    if site.starts_line:
        for row in inner.rows:
            if is_tall:
                row.item, row.lead = (shifted(e, indent, site.indent) for e in (row.item, row.lead))
            elif outer.following(site).starts_line:
                row.lead = new_line(site.indent)
        above = [*getattr(site.lead, "empty_lines", ()), *getattr(first.lead, "empty_lines", ())]
        first.lead = site.lead.with_changes(empty_lines=above)
    elif not is_tall:
        first.lead = site.lead
    elif site is outer.rows[-1]:
        outer.closing, outer.has_last_comma = inner.closing, inner.has_last_comma
    last.comment = last.comment or site.comment
    position = outer.rows.index(site)
    outer.rows[position : position + 1] = inner.rows
