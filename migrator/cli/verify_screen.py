"""The screens of `verify`: its progress, its verdicts, and the calls that it saw or missed.

They are here because report/ and verify/ do not import each other.
"""

import shlex
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console

from migrator.cli import output
from migrator.model import Call
from migrator.report.screen import Screen, prose
from migrator.report.view import View, counted, listed, printable
from migrator.verify import outcome
from migrator.verify.noise import shared_start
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

_NUMBERS_LISTED = 8
_PRINT_NOTEBOOK = "jupyter nbconvert --execute --to markdown --no-input --stdout"

_HEARTBEAT = 15.0  # seconds between two lines in a log


def draw_warning(screen: Screen, command: str) -> None:
    screen.text("Running ", (command, "bold"), " on the old code twice, and on the new code.")
    screen.text(
        "A stand-in answers its model requests. ",
        ("Its other side effects are real", "bold yellow"),
        ": mail, databases and other services are reached on every run.",
    )
    screen.blank()


def draw(screen: Screen, view: View, found: outcome.Verification, is_planned: bool = True) -> None:
    for result in found.scenarios:
        _scenario(screen, view, result)
    if routed := [s for s in found.sightings if s.routes and (s.call.causes or not is_planned)]:
        _routes(screen, view, routed, found.chat_reasons)
    if missed := [seen for seen in found.sightings if not seen.is_answered]:
        _missed(screen, view, missed)
    screen.blank()
    _verdict(screen, found)
    if found.passed and is_planned:
        screen.next((view.command("apply"), "writes the patch"))


def _scenario(screen: Screen, view: View, result: outcome.ScenarioResult) -> None:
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
    sent = counted(result.requests, "request")
    sent += f", {result.rejected:,} rejected" if result.rejected else ""
    extent = "it would affect none of the requests" if result.is_skipped else sent
    name, said = (f"{result.name:<15}", "bold"), (f"{verdict:<10}", colour)
    screen.text((f"{mark} ", colour), name, said, (extent, "dim"), indent=2)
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


def _difference(screen: Screen, view: View, difference: outcome.Difference) -> None:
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


def _verdict(screen: Screen, found: outcome.Verification) -> None:
    calls, plain = counted(len(found.sightings), "call"), found.scenarios[0]
    moved = sum(s.is_answered and not s.misses("responses") for s in found.sightings)
    reach = f" The command reached {found.reached:,} of {calls}, and {moved:,} used Responses."
    match found.verdict:
        case outcome.Verdict.SAME:
            has_known = any(result.known for result in found.scenarios)
            apart = ", apart from known differences" if has_known else ""
            screen.text((f"Same behaviour{apart}.", "bold green"), reach, _caveat(plain))
        case outcome.Verdict.SAME_TESTS:
            ran = sum(seen.is_mocked for seen in found.sightings)
            screen.text(
                ("Same test results, but no request was compared.", "bold yellow"),
                f" The same tests pass and fail on both sides. They ran {ran:,} of {calls}.",
                *prose(" With `--allow-mocks`, this counts as a pass."),
            )
        case outcome.Verdict.DIFFERS:
            screen.text(("The behaviour differs.", "bold red"), reach)
        case outcome.Verdict.CRASHED:
            screen.text(
                ("Not verified: the old code crashes too.", "bold red"),
                " Nothing differs up to that point, and the rest never ran."
                " Give a command that runs to its end on the stand-in's answers.",
            )
        case outcome.Verdict.NOTHING_RAN:
            same = " The same tests pass and fail on both sides." * bool(plain.tests)
            screen.text(("Nothing was verified.", "bold red"), same, reach)


def _caveat(plain: outcome.ScenarioResult) -> str:
    if plain.tests["failed"]:
        return f" The old code fails {counted(plain.tests['failed'], 'test')} too."
    return f" The old code exits with {plain.exit_status} too." if plain.exit_status else ""


def _routes(
    screen: Screen, view: View, routed: Sequence[outcome.Sighting], reasons: Sequence[str]
) -> None:
    screen.heading("Routes", counted(len(routed), "call"))
    for seen in routed:
        screen.call(view, seen.call, ("●", "cyan"))
        requests: defaultdict[str, list[int]] = defaultdict(list)
        for route in seen.routes:
            requests[_way(route)].append(route.request)
        for way, numbers in requests.items():
            which = listed(map(str, numbers), _NUMBERS_LISTED)
            screen.text(f"request{'s' * (len(numbers) > 1)} {which} to {way}", indent=4, hang=2)
    if reasons:
        screen.blank()
        screen.text("The bridge logged:", indent=2)
        for reason in reasons:
            screen.text(*prose(reason, "dim"), indent=4, hang=2)


def _way(route: outcome.Route) -> str:
    if route.refused_first:
        return f"Chat, after Responses refused: {route.refused_first}"
    return "Chat" if route.endpoint == "chat" else "Responses"


def _missed(screen: Screen, view: View, missed: Sequence[outcome.Sighting]) -> None:
    screen.heading("Never reached", counted(len(missed), "call"), "yellow")
    for seen in missed:
        screen.call(view, seen.call, ("○", "yellow"))
        if seen.rejection:
            why = f"The stand-in rejected the old code's request: {seen.rejection}"
            screen.text((why, "dim"), indent=4, hang=2)
        elif seen.is_mocked:
            why = f"Ran in {counted(seen.passing_tests, 'passing test')}, and sent no request."
            screen.text((why, "dim"), indent=4, hang=2)
    screen.blank()
    silent = [seen for seen in missed if not seen.rejection]
    if len(silent) < len(missed):
        screen.text("Give the command the settings that a rejected request lacks.", indent=2)
    if silent:
        screen.text(
            "To reach a call, give a command that makes it with a real client and no mock."
            " The stand-in answers, so it needs no key. For example:",
            indent=2,
        )
        screen.verbatim((_command_for(view, silent[0].call), "bold cyan"), indent=4)


def _command_for(view: View, call: Call) -> str:
    verify = f"{view.command('verify')} --"
    path = view.path(call.place.path)
    if call.place.cell:
        return f"{verify} {_PRINT_NOTEBOOK} {shlex.quote(path)}"
    folder, source_root, inner = path.rpartition("src/")
    if not source_root or not f"/{folder}".endswith("/"):
        folder, source_root, inner = "", "", path
    module = [part for part in inner.removesuffix(".py").split("/") if part != "__init__"]
    names = call.function.split(".")
    if not module or not all(part.isidentifier() for part in (*module, *names)):
        return f"{verify} python {shlex.quote(path)}"
    is_method = len(names) > 1 and names[0].lstrip("_")[:1].isupper()
    use = f"{names[0]}(...).{names[1]}(...)" if is_method else f"{names[0]}(...)"
    command = f'{verify} python -c "from {".".join(module)} import {names[0]}; print({use})"'
    return f"PYTHONPATH={shlex.quote(folder + 'src')} {command}" if source_root else command


@contextmanager
def shown() -> Iterator[Callable[[outcome.Progress], None]]:
    """A spinner on a terminal. Elsewhere, a line as each run starts and as it goes on."""
    if sys.stderr.isatty():
        with Console(stderr=True).status("Copying the project") as status:
            yield Narrator(status.update, pause=0).tell
    else:
        yield Narrator(lambda line: output.emit(f"{line}\n", sys.stderr), _HEARTBEAT).tell


class Narrator:
    def __init__(
        self, show: Callable[[str], None], pause: float, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._show = show
        self._pause = pause
        self._clock = clock
        self._run = ""
        self._started = self._told = 0.0

    def tell(self, progress: outcome.Progress) -> None:
        now = self._clock()
        run = f"{progress.scenario}: {progress.step}"
        if run != self._run:
            self._run, self._started, self._told = run, now, now
            self._show(run)
        elif now - self._told >= self._pause:
            self._told = now
            parts = [run, f"{now - self._started:.0f} s", counted(progress.requests, "request")]
            if progress.tests:
                parts.append(counted(progress.tests, "test"))
            self._show(", ".join(parts))
