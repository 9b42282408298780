"""The screen of `verify`. It is here because report/ and verify/ do not import each other."""

from __future__ import annotations

from migrator.report import blocks
from migrator.report.screen import Screen, prose
from migrator.report.view import View
from migrator.report.words import counted
from migrator.verify.outcome import Difference, Outcome, ScenarioResult

_KINDS = {
    "rejected": "The stand-in rejected a request",
    "host": "A request went to another host",
    "request": "A request differs",
    "storage": "A request asks for other storage",
    "endpoint": "A rewritten call still went to Chat Completions",
    "requests": "The number of requests differs",
    "output": "The output differs",
    "error": "The error differs",
    "exit-status": "The exit status differs",
}
_LISTED = 10


def draw_warning(screen: Screen, command: str) -> None:
    screen.text("Running ", (command, "bold"), " on the old code twice, and on the new code.")
    screen.text(
        "A stand-in answers its model requests. ",
        ("Its other side effects are real", "bold yellow"),
        ": mail, databases and other services are reached on every run.",
    )
    screen.blank()


def draw(screen: Screen, view: View, outcome: Outcome) -> None:
    for result in outcome.scenarios:
        _scenario(screen, view, result)
    if unreached := outcome.unreached:
        screen.heading("Never reached", f"{counted(len(unreached), 'flow')} not verified", "yellow")
        for flow in unreached:
            blocks.call_row(screen, view, flow.calls[0], ("○", "yellow"))
        blocks.notebook_hint(screen, (flow.calls[0].place for flow in unreached))
    screen.blank()
    _verdict(screen, view, outcome)


def _scenario(screen: Screen, view: View, result: ScenarioResult) -> None:
    if result.difference:
        mark, colour, verdict = "✗", "red", "differs"
    elif result.requests:
        mark, colour, verdict = "✓", "green", "same"
    else:
        mark, colour, verdict = "○", "yellow", "untested"
    screen.text(
        (f"{mark} ", colour),
        (f"{result.name:<12}", "bold"),
        (f"{verdict:<10}", colour),
        (counted(result.requests, "request"), "dim"),
        indent=2,
    )
    if result.exit_status:
        status = f"The old code exits with {result.exit_status}"
        screen.text((f"{status}: {result.last_error}".rstrip(": "), "dim"), indent=4, hang=2)
    if result.difference:
        _difference(screen, view, result.difference)
    for difference in result.known[:_LISTED]:
        _difference(screen, view, difference)
    blocks.more(screen, len(result.known) - _LISTED, "known difference", indent=4)
    if result.noise:
        subjects = list(dict.fromkeys(noise.subject or noise.kind for noise in result.noise))
        listed = "; ".join(subjects[:3]) + ("; …" if subjects[3:] else "")
        text = f"Not compared, since it varies between runs of the old code: {listed}"
        screen.text((text, "dim"), indent=4, hang=2)


def _difference(screen: Screen, view: View, difference: Difference) -> None:
    subject = f" ({difference.subject})" if difference.subject else ""
    if difference.known:
        label = ("Known difference", "yellow")
        screen.text(label, f"{subject}: ", *prose(difference.known), indent=4)
    else:
        screen.text((_KINDS.get(difference.kind, difference.kind), "bold"), subject, indent=4)
    if difference.place:
        screen.source(view.place(difference.place), difference.place.text, indent=4)
    screen.text(("old  ", "red"), difference.old or ("(empty)", "dim"), indent=4, hang=5)
    screen.text(("new  ", "green"), difference.new or ("(empty)", "dim"), indent=4, hang=5)
    screen.blank()


def _verdict(screen: Screen, view: View, outcome: Outcome) -> None:
    total = len(outcome.reached) + len(outcome.unreached)
    reach = f" The command reached {len(outcome.reached):,} of {counted(total, 'rewritten flow')}."
    if outcome.passed:
        has_known = any(result.known for result in outcome.scenarios)
        apart = ", apart from known differences" if has_known else ""
        screen.text((f"Same behaviour{apart}.", "bold green"), reach)
        screen.pairs([((view.command("apply"), "bold cyan"), "writes the patch")])
    elif any(result.difference for result in outcome.scenarios):
        screen.text(("The behaviour differs.", "bold red"), reach)
    else:
        screen.text(("Nothing was verified.", "bold red"), reach)
