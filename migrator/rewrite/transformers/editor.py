"""What the transformers share: which edits are due at a node, and how new code is built."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import libcst as cst

from migrator.rewrite.edits import Code, Edit, Flatten, Remove, Replace, Symbol, wraps
from migrator.syntax.tree import Node
from migrator.syntax.twins import Twins

E = TypeVar("E", bound=Edit)
Names = Callable[[Symbol, Node], str]  # how the file spells a symbol that is used at a node
Line = cst.BaseStatement | cst.EmptyLine

# `StatementTransformer` walks these itself.
_BLOCKS = (cst.Module, cst.IndentedBlock, cst.SimpleStatementSuite)


class Conflict(Exception):
    """The edits do not fit together, or do not fit their place."""


class Editor(cst.CSTTransformer, ABC):
    def __init__(self, twins: Twins, edits: Iterable[Edit], names: Names) -> None:
        super().__init__()
        self.twins, self.names = twins, names
        self._due: dict[Node, list[Edit]] = {}
        self.touched: set[Node] = set()  # the nodes that have an edit at or below them
        self._add(edits)

    @abstractmethod
    def expression(self, new: Code, at: Node) -> cst.BaseExpression:
        """The code as an expression, quoted and indented for the place of `at`."""

    @abstractmethod
    def lines(self, new: Code, at: Node) -> list[Line]:
        """The code as statements, with the comments between them."""

    def due(self, node: Node | None, kind: type[E]) -> list[E]:
        edits = self._due.get(node, ()) if node else ()
        return [edit for edit in edits if isinstance(edit, kind)]

    def node_of(self, tree: cst.CSTNode) -> Node | None:
        return self.twins.nodes.get(tree)

    def edited(self, node: Node) -> Any:
        """The node's LibCST twin, with the edits that are due in it."""
        return self.twins.of(node).visit(self)

    @contextmanager
    def adding(self, edits: Iterable[Edit]) -> Iterator[None]:
        """For the edits of one copy. They come before the others."""
        before = self._due, self.touched
        self._due, self.touched = dict(self._due), set(self.touched)
        self._add(edits)
        yield
        self._due, self.touched = before

    @contextmanager
    def carrying_out(self, edit: Edit) -> Iterator[None]:
        """So that an edit whose new code holds the old is not carried out again inside it."""
        before = self._due[edit.node]
        self._due[edit.node] = [other for other in before if other is not edit]
        yield
        self._due[edit.node] = before

    def _add(self, edits: Iterable[Edit]) -> None:
        own: dict[Node, list[Edit]] = {}
        for edit in sorted(dict.fromkeys(edits), key=lambda edit: not wraps(edit)):
            own.setdefault(edit.node, []).append(edit)
        for node, its_edits in own.items():
            self._due[node] = its_edits + self._due.get(node, [])
            self.touched.update((node, *node.ancestors()))

    def on_visit(self, node: cst.CSTNode) -> bool:
        own = self.node_of(node)
        if own is None:
            return not isinstance(node, _BLOCKS)
        is_gone = any(isinstance(e, Replace | Remove | Flatten) for e in self._due.get(own, ()))
        return own in self.touched and not is_gone

    def on_leave(self, original_node: Any, updated_node: Any) -> Any:
        own = self.node_of(original_node)
        if own is not None and own not in self.touched:
            return original_node
        return super().on_leave(original_node, updated_node)
