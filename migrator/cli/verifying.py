"""`verify`: run the user's command on the old and on the new code."""

from __future__ import annotations

import shlex
import sys
from typing import Annotated

import typer

from migrator import config
from migrator.cli import output
from migrator.cli.planning import Paths, Planner, finish
from migrator.model import UsageError


def verify(
    planner: Planner,
    context: typer.Context,
    paths: Paths = None,
    scenario: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="Also run with tools, truncation, refusal, failure, filter, rate-limit,"
            " commentary, or all.",
        ),
    ] = None,
    allow_mocks: Annotated[
        bool,
        typer.Option(
            "--allow-mocks", help="Exit 0 if the tests agree, though only mocks answered."
        ),
    ] = False,
) -> int:
    """Run a command on the old and the new code, and compare.

    Put the command after `--`. It runs in copies of the project, and a stand-in answers its model
    requests. Its other side effects are real, and happen on each run.

    Exits 1 if the runs differ, if the command reaches no rewritten call, or if it crashes.
    """
    from migrator.cli import verify_progress, verify_screen
    from migrator.verify import runner
    from migrator.verify.scenarios import SCENARIOS

    command: list[str] = context.obj
    if not command:
        raise UsageError("verify needs a command after `--`, as in: migrator verify -- pytest")
    names = config.split_commas(scenario or [])
    for name in names:
        if name not in (*SCENARIOS, "all"):
            raise config.unknown("scenario", name, [*SCENARIOS, "all"])
    scenarios = [name for name in SCENARIOS if name in names or "all" in names]
    view = planner.plan(paths)
    if not view.rewritten:
        output.complain(f"nothing to verify: no flow is rewritten; see `{view.command('audit')}`")
        return finish(view, 1)
    patch = view.plan.patch(view.rewritten)
    with output.screen(sys.stderr) as screen:
        verify_screen.draw_warning(screen, shlex.join(command))
    options = view.options
    with verify_progress.shown() as on_progress:
        outcome = runner.verify(
            view.plan,
            patch,
            command,
            view.cwd,
            scenarios,
            allow_storage=options.store or options.chain,
            dropped=options.drop,
            env={"USE_RESPONSES_API": "1"} if options.coexist else {},
            on_progress=on_progress,
        )
    with output.screen() as screen:
        verify_screen.draw(screen, view, outcome)
    passed = outcome.passed and (bool(outcome.reached) or allow_mocks)
    return finish(view, 0 if passed else 1)
