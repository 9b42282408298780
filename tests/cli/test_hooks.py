import json
import sys

import pytest

from tests.cli import programs

pytestmark = pytest.mark.slow

PRE_COMMIT = (sys.executable, "-m", "pre_commit")
FILES = {"-x.py": programs.SIMPLE, "my lesson.ipynb": programs.notebook(programs.SIMPLE)}


def test_both_hooks_take_python_and_notebooks_by_any_name(project, hook_repository):
    for path, text in FILES.items():
        project.write(path, text)
    project.run("git", "add", ".")
    checked = project.run(*PRE_COMMIT, "try-repo", str(hook_repository), "migrator-check")
    assert checked.returncode == 1
    assert "Check failed: 2 Chat Completions calls." in checked.stdout
    applied = project.run(*PRE_COMMIT, "try-repo", str(hook_repository), "migrator-apply")
    assert "files were modified by this hook" in applied.stdout
    assert all("responses.create" in project.read(path) for path in FILES)


def test_a_team_migrates_in_stages_behind_the_hook(project, hook_repository):
    def commit(message):
        project.run("git", "add", ".")
        return project.run("git", "commit", "--message", message)

    def refresh_baseline():
        assert project.migrator("check", *flags, "--update-baseline").status == 0
        return list(json.loads(project.read("baseline.json"))["calls"])

    flags = ["--baseline", "baseline.json"]
    revision = project.run("git", "rev-parse", "HEAD", cwd=hook_repository).stdout.strip()
    hook = {"id": "migrator-check", "args": flags}
    repos = [{"repo": str(hook_repository), "rev": revision, "hooks": [hook]}]
    project.write(".pre-commit-config.yaml", json.dumps({"repos": repos}))
    project.write("extract.py", programs.JSON_MODE.replace("question}", 'f"JSON: {question}"}'))
    project.write("fast.py", programs.LOOK_ALIKE)
    project.write("hosted.py", programs.HOSTED)
    project.write("seeded.py", programs.SEEDED)
    project.write("simple.py", programs.SIMPLE)
    project.run(*PRE_COMMIT, "install")

    assert refresh_baseline() == ["extract.py", "hosted.py", "seeded.py", "simple.py"]
    started = commit("Start the migration")
    assert started.returncode == 0, started.stderr

    project.write("simple.py", "# Moving a call changes nothing.\n" + programs.SIMPLE)
    project.write("new.py", programs.SIMPLE)
    rejected = commit("Add a Chat call")
    assert rejected.returncode == 1
    assert "new.py:7" in rejected.stderr
    assert "simple.py" not in rejected.stderr

    assert project.migrator("apply", "--max-complexity", "simple").status == 0
    assert refresh_baseline() == ["extract.py", "hosted.py", "seeded.py"]
    assert commit("Migrate the simple flows").returncode == 0

    assert project.migrator("apply", "--accept", "unknown-host", "--drop", "seed").status == 0
    assert refresh_baseline() == []
    assert commit("Migrate the rest").returncode == 0
    assert project.migrator("check").out == "Check passed.\n"
    assert project.read("fast.py") == programs.LOOK_ALIKE
