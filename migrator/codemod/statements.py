"""Which statements of a tree must be replaced to give it another tree's code."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import cast

import libcst as cst

Statements = Sequence[cst.BaseStatement]


@dataclass
class Changes:
    # A statement that only gains a neighbour is among its own replacements.
    replacements: dict[cst.CSTNode, list[cst.BaseStatement]] = field(default_factory=dict)
    closed: set[cst.CSTNode] = field(default_factory=set)  # nothing inside these is replaced


def compare(old: cst.Module, new: cst.Module) -> Changes:
    changes = Changes()
    _compare(old, old.body, new.body, changes)
    return changes


def _compare(module: cst.Module, old: Statements, new: Statements, changes: Changes) -> bool:
    """Whether anything differs."""
    olds, news = ([_Shell(module, statement) for statement in body] for body in (old, new))
    matcher = SequenceMatcher(None, [s.code for s in olds], [s.code for s in news], autojunk=False)
    differs = False
    for kind, start, end, new_start, new_end in matcher.get_opcodes():
        added = list(new[new_start:new_end])
        if kind == "equal":
            for one, other in zip(olds[start:end], news[new_start:new_end], strict=True):
                blocks = zip(one.blocks, other.blocks, strict=False)
                inside = [_compare(module, a.body, b.body, changes) for a, b in blocks]
                if any(inside):
                    differs = True
                else:
                    changes.closed.add(one.statement)
            continue
        differs = True
        if kind != "insert":
            changes.closed.update(old[start:end])
            changes.replacements.update({statement: [] for statement in old[start:end]})
            changes.replacements[old[start]] = added
        elif start:
            changes.replacements.setdefault(old[start - 1], [old[start - 1]]).extend(added)
        elif old:
            changes.replacements[old[0]] = [*added, old[0]]
    return differs


class _Shell(cst.CSTTransformer):
    """A statement's own code, and apart from it the blocks that it holds."""

    def __init__(self, module: cst.Module, statement: cst.BaseStatement) -> None:
        self.statement = statement
        self.blocks: list[cst.IndentedBlock] = []
        is_compound = isinstance(statement, cst.BaseCompoundStatement)
        hollow = statement.visit(self) if is_compound else statement
        self.code = module.code_for_node(cast(cst.CSTNode, hollow))

    def visit_IndentedBlock(self, node: cst.IndentedBlock) -> bool:
        self.blocks.append(node)
        return False

    def leave_IndentedBlock(
        self, original_node: cst.IndentedBlock, updated_node: cst.IndentedBlock
    ) -> cst.IndentedBlock:
        return updated_node.with_changes(body=())
