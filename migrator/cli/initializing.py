"""`init`: ask the project-wide questions once, and save the answers."""

from __future__ import annotations

import gc
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from migrator import config
from migrator.cli import output
from migrator.model import FileChange, Plan, UsageError

if TYPE_CHECKING:
    from migrator.interview.questions import Interview


def init(
    yes: Annotated[
        bool,
        typer.Option("--yes", "-y", help="Take what needs no assumption, and vouch for no host."),
    ] = False,
) -> None:
    """Ask what matters to this project, and save the answers.

    They go to [tool.migrator] in pyproject.toml, or else to migrator.toml. No code is changed, and
    a key that is set already is not asked about again.
    """
    from migrator import pipeline
    from migrator.cli import init_screen
    from migrator.interview import saving
    from migrator.interview.questions import Interview
    from migrator.source.project import Project

    if not yes and not (sys.stdin and sys.stdin.isatty()):
        raise UsageError(
            "init asks questions, and has no terminal; pass --yes to take what needs no assumption"
        )
    cwd = Path.cwd().resolve()
    root = Project.find(cwd).root
    file = saving.destination(root, cwd)

    def plan(options: config.Options) -> Plan:
        gc.collect()  # the trees of the plan before
        with output.progress_bar() as progress:
            return pipeline.plan(cwd, [file.path.parent], options, progress=progress)

    interview = Interview(root, file, plan)
    with output.screen() as screen:
        init_screen.draw_start(screen, interview.reach)
    explained: set[str] = set()
    for question in interview.questions(with_assumptions=not yes):
        output.emit("\n")
        with output.screen() as screen:
            init_screen.draw_question(
                screen, interview, question, cwd, question.key not in explained
            )
        explained.add(question.key)
        prompt = init_screen.prompt(question)
        if yes:
            output.emit(f"  {prompt} Yes.\n")
        interview.answer(question, yes or _ask(prompt, default=not question.is_assumption))
    if interview.answers:
        _save(interview, cwd)
    if interview.reach.calls:
        output.emit("\n")
        with output.screen() as screen:
            init_screen.draw_end(screen, interview, cwd)
    for skipped in interview.reach.skipped:
        output.complain(f"skipped {os.path.relpath(root / skipped.path, cwd)}: {skipped.reason}")
    raise typer.Exit(2 if interview.reach.skipped else 0)


def _ask(prompt: str, default: bool) -> bool:
    while True:
        output.emit(f"  {prompt} {'[Y/n]' if default else '[y/N]'} ")
        answer = sys.stdin.readline()
        if not answer:
            output.emit("\n")
            raise UsageError("the input ended before the last question; nothing was saved")
        match answer.strip().lower():
            case "":
                return default
            case "y" | "yes":
                return True
            case "n" | "no":
                return False


def _save(interview: Interview, cwd: Path) -> None:
    from migrator.interview import saving
    from migrator.source.writing import WriteError, write

    path = interview.file.path
    before = path.read_bytes() if path.exists() else None
    lines = "; ".join(saving.line(*answer) for answer in interview.answers.items())
    try:
        after = saving.with_answers(interview.file, before or b"", interview.answers)
        change = FileChange(path.relative_to(interview.root).as_posix(), before, after)
        write(interview.root, [change])
    except UsageError as error:
        name = os.path.relpath(path, cwd)
        raise UsageError(f"cannot write {name}: {error}. Add by hand: {lines}") from None
    except WriteError as error:
        raise UsageError(f"{error} Add by hand: {lines}") from None
