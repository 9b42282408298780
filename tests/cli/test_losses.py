"""Under the default settings, no command loses a file, leaks a key or leaves a program broken."""

import json
import os
import sysconfig

import pytest

from tests.cli import programs

SIMPLE = programs.SIMPLE
DUMPED = SIMPLE.replace(".choices[0].message.content", ".to_json()")
LIBRARY = SIMPLE.replace(".choices[0].message.content", "")
READER = 'from {} import ask\nprint(ask("b").choices[0].message.content)\n'
KEY = "madeUp7Xw9Kp2Lm4Nv8Rt5Yb3Hc6Jd1Fg0Ss"


def moved(project, path="app.py"):
    return "responses.create" in project.read(path)


@pytest.mark.parametrize("victim", ["app.py", "requirements.txt", ".env", "README.md", "new.py"])
@pytest.mark.parametrize(
    "command", ["diff --output", "audit --output", "check --output", "apply --upgrade --summary"]
)
def test_a_report_replaces_no_file_of_the_project(project, command, victim):
    files = {"app.py": SIMPLE, "requirements.txt": "openai==1.30.1\n", ".env": "A=1\n"}
    files["README.md"] = "# Notes\n"
    for path, text in files.items():
        project.write(path, text)
    assert project.migrator(*command.split(), victim).status == 2
    assert {path: project.read(path) for path in files} == files


@pytest.mark.parametrize("style", ["terminal", "json", "sarif", "markdown", "github"])
@pytest.mark.parametrize("command", ["audit", "check"])
def test_a_report_replaces_an_earlier_one(project, command, style):
    project.write("app.py", SIMPLE)
    runs = [project.migrator(command, "--format", style, "--output", "out") for _ in range(2)]
    assert runs[0].status == runs[1].status != 2


def test_a_summary_that_cannot_be_written_leaves_the_code(project, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    project.write("app.py", SIMPLE)
    monkeypatch.setattr(os, "fsync", full)
    assert project.migrator("apply", "--summary", "pr.md").status == 2
    assert {path.name for path in project.root.iterdir()} == {".git", "app.py"}
    assert not moved(project)


@pytest.mark.parametrize(
    "path, text",
    [
        ("app.py", SIMPLE.replace("()", f'(base_url="https://gw.example.com/sk-proj-{KEY}/v1")')),
        ("app.py", SIMPLE.replace("()", f'(base_url="https://gw.example.com/{KEY}/v1")')),
        ("app.py", SIMPLE.replace("()", f'(base_url="https://a:x/{KEY}@gw.example.com/v1")')),
        ("app.py", SIMPLE.replace("create(", f"create(  # was {KEY}")),
        ("a.js", f"new OpenAI({{apiKey: `{KEY}`}}).chat.completions.create({{}})\n"),
    ],
)
def test_a_key_is_masked_wherever_it_stands(project, monkeypatch, path, text):
    monkeypatch.setenv("COLUMNS", "200")
    project.write(path, text)
    said = project.migrator("audit", "--all").out + project.migrator("check").out
    assert path in said
    assert KEY[:12] not in said


def test_store_does_not_change_what_an_earlier_call_stores(project):
    project.write("medical.py", DUMPED)
    project.migrator("apply", "--bridge")
    project.write("faq.py", DUMPED)
    assert "bridge-stores" in project.migrator("apply", "--bridge", "--store", "faq.py").out
    assert "STORE = False" in project.read("responses_bridge.py")


@pytest.mark.parametrize(
    "files",
    [
        {"requirements.txt": "openai=1.30.1=pypi_0\n"},
        {"requirement.txt": "openai==1.30.1 \\\n  ; python_version > '3'\n"},
        {"requirements.txt": "openai @ git+https://example.com/openai-python.git@v1.30.1\n"},
        {"requirements.txt": "https://example.com/openai-1.30.1-py3-none-any.whl\n"},
        {"env.yml": "dependencies: [python, openai=1.30.1]\n"},
        {"environment.yml": "- pip:\n  - -r deps/base.txt\n", "deps/base.txt": "openai==1.30.1\n"},
        {"docker/requirements.txt": "openai==1.30.1\n"},
        {"Pipfile": '[llm]\nopenai = "==1.30.1"\n'},
        {"pixi.toml": '[dependencies]\nopenai = "==1.30.1"\n'},
        {"setup.cfg": "[options]\ninstall_requires: openai==1.30.1\n"},
        {".github/workflows/run.yml": "steps:\n  - run: pip install openai==1.30.1\n"},
    ],
    ids=lambda files: " ".join(files),
)
def test_an_old_pin_in_any_file_holds_the_flow_until_it_is_raised_or_named(project, files):
    for path, text in {"app.py": SIMPLE, **files}.items():
        project.write(path, text)
    project.migrator("apply")
    assert not moved(project)
    said = project.migrator("apply", "--upgrade").out
    assert moved(project)
    assert all("1.30.1" not in project.read(path) or path in said for path in files)


def test_a_package_that_the_new_sdk_breaks_is_named(project):
    project.write("app.py", SIMPLE.replace('"gpt-4.1",', '"gpt-4.1", prompt_cache_key="a",'))
    project.write("requirements.txt", "openai==1.93.0\nopenai-agents==0.1.0\n")
    assert "openai-agents" in project.migrator("apply", "--upgrade").out


@pytest.mark.parametrize("closed", [".env", "use.py"])
def test_a_file_that_cannot_be_read_is_named_and_holds_what_it_could_affect(
    project, monkeypatch, closed
):
    project.write("app.py", LIBRARY + 'print(ask("a").choices[0].message.content)\n')
    project.write(closed, "")
    access = os.access
    monkeypatch.setattr(os, "access", lambda p, m: not str(p).endswith(closed) and access(p, m))
    result = project.migrator("apply")
    assert (result.status, closed in result.err, moved(project)) == (2, True, False)


@pytest.mark.parametrize("script", ["echo 'Using the environment'; cat", "head -n 8"])
def test_a_formatters_garbage_is_not_written(project, monkeypatch, script):
    project.write("app.py", DUMPED)
    project.write("../bin/black", f"#!/bin/sh\n{script}\n")
    (project.root / "../bin/black").chmod(0o755)
    monkeypatch.setenv("PATH", f"{project.root.parent / 'bin'}{os.pathsep}{os.environ['PATH']}")
    assert project.migrator("apply", "--bridge", "--formatter", "black").status == 2
    assert project.read("app.py") == DUMPED


def test_the_bridge_passes_the_strictest_ruff(project):
    project.write("app.py", DUMPED)
    project.migrator("apply", "--bridge")
    ruff = os.path.join(sysconfig.get_path("scripts"), "ruff")
    for command in (["check", "--select", "ALL"], ["format", "--check"]):
        done = project.run(ruff, *command, "--no-cache", "responses_bridge.py")
        assert done.returncode == 0, done.stdout


def test_outside_git_the_root_is_found_by_its_manifest(project, monkeypatch):
    (project.root / ".git").rename(project.root / "old")
    project.write("pyproject.toml", '[project]\nname = "a"\n')
    project.write("pkg/lib.py", LIBRARY + 'print(ask("a").choices[0].message.content)\n')
    project.write("use.py", READER.format("pkg.lib"))
    monkeypatch.chdir(project.root / "pkg")
    project.migrator("apply")
    assert not moved(project, "pkg/lib.py")


def test_run_means_the_one_file_beside_the_notebook(project):
    for number in (1, 2):
        project.write(f"lesson{number}/main.py", SIMPLE + 'print(ask("a"))\n')
    project.write("lesson1/try.ipynb", programs.notebook("%run ./main.py"))
    report = json.loads(project.migrator("audit", "--format", "json").out)
    assert report["calls"][1]["outcome"] == "rewritten"


def test_a_subprojects_exclude_holds_at_the_root(project):
    project.write("svc/pyproject.toml", '[tool.migrator]\nexclude = ["old"]\n')
    project.write("svc/old/app.py", SIMPLE)
    project.migrator("apply")
    assert not moved(project, "svc/old/app.py")


def test_toml_1_1_is_read_and_a_misplaced_table_is_refused(project):
    project.write("pyproject.toml", "[tool.migrator]\nsplit = true\n[x]\ny = {\n  a = 1,\n}\n")
    assert project.migrator("audit").status == 0
    project.write("pyproject.toml", "[migrator]\nsplit = true\n")
    assert "[tool.migrator]" in project.migrator("audit").err
