"""The app that the README shows."""

import re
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
        "write": "manual",
        "translate": "keep",
    }


@pytest.mark.slow
def test_verify_passes_on_the_demo_and_leaves_it_alone(demo):
    result = migrator(demo, "verify", "--", sys.executable, "main.py")
    assert result.status == 0, result.out.decode() + result.err
    assert "4 of 4 calls" in " ".join(result.out.decode().split())
    assert read_tree(demo) == DEMO


def test_make_demo_shows_both_of_the_readmes_diffs(demo):
    makefile, readme = ((FIXTURES.parent / n).read_text("utf-8") for n in ("Makefile", "README.md"))
    recipe = makefile.partition("\ndemo:")[2].partition("\n\n")[0]
    commands = re.findall(r"/migrator (?!verify)([^&\n]+)", recipe)
    printed = "".join(migrator(demo, *command.split()).out.decode() for command in commands)
    direct, split = re.findall(r"```diff\n(.*?)```", readme, re.DOTALL)
    assert "responses.create" in direct
    assert "base_url.host" in split
    assert direct in printed
    assert split in printed
