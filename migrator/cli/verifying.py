"""`verify`: run the user's command on the old and on the new code."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from migrator import config
from migrator.cli import output
from migrator.cli.flags import Paths
from migrator.cli.planning import Planner, finish
from migrator.model import Call, Outcome, UsageError
from migrator.source.project import Project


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
    against: Annotated[
        str, typer.Option(metavar="REF", help="Compare the work tree with this git revision.")
    ] = "",
) -> int:
    """Run a command on the old and the new code, and compare.

    The new code is what apply would write or, with --against, the work tree, whoever edited it.
    Put the command after `--`. It runs in copies of the project, and a stand-in answers its model
    requests. Its other side effects are real, and happen on each run.

    Exits 1 if the runs differ, if the command reaches no rewritten call, or if it crashes.
    """
    from migrator.cli import verify_screen
    from migrator.verify import runner
    from migrator.verify.scenarios import SCENARIOS
    from migrator.verify.workspace import changes_back_to

    command: list[str] = context.obj
    if not command:
        raise UsageError("verify needs a command after `--`, as in: migrator verify -- pytest")
    names = config.split_commas(scenario or [])
    for name in names:
        if name not in (*SCENARIOS, "all"):
            raise config.unknown("scenario", name, [*SCENARIOS, "all"])
    scenarios = [name for name in SCENARIOS if name in names or "all" in names]
    if against:
        changes = changes_back_to(Project.find(Path.cwd()).root, against)
        view = planner.plan(paths, overlay={c.path: c.after for c in changes if c.after})
        reason = f"no Chat call has changed since {against}"
    else:
        view = planner.plan(paths)
        changes = list(view.plan.patch(view.rewritten).changes) if view.rewritten else []
        reason = "apply would change no call; for an edit that is made, add `--against HEAD`"
    if not changes or not view.plan.flows:
        output.complain(f"nothing to verify: {reason}")
        return finish(view, 1)
    edited = {change.path: change.before or b"" for change in changes}

    def is_split(call: Call) -> bool:
        now = edited.get(call.place.path, b"")
        has_both = b".responses." in now and b".completions." in now
        return has_both if against else call.outcome is Outcome.SPLIT

    with output.screen(sys.stderr) as screen:
        verify_screen.draw_warning(screen, shlex.join(command))
    options = view.options
    with verify_screen.shown() as on_progress:
        outcome = runner.verify(
            view.plan,
            changes,
            command,
            view.cwd,
            scenarios,
            allow_storage=options.store or options.chain,
            is_planned=not against,
            is_split=is_split,
            dropped=options.drop,
            env={"USE_RESPONSES_API": "1"} if options.coexist else {},
            on_progress=on_progress,
        )
    with output.screen() as screen:
        verify_screen.draw(screen, view, outcome, is_planned=not against)
    passed = outcome.passed and (bool(outcome.reached) or allow_mocks)
    return finish(view, 0 if passed else 1)
