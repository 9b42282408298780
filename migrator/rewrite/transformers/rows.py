"""The items between a pair of brackets, each with the space before it and the comment after it.

LibCST keeps that space in the previous item's comma, so removing an item would take its
neighbour's line break and comment along.
"""

from dataclasses import dataclass, replace
from typing import Any

import libcst as cst

from migrator.rewrite import layout
from migrator.rewrite.edits import Append, Code, Insert, Item, Remove, Replace, Write
from migrator.rewrite.transformers.editor import Editor
from migrator.rewrite.transformers.spacing import enclosed
from migrator.syntax.tree import Node

Space = cst.BaseParenthesizableWhitespace
NO_SPACE, ONE_SPACE = cst.SimpleWhitespace(""), cst.SimpleWhitespace(" ")
_NO_COMMA = cst.MaybeSentinel.DEFAULT
# The fields of the items, of the opening bracket and of the closing one.
_FIELDS: dict[type, tuple[str, str, str]] = {
    cst.Call: ("args", "", ""),
    cst.Dict: ("elements", "lbrace", "rbrace"),
    cst.List: ("elements", "lbracket", "rbracket"),
    cst.Import: ("names", "", ""),
    cst.ImportFrom: ("names", "lpar", "rpar"),
}


def new_line(indent: str) -> cst.ParenthesizedWhitespace:
    return cst.ParenthesizedWhitespace(indent=True, last_line=cst.SimpleWhitespace(indent))


@dataclass(eq=False)
class Row:
    item: Any
    lead: Space
    comment: cst.TrailingWhitespace | None = None
    node: Node | None = None  # None if it is new

    @property
    def starts_line(self) -> bool:
        return isinstance(self.lead, cst.ParenthesizedWhitespace)

    @property
    def indent(self) -> str:
        lead = self.lead
        return lead.last_line.value if isinstance(lead, cst.ParenthesizedWhitespace) else ""


class Rows:
    def __init__(self, container: Any) -> None:
        self.container = container
        field, opener, closer = _FIELDS[type(container)]
        items = getattr(container, field)
        self.has_last_comma = bool(items) and isinstance(items[-1].comma, cst.Comma)
        space = getattr(container, "whitespace_before_args", NO_SPACE)
        space = getattr(getattr(container, opener, None), "whitespace_after", space)
        self.opening = previous = Row(None, NO_SPACE)  # only for its comment
        self.rows: list[Row] = []
        for item in items:
            self.rows.append(Row(item, _without_comment(space, previous)))
            previous = self.rows[-1]
            usual = NO_SPACE if item is items[-1] else ONE_SPACE
            space = getattr(item.comma, "whitespace_after", usual)
            if space.empty:
                space = getattr(item, "whitespace_after_arg", NO_SPACE)
        if space.empty:
            space = getattr(getattr(container, closer, None), "whitespace_before", NO_SPACE)
        self.closing = Row(None, _without_comment(space, previous))

    def tree(self) -> Any:
        field, opener, closer = _FIELDS[type(self.container)]
        rows = [self.opening, *self.rows, self.closing]
        first, *gaps = map(_gap, rows, rows[1:])
        has_bracket = bool(getattr(self.container, closer, None))
        items = []
        for row, gap in zip(self.rows, gaps, strict=True):
            is_last = row is self.rows[-1]
            after = NO_SPACE if is_last and has_bracket else gap
            has_comma = self.has_last_comma or not is_last
            comma: Any = row.item.comma if isinstance(row.item.comma, cst.Comma) else cst.Comma()
            comma = comma.with_changes(whitespace_after=after) if has_comma else _NO_COMMA
            item = row.item.with_changes(comma=comma)
            if isinstance(item, cst.Arg):
                item = item.with_changes(whitespace_after_arg=NO_SPACE if has_comma else after)
            items.append(item)
        changes: dict[str, Any] = {field: items}
        if isinstance(self.container, cst.Call):
            changes["whitespace_before_args"] = first
        elif has_bracket:
            last = gaps[-1] if gaps else NO_SPACE
            changes[opener] = getattr(self.container, opener).with_changes(whitespace_after=first)
            changes[closer] = getattr(self.container, closer).with_changes(whitespace_before=last)
        return self.container.with_changes(**changes)

    def following(self, row: Row) -> Row:
        return [*self.rows, self.closing][self.rows.index(row) + 1]

    def _lead_beside(self, row: Row) -> Space:
        """For a new neighbour: a line of its own, if this row has one."""
        after = self.following(row)
        ends_line = after.starts_line or after is self.closing
        if row.starts_line and ends_line and (len(self.rows) > 1 or self.has_last_comma):
            return row.lead.with_changes(empty_lines=())
        is_aligned = row is self.rows[0] and after.starts_line and after is not self.closing
        return after.lead.with_changes(empty_lines=()) if is_aligned else ONE_SPACE

    def insert(self, row: Row, items: list[Any], before: bool = False) -> list[Row]:
        lead, position = self._lead_beside(row), self.rows.index(row) + (not before)
        new = [Row(item, lead) for item in items]
        if new and before:
            new[0].lead, row.lead = row.lead, lead
        elif new and not new[0].starts_line:  # the comment stays at the end of the line
            new[-1].comment, row.comment = row.comment, None
        self.rows[position:position] = new
        return new

    def append(self, items: list[Any]) -> None:
        named = [row for row in self.rows if getattr(row.item, "star", "") != "**"] or self.rows
        if named:
            self.insert(named[-1], items)
        else:
            self.rows = [Row(item, ONE_SPACE if n else NO_SPACE) for n, item in enumerate(items)]

    def replace(self, row: Row, items: list[Any]) -> None:
        if not items:
            self.remove(row)
            return
        self.insert(row, items[:-1], before=True)
        row.item = items[-1]

    def remove(self, row: Row) -> None:
        """Its comments stay where it was, if the next row leaves a line for them."""
        after, position = self.following(row), self.rows.index(row)
        above = list(getattr(row.lead, "empty_lines", ()))
        if row.comment and position and not row.starts_line:
            self.rows[position - 1].comment = row.comment
        elif row.comment:
            space = cst.SimpleWhitespace(row.indent)
            above.append(cst.EmptyLine(whitespace=space, comment=row.comment.comment))
        if isinstance(after.lead, cst.ParenthesizedWhitespace) and (position or row.starts_line):
            after.lead = after.lead.with_changes(empty_lines=[*above, *after.lead.empty_lines])
        elif after is not self.closing and (row.starts_line or not position):
            after.lead = row.lead
        del self.rows[position]

    def one_to_a_line(self, indent: str, outer: str) -> None:
        self.rows = [r if r.starts_line else replace(r, lead=new_line(indent)) for r in self.rows]
        self.has_last_comma = True
        if not self.closing.starts_line:
            self.closing.lead = new_line(outer)


def _without_comment(space: Space, previous: Row) -> Space:
    if not isinstance(space, cst.ParenthesizedWhitespace) or not space.first_line.comment:
        return space
    previous.comment = space.first_line
    return space.with_changes(first_line=cst.TrailingWhitespace())


def _gap(row: Row, after: Row) -> Space:
    if row.comment and after.starts_line:
        return after.lead.with_changes(first_line=row.comment)
    return after.lead


def edited_rows(editor: Editor, original: Any, updated: Any) -> Rows:
    """With each item that is removed, replaced or added."""
    rows = Rows(updated)
    for row, old in zip(rows.rows, getattr(original, _FIELDS[type(original)][0]), strict=True):
        row.node = editor.node_of(old.value if isinstance(old, cst.Element) else old)

    def items(edit: Write) -> list[Any]:
        with editor.carrying_out(edit):
            new = edit.new if isinstance(edit.new, tuple) else (edit.new,)
            return [new_item(editor, each, original, edit.node) for each in new]

    for row in list(rows.rows):
        for insert in editor.due(row.node, Insert):
            rows.insert(row, items(insert), insert.before)
        if editor.due(row.node, Remove):
            rows.remove(row)
        for edit in editor.due(row.node, Replace)[:1]:
            if isinstance(edit.new, Item | tuple):
                rows.replace(row, items(edit))
    rows.append([i for edit in editor.due(editor.node_of(original), Append) for i in items(edit)])
    return rows


def new_item(editor: Editor, new: Code, container: Any, at: Node) -> Any:
    """An argument, an entry, an element or an imported name, spelled like its neighbours."""
    if isinstance(container, cst.ImportFrom):
        statement: Any = cst.parse_statement(f"from _ import {new}")
        return statement.body[0].names[0]
    key = new.key if isinstance(new, Item) else None
    value = enclosed(editor.expression(new.value if isinstance(new, Item) else new, at), None)
    if isinstance(container, cst.Call):
        if not key:
            return cst.Arg(value, star="" if key is None else "**")
        signs = [each.equal for each in container.args if isinstance(each.equal, cst.AssignEqual)]
        is_spaced = bool(signs) and not signs[-1].whitespace_before.empty
        equal = cst.AssignEqual() if is_spaced else cst.AssignEqual(NO_SPACE, NO_SPACE)
        return cst.Arg(value, cst.Name(key), equal)
    if key is None:
        return cst.Element(value)
    if not key:
        star = cst.StarredDictElement if isinstance(container, cst.Dict) else cst.StarredElement
        return star(enclosed(value, star(value)))
    quote = layout.quote_at(at)
    return cst.DictElement(cst.SimpleString(f"{quote}{key}{quote}"), value)
