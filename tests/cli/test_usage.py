import os
import subprocess
import sys

import pytest

from migrator import __version__, config
from tests.cli import programs

COMMANDS = ["audit", "diff", "apply", "check", "explain", "verify"]
MIGRATOR = [sys.executable, "-m", "migrator"]


def test_version(project):
    assert project.run(*MIGRATOR, "--version").stdout == f"migrator {__version__}\n"


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples_and_every_configuration_key(project, command):
    result = project.migrator(command, "--help")
    assert result.status == 0
    assert f"migrator {command}" in result.out.partition("Examples:")[2]
    assert all(f"--{key} " in result.out for key in config.KEYS)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("audit missing.py", "missing.py"),
        ("apply --accept unknown-hots", "did you mean 'unknown-host'"),
        ("apply --drop model", "unknown parameter to drop 'model'"),
        ("apply --chain --coexist", "cannot be combined"),
        ("apply --finish --coexist", "cannot be combined"),
        ("apply --finish --interactive", "cannot be combined"),
        ("apply --only app.py", "is not PATH:LINE"),
        ("apply --only app.py:1", "app.py:1"),
        ("audit --output nowhere/report.txt", "nowhere/report.txt"),
        ("check --update-baseline", "needs --baseline"),
        ("check --baseline none.json", "--update-baseline"),
        ("check --baseline app.py --update-baseline", "not a baseline"),
        ("explain result-escape", "did you mean 'result-escapes'"),
        ("explain missing.py:3", "no such file"),
        ("explain app.py:1", "the nearest is app.py:7"),
        ("verify", "after `--`"),
        ("verify --scenario tool -- true", "did you mean 'tools'"),
    ],
)
def test_wrong_usage_is_one_line_and_changes_nothing(project, arguments, cause):
    project.write("app.py", programs.SIMPLE)
    result = project.migrator(*arguments.split())
    assert (result.status, result.out) == (2, "")
    assert cause in result.err
    assert result.err.count("\n") == 1
    assert project.read("app.py") == programs.SIMPLE


@pytest.mark.parametrize("command", ["audit", "diff", "apply", "check"])
def test_a_skipped_file_is_named_after_the_rest_is_done(project, command):
    project.write("app.py", programs.SIMPLE)
    project.write("broken.py", programs.UNPARSABLE)
    result = project.migrator(command)
    assert result.status == 2
    assert "skipped broken.py: " in result.err
    assert "app.py" in result.out


@pytest.mark.parametrize(("command", "status"), [("audit", 0), ("check", 1)])
def test_a_closed_pipe_is_quiet_and_keeps_the_status(project, command, status):
    project.write("app.py", programs.SIMPLE)
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([*MIGRATOR, command], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (status, b"")


def test_no_color_is_respected(project, monkeypatch):
    project.write("app.py", programs.SIMPLE)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert "\x1b[32m" in project.migrator("audit").out
    monkeypatch.setenv("NO_COLOR", "1")
    assert "32m" not in project.migrator("audit").out


def test_checking_a_file_that_never_mentions_the_api_loads_no_parser(project):
    project.write("app.py", programs.SIMPLE)
    project.write("plain.py", "print('hello')\n")
    result = project.run(sys.executable, "-X", "importtime", "-m", "migrator", "check", "plain.py")
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert result.stdout == "Check passed.\n"
    assert "migrator.pipeline.scan" in imported
    assert not imported & {"libcst", "rich", "pydantic", "typer"}
