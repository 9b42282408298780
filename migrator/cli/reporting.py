"""`audit` and `check`: the commands that report a plan in one of the formats."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Callable
from enum import StrEnum
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from migrator.cli import output
from migrator.cli.planning import Planner, finish
from migrator.model import Ahead, UsageError
from migrator.report import baseline, gate
from migrator.report.view import View, counted, printable
from migrator.source.paths import excluded_by

if TYPE_CHECKING:  # the hook runs without typer
    import typer

    from migrator.cli.flags import FormatFlag, OutputFlag, Paths


class Format(StrEnum):
    TERMINAL = "terminal"
    JSON = "json"
    SARIF = "sarif"
    MARKDOWN = "markdown"
    GITHUB = "github"


class FailOn(StrEnum):
    ANY = "any"
    READY = "ready"


def audit(
    planner: Planner,
    paths: Paths = None,
    style: FormatFlag = Format.TERMINAL,
    file: OutputFlag = None,
    everything: Annotated[
        bool, typer.Option("--all", help="List every call, cause and place.")
    ] = False,
) -> int:
    """Show what will happen to the calls, and what holds the rest."""
    output.check_target(file)
    forecasts = {Format.TERMINAL: (), Format.MARKDOWN: (), Format.JSON: ("bridge",)}
    view = planner.plan(paths, Ahead(forecasts.get(style)))
    if style is Format.TERMINAL:
        from migrator.report.audit import draw

        with output.screen(file) as screen:
            draw(screen, view, everything=everything or file is not None)
        if file is None and sys.stdout.isatty():
            return 2 if view.plan.skipped else 0  # the screen has just named them
    else:
        output.emit(_render(style, view, None), file)
    return finish(view)


def check(
    planner: Planner,
    paths: Paths = None,
    style: FormatFlag = Format.TERMINAL,
    file: OutputFlag = None,
    baseline_file: Annotated[
        Path | None,
        typer.Option("--baseline", metavar="FILE", help="Tolerate the calls that it lists."),
    ] = None,
    update: Annotated[
        bool, typer.Option("--update-baseline", help="Create or refresh the baseline.")
    ] = False,
    fail_on: Annotated[
        FailOn,
        typer.Option(metavar="any|ready", help="With ready, fail only on what apply rewrites."),
    ] = FailOn.ANY,
) -> int:
    """Fail on Chat calls and on half-migrated code.

    Exits 1 if there are any. A call that stays, a split call and a mention never fail.
    """
    if update and baseline_file is None:
        raise UsageError("--update-baseline needs --baseline FILE")
    output.check_target(file)
    if update and baseline_file and not baseline_file.exists():
        output.check_target(baseline_file)
    known: baseline.Counts = Counter()
    if baseline_file and (baseline_file.exists() or not update):
        known = baseline.read(baseline_file)
    view = planner.plan(paths, Ahead())
    was_examined = _examined(view)
    if update and baseline_file:
        _update(baseline_file, known, baseline.refreshed(known, view.plan, was_examined), view)
        return finish(view)
    allowed = Counter({key: calls for key, calls in known.items() if was_examined(key[0])})
    verdict = gate.judge(view, allowed, only_ready=fail_on is FailOn.READY)
    if style is not Format.TERMINAL:
        output.emit(_render(style, verdict.view, verdict), file)
    elif verdict.passed:
        output.emit(printable(" ".join([verdict.headline, *verdict.remarks])) + "\n", file)
    else:
        from migrator.report import summary

        with output.screen(file) as screen:
            summary.draw_failed(screen, verdict)
    return finish(view, 0 if verdict.passed else 1)


def _render(style: Format, view: View, verdict: gate.Verdict | None) -> str:
    names = {Format.JSON: "json_report", Format.GITHUB: "alerts"}
    module = import_module(f"migrator.report.{names.get(style, style)}")
    report: str = module.render(view, verdict)
    return report


def _examined(view: View) -> Callable[[str], bool]:
    """Whether this run would have reported a call in a file, which may no longer exist."""
    is_excluded = excluded_by(view.options.exclude)
    targets = {(view.cwd / path).resolve() for path in view.paths or ["."]}
    skipped = {file.path for file in view.plan.skipped}

    def was_examined(path: str) -> bool:
        file = view.plan.root / path
        if path in skipped or is_excluded(path):
            return False
        return not targets.isdisjoint([file, *file.parents])

    return was_examined


def _update(file: Path, old: baseline.Counts, new: baseline.Counts, view: View) -> None:
    output.emit(baseline.dumps(new), file)
    change = f"{(new - old).total():,} added, {(old - new).total():,} pruned"
    output.emit(f"{printable(str(file))} tolerates {counted(new.total(), 'call')}: {change}.\n")
    if faults := view.plan.half_migrated:
        output.complain(f"no baseline tolerates {counted(len(faults), 'half-migrated place')}")
