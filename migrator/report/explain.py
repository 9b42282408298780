"""The screens of `explain`: every code, one code, and one call."""

from __future__ import annotations

from collections.abc import Sequence

from migrator.findings import CODES, Status
from migrator.model import Call, Finding, Flow, Place
from migrator.report import blocks
from migrator.report.explanations import explanations
from migrator.report.screen import COLOURS, Piece, Screen, prose
from migrator.report.view import View, accepted, causes, codes_of, notes
from migrator.report.words import MEANINGS


def draw_codes(screen: Screen) -> None:
    for status in reversed(Status):
        is_note = status is Status.READY
        title, meaning = ("notes", "these hold nothing") if is_note else (status, MEANINGS[status])
        screen.heading(title.capitalize(), meaning, COLOURS[status])
        codes = sorted(code for code, rule in CODES.items() if rule.status is status)
        screen.pairs([((code, COLOURS[status]), explanations()[code].why) for code in codes])


def draw_code(screen: Screen, code: str) -> None:
    entry = explanations()[code]
    screen.heading(code, entry.kind, COLOURS[CODES[code].status])
    rows = {"Why": entry.why, "Risk": entry.risk, "Next": entry.advice}
    screen.pairs([((label, "bold"), text) for label, text in rows.items()])
    for title, example in entry.examples.items():
        colour = "red" if example is entry.before else "green"
        screen.blank()
        screen.text((title.replace("`", ""), "bold"), indent=2)
        for line in example.splitlines():
            screen.verbatim(("│ ", colour), line, indent=2)


def draw_call(screen: Screen, view: View, flow: Flow, call: Call, diffs: Sequence[str]) -> None:
    """`diffs` holds the readable diff of each file, if the flow can be rewritten."""
    colour = COLOURS[flow.status]
    blocks.call_row(screen, view, call, ("○" if flow.blockers else "●", colour))
    screen.text((flow.status, f"bold {colour}"), f": {MEANINGS[flow.status]}", indent=4)
    screen.source("", call.place.text, indent=4)
    others = [other.place for other in flow.calls if other is not call]
    _places(screen, view, "The client comes from", call.story.client)
    _places(screen, view, "The input comes from", call.story.input)
    _places(screen, view, "The result goes to", call.story.result)
    _places(screen, view, "In the same flow", others)
    draw_findings(screen, view, "Held by", causes(flow))
    if flow.status is not Status.KEEP:
        draw_findings(screen, view, "Accepted", accepted(flow))
    draw_findings(screen, view, "Notes", notes(flow))
    if diffs:
        screen.heading("The rewrite")
    for diff in diffs:
        screen.diff(diff)
        screen.blank()
    blocks.notebook_hint(screen, [call.place])
    rows: list[tuple[Piece, str]] = [
        ((f"migrator explain {code}", "bold cyan"), "gives the risk and an example")
        for code in codes_of(causes(flow))
    ]
    if diffs:
        command = view.apply_only_command([call.place])
        rows.append(((command, "bold cyan"), "writes it"))
    if rows:
        screen.heading("Next")
        screen.pairs(rows)


def draw_findings(screen: Screen, view: View, title: str, findings: Sequence[Finding]) -> None:
    if findings:
        screen.heading(title)
    for finding in findings:
        screen.text(
            (finding.code, COLOURS[finding.status]), "  ", *prose(finding.message), indent=2
        )
        for place in dict.fromkeys([*finding.trail, finding.place]):
            screen.source(view.place(place), place.text, indent=4)
        if title != "Accepted":
            blocks.next_step(screen, finding.advice, indent=2)
        screen.blank()


def _places(screen: Screen, view: View, title: str, places: Sequence[Place]) -> None:
    if places:
        screen.heading(title)
    for place in dict.fromkeys(places):
        screen.source(view.place(place), place.text, indent=2)
