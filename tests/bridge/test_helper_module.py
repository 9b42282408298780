"""The module that `--helpers` adds belongs to the user from then on."""

import ast
import inspect
from pathlib import Path

import pytest

from migrator.rewrite import helper_module
from migrator.rewrite.helper_module import contents, helpers_text
from migrator.source.project import Project
from migrator.trace.index import Index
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
    assert functions(extended) == [
        *functions(edited),
        "_failure_of",
        "_raise_on_failure",
        "text_deltas",
    ]
    assert extended.count("\r\n") in (0, extended.count("\n"))
    new = run_program(tmp_path)
    assert difference(old, new, allow_known=False) is None
    assert (new.exit_status, new.endpoints) == (0, {"responses"})


def test_a_function_that_is_already_there_is_left_alone(tmp_path):
    own = b'def finish_reason_of(response):\n    return "ours"\n'
    after = applied(write_tree(tmp_path, {"main.py": ENDING, HELPERS: own}), "--helpers")
    assert b"finish_reason_of(reply)" in after["main.py"]
    assert after[HELPERS] == own


# What version 0.1.0 wrote for three projects.
RELEASED = {path.stem: path.read_text() for path in Path(__file__).with_name("released").iterdir()}
CONVERTERS = [name for name in functions(RELEASED["everything"]) if not name.startswith("_")]
EVERY_CONVERTER = """\
import json
from openai import OpenAI
from responses_helpers import *

tool = {"type": "function", "function": {"name": "stock"}}
choice = {"type": "function", "function": {"name": "stock"}}
history = [{"role": "user", "content": [{"type": "text", "text": "<preamble>"}]}]
chat = dict(model="gpt-5", tools=[tool], n=1, max_tokens=99, response_format={"type": "text"})
create = OpenAI().responses.create
forced = to_responses_keywords(messages=history, tool_choice=choice, **chat)
reply = create(**forced)
message = assistant_message(reply)
print(finish_reason_of(reply), message.content, message.tool_calls[0].function.name)
started = []
for event in create(**forced, stream=True):
    print([piece.function.name for piece in tool_call_deltas(event, started)])
history += [message, {"role": "tool", "tool_call_id": message.tool_calls[0].id, "content": "4"}]
print(*text_deltas(create(**to_responses_keywords(messages=history, **chat), stream=True)))
try:
    print(*text_deltas(create(model="gpt-5", input="<fail>", stream=True)))
except Exception as error:
    print(type(error).__name__, error)
"""


def loaded(code):
    names = {}
    exec(code, names)
    return names


@pytest.mark.parametrize("released", RELEASED.values(), ids=RELEASED)
def test_an_edited_module_is_extended_and_works_with_the_new_functions(released, tmp_path):
    released += "# Ours.\n"
    new = {"main.py": EVERY_CONVERTER, HELPERS: helpers_text(set(CONVERTERS))}
    expected = run_program(write_tree(tmp_path / "new", new))
    assert expected.exit_status == 0, expected.stderr

    old = write_tree(tmp_path / "old", {"main.py": EVERY_CONVERTER, HELPERS: released})
    extended = contents(
        Index(Project(old), frozenset(), frozenset()), HELPERS, set(CONVERTERS)
    ).decode()

    remaining = iter(extended.splitlines())
    assert all(line in remaining for line in released.splitlines())
    assert len(set(functions(extended))) == len(functions(extended))
    run = run_program(write_tree(old, {HELPERS: extended}))
    assert difference(expected, run, allow_known=False) is None


@pytest.mark.parametrize("released", RELEASED.values(), ids=RELEASED)
def test_a_fix_reaches_an_unedited_module(released, tmp_path):
    write_tree(tmp_path, {HELPERS: released})
    updated = contents(Index(Project(tmp_path), frozenset(), frozenset()), HELPERS, set()).decode()
    used = {name for name in helper_module.CONVERTERS if f"def {name}(" in released}
    assert updated == helpers_text(used) != released


def test_todays_converters_are_recorded():
    today = helper_module.digests(helpers_text(set(helper_module.CONVERTERS)))
    assert today <= helper_module.released(), "run python scripts/released_converters.py"


def test_each_released_function_keeps_its_signature():
    old = loaded(RELEASED["everything"])
    new = loaded(helpers_text({*CONVERTERS, "async_text_deltas"}))
    for name in [*functions(RELEASED["everything"]), "async_text_deltas"]:
        assert inspect.signature(new[name]) == inspect.signature(old[name])


def test_a_table_is_added_once(tmp_path):
    def extend(wanted):
        data = contents(Index(Project(tmp_path), frozenset(), frozenset()), HELPERS, wanted)
        return write_tree(tmp_path, {HELPERS: data}).joinpath(HELPERS).read_text()

    first = extend({"to_responses_keywords"})
    write_tree(tmp_path, {HELPERS: first.replace("def to_responses_keywords", "def ours")})
    assert extend({"to_responses_keywords"}).count("_PATHS = ") == 1


def test_a_module_of_the_users_own_gets_the_imports_that_annotations_need(tmp_path):
    write_tree(tmp_path, {HELPERS: '"""Ours."""\n'})
    extended = contents(
        Index(Project(tmp_path), frozenset(), frozenset()), HELPERS, {"finish_reason_of"}
    )
    assert callable(loaded(extended)["finish_reason_of"])
