"""The screen of a failed `check`."""

from __future__ import annotations

from migrator.model import Finding
from migrator.report import blocks
from migrator.report.gate import Verdict
from migrator.report.screen import COLOURS, Piece, Screen
from migrator.report.standing import Standing, count_rewrites, standing_of, ways_of
from migrator.report.words import counted


def draw(screen: Screen, verdict: Verdict) -> None:
    view = verdict.view
    told: set[Finding] = set()
    for flow, call in view.calls:
        blocks.call_row(screen, view, call, (f"{flow.status:<6}", COLOURS[flow.status]))
        if excess := verdict.excess(call):
            screen.text(excess, indent=9)
        if standing_of(flow, call) is Standing.BRIDGE:
            screen.text(("apply sends it through the bridge", "dim"), indent=9)
        if standing_of(flow, call) is not Standing.HELD:
            continue
        blocker = view.holds(flow)[0]
        if blocker in told:
            screen.text((f"{blocker.code}, as above", "dim"), indent=9)
        else:
            blocks.finding_block(screen, view, blocker, indent=9, below=[call])
            told.add(blocker)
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
        how = f", {ways_of(view.rewritten)}" if view.having(Standing.BRIDGE) else ""
        rows.append(blocks.command_row(command, f"rewrites {counted(calls, 'failing call')}{how}"))
    if held := view.held:
        command = view.explain_command(held[0].calls[0].place)
        rows.append(blocks.command_row(command, "says what a held call needs"))
    if places:
        rows.append((("# migrator: ignore -- reason", "cyan"), "keeps a call on Chat"))
    screen.pairs(rows)
