"""Opens the brackets of a statement that an edit grew past the owner's line length.

reply = create(model=m, input=q, store=False)  ->  reply = create(
                                                       model=m, input=q, store=False
                                                   )
"""

import re
from typing import Any

import libcst as cst
from libcst.metadata import MetadataWrapper, PositionProvider

from migrator.rewrite.transformers.rows import Rows, new_line
from migrator.rewrite.transformers.spacing import bare, printed
from migrator.syntax.twins import Twins

_USUAL_LIMITS = (88, 100, 120)
_MAX_OPENINGS = 8
_PRAGMA = re.compile(r"#\s*(noqa|type:|pyright:|pylint:|nosec)")  # it covers its own line alone


class LongLineTransformer(cst.CSTTransformer):
    def __init__(self, twins: Twins, tree: cst.Module) -> None:
        super().__init__()
        self.twins, self.tree = twins, tree
        longest = max(map(len, twins.module.text.split("\n")))
        self.room = next((limit for limit in _USUAL_LIMITS if longest <= limit), longest)

    def on_visit(self, node: cst.CSTNode) -> bool:
        if isinstance(node, cst.IndentedBlock):
            self.room -= len(node.indent or self.tree.default_indent)
        is_leaf = isinstance(node, cst.SimpleStatementLine | cst.BaseExpression)
        return not is_leaf and node not in self.twins.nodes

    def on_leave(self, original_node: Any, updated_node: Any) -> Any:
        if isinstance(original_node, cst.IndentedBlock):
            self.room += len(original_node.indent or self.tree.default_indent)
        if isinstance(original_node, cst.If | cst.While) and original_node not in self.twins.nodes:
            return updated_node.with_changes(test=self._condition(updated_node.test))
        if not isinstance(original_node, cst.SimpleStatementLine):
            return updated_node
        is_new = any(part not in self.twins.nodes for part in original_node.body)
        for _ in range(_MAX_OPENINGS if is_new else 0):
            if (opened := self._opened(updated_node)) is None:
                break
            updated_node = opened
        return updated_node

    def _condition(self, test: cst.BaseExpression) -> cst.BaseExpression:
        text, inner = printed(test), new_line(self.tree.default_indent)
        is_new = isinstance(test, cst.BooleanOperation) and test not in self.twins.nodes
        if not is_new or "\n" in text or len(f"elif {text}:") <= self.room:
            return test

        def broken(part: cst.BaseExpression) -> cst.BaseExpression:
            if not isinstance(part, cst.BooleanOperation) or part.lpar:
                return part
            operator = part.operator.with_changes(whitespace_before=inner)
            return part.with_changes(left=broken(part.left), operator=operator)

        brackets = {"lpar": [cst.LeftParen(inner)], "rpar": [cst.RightParen(new_line(""))]}
        return broken(bare(test)).with_changes(**brackets)

    def _opened(self, statement: Any) -> Any:
        lines = cst.Module([statement]).code.split("\n")
        long = [n for n, line in enumerate(lines, 1) if len(line.partition("  #")[0]) > self.room]
        if not long or any(_PRAGMA.search(lines[number - 1]) for number in long):
            return None
        alone = MetadataWrapper(cst.Module([statement]))  # a copy, in which no node stands twice
        places, statement = alone.resolve(PositionProvider), alone.module.body[0]
        strings = [at for node, at in places.items() if isinstance(node, cst.FormattedString)]
        for number in long:
            line, widths = lines[number - 1], dict[Any, int]()
            indent = line[: len(line) - len(line.lstrip())]
            for node in (n for n in places if isinstance(n, cst.Call | cst.Dict | cst.List)):
                rows, at = Rows(node), places[node]
                on_line = {places[row.item.value].end.line for row in rows.rows} == {number}
                if on_line and len(rows.rows) > 1 and at.start.line < number < at.end.line:
                    rows.one_to_a_line(indent, rows.closing.indent)
                    return statement.deep_replace(node, rows.tree())
                is_quoted = any(s.start.column < at.start.column < s.end.column for s in strings)
                if on_line and at.start.line == at.end.line and not is_quoted:
                    widths[node] = at.end.column - places[rows.rows[0].item].start.column
            for whole in (n for n in places if isinstance(n, cst.ListComp | cst.GeneratorExp)):
                at, start = places[whole], len(indent)
                is_alone = isinstance(whole, cst.ListComp) or at.start.column == start
                if is_alone and at.start.line == at.end.line == number and not strings:
                    widths[whole] = at.end.column - at.start.column
            if widths:
                widest = max(widths, key=widths.__getitem__)
                return statement.deep_replace(widest, self._open(widest, indent))
        return None

    def _open(self, node: Any, outer: str) -> Any:
        inner = outer + self.tree.default_indent
        if isinstance(node, cst.GeneratorExp):
            return _one_clause_to_a_line(node, outer)
        if isinstance(node, cst.ListComp):
            if len(inner + printed(node)) > self.room:
                node = _one_clause_to_a_line(node, inner)
            opening, closing = new_line(inner), new_line(outer)
            return node.with_changes(
                lbracket=cst.LeftSquareBracket(opening), rbracket=cst.RightSquareBracket(closing)
            )
        rows = Rows(node)
        if isinstance(node, cst.Call):
            rows.rows[0].lead, rows.closing.lead = new_line(inner), new_line(outer)
        else:
            rows.one_to_a_line(inner, outer)
        return rows.tree()


def _one_clause_to_a_line(whole: Any, indent: str) -> Any:
    ifs = [each.with_changes(whitespace_before=new_line(indent)) for each in whole.for_in.ifs]
    for_in = whole.for_in.with_changes(whitespace_before=new_line(indent), ifs=ifs)
    return whole.with_changes(for_in=for_in)
