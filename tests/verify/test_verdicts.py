"""`verify` claims what it saw, and no more."""

import sys

import pytest

from migrator.verify.outcome import Verdict
from tests.verify.test_runner import NEW, NEW_CALL, OLD, OLD_CALL, START

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("own_server")]

PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
UNITTEST = [sys.executable, "-m", "unittest"]
# The name leaves no room for the exception in pytest's summary.
SUITE = """
import unittest, app
class TestTheSummaryOfATicket(unittest.TestCase):
    def test_that_it_mentions_the_printer_by_its_full_name(self):
        app.go()
    def test_passes(self):
        with self.subTest():
            pass
    @unittest.expectedFailure
    def test_is_expected_to_fail(self):
        1 / 0
"""
MOCKED = """
import app
from unittest import mock
def test_go(monkeypatch):
    monkeypatch.setattr("json.loads", mock.MagicMock())
    with mock.patch("app.post"):
        app.go()
def test_fails_alike():
    with mock.patch("app.post"):
        app.fails()
"""


@pytest.fixture(autouse=True)
def quick_pytest(monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


@pytest.mark.parametrize("command", [PYTEST, UNITTEST], ids=["pytest", "unittest"])
def test_a_test_that_fails_in_another_way_is_a_difference(project, command):
    project.write("test_app.py", SUITE)
    old = f"{START}def go():\n    {OLD_CALL}    assert False, 'no printer'"
    new = f"{START}def go():\n    {NEW_CALL}    raise AttributeError('broken')"
    outcome = project.verify(old, new, path="app.py", command=command)
    (plain,) = outcome.scenarios
    assert outcome.verdict is Verdict.DIFFERS
    assert plain.difference.subject.endswith("by_its_full_name")
    assert plain.difference.old == "failed: AssertionError: no printer"
    assert plain.difference.new == "failed: AttributeError: broken"
    assert plain.tests == {"failed": 1, "passed": 1, "skipped": 1}


def test_a_module_of_tests_that_fails_to_load_in_another_way_is_a_difference(project):
    project.write("test_with_a_name_so_long_that_the_summary_has_no_room_for_more.py", "import app")
    outcome = project.verify(OLD + "1 / 0", NEW + "import absent", path="app.py", command=PYTEST)
    found = outcome.scenarios[0].difference
    assert "ZeroDivisionError" in found.old and "ModuleNotFoundError" in found.new


def test_mocked_tests_show_which_calls_they_ran(project):
    old, new = (
        f"{START}def go():\n    {call}def fails():\n    {call}    1 / 0\ndef unused():\n    {call}"
        for call in (OLD_CALL, NEW_CALL)
    )
    project.write("test_app.py", MOCKED)
    outcome = project.verify(old, new, path="app.py", command=PYTEST)
    assert (outcome.verdict, outcome.passed, outcome.reached) == (Verdict.SAME_TESTS, True, 0)
    assert [seen.passing_tests for seen in outcome.sightings] == [1, 0, 0]


def test_tests_that_mock_the_function_around_the_call_verify_nothing(project):
    old, new = (f"{START}def go():\n    {call}" for call in (OLD_CALL, NEW_CALL))
    project.write(
        "test_app.py",
        """
        import app, unittest.mock
        class Test(unittest.TestCase):
            @unittest.mock.patch("app.go")
            def test_go(self, go):
                app.go()
        """,
    )
    outcome = project.verify(old, new, path="app.py", command=UNITTEST)
    assert outcome.scenarios[0].tests == {"passed": 1}
    assert (outcome.verdict, outcome.passed) == (Verdict.NOTHING_RAN, False)


@pytest.mark.parametrize(
    ("ending", "verdict"),
    [
        ("1 / 0", Verdict.CRASHED),
        ("os.kill(os.getpid(), 9)", Verdict.CRASHED),
        ("input()", Verdict.SAME),
        ("sys.exit(3)", Verdict.SAME),
    ],
)
def test_crashing_alike_is_no_pass_and_ending_alike_is(project, ending, verdict):
    outcome = project.verify(OLD + ending, NEW + ending)
    assert (outcome.verdict, outcome.passed) == (verdict, verdict is Verdict.SAME)


def test_rejected_requests_verify_nothing(project):
    outcome = project.verify(*(code.replace('"m"', "None") for code in (OLD, NEW)))
    assert (outcome.verdict, outcome.scenarios[0].rejected) == (Verdict.NOTHING_RAN, 1)
    assert "required" in outcome.sightings[0].rejection
