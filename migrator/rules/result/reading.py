"""What following one result has found so far, and the edit for each step of a read.

usage.prompt_tokens  ->  usage.input_tokens
"""

from dataclasses import dataclass, field
from typing import Self

from migrator.api.results import Change, Row, Shape
from migrator.rewrite.edits import Rename, Replace, code, set_string
from migrator.rules.result import producers
from migrator.rules.result.aliases import Aliases
from migrator.rules.result.guards import Guards
from migrator.rules.result.hoisting import LongRead
from migrator.rules.shared.attempt import Draft
from migrator.syntax.literals import is_pure
from migrator.syntax.tree import Node
from migrator.trace.shared.access import Form, access_at
from migrator.trace.steps import Path


@dataclass
class Reading:
    """Some edits depend on all of the reads, so they are made last, from this."""

    aliases: Aliases
    guards: Guards = field(default_factory=Guards)
    long_reads: list[LongRead] = field(default_factory=list)
    seen: set[tuple[Node, Shape, Path]] = field(default_factory=set)
    holders: dict[Node, Shape] = field(default_factory=dict)  # names that a value goes through
    messages: list[Node] = field(default_factory=list)  # each `.message`
    rebuilt: list[Node] = field(default_factory=list)  # those that a converter replaces
    dumped: set[Node] = field(default_factory=set)  # reads of a dump, which is always a reply's
    travels: bool = False
    carriers: set[str] = field(default_factory=set)  # functions and attributes that hand it on

    def adopt(self, other: Self) -> None:
        self.aliases.vanished |= other.aliases.vanished
        self.guards.known |= other.guards.known
        self.long_reads = list(dict.fromkeys([*self.long_reads, *other.long_reads]))
        self.seen |= other.seen
        self.carriers |= other.carriers
        self.holders |= other.holders


def change(draft: Draft, reading: Reading, node: Node, receiver: Node, row: Row) -> None:
    """Edit one step, whether it is written as an attribute, a key or a `getattr`."""
    access = access_at(node)
    name = access.name if access else ""
    is_reflection = access is not None and access.form is Form.GETATTR
    match row.change:
        case Change.SAME | Change.RENAME if access and access.is_by_key:
            draft.edits.append(Replace(node, code(f"$owner.{row.text or name}", owner=receiver)))
        case Change.RENAME if access and access.literal:
            draft.edits.append(set_string(access.literal, row.text))
        case Change.RENAME:
            draft.edits.append(Rename(node, row.text))
        case Change.VANISH if is_reflection:
            draft.edits.append(Replace(node, receiver))
        case Change.VANISH:
            reading.aliases.vanished[node] = receiver
            draft.edits.append(Replace(node, receiver))
            if row.gives is not Shape.FINISH and node not in reading.dumped:
                producers.check_step(draft, node)
        case Change.SEARCH:
            reading.long_reads.append(LongRead(node, receiver, name, row.text))
        case Change.TEMPLATE:
            if "$response" not in row.text:
                _check_constant(draft, node, receiver)
            draft.edits.append(Replace(node, code(row.text, response=receiver)))


def _check_constant(draft: Draft, node: Node, receiver: Node) -> None:
    producers.check_step(draft, node)
    if not is_pure(receiver):
        message = "This read becomes a constant, so its call would be lost."
        draft.refuse("unsupported-read", node, message, subject="constant")
