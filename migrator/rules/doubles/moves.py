"""What must change in each unit of the tests when the calls that it fakes are rewritten."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import StrEnum

from migrator.rewrite.edits import Edit, extent, span
from migrator.rewrite.items import lower
from migrator.rewrite.render import Renderer
from migrator.rules.doubles.things import Things
from migrator.rules.doubles.units import unit_of
from migrator.rules.shared.refusals import Refusal
from migrator.syntax.tree import Node


class Obstacle(StrEnum):
    """The subjects of `test-double`. Each has its own advice."""

    REPLY = "reply"
    IMPOSSIBLE = "impossible reply"
    INCOMPLETE = "incomplete reply"
    SHARED = "shared"
    OUTPUT = "output"
    INPUT = "input"
    CLIENT = "client"
    ASSERTION = "assertion"
    HTTP = "http"
    PROGRAM = "program"

    def at(self, node: Node, message: str) -> Refusal:
        return Refusal("test-double", node, message, subject=self.value)


@dataclass(frozen=True)
class Fake:
    """One statement's share of a fake reply."""

    anchor: Node
    replies: Things
    leaves: dict[str, Node]  # of its choice and its message, by name
    is_usage: bool = False


@dataclass(frozen=True)
class Look:
    """A test looks at the messages that were sent: at the part that `steps` lead to."""

    at: Node
    steps: tuple[str, ...] = ()
    is_count: bool = False


@dataclass
class Move:
    anchors: list[Node] = field(default_factory=list)  # where the method is named or replaced
    clients: list[Node] = field(default_factory=list)  # the expressions that give a fake client
    edits: list[Edit] = field(default_factory=list)
    obstacles: list[Refusal] = field(default_factory=list)
    fakes: list[Fake] = field(default_factory=list)
    handed_over: list[Fake] = field(default_factory=list)  # to code outside the tests
    looks: list[Look] = field(default_factory=list)
    keywords: dict[str, Node] = field(default_factory=dict)  # asked about singly
    nones: list[Node] = field(default_factory=list)  # keywords that must be sent as `None`
    lists_keywords: bool = False  # one more, or one less, would fail it


class Moves:
    def __init__(self) -> None:
        self.by_unit: dict[Node, Move] = defaultdict(Move)

    @contextmanager
    def at(self, node: Node) -> Iterator[Move]:
        """The move of the unit that holds a node. A refusal becomes its obstacle."""
        move = self.by_unit[unit_of(node)]
        try:
            yield move
        except Refusal as refusal:
            move.obstacles.append(refusal)

    def copy_of(self, node: Node) -> str:
        """Its text with the edits that are planned so far, for use in another place."""
        whole = span(node)
        planned = self.by_unit[unit_of(node)].edits
        inner = [e for e in planned if whole.start <= extent(e)[0] <= extent(e)[1] <= whole.end]
        return Renderer(node.module, lower(inner), {}).span(whole, 0)

    def refuse(self, obstacle: Obstacle, node: Node, message: str) -> None:
        self.by_unit[unit_of(node)].obstacles.append(obstacle.at(node, message))
