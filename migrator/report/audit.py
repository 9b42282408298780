"""The audit's screen: the inventory, what will happen, each cause once, and one next command."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from migrator.findings import CODES
from migrator.model import Call, Complexity, Outcome
from migrator.report.screen import COLOURS, Screen, prose
from migrator.report.sections import GAINS, Section, causes, notes, routing_remark, what_is_left
from migrator.report.view import MEANINGS, View, counted, shares

MAX_LINES = 60
_BAR_WIDTH = 20


def draw(screen: Screen, view: View, *, everything: bool = False) -> None:
    prospects = view.prospects()
    for most in (None,) if everything else (12, 8, 6, 4, 3, 2, 1, 0):
        screen.lines.clear()
        _draw(screen, view, prospects, most)
        if len(screen.lines) <= MAX_LINES:
            return


def sections(view: View, prospects: Sequence[Call]) -> list[Section]:
    """What `init` would settle needs no list of its own."""
    waiting = [call for call in prospects if call.outcome is Outcome.NEEDS_YOU]
    left = [
        replace(section, items=causes(waiting)) if section.title == "Needs you" else section
        for section in what_is_left(view)
    ]
    return [Section("Gains most", notes(view.plan.calls, GAINS), "magenta"), *left]


def _draw(screen: Screen, view: View, prospects: Sequence[Call], most: int | None) -> None:
    calls, unlocked = view.plan.calls, [call for call in prospects if call.is_edited]
    if calls:
        _inventory(screen, calls)
        _outcomes(screen, calls, unlocked)
    else:
        screen.text(("No Chat Completions calls found.", "bold"))
    if calls and (most is None or len(calls) <= most):
        screen.heading("Calls")
        for call in calls:
            screen.call(view, call)
    for section in sections(view, view.having(Outcome.NEEDS_YOU) if most is None else prospects):
        screen.section(view, section, most)
    if most is None:
        indirect = view.having(Outcome.SPLIT, Outcome.BRIDGED)
        screen.section(view, Section("Not rewritten in place", causes(indirect)))
        screen.section(view, Section("Notes", notes(calls, CODES.keys() - GAINS)))
    if calls:
        screen.next(next_command(view, unlocked))


def _inventory(screen: Screen, calls: Sequence[Call]) -> None:
    files = counted(len({call.place.path for call in calls}), "file")
    screen.text((counted(len(calls), "Chat Completions call"), "bold"), f" in {files}")
    patterns = Counter(feature for call in calls for feature in call.features)
    levels = Counter(call.complexity for call in calls)
    screen.blank()
    by_pattern = " · ".join(f"{number:,} {name}" for name, number in patterns.most_common())
    by_level = " · ".join(f"{levels[level]:,} {level}" for level in Complexity)
    screen.pairs([(("Pattern", "dim"), by_pattern), (("Complexity", "dim"), by_level)])


def _outcomes(screen: Screen, calls: Sequence[Call], unlocked: Sequence[Call]) -> None:
    now = Counter(call.outcome for call in calls)
    then = now + Counter(call.outcome for call in unlocked)
    then[Outcome.NEEDS_YOU] -= len(unlocked)
    screen.heading("What will happen", "now → after `init`" if unlocked else "")
    digits = len(f"{len(calls):,}")
    for outcome in (each for each in Outcome if now[each] or then[each]):
        filled = math.ceil(_BAR_WIDTH * then[outcome] / len(calls))
        count = f"{now[outcome]:>{digits},}" + f" → {then[outcome]:<{digits},}" * bool(unlocked)
        screen.text(
            (f"{outcome:<10}{'━' * filled}", COLOURS[outcome]),
            ("·" * (_BAR_WIDTH - filled), "dim"),
            (f" {count}  ", "bold"),
            (MEANINGS[outcome], "dim"),
            indent=2,
            hang=2,
        )
    if remark := routing_remark([*calls, *unlocked]):
        screen.text(*prose(remark), indent=2)


def next_command(view: View, unlocked: Sequence[Call]) -> tuple[str, str]:
    edited = [call for call in view.plan.calls if call.is_edited]
    if unlocked:
        more = counted(len(unlocked), "more call")
        return "migrator init", f"asks a few questions, and moves {more}: {shares(unlocked)}"
    if edited:
        return view.command("diff"), f"shows the patch: {shares(edited)}"
    if waiting := view.having(Outcome.NEEDS_YOU):
        easiest = min(waiting, key=lambda call: len(call.causes))
        return view.explain_command(easiest.place), "gives every step that this call needs"
    return "migrator check", "keeps new Chat calls out"
