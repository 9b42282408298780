"""The screen of a failed `check`."""

from __future__ import annotations

from migrator.report import blocks
from migrator.report.gate import Verdict
from migrator.report.screen import Piece, Screen
from migrator.report.standing import CallOutcome, count_rewrites, standing_of, ways_of
from migrator.report.words import counted


def draw(screen: Screen, verdict: Verdict) -> None:
    view = verdict.view
    for flow, call in view.calls:
        screen.source(view.place(call.place), call.place.text, indent=2)
        if excess := verdict.excess(call):
            screen.text(excess, indent=4)
        if standing_of(flow, call) is CallOutcome.BRIDGE:
            screen.text(("apply sends it through the bridge", "dim"), indent=4)
    blocks.half_migrated(screen, view)
    places = [call.place for _, call in view.calls]
    blocks.notebook_hint(screen, places + [finding.place for finding in view.plan.half_migrated])
    screen.blank()
    screen.text((verdict.headline, "bold red"), " ", " ".join(verdict.remarks))
    rows: list[tuple[Piece, str]] = []
    if calls := count_rewrites(view.rewritten):
        # A bare `apply` would also rewrite the calls that the baseline leaves for later.
        only = [flow.calls[0].place for flow in view.rewritten]
        command = view.apply_only_command(only) if verdict.tolerated else view.command("apply")
        how = f", {ways_of(view.rewritten)}" if view.having(CallOutcome.BRIDGE) else ""
        rows.append(blocks.command_row(command, f"rewrites {counted(calls, 'failing call')}{how}"))
    elif places:
        command = view.apply_only_command(places) if verdict.tolerated else view.command("apply")
        rows.append(blocks.command_row(command, "rewrites those that can move"))
        rows.append(blocks.command_row(view.explain_command(places[0]), "says what a call needs"))
    if places:
        rows.append((("# migrator: ignore -- reason", "cyan"), "keeps a call on Chat"))
    screen.pairs(rows)
