from dataclasses import replace

import pytest

from migrator.model import FileChange, Patch
from migrator.report import summary
from tests.cli import plans
from tests.cli.plans import drawn, in_order


def test_the_audit_goes_from_totals_through_the_easiest_flow_to_the_next_command():
    assert in_order(
        drawn(terminal.draw, plans.mixed()),
        "7 Chat Completions calls",
        "Project blockers",
        "lesson.ipynb:4:2",
        "app/tools.py:8",
        "app/print.py:7",
        "app/chat.py:40",
        "app/chat.py:20",
        "app/agent.py:30",
        "app/log.py:9 │ use(reply)",
        "Pass on the fields",
        "app/groq.py:5",
        "app/new.py:12",
        "web/chat.ts:6",
        "old.py",
        "PATH:CELL:LINE",
        "migrator diff",
        "unlocks 2 more calls",
    )


def test_a_project_blocker_is_listed_once_and_does_not_count_what_stays_on_chat():
    text = drawn(terminal.draw, plans.mixed())
    assert text.count("OpenAI(base_url=u)") == 1
    assert "unknown-host  holds 2 calls" in text


@pytest.mark.parametrize("width", [60, 80, 140])
@pytest.mark.parametrize("view", [plans.mixed(), plans.awkward(), plans.crowded()])
def test_no_line_passes_the_margin(view, width):
    assert max(map(len, drawn(terminal.draw, view, width=width).splitlines())) <= width


def test_a_place_is_never_broken_to_fit():
    path = "folder/" * 20 + "chat.py"
    assert f"{path}:3" in drawn(terminal.draw, plans.view(plans.flow(path, 3)))


def test_a_thousand_calls_are_shortened_unless_all_are_wanted():
    short = drawn(terminal.draw, plans.crowded())
    assert len(short.splitlines()) < 120
    assert "495 more flows" in short
    assert "migrator audit --all" in short
    assert drawn(terminal.draw, plans.crowded(), everything=True).count("lab.py:3  ask") == 1000


def test_a_flow_shows_each_code_once_unless_all_are_wanted():
    reads = [plans.finding("mixed-origins", line=line) for line in range(1, 30)]
    view = plans.view(plans.flow("a.py", 3, *reads, plans.finding("stream-use")))
    assert in_order(drawn(terminal.draw, view), "mixed-origins", "stream-use", "28 more blockers")
    assert drawn(terminal.draw, view, everything=True).count("mixed-origins") == 29


def test_a_broad_option_is_suggested_only_if_it_unlocks_more():
    unlocks = {"--accept unknown-host": 2, "--accept all": 2, "--helpers --accept all": 3}
    view = plans.view(unlocks=unlocks)
    assert outlook.options_to_add(view) == [
        ("--helpers --accept all", 3),
        ("--accept unknown-host", 2),
    ]


def test_the_users_text_stays_text():
    text = drawn(terminal.draw, plans.awkward(), width=140)
    assert plans.AWKWARD_PATH in text
    assert plans.AWKWARD_TEXT.replace("\x1b", r"\x1b") in text
    assert r"two\nlines.py" in text
    assert "\x1b" not in text


def test_places_and_commands_suit_the_current_folder():
    view = replace(plans.mixed(cwd=plans.ROOT / "app"), paths=("my app",), flags=("--helpers",))
    text = drawn(terminal.draw, view)
    assert " chat.py:20" in text
    assert "../lesson.ipynb:4:2" in text
    assert "migrator apply 'my app' --helpers" in text


def test_apply_says_what_it_did_and_what_is_left():
    view = plans.mixed()
    changes = FileChange("app/tools.py", b"a", b"b"), FileChange("helpers.py", None, b"c")
    patch = Patch(changes, (("requirements.txt", "1.66.0"),), ("uv lock",))
    assert in_order(
        drawn(summary.draw_applied, view, view.rewritten, patch),
        "Rewrote 3 calls in 3 flows; changed 2 files.",
        "changed app/tools.py",
        "created helpers.py",
        "Assumptions accepted",
        "printed-object",
        "requirements.txt  openai 1.66.0",
        "Held  3 calls",
        "Kept on Chat  1 call",
        "uv lock",
        "migrator audit",
    )
