"""Fills the holes of a template, and gives its strings the owner's quotes.

code('$text or ""', text=<a if b else c>)  ->  (a if b else c) or ''
"""

import re
from functools import cache
from typing import Any

import libcst as cst

from migrator.rewrite import layout
from migrator.rewrite.edits import Code, Item, Template
from migrator.rewrite.transformers.editor import Editor, Line
from migrator.rewrite.transformers.rows import new_item
from migrator.rewrite.transformers.spacing import bare, enclosed
from migrator.syntax.tree import Node

_HOLE = "__hole_"


@cache
def parsed(source: str) -> cst.Module:
    return cst.parse_module(re.sub(r"\$(?=\w)", _HOLE, source))


def assemble(lines: list[Line]) -> tuple[list[cst.BaseStatement], list[cst.EmptyLine]]:
    """The statements, each under the comments above it, and the comments that are left."""
    statements: list[cst.BaseStatement] = []
    above: list[cst.EmptyLine] = []
    for line in lines:
        if isinstance(line, cst.EmptyLine):
            above.append(line)
        else:
            own = list(getattr(line, "leading_lines", ()))
            statements.append(line.with_changes(leading_lines=above + own) if above else line)
            above = []
    return statements, [line for line in above if line.comment]


def new_block(lines: list[Line], like: cst.BaseSuite) -> cst.IndentedBlock:
    """It opens with no blank line, and has `pass` if nothing else."""
    statements, footer = assemble(lines)
    if not statements:
        statements, footer = [cst.SimpleStatementLine([cst.Pass()], footer)], []
    above = list(getattr(statements[0], "leading_lines", ()))
    while above and not above[0].comment:
        above.pop(0)
        statements[0] = statements[0].with_changes(leading_lines=above)
    if isinstance(like, cst.IndentedBlock):
        return like.with_changes(body=statements, footer=[*footer, *like.footer])
    return cst.IndentedBlock(statements, footer=footer)


class Filler(cst.CSTTransformer):
    def __init__(self, editor: Editor, template: Template, at: Node) -> None:
        super().__init__()
        self.editor, self.at = editor, at
        self.holes = {_HOLE + name: filling for name, filling in template.holes}
        self.parents: list[cst.CSTNode | None] = [None]

    def statements(self, body: Any) -> list[Line]:
        found: list[Line] = []
        for statement in body:
            match statement:
                case cst.SimpleStatementLine(body=[cst.Expr(value=cst.Name(value=name))]) if (
                    name in self.holes
                ):
                    found += self.editor.lines(self.holes[name], self.at)
                case _:
                    found.append(statement.visit(self))
        return found

    def on_visit(self, node: cst.CSTNode) -> bool:
        self.parents.append(node)
        return not isinstance(node, cst.IndentedBlock) and self._items_in(node) is None

    def on_leave(self, original_node: Any, updated_node: Any) -> Any:
        self.parents.pop()
        parent = self.parents[-1]
        if parent and (items := self._items_in(original_node)) is not None:
            return cst.FlattenSentinel(self._items(items, parent))
        match updated_node:
            case cst.Name(value=name) if name in self.holes:
                return enclosed(self.editor.expression(self.holes[name], self.at), parent)
            case cst.Call(
                func=cst.Name(value="list"), args=[cst.Arg(value=cst.GeneratorExp() as it)]
            ):
                return cst.ListComp(it.elt, it.for_in)
            case cst.IndentedBlock():
                return new_block(self.statements(original_node.body), updated_node)
            case cst.SimpleString(value=text) if re.fullmatch(r'"[^"\']*"', text):
                return cst.SimpleString(text.replace('"', layout.quote_at(self.at)))
        return updated_node

    def _items_in(self, node: cst.CSTNode) -> tuple[Code, ...] | None:
        """Those that fill a hole between brackets."""
        match node:
            case cst.Arg(value=cst.Name(value=name)) | cst.Element(value=cst.Name(value=name)):
                filling = self.holes.get(name)
                return filling if isinstance(filling, tuple) else None
        return None

    def _items(self, items: tuple[Code, ...], parent: cst.CSTNode) -> list[Any]:
        made = [new_item(self.editor, item, parent, self.at) for item in items]
        if len(made) == 1 and not isinstance(items[0], Item) and isinstance(parent, cst.Call):
            value = made[0].value
            return [cst.Arg(bare(value))] if isinstance(value, cst.GeneratorExp) else made
        return made
