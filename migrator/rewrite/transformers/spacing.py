"""Parentheses and hanging indentation, for an expression that goes to another place."""

from enum import IntEnum
from typing import Any, TypeVar

import libcst as cst

from migrator.rewrite import layout
from migrator.syntax.tree import Node

T = TypeVar("T", bound=cst.CSTNode)


class Precedence(IntEnum):
    ENCLOSED = 0  # such as a tuple, which nearly every place needs in parentheses
    CONDITIONAL = 1
    OR = 2
    AND = 3
    NOT = 4
    COMPARISON = 5
    ARITHMETIC = 6
    ATOM = 7


_OPERATORS: dict[type, Precedence] = {
    cst.Or: Precedence.OR,
    cst.And: Precedence.AND,
    cst.Not: Precedence.NOT,
}
_OWN: dict[type, Precedence] = {
    **dict.fromkeys((cst.Tuple, cst.GeneratorExp, cst.NamedExpr, cst.Yield), Precedence.ENCLOSED),
    **dict.fromkeys((cst.IfExp, cst.Lambda), Precedence.CONDITIONAL),
    **dict.fromkeys((cst.BinaryOperation, cst.UnaryOperation, cst.Await), Precedence.ARITHMETIC),
    cst.Comparison: Precedence.COMPARISON,
}
_NEEDED: dict[type, Precedence] = {
    **dict.fromkeys((cst.Attribute, cst.Call, cst.Subscript, cst.Await), Precedence.ATOM),
    **dict.fromkeys((cst.BinaryOperation, cst.UnaryOperation), Precedence.ATOM),
    **dict.fromkeys((cst.Comparison, cst.ComparisonTarget), Precedence.ARITHMETIC),
    **dict.fromkeys((cst.StarredElement, cst.StarredDictElement), Precedence.ARITHMETIC),
    **dict.fromkeys((cst.IfExp, cst.CompIf, cst.CompFor), Precedence.OR),
}


def printed(tree: cst.CSTNode) -> str:
    return cst.Module(()).code_for_node(tree)


def precedence(tree: cst.CSTNode) -> Precedence:
    return _by_operator(tree) or _OWN.get(type(tree), Precedence.ATOM)


def _by_operator(tree: cst.CSTNode | None) -> Precedence | None:
    return _OPERATORS.get(type(getattr(tree, "operator", None)))


def bare(tree: cst.BaseExpression) -> cst.BaseExpression:
    return tree.with_changes(lpar=(), rpar=()) if tree.lpar else tree


def enclosed(tree: cst.BaseExpression, parent: cst.CSTNode | None) -> cst.BaseExpression:
    """In parentheses, if it needs them as an operand of `parent`."""
    needed = _by_operator(parent) or _NEEDED.get(type(parent), Precedence.CONDITIONAL)
    is_loose = isinstance(parent, cst.BaseSmallStatement | cst.If) and _has_loose_lines(tree)
    if isinstance(parent, cst.If) and isinstance(tree, cst.NamedExpr) and not is_loose:
        return tree
    if tree.lpar or (precedence(tree) >= needed and not is_loose):
        return tree
    return tree.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])


def _has_loose_lines(tree: cst.BaseExpression) -> bool:
    """Whether it spans lines only by the brackets that were around it."""
    try:
        return "\n" in printed(tree) and not cst.parse_expression(printed(tree))
    except cst.ParserSyntaxError:
        return True


def hang(node: Node, *, bare: bool = False) -> str:
    """How far the node's line is indented beyond its statement."""
    return layout.indent_of(node, bare=bare).removeprefix(layout.indent_of(node.statement))


def shifted(tree: T, old: str, new: str) -> T:
    """With its lines after the first moved from one hanging indentation to another."""
    return tree if old == new else cst.ensure_type(tree.visit(_Shift(old, new)), type(tree))


class _Shift(cst.CSTTransformer):
    def __init__(self, old: str, new: str) -> None:
        super().__init__()
        self.old, self.new = old, new

    def on_leave(self, original_node: Any, updated_node: Any) -> Any:
        match updated_node:
            case cst.ParenthesizedWhitespace(indent=True, last_line=space):
                return updated_node.with_changes(last_line=self._moved(space))
            case cst.EmptyLine(indent=True, comment=cst.Comment(), whitespace=space):
                return updated_node.with_changes(whitespace=self._moved(space))
        return updated_node

    def _moved(self, space: cst.SimpleWhitespace) -> cst.SimpleWhitespace:
        if not space.value.startswith(self.old):
            return space
        return cst.SimpleWhitespace(self.new + space.value.removeprefix(self.old))
