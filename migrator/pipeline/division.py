"""Divides the candidate files among processes, along lines that no trace crosses.

Traces that share no file share no memory and no budget, so each process comes to what one process
would have.
"""

from __future__ import annotations

from collections.abc import Iterable

from migrator.pipeline.scan import Scan
from migrator.trace.index import Index

BYTES_FOR_A_PROCESS = 50_000  # less code than this is planned faster than a process starts
_NEIGHBOURS_FOR_A_CANDIDATE = 5  # bytes that take as long to plan
_MOST_BYTES_PARSED = 3_000_000  # about where a call's budgets end


def divide(scan: Scan, index: Index) -> list[list[str]]:
    wanted = _size(scan.candidates, index) // BYTES_FOR_A_PROCESS
    if wanted < 2:
        return [scan.candidates]
    from migrator.pipeline.workers import usable_cores

    parts: list[list[str]] = [[] for _ in range(min(usable_cores(), wanted))]
    if len(parts) == 1:
        return [scan.candidates]

    loads = [0] * len(parts)
    regions = _regions(scan.candidates, index)
    for load, paths in sorted(
        ((_load(*region, index), region[0]) for region in regions), reverse=True
    ):
        lightest = loads.index(min(loads))
        loads[lightest] += load
        parts[lightest] += paths
    return [sorted(part) for part in parts if part]


def _size(paths: Iterable[str], index: Index) -> int:
    return sum(len(index.code(path)) for path in paths)


def _load(candidates: list[str], reach: set[str], index: Index) -> int:
    """A trace also parses some of the files around a call."""
    around = min(_size(reach, index), _MOST_BYTES_PARSED)
    return _size(candidates, index) + around // _NEIGHBOURS_FOR_A_CANDIDATE


def _regions(paths: list[str], index: Index) -> list[tuple[list[str], set[str]]]:
    """The files, grouped with all those that have a neighbour in common, and those neighbours."""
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
    return regions
