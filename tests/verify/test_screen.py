"""What `verify` shows."""

from collections import Counter
from pathlib import Path

import pytest
from rich.console import Console

from migrator.cli import verify_screen
from migrator.cli.verify_screen import Narrator
from migrator.config import Options
from migrator.model import Call, Outcome, Place, Plan, Strategy
from migrator.report.screen import Screen
from migrator.report.view import View
from migrator.verify.outcome import (
    Difference,
    Progress,
    Route,
    ScenarioResult,
    Sighting,
    Verification,
)
from tests.cli.plans import finding


def call_at(path="app.py", function="ask", cell=0, strategy=Strategy.DIRECT):
    causes = (finding("result-escapes"),) * (strategy is Strategy.BRIDGE)
    place = Place(path, cell, 7)
    return Call(place, 7, function, ("basic",), Outcome.REWRITTEN, strategy, causes=causes)


def shown(results, *sightings, reasons=()):
    screen, console = Screen(80), Console(color_system=None)
    view = View(Plan(Path()), Options(), Path())
    verify_screen.draw(screen, view, Verification(results, sightings, reasons))
    with console.capture() as capture:
        console.print(screen, crop=False)
    return " ".join(capture.get().split())


def assert_in_order(text, *parts):
    for part in parts:
        assert part in text
        text = text.partition(part)[2]


ANSWERED = Sighting(call_at(), is_answered=True)


def test_a_difference_is_shown_at_its_call_and_a_known_one_is_labelled():
    strict = Difference("request", "false", "true", Place("app.py", 0, 7), "tools[0].strict")
    known = Difference("output", "None", "[/b]", known="Empty text.", is_last=True)
    results = ScenarioResult("plain", 1, known=(known,)), ScenarioResult("tools", 2, strict)
    assert_in_order(
        shown(results, ANSWERED, Sighting(call_at("tools.py"))),
        "Known difference: Empty text. What follows from it is not compared.",
        "new [/b]",
        "A request differs (tools[0].strict) app.py:7 old false",
        "Never reached 1 call",
        "tools.py:7",
        "The behaviour differs.",
    )


@pytest.mark.parametrize(
    ("seen", "verdict"),
    [(ANSWERED, "Not verified: the old code crashes"), (Sighting(call_at()), "Nothing was")],
)
def test_a_crash_is_not_called_the_same_behaviour(seen, verdict):
    crash = ScenarioResult("plain", 1, exit_status=1, last_error="KeyError: 'TOKEN'", crashed=True)
    text = shown((crash,), seen)
    assert_in_order(text, "crashes", "exits with 1: KeyError: 'TOKEN'", verdict)
    assert "Same" not in text and "migrator apply" not in text


def test_a_long_line_is_shown_where_it_differs():
    found = Difference("output", "x" * 900 + "was", "x" * 900 + "now")
    text = shown((ScenarioResult("plain", 1, found),), ANSWERED)
    assert_in_order(text, "...xx", "xwas", "...xx", "xnow")
    assert "x" * 200 not in text


def test_a_command_that_skipped_the_hook_is_told_so():
    text = shown((ScenarioResult("plain", 0, is_hooked=False),), Sighting(call_at()))
    assert_in_order(text, "No Python process loaded the hook", "Nothing was verified.")


def test_a_rejection_is_given_as_the_reason():
    rejected = Sighting(call_at(), rejection="'model' is required.")
    text = shown((ScenarioResult("plain", 1, rejected=1),), rejected)
    assert_in_order(text, "untested 1 request, 1 rejected", "'model' is required.", "Nothing was")


def test_mocked_tests_say_what_they_showed():
    plain = ScenarioResult("plain", 0, exit_status=1, tests=Counter(passed=4, failed=1))
    text = shown((plain,), Sighting(call_at(), passing_tests=2), Sighting(call_at("other.py")))
    assert_in_order(
        text,
        "1 failed, 4 passed",
        "app.py:7",
        "Ran in 2 passing tests, and sent no request.",
        "other.py:7",
        "no request was compared.",
        "They ran 1 of 2 calls.",
    )
    assert "Same behaviour" not in text


@pytest.mark.parametrize(
    ("call", "command"),
    [
        (call_at("src/shop/llm.py"), 'python -c "from shop.llm import ask; print(ask(...))"'),
        (call_at("app/src/llm.py"), "PYTHONPATH=app/src migrator verify -- python -c"),
        (call_at("websrc/llm.py"), "from websrc.llm import"),
        (call_at("a/__init__.py", "Bot.say"), 'from a import Bot; print(Bot(...).say(...))"'),
        (call_at("my script.py", "<module>"), "migrator verify -- python 'my script.py'"),
        (call_at("a.ipynb", cell=2), "--stdout a.ipynb"),
    ],
)
def test_a_command_that_would_reach_the_call_is_suggested(call, command):
    assert command in shown((ScenarioResult("plain", 0),), Sighting(call))


def test_each_route_of_a_bridged_call_is_shown():
    routes = [Route(1, "chat"), Route(2, "chat", "Too old.")]
    routes += [Route(number, "responses") for number in range(3, 13)]
    call = call_at(strategy=Strategy.BRIDGE)
    results = (ScenarioResult("plain", 12),)
    assert_in_order(
        shown(results, Sighting(call, True, tuple(routes)), reasons=["`stop` is set"]),
        "request 1 to Chat request 2 to Chat, after Responses refused: Too old.",
        "requests 3, 4, 5, 6, 7, 8, 9, 10 and 2 more to Responses",
        "`stop` is set",
        "Same behaviour.",
    )
    assert "0 used Responses" in shown(results, Sighting(call, True, tuple(routes[:2])))


def test_a_log_gets_a_line_for_each_run_and_a_heartbeat():
    lines = []
    narrator = Narrator(lines.append, pause=15, clock=iter([0, 5, 16, 20, 21]).__next__)
    for step in ["old code"] * 4 + ["new code"]:
        narrator.tell(Progress("plain", step, 2, 1))
    assert lines == [
        "plain: old code",
        "plain: old code, 16 s, 2 requests, 1 test",
        "plain: new code",
    ]
