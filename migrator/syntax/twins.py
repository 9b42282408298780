"""Each node's twin in the file's LibCST tree, which is what the transformers change."""

from collections.abc import Sequence
from typing import Any

import libcst as cst

from migrator.source.reading import parse
from migrator.syntax.tree import Module, Node


class Disagreement(Exception):
    """Python's parser and LibCST read the file differently."""


class Twins:
    def __init__(self, module: Module, trees: Sequence[cst.Module] = ()) -> None:
        """A notebook has a tree for each cell."""
        self.module = module
        self.trees = trees or [parse(module.text[start:end]) for start, end in module.source.blocks]
        copy = Module(module.source, self.trees)
        if copy.outline() != module.outline():
            raise Disagreement
        pairs = zip(list(module.root.walk())[1:], list(copy.root.walk())[1:], strict=True)
        self._twins: dict[Node, cst.CSTNode] = {ours: copy.twins[its] for ours, its in pairs}
        self.nodes = {twin: node for node, twin in self._twins.items()}
        self._lines = copy.lines

    def of(self, node: Node) -> cst.CSTNode:
        return self._twins[node]

    def line_of(self, statement: Node) -> Any:
        """The statement with its comments. One that shares its line has none of its own."""
        twin = self._twins[statement]
        if isinstance(twin, cst.BaseSmallStatement):
            alone = twin.with_changes(semicolon=cst.MaybeSentinel.DEFAULT)
            return self._lines.get(twin) or cst.SimpleStatementLine([alone])
        return twin
