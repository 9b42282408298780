"""The LibCST transformer gives what `apply` gives, within one file."""

import contextlib
import json
import subprocess
import sys

import libcst as cst
import pytest
from libcst.codemod import CodemodContext

from migrator import config
from migrator.codemod import ChatToResponses
from tests.cli import programs
from tests.engine.cases import CASES, FIXTURES
from tests.engine.projects import applied, read_tree, write_tree


def configuration(flags):
    settings, words = {}, iter(flags)
    for flag in words:
        key = flag.removeprefix("--")
        if config.KEYS[key] is list:
            settings.setdefault(key, []).append(next(words))
        else:
            settings[key] = config.KEYS[key] is bool or next(words)
    return "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())


def changed_files(case):
    before = case.before
    return [path for path, data in case.after.items() if before.get(path) != data]


def is_within_one_file(case):
    paths = changed_files(case)
    return len(paths) == 1 and paths[0].endswith(".py")


def modules(case):
    return [path for path in case.before if path.endswith(".py")]


def configured(case, root):
    write_tree(root, case.before)
    if case.flags:
        write_tree(root, {"migrator.toml": configuration(case.flags)})


CONFIGURABLE = [case for case in CASES if "--finish" not in case.flags]
WITHIN_ONE_FILE = list(filter(is_within_one_file, CONFIGURABLE))
ACROSS_FILES = [c for c in CONFIGURABLE if c not in WITHIN_ONE_FILE and len(modules(c)) > 1]


def transformed(root, path, tree=None):
    context = CodemodContext(filename=str(root / path))
    with contextlib.chdir(root):
        tree = tree or cst.parse_module((root / path).read_bytes())
        return tree.visit(ChatToResponses(context)), context.warnings


@pytest.mark.slow
@pytest.mark.parametrize("case", WITHIN_ONE_FILE, ids=str)
def test_it_gives_what_apply_gives(case, tmp_path):
    configured(case, tmp_path)
    [path] = changed_files(case)
    old = cst.parse_module(case.before[path])
    new, _ = transformed(tmp_path, path, old)
    assert new.bytes == case.after[path]
    # Only the edited statements are new nodes.
    kept = {old.code_for_node(node) for node in old.body} & set(map(new.code_for_node, new.body))
    rebuilt = kept - {new.code_for_node(node) for node in new.body if node in old.body}
    assert len(rebuilt) <= max(len(new.body) - len(old.body), 0)  # it gained a neighbour


@pytest.mark.slow
@pytest.mark.parametrize("case", ACROSS_FILES, ids=str)
def test_in_a_larger_project_a_file_is_left_or_becomes_what_apply_makes_it(case, tmp_path):
    configured(case, tmp_path)
    for path in modules(case):
        assert transformed(tmp_path, path)[0].bytes in (case.before[path], case.after[path])


def test_a_statement_beside_an_edited_one_is_the_node_that_was_given(tmp_path):
    code = programs.SIMPLE.replace("    reply =", "    print(question)\n    reply =")
    old = cst.parse_module(code)
    new, warnings = transformed(write_tree(tmp_path, {"app.py": code}), "app.py", old)
    pairs = zip(old.body[-1].body.body, new.body[-1].body.body, strict=True)
    assert ([one is other for one, other in pairs], warnings) == ([True, False, False], [])


class DropSeed(cst.CSTTransformer):
    def leave_Arg(self, original_node, updated_node):
        is_seed = updated_node.keyword and updated_node.keyword.value == "seed"
        return cst.RemoveFromParent() if is_seed else updated_node


def test_it_plans_on_the_tree_that_another_transformer_made(tmp_path):
    write_tree(tmp_path, {"app.py": programs.SEEDED})
    held, warnings = transformed(tmp_path, "app.py")
    assert held.code == programs.SEEDED
    assert "app.py:7 stays on Chat: no-equivalent at app.py:8" in warnings[0]
    new, warnings = transformed(tmp_path, "app.py", held.visit(DropSeed()))
    assert ("responses.create" in new.code, warnings) == (True, [])
    assert read_tree(tmp_path) == {"app.py": programs.SEEDED.encode()}


def test_a_blocker_that_is_only_in_the_given_tree_holds_the_flow(tmp_path):
    write_tree(tmp_path, {"app.py": programs.SIMPLE})
    assert (
        transformed(tmp_path, "app.py", cst.parse_module(programs.SEEDED))[0].code
        == programs.SEEDED
    )


def test_one_node_in_two_places(tmp_path):
    old = cst.parse_module(programs.SIMPLE + "\n\ndef other(reply):\n    pass\n")
    *head, ask, other = old.body
    other = other.with_deep_changes(other.body, body=ask.body.body[-1:])
    old = old.with_changes(body=[*head, ask, other])
    expected = applied(write_tree(tmp_path / "a", {"app.py": old.code}))["app.py"]
    assert (
        transformed(write_tree(tmp_path / "b", {"app.py": ""}), "app.py", old)[0].bytes == expected
    )


RETURNS_REPLY = programs.SIMPLE.replace("reply.choices[0].message.content", "reply")
READS_REPLY = "from app import ask\n\nprint(ask('Hi').choices[0].message.content)\n"


@pytest.mark.parametrize(
    ("files", "other"),
    [
        ({"app.py": RETURNS_REPLY, "main.py": READS_REPLY}, "main.py"),
        ({"app.py": programs.SIMPLE, "requirements.txt": "openai>=1.0\n"}, "requirements.txt"),
        ({"app.py": programs.HOSTED, "migrator.toml": "bridge = true"}, "responses_bridge.py"),
    ],
)
def test_a_flow_that_needs_another_file_is_left_with_a_warning(tmp_path, files, other):
    new, warnings = transformed(write_tree(tmp_path, files), "app.py")
    assert new.code == files["app.py"]
    assert warnings == [
        f"app.py:7 stays on Chat: it also needs an edit in {other}; run `migrator apply`"
    ]


def test_it_uses_a_bridge_that_is_there_but_not_for_a_flow_that_could_be_direct(tmp_path):
    applied(write_tree(tmp_path, {"first.py": programs.HOSTED, "migrator.toml": "bridge = true"}))
    files = {"next.py": programs.HOSTED, "app.py": RETURNS_REPLY, "main.py": READS_REPLY}
    write_tree(tmp_path, files)
    assert transformed(tmp_path, "next.py")[0].bytes == read_tree(tmp_path)["first.py"]
    assert transformed(tmp_path, "app.py")[0].code == RETURNS_REPLY


@pytest.mark.parametrize("setting", ['exclude = ["app.py"]', 'only = ["other.py:7"]'])
def test_the_configuration_can_leave_a_file_out(tmp_path, setting):
    files = {"app.py": programs.SIMPLE, "other.py": programs.SIMPLE, "migrator.toml": setting}
    write_tree(tmp_path, files)
    assert transformed(tmp_path, "app.py")[0].code == programs.SIMPLE
    assert "responses.create" in transformed(tmp_path, "other.py")[0].code


def test_code_with_no_file_name(tmp_path):
    context = CodemodContext()
    with contextlib.chdir(tmp_path):
        new = ChatToResponses(context).transform_module(cst.parse_module(programs.SIMPLE))
    assert "responses.create" in new.code
    assert "no file name" in context.warnings[0]


@pytest.mark.slow
def test_libcsts_own_command_line_runs_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(FIXTURES.parent))
    files = {"pkg/a.py": programs.SIMPLE, "b.py": programs.SEEDED, "c.py": "print(1)\n"}
    root = write_tree(tmp_path / "codemod", files)
    command = "-m libcst.tool codemod -x migrator.codemod.ChatToResponses --no-format ."
    result = subprocess.run([sys.executable, *command.split()], cwd=root, capture_output=True)
    assert result.returncode == 0, result.stderr
    assert b"b.py:7 stays on Chat" in result.stderr
    assert read_tree(root) == applied(write_tree(tmp_path / "apply", files))
