"""The plan that a command line asks for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from migrator import config
from migrator.cli import output
from migrator.model import Ahead, Complexity, UsageError
from migrator.pipeline import plan as make_plan
from migrator.report.view import View
from migrator.source.project import Project


@dataclass(frozen=True)
class Planner:
    """Plans with the flags of one command line."""

    flags: dict[str, Any]  # those given, by configuration key

    def plan(
        self,
        paths: Sequence[str] | None,
        ahead: Ahead | None = None,
        *,
        finish: bool = False,
        staged: bool = True,
        overlay: Mapping[str, bytes] | None = None,
    ) -> View:
        cwd, paths = Path.cwd(), paths or ()
        options = replace(config.load(Project.find(cwd).root, cwd, self.flags), finish=finish)
        if finish and self.flags.get("coexist"):
            raise UsageError("--finish ends a coexistence, so it cannot be combined with --coexist")
        if finish:
            options = replace(options, coexist=False)
        if not staged:
            options = replace(options, only=(), max_complexity=Complexity.COMPLEX)
        with output.progress_bar() as progress:
            targets = [Path(path) for path in paths or ["."]]
            plan = make_plan(cwd, targets, options, progress=progress, overlay=overlay, ahead=ahead)
        typed = tuple(path for path in paths if list(paths) != ["."])
        return View(plan, options, cwd, typed, self._words())

    def _words(self) -> tuple[str, ...]:
        words = []
        for key, value in self.flags.items():
            if isinstance(value, bool):
                words.append(f"--{key}" if value else f"--no-{key}")
            else:
                for item in [value] if isinstance(value, str) else value:
                    words += [f"--{key}", item]
        return tuple(words)


def finish(view: View, status: int = 0) -> int:
    """Name the skipped files. They outrank `status`: the answer is incomplete."""
    for file in view.plan.skipped:
        output.complain(f"skipped {view.path(file.path)}: {file.reason}")
    return 2 if view.plan.skipped else status
