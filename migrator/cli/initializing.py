"""`init`: ask the project-wide questions once, and save the answers."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from migrator import config, pipeline
from migrator.cli import output
from migrator.cli.planning import finish
from migrator.model import FileChange, UsageError
from migrator.report.view import View
from migrator.source.project import Project
from migrator.source.writing import write

if TYPE_CHECKING:
    from migrator.interview.questions import Interview


def init(
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Take what needs no assumption, and not the bridge.")
    ] = False,
) -> None:
    """Ask what matters to this project, and save the answers.

    They go to [tool.migrator] in pyproject.toml, or else to migrator.toml. No code is changed, and
    a key that is set already is not asked about again.
    """
    from migrator.cli import init_screen
    from migrator.interview import saving
    from migrator.interview.questions import Interview

    if not yes and not (sys.stdin and sys.stdin.isatty()):
        raise UsageError(
            "init asks questions, and has no terminal; pass --yes to take what needs no assumption"
        )
    cwd = Path.cwd().resolve()
    root = Project.find(cwd).root
    file = saving.destination(root, cwd)

    options = config.load(root, cwd, {})
    with output.progress_bar() as progress:
        plan = pipeline.plan(cwd, [file.path.parent], options, progress=progress)
    folder = os.path.relpath(file.path.parent, cwd)
    view = View(plan, options, cwd, () if folder == "." else (folder,))
    interview = Interview(plan, file, options)
    with output.screen() as screen:
        init_screen.draw_start(screen, view, interview)
    for question in interview.questions(with_assumptions=not yes):
        output.emit("\n")
        with output.screen() as screen:
            init_screen.draw_question(screen, view, question)
        prompt = init_screen.prompt(question)
        if yes:
            output.emit(f"  {prompt} Yes.\n")
        interview.answer(question, "yes" if yes else _ask(prompt, question.choices))
    if interview.answers:
        _save(interview)
    if plan.flows:
        output.emit("\n")
        with output.screen() as screen:
            init_screen.draw_end(screen, view, interview)
    raise typer.Exit(finish(view))


def _ask(prompt: str, choices: tuple[str, ...]) -> str:
    """An answer is the start of a choice, and the first one is the default."""
    while True:
        output.emit(f"  {prompt} [{'/'.join([choices[0].upper(), *choices[1:]])}] ")
        answer = sys.stdin.readline()
        if not answer:
            output.emit("\n")
            raise UsageError("the input ended before the last question; nothing was saved")
        if found := [choice for choice in choices if choice.startswith(answer.strip().lower())]:
            return found[0]


def _save(interview: Interview) -> None:
    from migrator.interview import saving

    path = interview.file.path
    before = path.read_bytes() if path.exists() else None
    lines = "; ".join(saving.line(*answer) for answer in interview.answers.items())
    try:
        after = saving.with_answers(interview.file, before or b"", interview.answers)
        change = FileChange(path.relative_to(interview.plan.root).as_posix(), before, after)
        write(interview.plan.root, [change])
    except UsageError as error:
        raise UsageError(f"{str(error).rstrip('.')}. Add to {path.name} by hand: {lines}") from None
