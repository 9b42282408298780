"""Code that passed ruff and mypy still passes once it is migrated."""

import json
import re
import subprocess
import sys
from functools import partial
from pathlib import Path, PurePosixPath

import pytest

from tests.engine.cases import FIXTURES, MIGRATED
from tests.engine.projects import applied, read_tree, write_tree

pytestmark = pytest.mark.slow

_IMPORT = re.compile(r"^(\s*)(from|import) (\w+)(.*)", re.MULTILINE)
# mypy's codes for one complaint, an untyped dict, which it words by where the dict stands.
_UNTYPED_DICT = dict.fromkeys(("dict-item", "list-item", "typeddict-item"), "arg-type")


@pytest.fixture(scope="module")
def versions(tmp_path_factory):
    """Each program before and after, under a name that can be imported."""
    demo = read_tree(FIXTURES / "demo")
    found = {
        "before_demo": demo,
        "after_demo": applied(write_tree(tmp_path_factory.mktemp("demo"), demo)),
    }
    for case in MIGRATED:
        name = re.sub(r"\W", "_", str(case))
        found |= {f"before_{name}": case.before, f"after_{name}": case.after}
    return found


def run(tool, *arguments, cwd):
    command = [sys.executable, "-m", tool, *arguments]
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    assert result.returncode in (0, 1), result.stdout + result.stderr
    return result.stdout


def assert_none_added(errors):
    """Each error is a path, a code and a message.

    Errors are not counted: one that was already there, such as an untyped list of messages, makes
    mypy lose the result's type and repeat itself on every line that reads it.
    """
    had = {(path, code) for path, code, _ in errors}
    assert had, "some fixtures are untidy on purpose, so the tool checked nothing"
    had |= {(path, "E702") for path, code in had if code == "E701"}  # a one-line `if` stays one
    added = {
        f"{path}: {code}": message
        for path, code, message in errors
        if path.startswith("after_") and (path.replace("after_", "before_", 1), code) not in had
    }
    assert not added, "\n".join(f"{where} {message[:200]}" for where, message in added.items())


def test_no_ruff_error_is_added(versions, tmp_path):
    # A configuration in each folder tells ruff which imports are the program's own.
    settings = {"ruff.toml": 'lint.select = ["B", "C4", "E4", "E7", "E9", "F", "W"]\n'}
    for name, files in versions.items():
        write_tree(tmp_path / name, files | settings)
    report = json.loads(run("ruff", "check", "--no-cache", "--output-format=json", cwd=tmp_path))
    errors = [
        (Path(each["filename"]).relative_to(tmp_path).as_posix(), each["code"], each["message"])
        for each in report
    ]
    assert_none_added(errors)


def as_package(name, files):
    """The program with its own imports put under `name`, so that one mypy run takes them all."""
    code = {p.removeprefix("src/"): text.decode() for p, text in files.items() if p.endswith(".py")}
    own = {re.split(r"[/.]", path)[0] for path in code}

    def nested(script, match):
        indent, keyword, top, rest = match.groups()
        folder = PurePosixPath(script).parent
        if top not in own and f"{folder}/{top}.py" not in code:
            return match[0]
        package = name if top in own else ".".join([name, *folder.parts])
        if keyword == "from":
            return f"{indent}from {package}.{top}{rest}"
        return f"{indent}from {package} import {top}"

    moved = {path: _IMPORT.sub(partial(nested, path), text) for path, text in code.items()}
    return {"__init__.py": ""} | moved


def test_no_mypy_error_is_added(versions, tmp_path, pytestconfig):
    for name, files in versions.items():
        # The two branches of a coexistence give one variable two types, until it is finished.
        if "_coexist_" not in name:
            write_tree(tmp_path / name, as_package(name, files))
    # Most of the time goes to the SDK's own modules, which a lasting cache holds.
    cache = pytestconfig.rootpath / ".mypy_cache" / "fixtures"
    output = run(
        "mypy", "--config-file=", f"--cache-dir={cache}", "--output=json", ".", cwd=tmp_path
    )
    errors = [
        (
            Path(each["file"]).as_posix(),
            _UNTYPED_DICT.get(each["code"], each["code"]),
            f"line {each['line']}: {each['message']}",
        )
        for each in map(json.loads, filter(None, output.splitlines()))
        if each["severity"] == "error"
    ]
    assert_none_added(errors)
