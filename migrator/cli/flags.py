"""The flags that several commands share, declared once."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from migrator import config
from migrator.cli.planning import Planner
from migrator.cli.reporting import Format

Paths = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="PATHS",
        help="Files and folders to report and edit; the default is the current folder.",
        show_default=False,
    ),
]
FormatFlag = Annotated[
    Format,
    typer.Option("--format", metavar="FORMAT", help="terminal, json, sarif, markdown or github."),
]
OutputFlag = Annotated[
    Path | None, typer.Option("--output", metavar="FILE", help="Write the report to a file.")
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


def with_plan_flags(command: Callable[..., int]) -> Callable[..., None]:
    """Give typer the plan's flags in place of `planner`, and exit with the command's result."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        flags = {key: arguments.pop(key.replace("-", "_")) for key in _FLAGS}
        given = {key: value for key, value in flags.items() if value not in (None, [], ())}
        raise typer.Exit(command(Planner(given), **arguments))

    _, *own = inspect.signature(command, locals=globals(), eval_str=True).parameters.values()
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
