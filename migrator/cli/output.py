"""Everything that reaches stdout, stderr or a file named by `--output`."""

from __future__ import annotations

import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from migrator.model import UsageError
from migrator.report.view import printable
from migrator.source.project import Project
from migrator.source.writing import write_whole

if TYPE_CHECKING:
    from migrator.report.screen import Screen

# How each format starts. A clean run may leave an empty file.
_A_REPORT = re.compile(
    rb"\A(\Z|--- (a/|/dev/null|\"a/)|::\w+ file=|## .*Responses API|Check |No Chat|[\d,]+ Chat Comp"
    rb'|\{\s*"(version": 1,\s*"(summary|calls)"|\$schema": "[^"]*sarif))|\nCheck failed: '
)
_PATIENCE = 0.5  # seconds of work before a progress bar is worth drawing


def emit(data: str | bytes, target: TextIO | Path | None = None) -> None:
    """Write to stdout, or to `target`, with no translation of line ends."""
    raw = data.encode(errors="backslashreplace") if isinstance(data, str) else data
    if isinstance(target, Path):
        write_whole(target, raw)
        return
    stream = target or sys.stdout
    try:
        stream.buffer.write(raw)
        stream.buffer.flush()
    except BrokenPipeError:
        # The reader has seen enough. Carry on, so that the exit status still tells the truth.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def check_target(file: Path | None) -> None:
    """A report may replace an earlier one, and no other file of the project."""
    if file is None:
        return
    target, project = file.resolve(), Project.find(Path.cwd())
    is_within = target.is_relative_to(project.root) and target.is_file()
    is_foreign = is_within and not _A_REPORT.search(target.read_bytes().strip())
    if is_foreign or file.is_dir() or file.suffix.lower() in (".py", ".pyi", ".pyw", ".ipynb"):
        cause = f"{file} is not a report of migrator's"
        raise UsageError(f"{cause}, so it is not written; name another")
    if not target.parent.is_dir():
        raise UsageError(f"cannot write {file}: no such folder")


def complain(message: str) -> None:
    emit(f"migrator: {printable(message)}\n", sys.stderr)


@contextmanager
def screen(target: TextIO | Path | None = None) -> Iterator[Screen]:
    """A screen that is printed when the block ends."""
    from rich.console import Console

    from migrator.report.screen import Screen

    if isinstance(target, Path):
        console = Console(color_system=None, width=100)
    else:
        console = Console(file=target)
    page = Screen(console.width)
    yield page
    with console.capture() as capture:
        console.print(page, crop=False)
    emit(capture.get(), target)


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None] | None]:
    """A callback that draws a bar on a terminal, once the work has proved long."""
    if not sys.stderr.isatty():
        yield None
        return
    started = time.monotonic()
    update: Callable[[int, int], None] | None = None

    def advance(done: int, total: int) -> None:
        nonlocal update
        if update is None and time.monotonic() - started > _PATIENCE:
            update = _start_bar(stack)
        if update:
            update(done, total)

    with ExitStack() as stack:
        yield advance


def _start_bar(stack: ExitStack) -> Callable[[int, int], None]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn

    columns = SpinnerColumn(), "Tracing", BarColumn(), MofNCompleteColumn()
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = bar.add_task("", total=None)
    stack.enter_context(bar)
    return lambda done, total: bar.update(task, completed=done, total=total)
