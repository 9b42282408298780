"""The way that a forward search took. Few are ever shown, so each only links to the one before."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from migrator.syntax.tree import Node


class Trail(Sequence[Node]):
    __slots__ = ("before", "last")

    def __init__(self, last: Node, before: Trail | None) -> None:
        self.last = last
        self.before = before

    def _nodes(self) -> list[Node]:
        nodes: list[Node] = []
        link: Trail | None = self
        while link is not None:
            nodes.append(link.last)
            link = link.before
        return nodes[::-1]

    def __iter__(self) -> Iterator[Node]:
        return iter(self._nodes())

    def __len__(self) -> int:
        return len(self._nodes())

    def __getitem__(self, index: Any) -> Any:
        return self._nodes()[index]
