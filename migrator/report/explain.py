"""The screens of `explain`: every code, one code, and one call."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from migrator.findings import CODES, Status
from migrator.model import Call, FileChange, Finding, Flow, Place
from migrator.report import blocks
from migrator.report.explanations import explanations
from migrator.report.screen import COLOURS, Screen, prose
from migrator.report.standing import CallOutcome, standing_of
from migrator.report.step_screen import draw_places, draw_steps, is_long
from migrator.report.steps import Step, flags_for, steps_for
from migrator.report.view import View, accepted, causes, codes_of, notes
from migrator.report.words import MEANINGS

_PLACES_OF_A_CHAPTER = 3
_BRIDGE_REMARKS = {
    CallOutcome.BRIDGE: "`apply` sends it through the bridge.",
    CallOutcome.BRIDGED: "It goes through the bridge already, and passes `check`.",
}


@dataclass(frozen=True)
class Explained:
    flow: Flow
    call: Call
    changes: Sequence[FileChange] = ()  # if `apply` rewrites the call
    bridge_flags: Sequence[str] = ()  # with which it would move as it stands, if it is held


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


def draw_call(screen: Screen, view: View, explained: Explained, everything: bool = False) -> None:
    flow, call = explained.flow, explained.call
    standing, colour = standing_of(flow, call), COLOURS[flow.status]
    blocks.call_row(screen, view, call, (blocks.mark_of(standing), colour))
    remark = prose(f". {_BRIDGE_REMARKS[standing]}") if standing in _BRIDGE_REMARKS else []
    screen.text((flow.status, f"bold {colour}"), f": {MEANINGS[flow.status]}", *remark, indent=4)
    screen.source("", call.place.text, indent=4)
    steps = steps_for(causes(flow))
    if everything or not is_long(steps):
        _story(screen, view, flow, call, everything)
    else:
        draw_places(screen, view, "in one flow with", _others(flow, call), indent=4)
    if flow.status is Status.KEEP:
        draw_findings(screen, view, "Kept on Chat by", causes(flow))
        others = [finding for finding in flow.blockers if finding.status is not Status.KEEP]
        draw_steps(screen, view, "Also held by", steps_for(others), everything)
    else:
        title = "For a direct rewrite" if standing in _BRIDGE_REMARKS else "Held by"
        draw_steps(screen, view, title, steps, everything)
        draw_findings(screen, view, "Accepted", accepted(flow, view.options), advise=False)
    if standing is CallOutcome.HELD and call.bridge_blockers:
        screen.heading("Kept from the bridge by", ", ".join(codes_of(call.bridge_blockers)))
        untold = [finding for finding in call.bridge_blockers if finding not in flow.blockers]
        _findings(screen, view, untold, advise=True)
    draw_findings(screen, view, "Notes", notes(flow))
    if explained.changes:
        screen.heading("The rewrite")
    blocks.diffs(screen, view, explained.changes, with_new_files=False)
    blocks.notebook_hint(screen, [call.place])
    _next(screen, view, explained, steps, everything)


def draw_findings(
    screen: Screen, view: View, title: str, findings: Sequence[Finding], advise: bool = True
) -> None:
    if findings:
        screen.heading(title)
    _findings(screen, view, findings, advise)


def _findings(screen: Screen, view: View, findings: Sequence[Finding], advise: bool) -> None:
    for step in steps_for(findings):
        for cause in step.causes:
            finding = cause.finding
            code = (finding.code, COLOURS[finding.status])
            screen.text(code, "  ", *prose(finding.message), indent=2, hang=2)
            screen.source(view.place(finding.place), finding.place.text, indent=4)
            draw_places(screen, view, "also", cause.elsewhere, indent=4)
        if advise:
            blocks.next_step(screen, step.first.advice, indent=4)
        screen.blank()


def _others(flow: Flow, call: Call) -> list[Place]:
    return [other.place for other in flow.calls if other != call]


def _story(screen: Screen, view: View, flow: Flow, call: Call, everything: bool) -> None:
    chapters = {
        "The client comes from": call.provenance.client,
        "The input comes from": call.provenance.input,
        "The result goes to": call.provenance.result,
        "In the same flow": _others(flow, call),
    }
    for title, chapter in chapters.items():
        places = list(dict.fromkeys(chapter))
        shown = places if everything else places[:_PLACES_OF_A_CHAPTER]
        if places:
            screen.heading(title)
        for place in shown:
            screen.source(view.place(place), place.text, indent=2)
        blocks.more(screen, len(places) - len(shown), "place", indent=2, hint="--all lists them")


def _next(
    screen: Screen, view: View, explained: Explained, steps: Sequence[Step], everything: bool
) -> None:
    flow, place = explained.flow, explained.call.place
    commands = []
    if explained.changes:
        commands.append((view.apply_only_command([place]), "writes it"))
    if explained.bridge_flags:
        command = view.apply_only_command([place], *explained.bridge_flags)
        commands.append((command, "moves it as it stands, by the bridge"))
    if steps and flow.status is not Status.KEEP:
        command = view.apply_only_command([place], *flags_for(steps))
        commands.append((command, "rewrites it directly, after the steps"))
    if steps:
        code = steps[0].first.code if len(steps) == 1 else "CODE"
        commands.append((f"migrator explain {code}", "gives the risk and an example"))
    if is_long(steps) and not everything:
        commands.append((f"{view.explain_command(place)} --all", "shows every place"))
    if commands:
        screen.heading("Next")
        screen.pairs([blocks.command_row(*command) for command in commands])
