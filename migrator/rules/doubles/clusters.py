"""Which test files must be read together, since they share a fixture or a helper that fakes."""

from __future__ import annotations

from migrator.rules.doubles.callers import suite_of
from migrator.rules.doubles.files import Files
from migrator.rules.doubles.heap import Heap
from migrator.rules.shared.analysis import Analysis
from migrator.syntax.kinds import Kind
from migrator.syntax.literals import string
from migrator.syntax.tree import Module, Node

CHAT_WORDS = ("completions", "Completions", "choices")


def cluster_of(analysis: Analysis, path: str, words: tuple[str, ...]) -> frozenset[str]:
    """A file, what it may use, and the users of whatever there spells one of these words."""
    suite, index = analysis.once(suite_of), analysis.index
    if not suite.has(path):
        return frozenset([path])
    found = [path]
    for each in found:
        near = suite.supports_of(each)
        others = set(filter(suite.has, suite.users(each))) - {each}
        module = index.module(each) if others else None
        for name in _faking_names(module, words) if module else ():
            near.update(index.mentioning(name, others))
        found += sorted(near.difference(found))
    return frozenset(found)


def heap_of(analysis: Analysis, cluster: frozenset[str]) -> Heap:
    return Heap(Files(analysis.once(suite_of), cluster))


def _faking_names(module: Module, words: tuple[str, ...]) -> set[str]:
    """The top-level names whose code spells one of the words, or uses a name that does."""
    spelled = {statement: _words_in(statement) for statement in module.root.all("body")}
    names: set[str] = set()
    while fresh := [each for each, own in spelled.items() if own & names.union(words)]:
        for statement in fresh:
            del spelled[statement]
            names.update(_names_bound_by(statement))
    return names


def _words_in(statement: Node) -> set[str]:
    texts = (node.name or string(node) or "" for node in statement.walk())
    return {word for text in texts for word in text.split(".")}


def _names_bound_by(statement: Node) -> list[str]:
    """A fixture may be given another name in its decorator."""
    options = (node for each in statement.all("decorators") for node in each.walk())
    aliases = [string(node["value"]) for node in options if node.kind is Kind.ARG]
    names = [statement.name, *(target.name for target in statement.all("targets")), *aliases]
    return [name for name in names if name and name.isidentifier()]
