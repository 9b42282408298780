"""The results as text."""

from __future__ import annotations

import os
import platform
from importlib.metadata import version

from benchmarks.rows import Row

_WIDTH = 52


def heading(runs: int) -> str:
    return (
        f"Python {platform.python_version()}, LibCST {version('libcst')}, "
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
        f"load {os.getloadavg()[0]:.1f}. Times are medians of {runs}.\n\n"
        f"  {'':<{_WIDTH}}{'wall s':>9}{'CPU s':>9}{'peak MB':>9}"
    )


def row(name: str, result: Row) -> str:
    costs = [
        f"{cost.label:<{_WIDTH}}{cost.wall:>9.3f}{cost.cpu:>9.3f}{cost.memory:>9.0f}"
        for cost in result.costs
    ]
    ratios = [f"{name:<{_WIDTH}}{ratio:>8.1f}x" for name, ratio in result.ratios.items()]
    return "\n  ".join([f"\n{name}: {result.subject}", *costs, *ratios])
