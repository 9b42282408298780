import io
import os
import shutil
import subprocess
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

import pytest

from migrator.cli import main

REPOSITORY = Path(__file__).resolve().parents[2]


@dataclass
class Result:
    status: int
    out: str
    err: str


class Workspace:
    """A scratch git repository, which is also the current folder."""

    def __init__(self, root, capture, monkeypatch):
        self.root, self._capture, self._monkeypatch = root, capture, monkeypatch

    def write(self, path, text):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode())

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def migrator(self, *arguments, answers=""):
        self._monkeypatch.setattr(sys, "stdin", io.StringIO(answers))
        with pytest.raises(SystemExit) as stop:
            main(arguments)
        return Result(stop.value.code, *self._capture.readouterr())

    def run(self, *command, **keywords):
        return subprocess.run(command, capture_output=True, text=True, check=False, **keywords)


@pytest.fixture
def project(tmp_path, capsys, monkeypatch):
    root = (tmp_path / "project").resolve()
    root.mkdir()
    monkeypatch.chdir(root)
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.com")
    subprocess.run(["git", "init", "--quiet"], check=True)
    return Workspace(root, capsys, monkeypatch)


@pytest.fixture
def hook_repository(project, tmp_path, monkeypatch):
    """The working tree as a repository that pre-commit can install from with no network."""
    pytest.importorskip("hatchling", reason="builds the package offline")
    copy = tmp_path / "hooks"
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(REPOSITORY / "migrator", copy / "migrator", ignore=ignore)
    for name in ("pyproject.toml", "README.md", ".pre-commit-hooks.yaml"):
        shutil.copy(REPOSITORY / name, copy)
    for command in ("init --quiet", "add .", "commit --quiet --message hooks"):
        subprocess.run(["git", *command.split()], cwd=copy, check=True)
    # The hook's environment borrows its dependencies and the build backend from this one.
    monkeypatch.setenv("PYTHONPATH", sysconfig.get_path("purelib"))
    for name in ("PIP_NO_INDEX", "PIP_NO_DEPS", "PIP_IGNORE_INSTALLED"):
        monkeypatch.setenv(name, "1")
    monkeypatch.setenv("PIP_NO_BUILD_ISOLATION", "0")  # pip reads 0 as "do not isolate"
    monkeypatch.setenv("VIRTUALENV_NO_PERIODIC_UPDATE", "1")
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    return copy
