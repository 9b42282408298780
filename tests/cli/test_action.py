"""The composite action, by running its steps as a runner would."""

import os
import re
import subprocess
import sys

import pytest
import yaml

from tests.cli import programs
from tests.cli.conftest import REPOSITORY

pytestmark = pytest.mark.slow

ACTION = yaml.safe_load((REPOSITORY / "action.yml").read_text("utf-8"))


class Runner:
    def __init__(self, workspace, action_path, temp):
        self.workspace, self.temp = workspace, temp
        self.env = {
            "RUNNER_TEMP": str(temp),
            "GITHUB_ACTION_PATH": str(action_path),
            "GITHUB_OUTPUT": str(temp / "output"),
            "GITHUB_STEP_SUMMARY": str(temp / "step-summary"),
        }

    def step(self, name, **inputs):
        values = {f"inputs.{key}": each["default"] for key, each in ACTION["inputs"].items()}
        values |= {f"inputs.{key}": value for key, value in inputs.items()}
        values["steps.python.outputs.python-path"] = sys.executable

        def filled(text):
            return re.sub(r"\$\{\{ (\S+) }}", lambda match: values[match[1]], text)

        [step] = [each for each in ACTION["runs"]["steps"] if each.get("name") == name]
        assert "${{" not in step["run"]
        (self.temp / "output").write_text("")
        return subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
            cwd=self.workspace / filled(step.get("working-directory", ".")),
            env=os.environ | self.env | {key: filled(text) for key, text in step["env"].items()},
            capture_output=True,
            text=True,
            check=False,
        )

    @property
    def outputs(self):
        return dict(line.split("=", 1) for line in (self.temp / "output").read_text().splitlines())


def test_check_fails_until_apply_has_run(project, hook_repository, tmp_path):
    project.write("my app/main.py", programs.SIMPLE)
    project.write("other.py", programs.SEEDED)
    project.run("git", "add", ".")
    project.run("git", "commit", "--message", "Start")
    runner = Runner(project.root, hook_repository, tmp_path)
    installed = runner.step("Install")
    assert installed.returncode == 0, installed.stderr

    checked = runner.step("Run")
    assert (checked.returncode, checked.stdout.count("::error file=")) == (1, 2)

    applied = runner.step("Run", command="apply", args="'my app' --max-complexity simple")
    assert (applied.returncode, runner.outputs["changed"]) == (0, "true")
    assert "responses.create" in project.read("my app/main.py")
    summary = (project.root / runner.outputs["summary"]).read_text()
    assert summary.startswith("## Move 1 call")
    assert summary in (tmp_path / "step-summary").read_text()

    assert runner.step("Run", command="apply").returncode == 0
    assert runner.outputs["changed"] == "false"
    assert runner.step("Run", **{"working-directory": "my app"}).returncode == 0

    assert runner.step("Run", args="$(touch ran)").returncode == 2
    assert runner.step("Run", command="init").returncode == 2
    assert not (project.root / "ran").exists()
