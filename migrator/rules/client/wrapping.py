"""What it means that a client's `create` is wrapped, and where the code that does it may be."""

from __future__ import annotations

from dataclasses import dataclass

from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.refusals import Refusal
from migrator.syntax.kinds import Kind
from migrator.syntax.tree import Module, Node


@dataclass(frozen=True)
class Wrapping:
    reason: Refusal
    is_certain: bool = False  # on every run it wraps Chat alone, so the bridge would stay there


def files_around(
    analysis: Analysis, user: str, word: str, pattern: str = r"\bWORD\b", also: str = ""
) -> list[Module]:
    """The files with this word, and any other, that may run in one program with `user`."""
    index = analysis.index
    paths = index.mentioning(word, index.neighbours(user), pattern)
    return modules_near(analysis, user, [p for p in paths if also.encode() in index.code(p)])


def modules_near(analysis: Analysis, user: str, paths: list[str]) -> list[Module]:
    index = analysis.index
    near = (
        path for path in paths if path in index.neighbours(user) and index.speaks_for(path, user)
    )
    return [module for module in map(index.module, near) if module]


def always_runs(analysis: Analysis, node: Node, user: str) -> bool:
    """Whether each program that the file `user` is part of runs this node as it starts."""
    if node.statement.parent.kind is not Kind.MODULE:
        return False
    index, path = analysis.index, node.module.path
    programs = {each for each in index.dependents(user) if index.speaks_for(each, user)}
    starts = [each for each in programs if programs.isdisjoint(index.importers_of(each))]
    return all(path in index.dependencies(start) for start in starts or [user])
