"""Divides the candidate files among processes, along lines that no trace crosses.

Traces that share no file share no memory and no budget, so each process comes to what one process
would have.
"""

from __future__ import annotations

from migrator.pipeline.scan import Scan
from migrator.trace.index import Index

BYTES_FOR_A_PROCESS = 50_000  # less code than this is planned faster than a process starts


def divide(scan: Scan, index: Index) -> list[list[str]]:
    sizes = {path: len(index.code(path)) for path in scan.candidates}
    wanted = sum(sizes.values()) // BYTES_FOR_A_PROCESS
    if wanted < 2:
        return [scan.candidates]
    from migrator.pipeline.workers import usable_cores

    parts: list[list[str]] = [[] for _ in range(min(usable_cores(), wanted))]
    if len(parts) == 1:
        return [scan.candidates]

    def size_of(paths: list[str]) -> int:
        return sum(sizes[path] for path in paths)

    for region in sorted(_regions(scan.candidates, index), key=size_of, reverse=True):
        min(parts, key=size_of).extend(region)
    return [sorted(part) for part in parts if part]


def _regions(paths: list[str], index: Index) -> list[list[str]]:
    """The files, grouped with all those that have a neighbour in common with them."""
    regions: list[tuple[list[str], set[str]]] = []
    for path in paths:
        members, reach = [path], set(index.neighbours(path))
        apart = []
        for region in regions:
            if reach.isdisjoint(region[1]):
                apart.append(region)
            else:
                members += region[0]
                reach |= region[1]
        regions = [*apart, (members, reach)]
    return [members for members, _ in regions]
