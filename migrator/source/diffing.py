"""Which lines differ between two versions, in close to linear time.

`difflib` takes quadratic time on a file with many similar edits.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple


class Difference(NamedTuple):
    old_start: int
    old_end: int
    new_start: int
    new_end: int


def differences(old: Sequence[bytes], new: Sequence[bytes]) -> Iterator[Difference]:
    i = j = 0
    for old_anchor, new_anchor in [*_anchors(old, new), (len(old), len(new))]:
        old_end, new_end = old_anchor, new_anchor
        while True:
            while i < old_end and j < new_end and old[i] == new[j]:
                i, j = i + 1, j + 1
            while i < old_end and j < new_end and old[old_end - 1] == new[new_end - 1]:
                old_end, new_end = old_end - 1, new_end - 1
            if (i, j) == (old_end, new_end):
                break
            old_next, new_next = _next_common(old, new, Difference(i, old_end, j, new_end))
            yield Difference(i, old_next, j, new_next)
            i, j = old_next, new_next
        i, j = old_anchor + 1, new_anchor + 1


def _anchors(old: Sequence[bytes], new: Sequence[bytes]) -> list[tuple[int, int]]:
    """The longest ordered run of lines that occur once on each side, as in patience diff."""
    old_counts, new_counts = Counter(old), Counter(new)
    in_new = {line: j for j, line in enumerate(new) if new_counts[line] == old_counts[line] == 1}
    in_old = {in_new[line]: i for i, line in enumerate(old) if line in in_new}
    run_ends: list[int] = []
    previous = {}
    for j in in_old:
        length = bisect_left(run_ends, j)
        previous[j] = run_ends[length - 1] if length else -1
        run_ends[length : length + 1] = [j]
    anchors = []
    j = run_ends[-1] if run_ends else -1
    while j >= 0:
        anchors.append((in_old[j], j))
        j = previous[j]
    return anchors[::-1]


def _next_common(old: Sequence[bytes], new: Sequence[bytes], gap: Difference) -> tuple[int, int]:
    """The nearest pair of equal lines within a gap, else its end."""
    seen_old: dict[bytes, int] = {}
    seen_new: dict[bytes, int] = {}
    for i, j in zip(count(gap.old_start), count(gap.new_start)):
        if i >= gap.old_end and j >= gap.new_end:
            break
        if j < gap.new_end:
            seen_new.setdefault(new[j], j)
            if new[j] in seen_old:
                return seen_old[new[j]], j
        if i < gap.old_end:
            seen_old.setdefault(old[i], i)
            if old[i] in seen_new:
                return i, seen_new[old[i]]
    return gap.old_end, gap.new_end
