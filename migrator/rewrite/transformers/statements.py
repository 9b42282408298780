"""Statements and their blocks. A comment whose code goes stays, on a line of its own.

choice = response.choices[0]  # the only one      # the only one
print(choice.message.content)                 ->  print(response.output_text)
"""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import libcst as cst

from migrator.rewrite import edits
from migrator.rewrite.transformers.editor import Conflict, Editor, Line
from migrator.rewrite.transformers.spacing import printed
from migrator.rewrite.transformers.templates import Filler, assemble, new_block, parsed
from migrator.syntax.tree import Node


class StatementTransformer(Editor):
    _headless: Node | None = None  # the statement whose leading comments are already written

    def lines(self, new: edits.Code, at: Node) -> list[Line]:
        match new:
            case tuple():
                return [line for each in new for line in self.lines(each, at)]
            case Node():
                return self._statement(new)
            case edits.Copy():
                with self.adding(new.edits):
                    return self._statement(new.node)
            case "":
                return [cst.EmptyLine(indent=False)]
            case str() | edits.Template():
                template = edits.Template(new) if isinstance(new, str) else new
                return Filler(self, template, at).statements(parsed(template.source).body)
        raise Conflict

    def _statement(self, node: Node) -> list[Line]:
        """One statement, on lines of its own, after the edits of it and in it."""
        line = self.twins.line_of(node)
        above: list[Line] = [] if node is self._headless else list(line.leading_lines)
        due = [
            *self.due(node, edits.Insert),
            *self.due(node, edits.Remove),
            *self.due(node, edits.Replace),
        ]
        if not due:
            if node not in self.touched and node is not self._headless:
                return [line]
            new = self.edited(node)
            if isinstance(line, cst.SimpleStatementLine):
                new = line.with_changes(body=[new.with_changes(semicolon=line.body[0].semicolon)])
            lines = [new.with_changes(leading_lines=())]
            # The statements of a definition keep their own comments, and to print it is slow.
            is_whole = node.name and all(k.field == "body" for k in node.kids if k in self.touched)
            return above + (lines if is_whole else _with_comments(lines, [line]))
        edit, headless, self._headless = due[0], self._headless, node
        with self.carrying_out(edit):
            made = self.lines(edit.new, node) if isinstance(edit, edits.Write) else []
            own = self._statement(node) if isinstance(edit, edits.Insert) else []
        self._headless = headless
        if isinstance(edit, edits.Replace) and edit.last is None:
            made = _without_repeats(made)
        if not isinstance(edit, edits.Insert):
            return above + _with_comments(made, [self.twins.line_of(n) for n in _run(edit)])
        if edit.before and isinstance(made[-1], cst.EmptyLine):  # a paragraph of its own
            blank = _blank_start(above)
            return blank + made + above[len(blank) :] + own
        return above + (made + own if edit.before else own + made)

    def _block(self, body: Sequence[Any]) -> list[Line]:
        found: list[Line] = []
        replaced: set[Node] = set()
        for statement in body:
            is_simple = isinstance(statement, cst.SimpleStatementLine)
            parts = statement.body if is_simple else [statement]
            nodes = [self.twins.nodes[part] for part in parts]
            if replaced.issuperset(nodes):
                continue
            if self.touched.isdisjoint(nodes):
                new = [statement]
            elif len(nodes) > 1:
                joined = statement.with_changes(body=self._joined(nodes))
                new = _with_comments([joined], [statement])
            else:
                replaced.update(n for edit in self.due(nodes[0], edits.Replace) for n in _run(edit))
                new = self._statement(nodes[0])
            # Where a statement went, the space above it and the space below it are one.
            lead = new if new and isinstance(new[0], cst.EmptyLine) else _leading(new)
            for _ in _blank_start(found[::-1])[: len(_blank_start(lead))]:
                found.pop()
            found += new
        return found

    def _joined(self, nodes: list[Node]) -> list[Any]:
        """For statements that share a line."""
        parts: list[Any] = []
        for node in nodes:
            old: Any = self.twins.of(node)
            for line in self._statement(node):
                if isinstance(line, cst.SimpleStatementLine):
                    parts += line.body
                elif not isinstance(line, cst.EmptyLine):
                    raise Conflict
            parts[-1:] = [part.with_changes(semicolon=old.semicolon) for part in parts[-1:]]
        return parts or [cst.Pass()]

    def _new_body(self, block: Any) -> cst.IndentedBlock | None:
        """What takes the place of a whole block, if anything does."""
        first = block.body[0]
        first = first.body[0] if isinstance(first, cst.SimpleStatementLine) else first
        for edit in self.due(self.twins.nodes[first].parent, edits.SetBody):
            with self.carrying_out(edit):
                new = new_block(self.lines(edit.new, edit.node), block)
            return new if edit.keeps_comment else new.with_changes(header=cst.TrailingWhitespace())
        return None

    def leave_Module(self, original_node: cst.Module, updated_node: cst.Module) -> cst.Module:
        body, footer = assemble(self._block(original_node.body))
        above = _leading(body)
        if not original_node.header and (blank := _blank_start(above)):
            body[0] = body[0].with_changes(leading_lines=above[len(blank) :])
        return original_node.with_changes(body=body, footer=[*footer, *original_node.footer])

    def leave_IndentedBlock(
        self, original_node: cst.IndentedBlock, updated_node: cst.IndentedBlock
    ) -> cst.IndentedBlock:
        if block := self._new_body(original_node):
            return block
        body, footer = assemble(lines := self._block(original_node.body))
        if not body or not _blank_start(_leading(original_node.body)):
            return new_block(lines, original_node)
        return original_node.with_changes(body=body, footer=[*footer, *original_node.footer])

    def leave_SimpleStatementSuite(
        self, original_node: cst.SimpleStatementSuite, updated_node: cst.SimpleStatementSuite
    ) -> cst.BaseSuite:
        if block := self._new_body(original_node):
            return block
        nodes = [self.twins.nodes[part] for part in original_node.body]
        return original_node.with_changes(body=self._joined(nodes))

    def leave_If(self, original_node: cst.If, updated_node: cst.If) -> cst.If:
        old = original_node.orelse
        node = self.node_of(old) if old else None
        if self.due(node, edits.Remove):
            return updated_node.with_changes(orelse=None)
        for edit in self.due(node, edits.Replace):
            with self.carrying_out(edit):
                block = new_block(self.lines(edit.new, edit.node), cst.IndentedBlock(()))
            is_elif = isinstance(old, cst.If) and [type(each) for each in block.body] == [cst.If]
            return updated_node.with_changes(orelse=block.body[0] if is_elif else cst.Else(block))
        return updated_node


def _run(edit: edits.Edit) -> list[Node]:
    """The statements that an edit takes away."""
    if not isinstance(edit, edits.Replace) or edit.last is None:
        return [edit.node]
    block = edit.node.parent.all("body")
    return block[block.index(edit.node) : block.index(edit.last) + 1]


def _leading(lines: Sequence[Any]) -> list[Line]:
    return list(lines[0].leading_lines) if lines else []


def _blank_start(lines: list[Line]) -> list[Line]:
    return list(takewhile(lambda n: isinstance(n, cst.EmptyLine) and not n.comment, lines))


def _without_repeats(lines: list[Line]) -> list[Line]:
    """A comment that moved with its code to another statement needs no line of its own."""
    code = "".join(printed(line) for line in lines if not isinstance(line, cst.EmptyLine))
    alone = (line for line in lines if isinstance(line, cst.EmptyLine))
    repeated = [line for line in alone if line.comment and line.comment.value in code]
    return [line for line in lines if line not in repeated]


def _with_comments(new: list[Line], old: list[Any]) -> list[Line]:
    """The new lines, under each comment of the old ones that they lack."""
    old = [old[0].with_changes(leading_lines=()), *old[1:]]
    code = "".join(map(printed, new))
    if all(text in code for each in old for text in re.findall("#.*", printed(each))):
        return new  # without a walk, which is slow
    lost = [comment for each in old for comment in _comments(each) if comment.value not in code]
    tail = getattr(old[-1], "trailing_whitespace", None)
    last = new[-1] if new else None
    if tail and tail.comment in lost and isinstance(last, cst.SimpleStatementLine):
        lost.remove(tail.comment)
        new = [*new[:-1], last.with_changes(trailing_whitespace=tail)]
    return [*(cst.EmptyLine(comment=comment) for comment in lost), *new]


def _comments(tree: cst.CSTNode) -> list[cst.Comment]:
    own = [tree] if isinstance(tree, cst.Comment) else []
    return own + [comment for child in tree.children for comment in _comments(child)]
