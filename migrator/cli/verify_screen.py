"""The screen of `verify`. It is here because report/ and verify/ do not import each other."""

from __future__ import annotations

from migrator.cli import verify_calls
from migrator.report.screen import Screen, prose
from migrator.report.view import View
from migrator.report.words import counted, printable
from migrator.verify.noise import shared_start
from migrator.verify.outcome import Difference, ScenarioResult, Verdict, Verification
from migrator.verify.scenarios import PLAIN

_KINDS = {
    "rejected": "The stand-in rejected a request",
    "host": "A request went to another host",
    "request": "A request differs",
    "storage": "A request asks for other storage",
    "endpoint": "A rewritten call still went to Chat Completions",
    "test": "A test ends in another way",
    "requests": "The number of requests differs",
    "output": "The output differs",
    "error": "The error differs",
    "exit-status": "The exit status differs",
}
_UNHOOKED = (
    "No Python process loaded the hook, which is on `PYTHONPATH`. Set that variable before"
    " `migrator` and not in the command, and do not use `python -I` or a container."
)
_WIDEST = 160


def draw_warning(screen: Screen, command: str) -> None:
    screen.text("Running ", (command, "bold"), " on the old code twice, and on the new code.")
    screen.text(
        "A stand-in answers its model requests. ",
        ("Its other side effects are real", "bold yellow"),
        ": mail, databases and other services are reached on every run.",
    )
    screen.blank()


def draw(screen: Screen, view: View, outcome: Verification, is_planned: bool = True) -> None:
    for result in outcome.scenarios:
        _scenario(screen, view, result)
    verify_calls.draw(screen, view, outcome, with_every_route=not is_planned)
    screen.blank()
    _verdict(screen, outcome)
    if outcome.passed and is_planned:
        screen.next((view.command("apply"), "writes the patch"))


def _scenario(screen: Screen, view: View, result: ScenarioResult) -> None:
    if result.difference:
        mark, colour, verdict = "✗", "red", "differs"
    elif result.is_skipped:
        mark, colour, verdict = "○", "dim", "skipped"
    elif result.crashed and result.name == PLAIN:
        mark, colour, verdict = "○", "yellow", "crashes"
    elif result.requests > result.rejected or result.tests:
        mark, colour, verdict = "✓", "green", "same"
    else:
        mark, colour, verdict = "○", "yellow", "untested"
    screen.text(
        (f"{mark} ", colour),
        (f"{result.name:<15}", "bold"),
        (f"{verdict:<10}", colour),
        (_extent(result), "dim"),
        indent=2,
    )
    if result.tests:
        outcomes = ", ".join(f"{count:,} {name}" for name, count in sorted(result.tests.items()))
        screen.text((f"Tests on the old code: {outcomes}", "dim"), indent=4, hang=2)
    if result.exit_status and not result.tests["failed"]:
        status = f"The old code exits with {result.exit_status}"
        screen.text((f"{status}: {result.last_error}".rstrip(": "), "dim"), indent=4, hang=2)
    if not result.is_hooked:
        screen.text(*prose(_UNHOOKED, "yellow"), indent=4)
    if result.difference:
        _difference(screen, view, result.difference)
    for difference in result.known:
        _difference(screen, view, difference)
    if result.noise:
        subjects = list(dict.fromkeys(noise.subject or noise.kind for noise in result.noise))
        varying = "; ".join(subjects[:3]) + ("; …" if subjects[3:] else "")
        text = f"Not compared, since it varies between runs of the old code: {varying}"
        screen.text((text, "dim"), indent=4, hang=2)


def _extent(result: ScenarioResult) -> str:
    if result.is_skipped:
        return "it would affect none of the requests"
    text = counted(result.requests, "request")
    if result.rejected:
        text += f", {result.rejected:,} rejected"
    return text


def _difference(screen: Screen, view: View, difference: Difference) -> None:
    subject = f" ({difference.subject})" if difference.subject else ""
    if difference.known:
        label = ("Known difference", "yellow")
        rest = " What follows from it is not compared." if difference.is_last else ""
        screen.text(label, f"{subject}: ", *prose(difference.known), rest, indent=4)
    else:
        screen.text((_KINDS.get(difference.kind, difference.kind), "bold"), subject, indent=4)
    if difference.place:
        screen.source(view.place(difference.place), difference.place.text, indent=4)
    # `printable` comes first: it could not mask a key whose start was cut off.
    old, new = _where_they_part(printable(difference.old), printable(difference.new))
    screen.text(("old  ", "red"), old or ("(empty)", "dim"), indent=4, hang=5)
    screen.text(("new  ", "green"), new or ("(empty)", "dim"), indent=4, hang=5)
    screen.blank()


def _where_they_part(old: str, new: str) -> tuple[str, str]:
    """Keeps the stretch of two long values in which they start to differ."""
    if max(len(old), len(new)) <= _WIDEST:
        return old, new
    start = max(0, shared_start(old, new) - _WIDEST // 2)

    def cut(text: str) -> str:
        head = "..." if start else ""
        return head + text[start : start + _WIDEST] + ("..." if text[start + _WIDEST :] else "")

    return cut(old), cut(new)


def _verdict(screen: Screen, outcome: Verification) -> None:
    calls = counted(len(outcome.sightings), "call")
    moved = sum(s.is_answered and not s.misses("responses") for s in outcome.sightings)
    reach = f" The command reached {outcome.reached:,} of {calls}, and {moved:,} used Responses."
    match outcome.verdict:
        case Verdict.SAME:
            has_known = any(result.known for result in outcome.scenarios)
            apart = ", apart from known differences" if has_known else ""
            screen.text((f"Same behaviour{apart}.", "bold green"), reach, *_caveats(outcome))
        case Verdict.SAME_TESTS:
            ran = sum(seen.is_mocked for seen in outcome.sightings)
            screen.text(
                ("Same test results, but no request was compared.", "bold yellow"),
                f" The same tests pass and fail on both sides. They ran {ran:,} of {calls}.",
                *prose(" With `--allow-mocks`, this counts as a pass."),
            )
        case Verdict.DIFFERS:
            screen.text(("The behaviour differs.", "bold red"), reach)
        case Verdict.CRASHED:
            screen.text(
                ("Not verified: the old code crashes too.", "bold red"),
                " Nothing differs up to that point, and the rest never ran."
                " Give a command that runs to its end on the stand-in's answers.",
            )
        case Verdict.NOTHING_RAN:
            same = (
                " The same tests pass and fail on both sides." if outcome.scenarios[0].tests else ""
            )
            screen.text(("Nothing was verified.", "bold red"), same, reach)


def _caveats(outcome: Verification) -> list[str]:
    plain = outcome.scenarios[0]
    caveats = []
    if plain.tests["failed"]:
        caveats.append(f" The old code fails {counted(plain.tests['failed'], 'test')} too.")
    elif plain.exit_status:
        caveats.append(f" The old code exits with {plain.exit_status} too.")
    return caveats
