from dataclasses import replace

import pytest

from migrator.findings import CODES
from migrator.model import FileChange, Outcome, Patch
from migrator.report import audit, summary
from tests.cli import plans
from tests.cli.plans import drawn, in_order


def test_the_audit_goes_from_the_inventory_through_each_cause_to_one_command():
    text = drawn(audit.draw, plans.mixed())
    assert in_order(
        text,
        "7 Chat Completions calls",
        "4 basic",
        "4 simple",
        "rewritten",
        "stays",
        "needs you",
        "lesson.ipynb:4:2",
        "app/new.py:12",
        "unknown-host 2 calls",
        "app/log.py:9 │ use(reply)",
        "Pass on the fields",
        "app/groq.py:2",
        "web/chat.ts:6",
        "old.py",
        "migrator diff",
    )
    assert text.count("OpenAI(base_url=u)") == 1
    assert text.partition("Next")[2].count("migrator ") == 1


def test_the_calls_that_gain_most_lead_and_a_shutdown_does_not():
    notes = plans.finding("tools-need-responses"), plans.finding("model-shutdown")
    text = drawn(audit.draw, plans.view(plans.flow("a.py", 1, *notes, plans.finding("stream-use"))))
    assert in_order(text, "Gains most", "tools-need-responses", "Needs you")
    assert "model-shutdown" not in text


@pytest.mark.parametrize("width", [60, 80, 140])
@pytest.mark.parametrize("view", [plans.mixed(), plans.awkward(), plans.crowded()])
def test_no_line_passes_the_margin(view, width):
    assert max(map(len, drawn(audit.draw, view, width=width).splitlines())) <= width


def test_a_place_is_never_broken_to_fit():
    path = "folder/" * 20 + "chat.py"
    assert f"{path}:3" in drawn(audit.draw, plans.view(plans.flow(path, 3)))


@pytest.mark.parametrize("width", [60, 100])
def test_any_project_fits_one_screen_unless_all_is_wanted(width):
    flows = [plans.flow(f"m{n}.py", 3, plans.finding(code)) for code in CODES for n in range(9)]
    view = plans.view(*flows, half_migrated=(plans.finding("half-migrated-read"),) * 70)
    assert len(drawn(audit.draw, view, width=width).splitlines()) <= 60
    assert drawn(audit.draw, plans.crowded(), everything=True).count("lab.py:3  ask") == 1000


def test_the_users_text_stays_text():
    text = drawn(audit.draw, plans.awkward(), width=140)
    assert plans.AWKWARD_PATH in text
    assert plans.AWKWARD_TEXT.replace("\x1b", r"\x1b") in text
    assert r"two\nlines.py" in text
    assert "\x1b" not in text


def test_places_and_commands_suit_the_current_folder():
    view = replace(plans.mixed(cwd=plans.ROOT / "app"), paths=("my app",), flags=("--helpers",))
    text = drawn(audit.draw, view)
    assert " chat.py:20" in text
    assert "../lesson.ipynb:4:2" in text
    assert "migrator diff 'my app' --helpers" in text


def test_apply_says_what_it_did_and_what_is_left():
    view = plans.mixed()
    changes = FileChange("app/tools.py", b"a", b"b"), FileChange("helpers.py", None, b"c")
    patch = Patch(changes, (("requirements.txt", "1.66.0"),), ("uv lock",))
    assert in_order(
        drawn(summary.draw_applied, view, view.having(Outcome.REWRITTEN), patch),
        "Changed 3 calls (3 rewritten) in 2 files.",
        "changed app/tools.py",
        "created helpers.py",
        "`requirements.txt` now requires openai 1.66.0",
        "Assumptions",
        "printed-object",
        "Before you deploy",
        "uv lock",
        "Needs you",
        "Stays on Chat",
        "migrator audit",
    )
