"""The module that `--helpers` adds belongs to the user from then on."""

import ast

import pytest

from tests.engine.projects import applied, write_tree
from tests.running import difference, run_program

HELPERS = "responses_helpers.py"
ENDING = """\
from openai import OpenAI

reply = OpenAI().chat.completions.create(
    model="gpt-4.1", messages=[{"role": "user", "content": "<cut>"}]
)
print(reply.choices[0].finish_reason)
"""
STREAMING = """\
from openai import OpenAI

stream = OpenAI().chat.completions.create(
    model="gpt-4.1", messages=[{"role": "user", "content": "Hello"}], stream=True
)
print("".join(chunk.choices[0].delta.content or "" for chunk in stream))
"""
EDITS = {
    "a changed body": lambda text: text.replace('"length"', '"length"  # as the dashboard has it'),
    "an added function": lambda text: text + "\n\ndef ours():\n    return 1\n",
    "no final newline": lambda text: text.rstrip("\n"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
}


def functions(code):
    return [node.name for node in ast.parse(code).body if isinstance(node, ast.FunctionDef)]


def test_only_the_functions_in_use_are_copied(tmp_path):
    helpers = applied(write_tree(tmp_path, {"main.py": ENDING}), "--helpers")[HELPERS]
    assert functions(helpers) == ["finish_reason_of"]


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_a_later_run_adds_to_the_module_and_keeps_the_users_edits(edit, tmp_path):
    first = applied(write_tree(tmp_path, {"ending.py": ENDING}), "--helpers")[HELPERS].decode()
    edited = edit(first)
    assert edited != first
    write_tree(tmp_path, {HELPERS: edited, "main.py": "import ending\n" + STREAMING})
    old = run_program(tmp_path)

    extended = applied(tmp_path, "--helpers")[HELPERS].decode()

    remaining = iter(extended.splitlines())
    assert all(line in remaining for line in edited.splitlines())
    assert functions(extended) == [*functions(edited), "_raise_on_failure", "text_deltas"]
    assert extended.count("\r\n") in (0, extended.count("\n"))
    new = run_program(tmp_path)
    assert difference(old, new, allow_known=False) is None
    assert (new.exit_status, new.endpoints) == (0, {"responses"})


def test_a_function_that_is_already_there_is_left_alone(tmp_path):
    own = b'def finish_reason_of(response):\n    return "ours"\n'
    after = applied(write_tree(tmp_path, {"main.py": ENDING, HELPERS: own}), "--helpers")
    assert b"finish_reason_of(reply)" in after["main.py"]
    assert after[HELPERS] == own
