"""The LibCST transformers that carry out edits. Each is named for what it changes.

They share one walk of the tree, since edits nest: a new statement holds an old call, whose
keywords change, and one of those holds a read of another result.
"""

from collections.abc import Iterable

import libcst as cst

from migrator.rewrite.edits import Edit
from migrator.rewrite.transformers.calls import CallTransformer
from migrator.rewrite.transformers.editor import Conflict, Names
from migrator.rewrite.transformers.imports import ImportTransformer
from migrator.rewrite.transformers.long_lines import LongLineTransformer
from migrator.rewrite.transformers.messages import MessageTransformer
from migrator.rewrite.transformers.reads import ReadTransformer
from migrator.rewrite.transformers.statements import StatementTransformer
from migrator.syntax.twins import Twins

__all__ = ["Conflict", "transform"]


class _Transformer(
    CallTransformer, MessageTransformer, ImportTransformer, StatementTransformer, ReadTransformer
):
    """All of them at once."""


def transform(twins: Twins, edits: Iterable[Edit], names: Names) -> list[cst.Module]:
    """The new tree of the file, or of each of a notebook's cells."""
    transformer = _Transformer(twins, edits, names)
    try:
        trees = [tree.visit(transformer) for tree in twins.trees]
        return [tree.visit(LongLineTransformer(twins, tree)) for tree in trees]
    except cst.CSTValidationError as error:
        raise Conflict from error
