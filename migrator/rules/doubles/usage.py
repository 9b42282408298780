"""The token counts of a fake, which only change their names."""

from __future__ import annotations

from migrator.api.results import Shape, renamed
from migrator.rewrite import builders
from migrator.rules.doubles import makers
from migrator.rules.doubles.choices import unfit
from migrator.rules.doubles.heap import Heap
from migrator.rules.doubles.moves import Fake, Move, Moves, Obstacle
from migrator.rules.doubles.things import Thing, Things
from migrator.rules.shared.refusals import excerpt
from migrator.syntax.kinds import Kind
from migrator.syntax.tree import Node

_NAMES = renamed(Shape.USAGE)


def plan_usage(heap: Heap, moves: Moves, usages: Things) -> None:
    for mention in heap.mentions_of(usages):
        with moves.at(mention) as move:
            parent = mention.parent
            if parent.kind is Kind.ATTRIBUTE and parent.name in _NAMES:
                move.edits.append(builders.rename_attribute(parent, _NAMES[parent.name]))
            if Thing(mention) in usages and mention.kind is Kind.CALL:
                _plan_constructor(heap, mention, move)
    for usage in usages:
        for store in heap.stores.get(usage, ()):
            if store.step in _NAMES and store.site.kind not in (Kind.ARG, Kind.ATTRIBUTE):
                moves.refuse(Obstacle.REPLY, store.site, f"{excerpt(store.site)} sets a count.")
        if usage.node and usage.is_a(Kind.CLASS_DEF):
            moves.refuse(Obstacle.REPLY, usage.node, "This fake `usage` is a class.")


def _plan_constructor(heap: Heap, made: Node, move: Move) -> None:
    if not makers.is_made_by(made, *makers.MOCKS) and not heap.is_namespace(made):
        raise unfit(made)
    for argument in made.all("args"):
        if not argument.name:
            raise unfit(argument)
        if argument.name in _NAMES:
            move.edits.append(builders.rename_keyword(argument, _NAMES[argument.name]))
    move.fakes.append(Fake(made, frozenset([Thing(made)]), {}, is_usage=True))
