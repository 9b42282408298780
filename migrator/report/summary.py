"""What `apply` says that it did, and what `diff` says of its patch."""

from __future__ import annotations

from collections.abc import Sequence

from migrator.model import Flow, Patch
from migrator.report import blocks, chores
from migrator.report.screen import Screen, prose
from migrator.report.standing import CallOutcome, count_rewrites, narrowed, ways_of
from migrator.report.steps import steps_for
from migrator.report.tally import by_code
from migrator.report.view import View, accepted, causes, count_calls
from migrator.report.words import counted

_FILES_LISTED = 20
_NO_CALLS = " No Chat Completions calls found."


def draw_applied(screen: Screen, view: View, flows: Sequence[Flow], patch: Patch) -> None:
    """Tell of a written `patch`, which rewrote `flows`."""
    files = counted(len(patch.changes), "file")
    if flows:
        screen.text((f"Rewrote {_rewrites(flows)}", "bold green"), f"; changed {files}.")
    if patch.finished:
        branches = counted(patch.finished, "old branch", "old branches")
        screen.text((f"Removed {branches}", "bold green"), "." if flows else f"; changed {files}.")
    if not patch.changes:
        screen.text(("No files changed.", "bold"), "" if view.plan.flows else _NO_CALLS)
    elif not flows and not patch.finished:
        screen.text((f"Changed {files}.", "bold green"))
    for change in patch.changes[:_FILES_LISTED]:
        verb = "created " if change.before is None else "changed "
        screen.verbatim((verb, "dim"), view.path(change.path), indent=2)
    blocks.more(screen, len(patch.changes) - _FILES_LISTED, "file", indent=2)
    moved = narrowed(flows, CallOutcome.DIRECT, CallOutcome.BRIDGE)
    if tallies := by_code(moved, lambda flow: accepted(flow, view.options)):
        screen.heading("Assumptions accepted", colour="yellow")
        blocks.tally_rows(screen, tallies, advise=False)
    if raised := chores.raised(patch):
        screen.heading("Requirements raised", "reinstall before you run the code")
        screen.pairs([(view.path(path), requirement) for path, requirement in raised])
    if tallies := by_code(moved, chores.remarks):
        screen.heading("Notes")
        blocks.tally_rows(screen, tallies)
    _left(screen, view, flows)
    blocks.unread(screen, view)
    _chores(screen, view, moved, patch)
    _next(screen, view, flows, patch)


def draw_diffed(screen: Screen, view: View, patch: Patch) -> None:
    if patch.changes:
        size = f"{_rewrites(view.rewritten)}; " if view.rewritten else ""
        screen.text((f"{size}{counted(len(patch.changes), 'file')} would change.", "bold"))
    else:
        screen.text(("No changes.", "bold"), "" if view.plan.flows else _NO_CALLS)
    rows = []
    if patch.changes:
        rows.append((view.command("apply"), "writes this patch"))
    rows += chores.commands(patch)
    if view.held:
        rows.append((view.command("audit"), f"shows what holds {_size(view.held)}"))
    screen.pairs([blocks.command_row(*row) for row in rows])
    blocks.unread(screen, view)
    _chores(screen, view, view.having(CallOutcome.DIRECT, CallOutcome.BRIDGE), patch)


def _size(flows: Sequence[Flow]) -> str:
    return f"{counted(count_calls(flows), 'call')} in {counted(len(flows), 'flow')}"


def _rewrites(flows: Sequence[Flow]) -> str:
    size = f"{counted(count_rewrites(flows), 'call')} in {counted(len(flows), 'flow')}"
    return f"{size}, {ways_of(flows)}" if narrowed(flows, CallOutcome.BRIDGE) else size


def _chores(screen: Screen, view: View, moved: Sequence[Flow], patch: Patch) -> None:
    notices, steps = chores.notices(patch), steps_for(chores.lines_to_change(moved))
    if notices or steps:
        screen.heading("Left for you", colour="yellow")
    for notice in notices:
        screen.text("• ", *prose(notice), indent=2, hang=2)
    for cause in (cause for step in steps for cause in step.causes):
        advice = chores.next_step(cause.finding)
        screen.text("• ", *prose(f"{cause.finding.message} {advice}"), indent=2, hang=2)
        places = ", ".join(chores.places_after(view, patch, cause.places))
        screen.text(("at ", "dim"), (places, "cyan"), indent=4, hang=2)


def _left(screen: Screen, view: View, written: Sequence[Flow]) -> None:
    if held := view.held:
        screen.heading("Held", _size(held), "yellow")
        blocks.tally_rows(screen, by_code(held, view.holds))
    if kept := view.kept:
        screen.heading("Kept on Chat", _size(kept), "blue")
        blocks.tally_rows(screen, by_code(kept, causes), advise=False)
    if bridged := view.having(CallOutcome.BRIDGED):
        screen.blank()
        screen.text(("Bridged already: ", "bold"), f"{_size(bridged)}.")
    if later := view.left_for_later(written):
        screen.blank()
        screen.text(("Left for later: ", "bold"), f"{_size(later)} that could move.")
    if faults := view.plan.half_migrated:
        screen.blank()
        screen.text(("Half migrated: ", "bold red"), f"{counted(len(faults), 'place')} to mend.")


def _next(screen: Screen, view: View, written: Sequence[Flow], patch: Patch) -> None:
    commands = chores.commands(patch)
    if written and view.options.coexist:
        commands.append(("export USE_RESPONSES_API=1", "turns the new branches on"))
        commands.append(("migrator apply --finish", "removes the old ones, when you are sure"))
    if view.held or view.plan.half_migrated or view.left_for_later(written):
        commands.append((view.command("audit"), "shows what remains, and why"))
    elif view.plan.flows or patch.changes:
        commands.append(("migrator check", "keeps new Chat calls out"))
    rows = [blocks.command_row(*command) for command in commands]
    if rows := rows + blocks.init_rows(view) + blocks.unlock_rows(view):
        screen.heading("Next")
        screen.pairs(rows)
