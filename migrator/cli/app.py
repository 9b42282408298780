"""The commands and their help."""

from collections.abc import Callable
from typing import Annotated

import typer

from migrator import __version__
from migrator.cli import explaining, initializing, output, probing, reporting, rewriting, verifying
from migrator.cli.flags import with_plan_flags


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
