"""Whether a test would notice that a literal has changed."""

from __future__ import annotations

from migrator.rules.shared.analysis import Analysis
from migrator.source.test_files import is_test
from migrator.syntax.kinds import Kind
from migrator.syntax.literals import string
from migrator.syntax.tree import Node


def assertion_of(analysis: Analysis, literal: Node) -> Node | None:
    """An assertion with the same text, in a test that can reach the literal's file."""
    text, index = string(literal), analysis.index
    paths = filter(is_test, analysis.containing(text.encode())) if text else ()
    near = (path for path in paths if path in index.dependents(literal.module.path))
    for module in filter(None, map(index.module, near)):
        for node in module.strings:
            if string(node) == text and _is_expected(node):
                return node.statement
    return None


def _is_expected(node: Node) -> bool:
    """Compared with something, rather than handed to the code under test."""
    around = (each for each in node.ancestors() if each.kind in (Kind.CALL, Kind.COMPARISON))
    nearest = next(around, None)
    if nearest is None:
        return False
    return nearest.kind is Kind.COMPARISON or nearest["func"].name.startswith(("assert", "call"))
