"""What each row runs, and which ratios it gives."""

from __future__ import annotations

import json
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks import generated
from benchmarks.inputs import APP, Inputs
from benchmarks.measure import Command, Cost, NotMeasured, middle, side_by_side

_MIGRATOR = str(Path(sys.executable).with_name("migrator"))
_PATTERN = "$C.chat.completions.create($$$A)"
_SLOWEST = 3
_CONVERSATIONS = 200


@dataclass(frozen=True)
class Row:
    subject: str
    costs: Sequence[Cost]
    ratios: dict[str, float]


def _audit(inputs: Inputs, runs: int) -> Row:
    commands = [_migrator(folder.name, folder, "audit") for folder in inputs.projects()]
    return _among_projects("each project", commands, inputs, runs)


def _hook(inputs: Inputs, runs: int) -> Row:
    commands = [
        _migrator(folder.name, folder, "check", path)
        for folder in inputs.projects()
        if (path := _file_with_a_call(folder))
    ]
    return _among_projects("check of one file with a call", commands, inputs, runs)


def _among_projects(subject: str, commands: list[Command], inputs: Inputs, runs: int) -> Row:
    if not commands:
        raise NotMeasured("no project has a call")
    start = _migrator("audit of a one-call project", inputs.one_call(), "audit")
    least, *costs = side_by_side([start, *commands], runs)
    costs.sort(key=lambda cost: -cost.wall)
    typical, largest = middle("the median project", costs), max(costs, key=lambda c: c.memory)
    ratios = {
        "the median, against a one-call project": typical.wall / least.wall,
        "the slowest, against the same": costs[0].wall / least.wall,
    }
    shown = dict.fromkeys([least, typical, *costs[:_SLOWEST], largest])
    return Row(f"{subject}, of {len(costs):,}", list(shown), ratios)


def _file_with_a_call(folder: Path) -> str | None:
    command = [_MIGRATOR, "audit", "--format", "json"]
    report = subprocess.run(command, cwd=folder, capture_output=True).stdout
    return next((call["path"] for call in json.loads(report or "{}").get("calls", [])), None)


def _tree(inputs: Inputs, runs: int) -> Row:
    if not (ast_grep := shutil.which("ast-grep")):
        raise NotMeasured("ast-grep is not on PATH")
    search = [ast_grep, "run", "-l", "python", "-p", _PATTERN]
    commands = [
        _migrator("audit", inputs.tree(), "audit"),
        Command("ast-grep's search", search, inputs.tree(), (0, 1)),  # 1: no match
    ]
    return _pair("all the projects as one tree", commands, runs)


def _quiet_hook(inputs: Inputs, runs: int) -> Row:
    folder = inputs.project("no-call", generated.chores(200))
    commands = [
        _migrator("check", folder, "check", APP),
        Command('python -c "import typer"', [sys.executable, "-c", "import typer"], folder),
    ]
    return _pair("a file that does not mention the API", commands, 5 * runs)  # short runs are noisy


def _lines(inputs: Inputs, runs: int) -> Row:
    files = {f"{lines:,} lines": generated.long_file(lines) for lines in (10_000, 1_000)}
    return _growth("ten times the lines in one file", files, inputs, runs)


def _calls(inputs: Inputs, runs: int) -> Row:
    files = {f"{calls:,} calls": generated.many_calls(calls) for calls in (1_000, 100)}
    return _growth("ten times the calls in one file", files, inputs, runs)


def _history(inputs: Inputs, runs: int) -> Row:
    files = {
        "one history": generated.conversations(_CONVERSATIONS, is_shared=True),
        "a history each": generated.conversations(_CONVERSATIONS, is_shared=False),
    }
    return _growth(f"{_CONVERSATIONS} calls that share a history", files, inputs, runs)


def _growth(subject: str, files: dict[str, str], inputs: Inputs, runs: int) -> Row:
    commands = [
        _migrator(f"diff, {name}", inputs.project(name, code), "diff")
        for name, code in files.items()
    ]
    return _pair(f"{subject} (generated)", commands, runs)


def _pair(subject: str, commands: list[Command], runs: int) -> Row:
    first, second = costs = side_by_side(commands, runs)
    return Row(subject, costs, {"the first, against the second": first.wall / second.wall})


def _migrator(label: str, folder: Path, *arguments: str) -> Command:
    """A check may fail, with 1, and real code may have a file that is skipped, with 2."""
    return Command(label, [_MIGRATOR, *arguments], folder, (0, 1, 2))


ON_REAL_CODE: dict[str, Callable[[Inputs, int], Row]] = {
    "audit": _audit,
    "hook": _hook,
    "tree": _tree,
}
ROWS = ON_REAL_CODE | {
    "quiet-hook": _quiet_hook,
    "lines": _lines,
    "calls": _calls,
    "history": _history,
}
