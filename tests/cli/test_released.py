"""`fixtures/released` is a project after `apply` and `--update-baseline` of commit ef079d6."""

import json
import shutil

import pytest

from tests.cli import programs
from tests.engine.cases import FIXTURES

BASELINE = "migrator-baseline.json"
HELPERS = "app/responses_helpers.py"


@pytest.fixture
def released(project):
    shutil.copytree(FIXTURES / "released", project.root, dirs_exist_ok=True)
    return project


def test_its_baseline_tolerates_the_same_calls_and_no_other(released):
    passed = released.migrator("check", "--baseline", BASELINE)
    assert (passed.status, "tolerates 3 calls" in passed.out) == (0, True)
    released.write("app/new.py", programs.SIMPLE)
    assert released.migrator("check", "--baseline", BASELINE).status == 1


def test_a_refresh_leaves_its_baseline_as_it_is(released):
    stored = released.read(BASELINE)
    assert released.migrator("check", "--baseline", BASELINE, "--update-baseline").status == 0
    assert released.read(BASELINE) == stored


def test_its_config_still_excludes(released):
    report = json.loads(released.migrator("audit", "--format", "json").out)
    assert {call["path"] for call in report["calls"]} == {"app/chat.py", "lesson.ipynb"}


def test_a_new_rewrite_uses_its_edited_helper_module_as_it_is(released):
    stored = released.read(HELPERS) + "# Ours.\n"
    released.write(HELPERS, stored)
    untraced = programs.SIMPLE.replace('[{"role": "user", "content": question}]', "question")
    released.write("app/new.py", untraced)
    assert released.migrator("apply").status == 0
    assert "from responses_helpers import to_input_items" in released.read("app/new.py")
    assert released.read(HELPERS) == stored
