import json
import sys

import pytest

from migrator.cli.reporting import Format
from tests.cli import programs
from tests.cli.plans import in_order

BASELINE = ("--baseline", "baseline.json")


def migrated(project, *paths):
    return [path for path in paths if "responses.create" in project.read(path)]


def test_the_patch_gives_the_bytes_that_apply_writes(project):
    source = programs.SIMPLE.replace("\n", "\r\n")
    project.write("my app.py", source)
    assert project.migrator("diff", "--output", "../change.patch").out == ""
    assert project.migrator("diff").out == project.read("../change.patch")
    assert project.run("git", "apply", "../change.patch").returncode == 0
    patched = project.read("my app.py")
    project.write("my app.py", source)
    assert project.migrator("apply").status == 0
    assert project.read("my app.py") == patched != source


def test_an_empty_diff_says_so_on_stderr(project):
    project.write("app.py", programs.SEEDED)
    result = project.migrator("diff")
    assert (result.status, result.out) == (0, "")
    assert "No changes." in result.err


def test_a_patch_that_reaches_above_the_current_folder_is_flagged(project, monkeypatch):
    project.write("requirements.txt", "openai>=1.0\n")
    project.write("app/chat.py", programs.SIMPLE)
    monkeypatch.chdir("app")
    result = project.migrator("diff")
    assert "--- a/chat.py" in result.out
    assert "../requirements.txt is above this folder" in result.err


def test_a_read_only_file_holds_only_its_own_flow(project):
    project.write("a.py", programs.SIMPLE)
    project.write("b.py", programs.SIMPLE)
    (project.root / "a.py").chmod(0o444)
    result = project.migrator("apply")
    assert result.status == 2
    assert "cannot write a.py" in result.err
    assert migrated(project, "a.py", "b.py") == ["b.py"]


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ("y\nn\nyes\n", ["a.py", "c.py"]),
        ("n\nwhat\na\n", ["b.py", "c.py"]),
        ("y\nq\n", ["a.py"]),
        ("", []),
    ],
)
def test_interactive_apply_writes_the_chosen_flows(project, answers, expected):
    for path in ("a.py", "b.py", "c.py"):
        project.write(path, programs.SIMPLE)
    result = project.migrator("apply", "--interactive", answers=answers)
    assert "+    reply = client.responses.create(" in result.out
    assert migrated(project, "a.py", "b.py", "c.py") == expected


def test_a_printed_notebook_place_can_be_pasted_back(project):
    project.write("a.ipynb", programs.notebook(programs.SIMPLE))
    project.write("b.py", programs.SIMPLE)
    place = f"a.ipynb:2:{programs.CALL_LINE}"
    assert place in project.migrator("audit").out
    assert "cell 2" in project.migrator("explain", place).out
    project.migrator("apply", "--only", place)
    assert migrated(project, "a.ipynb", "b.py") == ["a.ipynb"]


def test_configuration_applies_from_a_subfolder_and_flags_win(project, monkeypatch):
    project.write("pyproject.toml", '[tool.migrator]\ndrop = ["seed"]\nstore = true\n')
    project.write("app/chat.py", programs.SEEDED)
    monkeypatch.chdir("app")
    assert "store=False" not in project.migrator("diff").out
    assert "store=False" in project.migrator("diff", "--no-store").out


def test_finish_ends_a_coexistence_that_the_configuration_asks_for(project):
    project.write("pyproject.toml", "[tool.migrator]\ncoexist = true\n")
    project.write("app.py", programs.SIMPLE)
    assert "migrator apply --finish" in project.migrator("apply").out
    assert project.migrator("check").status == 0
    summary = project.migrator("apply", "--finish").out
    assert "1 old branch" in summary
    assert "Kept on Chat" not in summary
    assert "chat.completions" not in project.read("app.py")


def test_explain_traces_a_call_from_any_of_its_lines(project):
    project.write("app.py", programs.SIMPLE)
    text = project.migrator("explain", f"app.py:{programs.CALL_LINE + 1}").out
    assert "app.py:3 │ client = OpenAI()" in text
    assert "app.py:11 │ return reply.choices[0].message.content" in text
    assert "+    return reply.output_text" in text


def test_explain_follows_a_flow_into_another_file(project):
    project.write("app.py", programs.SIMPLE.replace(".choices[0].message.content", ""))
    project.write("main.py", "import app\n\nprint(app.ask('Hi').choices[0].message.content)\n")
    text = project.migrator("explain", "app.py:7").out
    assert "outside-paths" not in text
    assert "+++ b/main.py" in text


def test_explain_shows_the_blocker_or_what_accepting_it_gives(project):
    project.write("app.py", programs.HOSTED)
    assert "apply --split --only app.py:7" in project.migrator("explain", "app.py:7").out
    assert "The rewrite" in project.migrator("explain", "app.py:7", "--accept", "all").out


@pytest.mark.parametrize(
    "command",
    [
        *(f"check --format {style}" for style in Format),
        *(f"audit --format {style}" for style in Format),
        "diff",
        "apply",
    ],
)
def test_a_named_file_that_was_not_read_is_said(project, command):
    project.write("bot/pyvenv.cfg", "")
    project.write("bot/app.py", programs.SIMPLE)
    result = project.migrator(*command.split(), "bot/app.py")
    assert result.status == 0
    assert "bot/app.py" in result.out + result.err


def test_a_models_shutdown_is_a_note_even_for_a_held_call(project):
    project.write("app.py", programs.SEEDED)
    assert in_order(project.migrator("audit", "--all").out, "Needs you", "gpt-4.1 on 2027-01-14")
    for style in ("markdown", "github"):
        assert "2027-01-14" in project.migrator("audit", "--format", style).out


def test_one_skipped_file_leaves_the_sarif_valid(project):
    project.write("app.py", programs.SIMPLE)
    project.write("old.py", programs.UNPARSABLE)
    (run,) = json.loads(project.migrator("check", "--format", "sarif").out)["runs"]
    assert run["results"] and run["invocations"][0]["executionSuccessful"]


@pytest.mark.parametrize(
    ("program", "on_any", "on_ready"),
    [
        (programs.SIMPLE, 1, 1),
        (programs.SEEDED, 1, 0),
        (programs.LOOK_ALIKE, 0, 0),
        (programs.HALF_MIGRATED, 1, 1),
    ],
    ids=["ready", "manual", "keep", "half-migrated"],
)
def test_what_fails_check(project, program, on_any, on_ready):
    project.write("app.py", program)
    assert project.migrator("check").status == on_any
    assert project.migrator("check", "--fail-on", "ready").status == on_ready


@pytest.mark.parametrize("style", Format)
@pytest.mark.parametrize(("command", "status"), [("audit", 0), ("check", 1)])
def test_every_format_can_go_to_a_file(project, command, status, style):
    project.write("app.py", programs.SIMPLE)
    result = project.migrator(command, "--format", style, "--output", "report")
    assert (result.status, result.out) == (status, "")
    assert "app.py" in project.read("report")


def test_the_baseline_is_pruned_only_where_the_run_looked(project):
    paths = ["app/gone.py", "app/broken.py", "app/vendored.py", "apps/gone.py"]
    for path in paths:
        project.write(path, programs.SIMPLE)
    assert project.migrator("check", *BASELINE, "--update-baseline").status == 0
    for path in ("app/gone.py", "apps/gone.py"):
        (project.root / path).unlink()
    project.write("app/broken.py", programs.UNPARSABLE)
    project.migrator("check", "app", "--exclude", "vendored.py", *BASELINE, "--update-baseline")
    assert list(json.loads(project.read("baseline.json"))["calls"]) == sorted(paths[1:])


def test_the_baseline_means_the_same_from_a_subfolder(project, monkeypatch):
    project.write("app/chat.py", programs.SIMPLE)
    project.migrator("check", *BASELINE, "--update-baseline")
    monkeypatch.chdir("app")
    assert project.migrator("check", "--baseline", "../baseline.json").status == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "status", "verdict"),
    [("print(app.ask('Hello'))", 0, "Same behaviour."), ("pass", 1, "Nothing was verified.")],
)
def test_verify_passes_only_when_the_command_reaches_a_flow(project, script, status, verdict):
    source = programs.SIMPLE.replace("OpenAI()", 'OpenAI(base_url="http://127.0.0.1:9/v1")')
    project.write("app.py", source)
    command = [sys.executable, "-c", f"import app; {script}"]
    result = project.migrator("verify", "app.py", "--accept", "all", "--", *command)
    assert result.status == status
    assert verdict in result.out
    assert "side effects are real" in " ".join(result.err.split())
    assert project.read("app.py") == source
