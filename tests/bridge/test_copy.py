"""The file that users get, and what a later run does to it."""

import ast
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from migrator import runtime
from migrator.api.sdk import BRIDGE_SDK
from migrator.rewrite import copier
from migrator.rewrite.bridge_module import bridge_file, bridge_text, checksum, version
from migrator.rewrite.copies import bridge_copies
from migrator.rewrite.helper_module import helpers_text
from migrator.source.project import Project
from migrator.trace.index import Index
from tests.bridge.conftest import load_copy
from tests.bridge.test_helper_module import CONVERTERS
from tests.bridge.wire import HELLO
from tests.engine.projects import write_tree

PATH = "app/responses_bridge.py"
SOURCES = [path for path in Path(runtime.__file__).parent.glob("*.py") if path.stem != "__init__"]
CHECKSUMS = {1: "49199b5eb7bdd76b", 2: "4dd02c2634882ae1"}


def updated(root, data=None, **settings):
    if data is not None:
        write_tree(root, {PATH: data})
    return bridge_file(Index(Project(root), frozenset(), frozenset()), PATH, **settings)


def of_version(number, text):
    """As another release would have written it."""
    other = text.replace(f"VERSION = {version()}", f"VERSION = {number}")
    return other.replace(checksum(text), checksum(other))


def ruff(*arguments, code):
    command = [sys.executable, "-m", "ruff", *arguments, "--isolated", "-"]
    done = subprocess.run(command, input=code, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_a_change_to_the_bridge_raises_its_version():
    """Once a version is released, add a row and raise `VERSION`, or no copy would be replaced."""
    assert checksum(bridge_text()) == CHECKSUMS[version()]


def test_the_sources_can_be_joined():
    assert {path.stem for path in SOURCES} == set(copier.SOURCES)
    trees = [ast.parse(path.read_text(), feature_version=(3, 8)) for path in SOURCES]
    defined = Counter(
        name
        for tree in trees
        for name in {name for node in tree.body[1:] for name in copier.bound_by(node)}
    )
    assert [name for name, files in defined.items() if files > 1] == []


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ("A = B = C", {"A", "B"}),
        ("A, (B, *C) = D", {"A", "B", "C"}),
        ("A: int = B", {"A"}),
        ("A += 1", {"A"}),
        ("A[1] = B", {"A"}),
        ("A.update(B)", {"A"}),
        ("class A(B):\n    c = 1", {"A"}),
        ("try:\n    A = B\nexcept C:\n    def D(): e = 1", {"A", "D"}),
    ],
)
def test_any_statement_goes_with_the_names_that_it_sets(code, names):
    assert set(copier.bound_by(ast.parse(code).body[0])) == names


@pytest.mark.parametrize(
    "code",
    [
        bridge_text([f"llm{number}.example.com" for number in range(9)]),
        helpers_text({*CONVERTERS, "async_text_deltas"}),
        *(helpers_text({name}) for name in CONVERTERS),
    ],
    ids=["bridge", "helpers", *CONVERTERS],
)
def test_a_copy_passes_a_linter_and_a_formatter(code):
    ruff("check", "--select=B,E,F,I,W", "--target-version=py38", code=code)
    assert ruff("format", code=code) == code


def test_a_copy_works_alone_with_its_settings(tmp_path, server):
    data = updated(tmp_path, hosts=["https://LLM.example.com/v1"], store=True).data
    copy = load_copy(write_tree(tmp_path, {PATH: data}) / PATH)
    client = server.client(base_url="https://llm.example.com/v1")
    chunks = copy.via_responses(client).create(model="m", messages=HELLO, stream=True)
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == "From Responses."
    assert server.sent["store"] is True


def test_the_copies_load_and_serve_a_fake_with_no_sdk_installed(tmp_path):
    files = {"responses_bridge.py": bridge_text(), "helpers.py": helpers_text(set(CONVERTERS))}
    files["main.py"] = (
        "import helpers, responses_bridge, unittest.mock\n"
        "fake = unittest.mock.Mock()\n"
        "assert responses_bridge.via_responses(fake) is fake.chat.completions\n"
    )
    subprocess.run([sys.executable, "-S", "main.py"], cwd=write_tree(tmp_path, files), check=True)


def test_copies_are_found_by_their_name_and_bytes(tmp_path):
    files = {PATH: bridge_text() + "# ours\n", "responses_bridge.py": "def other(): ...\n"}
    assert bridge_copies(Project(write_tree(tmp_path, files))) == [PATH]


def test_a_new_copy_names_no_host_and_does_not_store(tmp_path):
    new = updated(tmp_path)
    assert (new.data.decode(), new.hosts, new.store) == (bridge_text(), (), False)


def test_hosts_are_added_to_those_that_a_copy_has(tmp_path):
    new = updated(tmp_path, bridge_text(["z.example"], store=True), hosts=["a:80", "z.example"])
    assert new.data.decode() == bridge_text(["z.example", "a:80"], store=True)
    assert updated(tmp_path, bridge_text(), store=True).data.decode() == bridge_text()


def test_an_older_copy_is_replaced_and_keeps_its_settings_and_line_ends(tmp_path):
    older = of_version(0, bridge_text(["a.example"], store=True)).replace("\n", "\r\n")
    new = updated(tmp_path, older)
    assert new.data.decode() == bridge_text(["a.example"], store=True).replace("\n", "\r\n")
    assert not new.is_edited


def test_a_newer_copy_is_not_downgraded(tmp_path):
    new = updated(tmp_path, of_version(99, bridge_text()), hosts=["a.example"])
    assert new.data.decode() == of_version(99, bridge_text(["a.example"]))


def test_formatting_is_no_edit(tmp_path):
    style = ["--line-length=120", "--config=format.quote-style='single'"]
    style += [
        "--config=format.indent-style='tab'",
        "--config=format.skip-magic-trailing-comma=true",
    ]
    one_import_a_line = ["--select=I", "--fix", "--config=lint.isort.force-single-line=true"]
    # A formatter that does not know `# fmt: off`.
    unmarked = bridge_text().replace("# fmt: off", "# FMT").replace("noqa", "NO QA")
    formatted = ruff("format", *style, code=ruff("check", *one_import_a_line, code=unmarked))
    formatted = formatted.replace("# FMT", "# fmt: off").replace("NO QA", "noqa")
    assert formatted != bridge_text()
    assert updated(tmp_path, formatted).data.decode() == formatted
    with_host = updated(tmp_path, hosts=["a"]).data.decode()
    assert with_host == formatted.replace("HOSTS: list[str] = []", 'HOSTS: list[str] = ["a"]')


EDITS = {
    "a value": lambda text: text.replace("_SMALLEST_CAP = 16", "_SMALLEST_CAP = 1"),
    "a comment": lambda text: "# Copyright the owner.\n" + text,
    "an import": lambda text: text.replace("import os\n", "import os\nimport ours\n"),
    "a computed setting": lambda text: text.replace("STORE = False", "STORE = bool(os.sep)"),
    "no checksum": lambda text: text.replace("# migrator checksum", "#"),
    "a syntax error": lambda text: text + "def",
}


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_an_edited_copy_is_left_alone_and_said_to_be_behind(tmp_path, edit):
    edited = edit(of_version(0, bridge_text()))
    new = updated(tmp_path, edited, hosts=["a.example"])
    assert (new.data.decode(), new.hosts) == (edited, ())
    assert (new.is_edited, new.is_behind) == (True, True)


def test_an_edited_copy_that_lacks_nothing_is_not_behind(tmp_path):
    edited = EDITS["a value"](bridge_text(["a.example"]))
    assert not updated(tmp_path, edited, hosts=["a.example"], store=False).is_behind
    assert updated(tmp_path, hosts=["b.example"]).is_behind


def test_the_copy_and_the_planner_agree_on_the_oldest_sdk():
    oldest = tuple(map(int, BRIDGE_SDK.split(".")))
    assert f"_OLDEST_SDK = {oldest}" in bridge_text()
