"""A test that runs a script by its name, in a project where many scripts have that name."""

import pytest

from tests.engine.projects import audited, write_tree

SCRIPT = """\
from openai import OpenAI
reply = OpenAI().chat.completions.create(model="m", messages=[{"role": "user", "content": "a"}])
print(reply.choices[0].message.content)
"""
TEST = """\
import os, runpy, other
from unittest.mock import patch
@patch("openai.resources.chat.completions.Completions.create")
def test(create):
    create.return_value = other.load()
    runpy.run_path({})
"""


@pytest.mark.parametrize(
    ("test", "target", "held"),
    [
        ("b/tests/test_main.py", '"main.py"', "b"),
        ("b/tests/test_main.py", '"c/main.py"', "c"),
        ("b/tests/test_main.py", 'os.path.join("..", "d", "main.py")', "bd"),
        ("tests/test_main.py", '"main.py"', "abcd"),
    ],
)
def test_its_double_holds_the_scripts_that_it_may_mean(tmp_path, test, target, held):
    files = {f"{folder}/main.py": SCRIPT for folder in "abcd"} | {test: TEST.format(target)}
    calls = audited(write_tree(tmp_path, files))["calls"]
    assert "".join(call["path"][0] for call in calls if not call["rewrites"]) == held
