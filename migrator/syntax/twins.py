"""Each node's twin in the file's LibCST tree, which is what the transformers change."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import libcst as cst

from migrator.source.reading import parse
from migrator.syntax.from_libcst import outline
from migrator.syntax.tree import Module, Node


class Disagreement(Exception):
    """Python's parser and LibCST read the file differently."""


class Twins:
    def __init__(self, module: Module, trees: Sequence[cst.Module] = ()) -> None:
        """A notebook has a tree for each cell."""
        self.module = module
        self.trees = trees or [parse(module.text[start:end]) for start, end in module.source.blocks]
        parts = [part for tree in self.trees for part in outline(tree)]
        nodes = list(module.root.walk())[1:]
        if [(part.kind, part.field) for part in parts] != [(n.kind, n.field) for n in nodes]:
            raise Disagreement
        self._parts = dict(zip(nodes, parts, strict=True))
        self.nodes = {part.tree: node for node, part in self._parts.items()}

    def of(self, node: Node) -> Any:
        return self._parts[node].tree

    def line_of(self, statement: Node) -> Any:
        """The statement with its comments. One that shares its line has none of its own."""
        twin, holder = self.of(statement), self._parts[statement].holder
        if not isinstance(twin, cst.BaseSmallStatement):
            return twin
        if isinstance(holder, cst.SimpleStatementLine) and len(holder.body) == 1:
            return holder
        return cst.SimpleStatementLine([twin.with_changes(semicolon=cst.MaybeSentinel.DEFAULT)])


twins_of = lru_cache(maxsize=8)(Twins)  # LibCST's trees are several times the size of ours
