"""`explain`: one finding code, or one call."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from migrator import config
from migrator.cli import output
from migrator.cli.planning import Planner, finish
from migrator.findings import CODES
from migrator.model import Call, Flow, Outcome, Place, UsageError
from migrator.report.view import View
from migrator.source.project import Project


def explain(
    planner: Planner,
    subject: Annotated[
        str | None, typer.Argument(metavar="CODE|PATH:LINE", help="In a notebook, PATH:CELL:LINE.")
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Show every place of a call, and the way to each.")
    ] = False,
) -> int:
    """Explain a finding code, or trace one call.

    For a code: why, the risk, and a before and after. For a call: where its client and input come
    from, where its result goes, and its diff or the steps that free it. With neither: every code.
    """
    from migrator.report import explain as screens

    if subject is not None and subject not in CODES:
        if ":" in subject or "." in subject:
            return _explain_place(planner, subject, everything)
        raise config.unknown("code", subject, CODES, "`migrator explain` lists the codes")
    with output.screen() as screen:
        if subject is None:
            screens.draw_codes(screen)
        else:
            screens.draw_code(screen, subject)
    return 0


def _explain_place(planner: Planner, subject: str, everything: bool) -> int:
    from migrator.report import explain as screens
    from migrator.report.sections import Section, item_of

    root = Project.find(Path.cwd()).root
    place = config.parse_place(subject, root, Path.cwd())
    if not (root / place.path).is_file():
        raise UsageError(f"{subject}: no such file")
    view = _plan_around(planner, root, place)
    skipped = tuple(file for file in view.plan.skipped if file.path == place.path)
    from_here = () if view.cwd == view.plan.root else (view.path("."),)
    view = replace(view, plan=replace(view.plan, skipped=skipped), paths=from_here)
    calls = _calls_at(view, place)
    faults = [f for f in view.plan.half_migrated if _is_at(f.place, place)]
    if not (calls or faults or skipped):
        if unread := [file for file in view.plan.unread if file.path == place.path]:
            raise UsageError(f"{view.path(place.path)} was not read: {unread[0].reason}")
        raise UsageError(f"no Chat Completions call at {subject}{_nearest(view, place)}")
    with output.screen() as screen:
        for flow, call in calls:
            screen.blank()
            screens.draw_call(screen, view, flow, call, everything)
        screen.section(view, Section("Half migrated", [item_of([each]) for each in faults], "red"))
    return finish(view)


def _plan_around(planner: Planner, root: Path, place: Place) -> View:
    """Plan one file, which is quick, or the project if the answer may lie beyond that file."""
    view = planner.plan([str(root / place.path)], staged=False)
    outcomes = {call.outcome for _, call in _calls_at(view, place)}
    is_settled = view.plan.unread or outcomes in ({Outcome.REWRITTEN}, {Outcome.STAYS})
    return view if is_settled else planner.plan([str(root)], staged=False)


def _calls_at(view: View, place: Place) -> list[tuple[Flow, Call]]:
    """The calls on a line, or else a call of the first flow that has a finding there."""
    calls = [(f, call) for f in view.plan.flows for call in f.calls if call.is_at(place)]
    flows = (f for f in view.plan.flows if any(_is_at(each.place, place) for each in f.findings))
    return calls or [(flow, flow.calls[0]) for flow in flows][:1]


def _is_at(found: Place, asked: Place) -> bool:
    return (found.path, found.line) == (asked.path, asked.line) and asked.cell in (0, found.cell)


def _nearest(view: View, place: Place) -> str:
    places = [call.place for call in view.plan.calls if call.place.path == place.path]
    if not places:
        return ""
    nearest = min(places, key=lambda p: (abs(p.cell - place.cell), abs(p.line - place.line)))
    return f"; the nearest is {view.place(nearest)}"
