"""`explain` gives every step at once, and its command then works."""

import re
import shlex

from migrator.report.sections import advise
from tests.cli import plans, programs

# The seed hides the host's doubt from no one, but the pin shows only once there is an edit.
MANY_STEPS = programs.HOSTED.replace('"gpt-4.1",', '"gpt-4.1", seed=7,')


def test_edits_come_first_then_those_to_tests_then_assumptions():
    found = [
        plans.finding("unknown-callers"),
        plans.finding("test-double", "tests/test_a.py"),
        *(plans.finding("stream-use", line=line) for line in range(1, 61)),
    ]
    view = plans.view(plans.flow("a.py", 1, *found))
    [advice] = advise(view, view.plan.calls)
    assert [step.code for step in advice.steps] == ["stream-use", "test-double", "unknown-callers"]
    assert len(advice.steps[0].places) == 60


def test_the_command_under_next_moves_the_call(project, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    project.write("app.py", MANY_STEPS)
    project.write("requirements.txt", "openai==1.30.1\n")
    screen = project.migrator("explain", "app.py:7").out
    command = re.search(r"migrator (apply .*?app\.py:7)", screen)[1]
    assert "--upgrade" in command
    assert "--drop seed" in command
    assert project.migrator(*shlex.split(command)).status == 0
    assert "responses.create" in project.read("app.py")


def test_no_message_speaks_of_budgets(project, monkeypatch):
    monkeypatch.setattr("migrator.trace.memo.MAX_STEPS", 5)
    project.write("app.py", programs.SIMPLE)
    screen = project.migrator("audit", "--all").out
    assert "too much code" in " ".join(screen.split())
    assert "steps" not in screen
