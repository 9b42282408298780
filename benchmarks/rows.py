"""What each row runs, and its targets."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.inputs import NO_API_FILE, TREE_LINES, Inputs
from benchmarks.measure import Command, Cost, NotMeasured, middle, side_by_side

_PATTERN = "$C.chat.completions.create($$$A)"
_LINEAR = 11  # the most that ten times the input may cost


@dataclass(frozen=True)
class Target:
    wording: str
    measured: str
    met: bool | None  # None if its yardstick is missing


@dataclass(frozen=True)
class Row:
    subject: str
    costs: Sequence[Cost]
    targets: Sequence[Target]
    note: str = ""


def _audit(inputs: Inputs, runs: int) -> Row:
    tree = inputs.folder or inputs.tree(TREE_LINES)
    commands = [_migrator("audit", tree, foreign=bool(inputs.folder))]
    if ast_grep := shutil.which("ast-grep"):
        search = [ast_grep, "run", "-l", "python", "-p", _PATTERN]
        commands.append(Command("ast-grep run", search, tree, (0, 1)))  # 1: no match
    ours, *theirs = costs = side_by_side(commands, runs)
    wording = "wall time against ast-grep's"
    speed = (
        _at_most(1, wording, ours.wall / theirs[0].wall)
        if theirs
        else Target(wording, "ast-grep is not on PATH", None)
    )
    memory = Target("memory under 500 MB", f"{ours.memory:.0f} MB", ours.memory < 500)
    return Row(str(inputs.folder or f"{TREE_LINES:,} lines"), costs, [speed, memory])


def _diff(inputs: Inputs, runs: int) -> Row:
    tree = inputs.folder or inputs.tree(100_000)
    # With --unified-diff it writes no file. It exits with 1 if there is one that it cannot parse.
    noop = [sys.executable, "-m", "libcst.tool", "codemod", "noop.NOOPCommand", "."]
    noop += ["--no-format", "--hide-progress", "--unified-diff"]
    commands = [
        _migrator("diff", tree, foreign=bool(inputs.folder)),
        Command("LibCST's no-op codemod", noop, tree, (0, 1) if inputs.folder else (0,)),
    ]
    ours, theirs = costs = side_by_side(commands, runs)
    gain = theirs.wall / ours.wall
    target = Target("at least 15x as fast as the no-op codemod", f"{gain:.2f}x", gain >= 15)
    return Row(str(inputs.folder or "100,000 lines"), costs, [target])


def _check(inputs: Inputs, runs: int) -> Row:
    tree = inputs.tree(TREE_LINES)
    commands = [
        _migrator("check", tree, NO_API_FILE),
        Command('python -c "import typer"', [sys.executable, "-c", "import typer"], tree),
    ]
    ours, theirs = costs = side_by_side(commands, 5 * runs)  # short runs are noisy, and cheap
    target = _at_most(2, "wall time against the import's", ours.wall / theirs.wall)
    return Row("one file of the tree that does not mention the API", costs, [target])


def _scale(inputs: Inputs, runs: int) -> Row:
    commands = [
        _migrator("audit", inputs.tree(lines), size=f"{lines:,} lines")
        for lines in (TREE_LINES, TREE_LINES // 10)
    ]
    whole, tenth = costs = side_by_side(commands, runs)
    target = _at_most(_LINEAR, "wall time", whole.wall / tenth.wall)
    return Row("the tree against a tenth of it", costs, [target])


def _lines(inputs: Inputs, runs: int) -> Row:
    return _growth(inputs, inputs.long_file, 1_000, "lines", runs)


def _calls(inputs: Inputs, runs: int) -> Row:
    return _growth(inputs, inputs.many_calls, 100, "calls", runs)


def _growth(inputs: Inputs, make: Callable[[int], Path], size: int, unit: str, runs: int) -> Row:
    commands = [_migrator("diff", make(n), size=f"{n:,} {unit}") for n in (10 * size, size)]
    commands.append(_migrator("diff", inputs.many_calls(1), size="one call (start-up)"))
    large, small, start = costs = side_by_side(commands, runs)
    targets = [
        _at_most(_LINEAR, "wall time", large.wall / small.wall),
        _at_most(_LINEAR, "memory", large.memory / small.memory),
    ]
    # Start-up is most of the small run, and can hide growth that is worse than linear.
    note = (
        f"Beyond start-up: {large.cpu - start.cpu:.2f} s of CPU against "
        f"{small.cpu - start.cpu:.2f} s, and {large.memory - start.memory:.0f} MB against "
        f"{small.memory - start.memory:.0f} MB."
    )
    return Row(f"ten times the {unit} in one file", costs, targets, note)


def _projects(inputs: Inputs, runs: int) -> Row:
    if not (folders := inputs.projects()):
        raise NotMeasured("give --projects a folder that holds projects")
    commands = [_migrator("audit", folder, size=folder.name, foreign=True) for folder in folders]
    costs = sorted(side_by_side(commands, runs), key=lambda cost: -cost.wall)
    typical = middle("migrator audit, the median project", costs)
    target = Target("median under 1 s", f"{typical.wall:.2f} s", typical.wall < 1)
    return Row(f"the median of {len(costs):,}, and the slowest", [typical, *costs[:3]], [target])


def _migrator(
    command: str, folder: Path, *paths: str, size: str = "", foreign: bool = False
) -> Command:
    """In `foreign` code, a file may have to be skipped, which makes the status 2."""
    script = str(Path(sys.executable).with_name("migrator"))
    label = ", ".join(filter(None, [f"migrator {command}", size]))
    return Command(label, [script, command, *paths], folder, (0, 2) if foreign else (0,))


def _at_most(limit: int, what: str, ratio: float) -> Target:
    return Target(f"{what}: at most {limit}x", f"{ratio:.2f}x", ratio <= limit)


ROWS: dict[str, Callable[[Inputs, int], Row]] = {
    "audit": _audit,
    "diff": _diff,
    "check": _check,
    "scale": _scale,
    "lines": _lines,
    "calls": _calls,
    "projects": _projects,
}
