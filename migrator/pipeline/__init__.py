"""From paths to a plan. The engine is imported only once a file mentions the API."""

import atexit
import gc
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from migrator.config import Options
from migrator.model import Ahead, Plan, UsageError
from migrator.pipeline.scan import scan
from migrator.source.project import Project

__all__ = ["plan"]

_OBJECTS_BETWEEN_COLLECTIONS = 5_000_000


def plan(
    cwd: Path,
    paths: Sequence[Path],
    options: Options,
    *,
    progress: Callable[[int, int], None] | None = None,
    overlay: Mapping[str, bytes] | None = None,
    ahead: Ahead | None = None,
) -> Plan:
    found = scan(Project(Project.find(cwd).root, overlay), paths, options)
    if found.candidates or found.copies:
        # Trees live until their region ends, and a collection would walk them all, at exit too.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)
        from migrator.pipeline.engine import Engine

        return Engine(found, options).run(progress or (lambda done, total: None), ahead)
    if options.only:
        raise UsageError(f"--only: no call at {options.only[0].path}:{options.only[0].line}")
    mentions, skipped = tuple(sorted(set(found.mentions))), tuple(found.skipped)
    return Plan(found.project.root, mentions=mentions, skipped=skipped, unread=found.unread)
