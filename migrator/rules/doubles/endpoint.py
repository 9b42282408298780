"""Doubles of Chat's own method, test by test."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property

from migrator.rules.doubles.assertions import Assertions
from migrator.rules.doubles.callers import suite_of
from migrator.rules.doubles.changes import of_the_endpoint
from migrator.rules.doubles.clients import Clients
from migrator.rules.doubles.clusters import CHAT_WORDS, cluster_of, heap_of
from migrator.rules.doubles.heap import Heap
from migrator.rules.doubles.moves import Move, Moves, Obstacle
from migrator.rules.doubles.patching import Patch
from migrator.rules.doubles.replies import Replies
from migrator.rules.doubles.suite import is_conftest
from migrator.rules.doubles.things import Things
from migrator.rules.doubles.units import Units, unit_of
from migrator.rules.doubles.values import union
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.refusals import excerpt
from migrator.syntax.kinds import Kind
from migrator.syntax.tree import Node

_REPLACES = re.compile(rb"""completions(\.\w+)? *=[^=]|ompletions(\.\w+|, *)?["']""")


@dataclass(eq=False)
class Double:
    """All that one test does to fake the method."""

    test: Node
    units: frozenset[Node]
    moves: list[Move]
    heap: Heap

    @property
    def path(self) -> str:
        return self.test.module.path

    @cached_property
    def anchors(self) -> list[Node]:
        """Those in the test itself come first."""
        found = [anchor for move in self.moves for anchor in move.anchors]
        return sorted(found, key=lambda node: (unit_of(node) is not self.test, node.order))

    @cached_property
    def clients(self) -> Things:
        return union(self.heap.of(node) for move in self.moves for node in move.clients)

    @cached_property
    def patches(self) -> list[Patch]:
        """Those that put the fake client, or the fake method, in its place."""
        roots = {thing.root for thing in self.clients}
        own = (patch for patch in self.heap.patches if unit_of(patch.call) in self.units)
        return [
            patch
            for patch in own
            if any(map(patch.call.contains, self.anchors))
            or roots & self.heap.roots_below(self.heap.of(patch.call))
        ]


@dataclass(eq=False)
class Stage:
    """The doubles in one cluster of files."""

    heap: Heap
    methods: Things
    doubles: list[Double]


def may_fake(analysis: Analysis) -> list[str]:
    """The files that are worth parsing."""
    suite, code = analysis.once(suite_of), analysis.index.code
    spelling = analysis.containing(b"ompletions")
    found = {path for path in spelling if suite.has(path) or _REPLACES.search(code(path))}
    catching_all = filter(suite.has, analysis.containing(b"def __getattr__"))
    return sorted(found.union(path for path in catching_all if b"def create" in code(path)))


def stage_of(analysis: Analysis, path: str, adds_store: bool) -> Stage:
    return analysis.once(_stage, analysis.once(cluster_of, path, CHAT_WORDS), adds_store)


def _stage(analysis: Analysis, cluster: frozenset[str], adds_store: bool) -> Stage:
    heap, moves = analysis.once(heap_of, cluster), Moves()
    methods = Clients(analysis.finder, heap, moves).plan()
    if all(map(analysis.once(suite_of).has, cluster)):
        heap.record_arguments(methods)
        Assertions(heap, moves, of_the_endpoint(adds_store)).plan(methods)
        Replies(heap, moves).plan_answers(methods)
    else:
        _hold_the_program(moves)
    return Stage(heap, methods, _by_test(heap, moves))


def _hold_the_program(moves: Moves) -> None:
    """Outside the tests, a stand-in is part of what the program does."""
    for move in moves.by_unit.values():
        anchor = move.anchors[0]
        message = f"The program puts its own code in Chat's place, at {excerpt(anchor)}."
        move.obstacles = [Obstacle.PROGRAM.at(anchor, message)]


def _by_test(heap: Heap, moves: Moves) -> list[Double]:
    moving = {unit: move for unit, move in moves.by_unit.items() if move != Move()}
    if not moving:
        return []
    units = Units(heap)
    runs = {
        start: run
        for start, run in units.runs.items()
        if start.kind is not Kind.MODULE or is_conftest(start.module.path)
    }
    for unit in moving.keys() - set().union(*runs.values()):
        runs[unit] = units.closure(unit)
    found = []
    for start in sorted(runs, key=lambda node: node.order):
        own = [move for unit, move in moving.items() if unit in runs[start]]
        if own:
            found.append(Double(start, runs[start], own, heap))
    return found
