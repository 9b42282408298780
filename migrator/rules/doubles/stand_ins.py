"""Finds what tests put in the place of a function, or a constant, of the project."""

from __future__ import annotations

from collections.abc import Iterator

from migrator.rules.doubles.heap import Heap
from migrator.rules.doubles.targets import real_values
from migrator.rules.doubles.things import Thing, Things
from migrator.rules.shared.analysis import Analysis
from migrator.syntax.kinds import FUNCTIONS, Kind
from migrator.syntax.tree import Node
from migrator.trace.shared import calls
from migrator.trace.values import Use

_DATA = (Kind.DICT, Kind.LIST, Kind.TUPLE)


def names_of(analysis: Analysis, function: Node) -> tuple[str, ...]:
    """Its own, and those under which it is imported."""
    if function.kind is not Kind.FUNCTION_DEF:
        return (function.name,)
    callers = calls.callers(analysis.tracer, function)
    spelled = (each.call["func"] for each in callers if not isinstance(each, Use))
    aliases = (node for name in spelled for node in name.module.named(name.name))
    renamed = (
        n.name for n in aliases if n.kind is Kind.IMPORT_ALIAS and n.imported == function.name
    )
    is_constructor = function.name == "__init__"
    return tuple(sorted({function.parent.name if is_constructor else function.name, *renamed}))


def mocks_of(
    analysis: Analysis, heap: Heap, function: Node, names: tuple[str, ...]
) -> dict[bool, Things]:
    """What stands in for a function: for sure, and by its name alone."""
    found: dict[bool, set[Thing]] = {}
    own = [function, function.parent, *function.statement.all("value")]
    for place, mocks, at in _places(heap, names):
        real = real_values(analysis, heap, place, at)
        is_shown = any(each.node in own for each in real)
        is_another = bool(real) and all(each.node.kind in FUNCTIONS for each in real)
        if is_shown or not is_another:
            found.setdefault(is_shown, set()).update(mocks)
    sure = found.get(True, set())
    return {shown: frozenset(each if shown else each - sure) for shown, each in found.items()}


def _places(heap: Heap, names: tuple[str, ...]) -> Iterator[tuple[Thing, Things, Node]]:
    for owner, stores in list(heap.stores.items()):
        for store in stores:
            if store.step in names and not owner.is_a(Kind.CLASS_DEF):
                mocks = (t for t in heap.of(store.value) if heap.is_understood(t) or t.is_a(*_DATA))
                yield owner.child(store.step), frozenset(mocks), store.site
    for thing, mentions in heap.mentions.items():
        if thing.path and thing.path[-1] in names and heap.is_understood(thing):
            yield thing, frozenset([thing]), mentions[0]
