"""From paths to a plan. The engine is imported only once a file mentions the API."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

from migrator.config import Options
from migrator.model import Plan, UsageError
from migrator.pipeline.scan import scan
from migrator.source.project import Project

__all__ = ["plan"]


def plan(
    cwd: Path,
    paths: Sequence[Path],
    options: Options,
    *,
    progress: Callable[[int, int], None] | None = None,
    unlocks: bool = False,
) -> Plan:
    found = scan(Project.find(cwd), paths, options)
    if found.candidates:
        from migrator.pipeline.engine import run

        return run(found, options, progress or (lambda done, total: None), unlocks)
    if options.only:
        raise UsageError(f"--only: no call at {options.only[0].path}:{options.only[0].line}")
    return Plan(found.project.root, mentions=tuple(found.mentions), skipped=tuple(found.skipped))
