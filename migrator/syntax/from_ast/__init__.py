"""Copies Python's own tree into the nodes that `from_libcst` gives, in a fraction of the time."""

import ast

from migrator.syntax.from_ast.cursor import Unfamiliar
from migrator.syntax.from_ast.statements import Statements
from migrator.syntax.tree import Kind, Module, Node

__all__ = ["Unfamiliar", "copy_tree"]


def copy_tree(tree: ast.Module, module: Module) -> Node:
    walk = Statements(module, module.text)
    root = walk.open(Kind.MODULE, None, "", 0)
    walk.each(tree.body, root, "body")
    return walk.close(root)
