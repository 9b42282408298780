"""The command line, and how errors end the program.

A hook runs `check` on every commit, mostly on files that never mention the API. So the modules
here import rich, the reports and the engine inside the functions that need them.
"""

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from migrator.cli import output, reporting
from migrator.cli.planning import Planner
from migrator.model import UsageError


def main(argv: Sequence[str] | None = None) -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # the caller closed it
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    arguments = list(sys.argv[1:] if argv is None else argv)
    cut = arguments.index("--") if "--" in arguments else len(arguments)
    ours, rest = [_unlike_a_flag(argument) for argument in arguments[:cut]], arguments[cut:]
    # The parser would drop the `--` that parts verify's PATHS from its command.
    command, rest = (rest[1:], []) if ours[:1] == ["verify"] else ([], rest)
    try:
        if hook := _as_hook(ours + rest):
            sys.exit(reporting.check(Planner({}), **hook))
        from migrator.cli.app import app

        app(ours + rest or ["--help"], prog_name="migrator", obj=command)
    except UsageError as error:
        output.complain(str(error))
        sys.exit(2)
    except OSError as error:
        output.complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)


def _as_hook(arguments: list[str]) -> dict[str, Any] | None:
    """The arguments of `check [--baseline FILE] PATHS`, which is what the hook runs.

    To import typer takes longer than the rest of a clean check.
    """
    if arguments[:1] != ["check"]:
        return None
    file: Path | None
    match arguments[1:]:
        case ["--baseline", name, *paths]:
            file = Path(name)
        case [first, *paths] if first.startswith("--baseline="):
            file = Path(first.removeprefix("--baseline="))
        case paths:
            file = None
    if any(path.startswith("-") for path in paths):
        return None
    return {"paths": paths, "baseline_file": file}


def _unlike_a_flag(argument: str) -> str:
    """pre-commit passes a file such as `-x.py` with no `--` before it."""
    is_ambiguous = argument.startswith("-") and not re.fullmatch(r"-h|--[a-z-]+", argument)
    return f"./{argument}" if is_ambiguous and os.path.isfile(argument) else argument
