"""The flags that shape a plan, declared once for every command, and the plan that they give."""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from migrator import config
from migrator.cli import output
from migrator.model import Ahead, Complexity, UsageError
from migrator.pipeline import plan as make_plan
from migrator.report.view import View
from migrator.source.project import Project

Paths = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="PATHS",
        help="Files and folders to report and edit; the default is the current folder.",
        show_default=False,
    ),
]

# By configuration key: the name of the flag's value, if it takes one, and its help.
_FLAGS = {
    "accept": ("CODE[:PATH]|all", "Take a review assumption as true, everywhere or in one place."),
    "max-complexity": ("LEVEL", "Rewrite flows up to simple, moderate or complex."),
    "only": ("PATH:LINE", "Rewrite only the flow of this call."),
    "exclude": ("GLOB", "Neither report nor edit these files."),
    "leave": ("FILE", "The clients that this file makes stay on Chat."),
    "drop": ("PARAM", "Remove a parameter that has no equivalent."),
    "helpers": ("", "Allow one small module of converters."),
    "store": ("", "Leave storage on, in place of store=False."),
    "coexist": ("", "Keep both endpoints, behind USE_RESPONSES_API."),
    "chain": ("", "Use previous_response_id for private histories."),
    "split": ("", "Add a Responses call beside the Chat call, for the requests that can move."),
    "bridge": ("", "Send calls with no direct rewrite through the bridge."),
    "upgrade": ("", "Raise the SDK's pin, the pins in its way, and Azure's api_version."),
    "host": ("NAME", "This host serves Responses."),
    "formatter": ("ruff|black|none", "Format each changed file that was formatted before."),
}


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


def with_plan_flags(command: Callable[..., int]) -> Callable[..., None]:
    """Give typer the plan's flags in place of `planner`, and exit with the command's result."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        flags = {key: arguments.pop(key.replace("-", "_")) for key in _FLAGS}
        given = {key: value for key, value in flags.items() if value not in (None, [], ())}
        raise typer.Exit(command(Planner(given), **arguments))

    _, *own = inspect.signature(command, eval_str=True).parameters.values()
    parameters = [*own, *map(_parameter, _FLAGS)]
    run.__dict__["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _parameter(key: str) -> inspect.Parameter:
    metavar, description = _FLAGS[key]
    kinds = {list: list[str] | None, str: str | None, bool: bool | None}
    name = f"--{key}" if metavar else f"--{key}/--no-{key}"
    option = typer.Option(None, name, metavar=metavar or None, help=description, show_default=False)
    named = inspect.Parameter(key.replace("-", "_"), inspect.Parameter.KEYWORD_ONLY)
    return named.replace(default=option, annotation=kinds[config.KEYS[key]])


def finish(view: View, status: int = 0) -> int:
    """Name the skipped files. They outrank `status`: the answer is incomplete."""
    for file in view.plan.skipped:
        output.complain(f"skipped {view.path(file.path)}: {file.reason}")
    return 2 if view.plan.skipped else status
