"""Edits as values. Rules make them, and nothing happens until a whole flow is rendered."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from migrator.rewrite.copies import BRIDGE
from migrator.syntax.tree import Module, Node

HELPERS = "responses_helpers"


@dataclass(frozen=True)
class Span:
    """Original text, with any other edits that lie inside it."""

    start: int
    end: int


@dataclass(frozen=True)
class Symbol:
    """A name that may need an import, which then goes after the statement `beside`."""

    module: str
    name: str
    beside: Node | None = None


@dataclass(frozen=True)
class Shift:
    """Text whose lines after the first move from one indentation to another."""

    pieces: Pieces
    old: str
    new: str


Piece = str | Span | Symbol | Shift
Pieces = tuple[Piece, ...]


@dataclass(frozen=True)
class Replace:
    module: Module
    start: int
    end: int
    pieces: Pieces


@dataclass(frozen=True)
class Remove:
    """Take an argument, an element or a statement out."""

    item: Node

    @property
    def module(self) -> Module:
        return self.item.module


@dataclass(frozen=True)
class Insert:
    """Add an argument to a call, or an entry to a dict, after the item given or else last."""

    container: Node
    pieces: Pieces
    after: Node | None = None

    @property
    def module(self) -> Module:
        return self.container.module


Edit = Replace | Remove | Insert


def span(node: Node) -> Span:
    return Span(node.outer_start, node.outer_end)


def helper(name: str) -> Symbol:
    return Symbol(HELPERS, name)


def replace(node: Node, *pieces: Piece) -> Replace:
    return Replace(node.module, node.start, node.end, pieces)


def wrap(node: Node, function: Piece) -> Replace:
    return replace(node, function, "(", Span(node.start, node.end), ")")


def extent(edit: Edit) -> tuple[int, int]:
    if isinstance(edit, Replace):
        return edit.start, edit.end
    node = edit.item if isinstance(edit, Remove) else edit.container
    return node.start, node.end


def symbols(pieces: Pieces) -> list[Symbol]:
    nested = [s for piece in pieces if isinstance(piece, Shift) for s in symbols(piece.pieces)]
    return [piece for piece in pieces if isinstance(piece, Symbol)] + nested


def copied_names(edits: Iterable[Edit]) -> dict[tuple[Module, str], set[str]]:
    """For each file and each module that is copied into the project, the names that it imports."""
    wanted = defaultdict(set)
    for edit in edits:
        for symbol in () if isinstance(edit, Remove) else symbols(edit.pieces):
            if symbol.module in (HELPERS, BRIDGE):
                wanted[edit.module, symbol.module].add(symbol.name)
    return wanted
