"""`diff` and `apply`: the commands that show or write a plan's patch."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from migrator.cli import output
from migrator.cli.planning import Paths, Planner, finish
from migrator.model import Flow, Patch, UsageError
from migrator.report.standing import standing_of
from migrator.report.view import View, accepted, notes
from migrator.report.words import counted, printable

_FinishFlag = Annotated[
    bool, typer.Option("--finish", help="End a coexistence: remove the old branches.")
]
_ANSWERS = "y rewrites it, n leaves it, a rewrites it and the rest, q leaves it and the rest.\n"


def diff(
    planner: Planner,
    paths: Paths = None,
    file: Annotated[
        Path | None, typer.Option("--output", metavar="FILE", help="Write the patch to a file.")
    ] = None,
    ends_coexistence: _FinishFlag = False,
) -> int:
    """Show the patch that apply would write.

    The patch goes to stdout and all else to stderr, so it can be piped to `git apply`.
    """
    from migrator.report import blocks, summary
    from migrator.source.patches import unified

    view = planner.plan(paths, finish=ends_coexistence)
    patch = view.plan.patch(view.rewritten)
    shown = [view.path(change.path) for change in patch.changes]
    if file is None and sys.stdout.isatty():
        with output.screen() as screen:
            blocks.diffs(screen, view, patch.changes)
    else:
        output.emit(b"".join(map(unified, patch.changes, shown)), file)
    with output.screen(sys.stderr) as screen:
        summary.draw_diffed(screen, view, patch)
    if above := [path for path in shown if path.startswith("../")]:
        output.complain(
            f"{above[0]} is above this folder, so `git apply` and `patch` cannot apply the patch "
            "from here; use `migrator apply`, or make the patch in the project's root"
        )
    return finish(view)


def apply(
    planner: Planner,
    paths: Paths = None,
    interactive: Annotated[
        bool, typer.Option("--interactive", help="Show each flow's diff, and ask.")
    ] = False,
    summary_file: Annotated[
        Path | None,
        typer.Option("--summary", metavar="FILE", help="Write the pull request's text to a file."),
    ] = None,
    ends_coexistence: _FinishFlag = False,
) -> int:
    """Rewrite the flows that nothing holds.

    Each flow is rewritten whole or left byte for byte. Leaving one alone is no error.
    """
    from migrator.report import summary
    from migrator.source.writing import WriteError, write

    if interactive and ends_coexistence:
        raise UsageError("--finish cannot be combined with --interactive; stage it with PATHS")
    if summary_file:
        _check_summary_file(summary_file)
    view = planner.plan(paths, with_unlocks=True, finish=ends_coexistence)
    flows, refusals = _writable(view)
    is_asked = interactive and bool(flows)
    if is_asked:
        flows = _choose(view, flows)
    # A patch of no flows may still update a copied module, which a no to each should not.
    patch = Patch() if is_asked and not flows else view.plan.patch(flows)
    try:
        write(view.plan.root, patch.changes)
    except WriteError as error:
        output.complain(str(error))
        return finish(view, 2)
    with output.screen() as screen:
        summary.draw_applied(screen, view, flows, patch)
    if summary_file:
        _write_summary(summary_file, view, flows, patch)
    for refusal in refusals:
        output.complain(refusal)
    return finish(view, 2 if refusals else 0)


def _check_summary_file(file: Path) -> None:
    """Refuse before the code changes: a second `apply` has nothing left to summarise."""
    if file.suffix.lower() in (".py", ".pyi", ".pyw", ".ipynb") or file.is_dir():
        raise UsageError(f"--summary takes a file to write, such as pr.md, and not {file}")
    if not file.parent.is_dir():
        raise UsageError(f"--summary: no such folder: {file.parent}")
    if not os.access(file if file.exists() else file.parent, os.W_OK):
        raise UsageError(f"--summary: cannot write {file}")


def _write_summary(file: Path, view: View, flows: Sequence[Flow], patch: Patch) -> None:
    from migrator.report import pull_request

    # Running the command again must not wipe out the text that its first run wrote.
    if not patch.changes and file.is_file() and file.stat().st_size:
        remark = f"Nothing changed, so {file} is left as it was."
    else:
        output.emit(pull_request.render(view, flows, patch), file)
        remark = f"The pull request's text is in {file}."
    output.emit(f"\n{printable(remark)}\n")


def _writable(view: View) -> tuple[list[Flow], list[str]]:
    """The flows whose files can all be written, and a message for each file that cannot."""
    from migrator.source.writing import unwritable

    flows, refusals = view.rewritten, []
    refused: set[str] = set()
    for path in sorted({path for flow in flows for path in flow.paths}):
        if reason := unwritable(view.plan.root, path):
            refused.add(path)
            left = [view.place(flow.calls[0].place) for flow in flows if path in flow.paths]
            refusals.append(
                f"cannot write {view.path(path)}: {reason}; "
                f"left {counted(len(left), 'flow')} alone, from {left[0]}"
            )
    return [flow for flow in flows if refused.isdisjoint(flow.paths)], refusals


def _choose(view: View, flows: Sequence[Flow]) -> list[Flow]:
    """Ask about each flow. Nothing is written before the last answer, so Ctrl-C undoes all."""
    from migrator.report import blocks
    from migrator.report.screen import COLOURS, prose

    chosen = []
    for index, flow in enumerate(flows):
        with output.screen() as screen:
            how = "by the bridge" if flow.blockers else flow.status
            screen.heading(f"Flow {index + 1} of {len(flows)}", how, COLOURS[flow.status])
            for call in flow.rewritten_calls:
                mark = blocks.mark_of(standing_of(flow, call))
                blocks.call_row(screen, view, call, (mark, COLOURS[flow.status]))
            for finding in accepted(flow, view.options) + notes(flow):
                code = (finding.code, COLOURS[finding.status])
                screen.text(code, "  ", *prose(finding.message), indent=4)
            screen.blank()
            blocks.diffs(screen, view, view.plan.patch([flow]).changes, with_new_files=False)
        match _ask():
            case "y":
                chosen.append(flow)
            case "a":
                return [*chosen, *flows[index:]]
            case "q":
                break
    return chosen


def _ask() -> str:
    while True:
        output.emit("Rewrite this flow? [y]es, [n]o, [a]ll remaining, [q]uit: ")
        # The end of the input quits, as it does in `git add --patch`.
        answer = (sys.stdin.readline() or "q").strip().lower()
        output.emit("\n")
        if answer in ("y", "yes", "n", "no", "a", "all", "q", "quit"):
            return answer[0]
        output.emit(_ANSWERS)
