"""The numbered list of what a flow needs. The longer it is, the less it says of each place."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from migrator.model import Place
from migrator.report.screen import COLOURS, Screen, prose
from migrator.report.steps import Cause, Step
from migrator.report.view import View
from migrator.report.words import counted

_CAUSES_WITH_TRAILS = 2
_STEPS_OF_A_SHORT_LIST = 5
_CAUSES_OF_AN_EDIT = 3
_INDENT = 5


def is_long(steps: Sequence[Step]) -> bool:
    return len(steps) > _STEPS_OF_A_SHORT_LIST


def draw_steps(
    screen: Screen, view: View, title: str, steps: Sequence[Step], everything: bool
) -> None:
    if not steps:
        return
    has_edits = any(not step.option for step in steps)
    remark = "; the edits keep the code on Chat" if has_edits else ""
    screen.heading(title, counted(len(steps), "step") + remark)
    in_full = everything or sum(len(step.causes) for step in steps) <= _CAUSES_WITH_TRAILS
    for number, step in enumerate(steps, 1):
        label, first = f"{number:>3}. ", step.first
        code = (first.code, COLOURS[first.status])
        screen.text((label, "bold"), code, "  ", *prose(first.advice), hang=_INDENT)
        shown = step.causes if in_full else step.causes[: _causes_to_read(step, steps)]
        for cause in shown:
            _cause(screen, view, cause, with_trail=in_full)
        places = (place for cause in step.causes for place in cause.places)
        untold = set(places) - {cause.finding.place for cause in shown}
        draw_places(screen, view, "also" if shown else "at", untold, _INDENT)
        if shown:
            screen.blank()
    screen.blank()


def draw_places(
    screen: Screen, view: View, label: str, places: Iterable[Place], indent: int
) -> None:
    """Such as `also a.py:3, 9; b.py:1`."""
    files: defaultdict[tuple[str, int], list[str]] = defaultdict(list)
    for place in sorted(set(places)):
        lines = files[place.path, place.cell]
        lines.append(str(place.line) if lines else view.place(place))
    if listed := "; ".join(", ".join(lines) for lines in files.values()):
        screen.text((f"{label} ", "dim"), (listed, "cyan"), indent=indent, hang=2)


def _causes_to_read(step: Step, steps: Sequence[Step]) -> int:
    """An option settles all of its causes at once, so one of them is enough, or even none."""
    if not step.option:
        return _CAUSES_OF_AN_EDIT
    return 0 if is_long(steps) else 1


def _cause(screen: Screen, view: View, cause: Cause, *, with_trail: bool) -> None:
    finding = cause.finding
    screen.text(*prose(finding.message, "dim"), indent=_INDENT)
    trail = finding.trail[1:] if with_trail else ()
    for place in dict.fromkeys([*trail, finding.place]):
        screen.source(view.place(place), place.text, indent=_INDENT)
