"""The app that the README shows."""

import sys

import pytest

from tests.engine.cases import FIXTURES
from tests.engine.projects import audited, migrator, read_tree, write_tree

DEMO = read_tree(FIXTURES / "demo")


@pytest.fixture
def demo(tmp_path):
    return write_tree(tmp_path, DEMO)


def test_the_demo_shows_every_status(demo):
    assert {call["function"]: call["status"] for call in audited(demo)["calls"]} == {
        "summarize": "ready",
        "triage": "ready",
        "Chat.say": "ready",
        "resolve": "ready",
        "redact": "review",
        "subject_line": "manual",
        "translate": "keep",
    }


def test_verify_passes_on_the_demo_and_leaves_it_alone(demo):
    result = migrator(demo, "verify", "--", sys.executable, "main.py")
    assert result.status == 0, result.out.decode() + result.err
    assert "4 of 4 rewritten flows" in " ".join(result.out.decode().split())
    assert read_tree(demo) == DEMO


def test_the_readme_shows_a_part_of_the_real_diff(demo):
    readme = (FIXTURES.parent / "README.md").read_text("utf-8")
    shown = readme.partition("```diff\n")[2].partition("```")[0]
    assert "responses.create" in shown
    assert shown in migrator(demo, "diff").out.decode()
