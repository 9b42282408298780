"""What `apply` says that it did, and what `diff` says of its patch."""

from __future__ import annotations

from collections.abc import Sequence

from migrator.findings import Status
from migrator.model import Flow, Patch
from migrator.report import blocks
from migrator.report.screen import Piece, Screen
from migrator.report.tally import by_code
from migrator.report.view import View, accepted, causes, count_calls, notes
from migrator.report.words import counted

_FILES_LISTED = 20


def draw_applied(screen: Screen, view: View, flows: Sequence[Flow], patch: Patch) -> None:
    """Tell of a written `patch`, which rewrote `flows`."""
    files = counted(len(patch.changes), "file")
    if flows:
        screen.text((f"Rewrote {_size(flows)}", "bold green"), f"; changed {files}.")
    if patch.finished:
        branches = "1 old branch" if patch.finished == 1 else f"{patch.finished:,} old branches"
        screen.text((f"Removed {branches}", "bold green"), "." if flows else f"; changed {files}.")
    if not patch.changes:
        screen.text(("No files changed.", "bold"), "" if view.plan.flows else _NO_CALLS)
    for change in patch.changes[:_FILES_LISTED]:
        verb = "created " if change.before is None else "changed "
        screen.verbatim((verb, "dim"), view.path(change.path), indent=2)
    blocks.more(screen, len(patch.changes) - _FILES_LISTED, "file", indent=2)
    if tallies := by_code(flows, accepted):
        screen.heading("Assumptions accepted", colour="yellow")
        blocks.tally_rows(screen, tallies, advise=False)
    if patch.raised:
        screen.heading("Requirements raised", "reinstall before you run the code")
        screen.pairs([(view.path(path), f"openai {version}") for path, version in patch.raised])
    if tallies := [tally for tally in by_code(flows, notes) if tally.code != "sdk-floor-raised"]:
        screen.heading("Notes")
        blocks.tally_rows(screen, tallies)
    _left(screen, view, flows)
    _next(screen, view, flows, patch)


def draw_diffed(screen: Screen, view: View, patch: Patch) -> None:
    if patch.changes:
        size = f"{_size(view.rewritten)}; " if view.rewritten else ""
        screen.text((f"{size}{counted(len(patch.changes), 'file')} would change.", "bold"))
    else:
        screen.text(("No changes.", "bold"), "" if view.plan.flows else _NO_CALLS)
    rows = []
    if patch.changes:
        rows.append(_command(view.command("apply"), "writes this patch"))
    if view.held:
        rows.append(_command(view.command("audit"), f"shows what holds {_size(view.held)}"))
    screen.pairs(rows)


_NO_CALLS = " No Chat Completions calls found."


def _size(flows: Sequence[Flow]) -> str:
    return f"{counted(count_calls(flows), 'call')} in {counted(len(flows), 'flow')}"


def _command(command: str, effect: str) -> tuple[Piece, str]:
    return (command, "bold cyan"), effect


def _left(screen: Screen, view: View, written: Sequence[Flow]) -> None:
    if held := view.held:
        screen.heading("Held", _size(held), "yellow")
        blocks.tally_rows(screen, by_code(held, causes))
    kept = [flow for flow in view.plan.flows if flow.status is Status.KEEP]
    if view.options.finish:
        kept = [flow for flow in kept if all(f.code != "coexist-branch" for f in flow.findings)]
    if kept:
        screen.heading("Kept on Chat", _size(kept), "blue")
        blocks.tally_rows(screen, by_code(kept, causes), advise=False)
    done = {flow.id for flow in written}
    if later := [flow for flow in view.plan.flows if not flow.blockers and flow.id not in done]:
        screen.blank()
        screen.text(("Left for later: ", "bold"), f"{_size(later)} that nothing blocks.")
    if faults := view.plan.half_migrated:
        screen.blank()
        screen.text(("Half migrated: ", "bold red"), f"{counted(len(faults), 'place')} to mend.")


def _next(screen: Screen, view: View, written: Sequence[Flow], patch: Patch) -> None:
    rows = [_command(command, "updates the SDK's version") for command in patch.lock_commands]
    if written and view.options.coexist:
        rows.append(_command("export USE_RESPONSES_API=1", "turns the new branches on"))
        rows.append(_command("migrator apply --finish", "removes the old ones, when you are sure"))
    if view.held or view.plan.half_migrated or len(written) < len(view.rewritten + view.deferred):
        rows.append(_command(view.command("audit"), "shows what remains, and why"))
    elif view.plan.flows or patch.changes:
        rows.append(_command("migrator check", "keeps new Chat calls out"))
    if rows := rows + blocks.unlock_rows(view):
        screen.heading("Next")
        screen.pairs(rows)
