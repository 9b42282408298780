"""The commands, their help, and how errors end the program."""

import os
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from migrator import __version__
from migrator.cli import explaining, initializing, output, probing, reporting, rewriting, verifying
from migrator.cli.planning import Planner, with_plan_flags
from migrator.model import UsageError


def _examples(*lines: str) -> str:
    # The backspace keeps the help formatter from joining the lines.
    return "\b\nExamples:\n" + "\n".join(f"  {line}" for line in lines)


app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=_examples(
        "migrator audit                   what can move, and what holds the rest",
        "migrator init                    answer the project's questions, once",
        "migrator diff src                the patch for one folder",
        "migrator verify -- pytest        run the tests on the old and the new code",
        "migrator apply --summary pr.md   write the patch, and the pull request's text",
        "migrator explain app.py:12       every step that this call needs",
    ),
)


def _print_version(wanted: bool) -> None:
    if wanted:
        output.emit(f"migrator {__version__}\n")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Move Python code from OpenAI Chat Completions to the Responses API.

    A rewritten program does what it did before. Whatever cannot be rewritten on those terms is
    left as it is, with the line that blocks it and the next step.
    """


def _add(command: Callable[..., int], *examples: str) -> None:
    app.command(epilog=_examples(*examples))(with_plan_flags(command))


app.command(epilog=_examples("migrator init", "migrator init --yes"))(initializing.init)
_add(
    reporting.audit,
    "migrator audit",
    "migrator audit src --accept unknown-host",
    "migrator audit --format markdown --output migration.md",
)
_add(
    rewriting.diff,
    "migrator diff --max-complexity simple",
    "migrator diff --output migration.patch && git apply migration.patch",
)
_add(
    rewriting.apply,
    "migrator apply --summary pr.md",
    "migrator apply --max-complexity simple",
    "migrator apply --only app/chat.py:42 --drop seed",
    "migrator apply --interactive --helpers --accept all",
)
_add(
    reporting.check,
    "migrator check --baseline migrator-baseline.json --update-baseline",
    "migrator check --baseline migrator-baseline.json --format github",
    "migrator check --fail-on ready",
)
_add(
    explaining.explain,
    "migrator explain unknown-host",
    "migrator explain app/chat.py:42 --accept all",
    "migrator explain lesson.ipynb:7:3",
)
_add(
    verifying.verify,
    "migrator verify -- pytest -q",
    "migrator verify --against HEAD -- pytest -q",
    "migrator verify app --accept all --scenario all -- python -m app",
)
app.command(
    epilog=_examples(
        "migrator probe https://llm.example.com/v1 --model gpt-5.4",
        "migrator probe http://localhost:8000/v1 --model qwen3 --timeout 120",
    )
)(probing.probe)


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

    To parse any value typer imports pydantic, which takes longer than the rest of a clean check.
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
