"""`diff` and `apply`: the commands that show or write a plan's patch."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from migrator.cli import output
from migrator.cli.flags import Paths
from migrator.cli.planning import Planner, finish
from migrator.model import Ahead, Call, Flow, Patch, UsageError
from migrator.report.view import View, counted
from migrator.source.writing import WriteError, unwritable, write, write_whole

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
    from migrator.report import summary
    from migrator.source.patches import unified

    output.check_target(file)
    view = planner.plan(paths, Ahead(patch=True), finish=ends_coexistence)
    patch = view.plan.patch(view.rewritten)
    shown = [view.path(change.path) for change in patch.changes]
    if file is None and sys.stdout.isatty():
        with output.screen() as screen:
            screen.diffs(view, patch.changes)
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

    if interactive and ends_coexistence:
        raise UsageError("--finish cannot be combined with --interactive; stage it with PATHS")
    output.check_target(summary_file)
    view = planner.plan(paths, Ahead(patch=True), finish=ends_coexistence)
    flows, refusals = _writable(view)
    is_asked = interactive and bool(flows)
    if is_asked:
        flows = _choose(view, flows)
    # A patch of no flows may still update a copied module, which a no to each should not.
    patch = Patch() if is_asked and not flows else view.plan.patch(flows)
    view = _with_only(view, flows)
    moved = [call for call in view.plan.calls if call.is_edited]
    with _summarised(summary_file, view, moved, patch):
        write(view.plan.root, patch.changes)
    with output.screen() as screen:
        summary.draw_applied(screen, view, moved, patch)
        if summary_file:
            screen.blank()
            screen.text(f"The pull request's text is in {summary_file}.")
    for refusal in refusals:
        output.complain(refusal)
    return finish(view, 2 if refusals else 0)


def _with_only(view: View, chosen: Sequence[Flow]) -> View:
    def later(flow: Flow) -> Flow:
        return replace(flow, calls=tuple(call.left_for_later() for call in flow.calls))

    ids = {flow.id for flow in chosen}
    flows = tuple(flow if flow.id in ids else later(flow) for flow in view.plan.flows)
    return replace(view, plan=replace(view.plan, flows=flows))


@contextmanager
def _summarised(file: Path | None, view: View, moved: list[Call], patch: Patch) -> Iterator[None]:
    """The text comes first, since a second `apply` has nothing left to summarise."""
    from migrator.report import pull_request

    before = file.read_bytes() if file and file.is_file() else None
    if file and (patch.changes or not before):
        output.emit(pull_request.render(view, moved, patch), file)
    try:
        yield
    except WriteError:
        if file and file.is_file():
            write_whole(file, before)
        raise


def _writable(view: View) -> tuple[list[Flow], list[str]]:
    """The flows whose files can all be written, and a message for each file that cannot."""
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
    chosen = []
    for index, flow in enumerate(flows):
        with output.screen() as screen:
            screen.heading(f"Flow {index + 1} of {len(flows)}")
            for call in flow.rewritten_calls:
                screen.call(view, call)
                for finding in (*call.assumptions, *call.notes):
                    screen.text((finding.code, "yellow"), " ", finding.message, indent=4, hang=2)
            screen.blank()
            screen.diffs(view, view.plan.patch([flow]).changes)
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
