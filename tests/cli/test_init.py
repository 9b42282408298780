import io
import os
import sys
import sysconfig
import tomllib
from pathlib import Path

import pytest

from migrator import config
from migrator.cli import main
from migrator.interview import saving
from tests.cli import programs
from tests.cli.conftest import Result
from tests.engine.projects import read_tree

CONVERTED = """\
import json
import sys

from openai import OpenAI

tools = json.load(sys.stdin)
OpenAI().chat.completions.create(
    model="gpt-4.1", messages=[{"role": "user", "content": "Hi"}], tools=tools
)
"""
PINNED = "openai==1.30.0\n"


def at(url):
    return programs.SIMPLE.replace("OpenAI()", f'OpenAI(base_url="{url}")')


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def interview(project, monkeypatch, capsys):
    def run(*answers):
        monkeypatch.setattr(sys, "stdin", Terminal("".join(f"{each}\n" for each in answers)))
        with pytest.raises(SystemExit) as stop:
            main(["init"])
        assert not sys.stdin.read()
        return Result(stop.value.code, *capsys.readouterr())

    return run


def saved(project):
    return tomllib.loads(project.read("migrator.toml"))


def test_with_no_terminal_it_names_the_flag(project):
    project.write("app.py", programs.HOSTED)
    result = project.migrator("init", answers="y\n")
    assert (result.status, result.out) == (2, "")
    assert "--yes" in result.err
    assert not (project.root / "migrator.toml").exists()


@pytest.mark.parametrize("program", [programs.SIMPLE, programs.SEEDED, "print(1)\n"])
def test_when_no_answer_matters_nothing_is_asked_or_written(project, interview, program):
    project.write("app.py", program)
    assert interview().status == 0
    assert not (project.root / "migrator.toml").exists()


def test_yes_takes_what_is_needed_changes_no_code_and_then_has_nothing_to_do(project):
    project.write("a.py", programs.HOSTED)
    project.write("b.py", at("https://llm.example.com/v1"))
    project.write("requirements.txt", PINNED)
    before = read_tree(project.root)
    result = project.migrator("init", "--yes")
    assert result.status == 0
    assert saved(project) == {"upgrade": True, "bridge": True}
    assert "Now apply moves 1 call by the bridge" in result.out
    assert "Requests to llm.example.com stay on Chat" in result.out
    after = read_tree(project.root)
    assert after == before | {"migrator.toml": after["migrator.toml"]}
    assert "Nothing to save" in project.migrator("init", "--yes").out
    assert read_tree(project.root) == after
    project.migrator("apply")
    assert "via_responses" in project.read("a.py")


def test_a_no_is_saved_and_not_asked_again(project, interview):
    project.write("app.py", programs.SIMPLE)
    project.write("requirements.txt", PINNED)
    assert "Upgrade  moves 1 call " in interview("what?", "n").out
    assert interview().status == project.migrator("init", "--yes").status == 0
    assert saved(project) == {"upgrade": False}


def test_the_converters_are_offered_where_they_give_a_direct_rewrite(project, interview):
    project.write("app.py", CONVERTED)
    project.write("migrator.toml", "bridge = false\n")
    assert "Converters  moves 1 call " in interview("").out
    assert saved(project) == {"bridge": False, "helpers": True}


def test_each_host_is_asked_for_and_can_make_the_upgrade_matter(project, interview):
    project.write("a.py", at("https://a.example.com/v1"))
    project.write("b.py", at("https://b.example.com/v1"))
    project.write("requirements.txt", PINNED)
    project.write("migrator.toml", "bridge = false\n")
    result = interview("y", "y", "")
    assert "Host b.example.com  moves 1 call " in result.out
    assert saved(project) == {"bridge": False, "host": ["a.example.com"], "upgrade": True}
    interview("y")
    assert sorted(saved(project)["host"]) == ["a.example.com", "b.example.com"]


def test_a_default_host_is_asked_for_since_the_bridge_can_learn_it(project, interview):
    default = 'os.getenv("LLM_URL", "https://llm.example.com/v1")'
    project.write("app.py", programs.HOSTED.replace('os.environ["LLM_URL"]', default))
    assert "lets 1 bridged call use Responses there" in interview("y", "y").out
    assert saved(project) == {"bridge": True, "host": ["llm.example.com"]}


def test_without_the_bridge_a_host_set_at_run_time_can_be_vouched_for(project, interview):
    project.write("app.py", programs.HOSTED)
    project.write("migrator.toml", "coexist = true\n")
    interview("y")
    assert saved(project) == {"coexist": True, "accept": ["unknown-host"]}


def test_a_refused_host_is_never_covered_by_a_wider_question(project, interview):
    project.write("a.py", programs.HOSTED)
    project.write("b.py", at("https://b.example.com/v1"))
    project.write("migrator.toml", "bridge = false\n")
    assert interview("n").status == 0
    assert saved(project) == {"bridge": False}


def test_input_that_ends_early_saves_nothing(project, interview):
    project.write("app.py", CONVERTED)
    project.write("migrator.toml", "bridge = false\n")
    project.write("requirements.txt", PINNED)
    assert interview("y").status == 2
    assert saved(project) == {"bridge": False}


def test_the_projects_formatter_is_taken_and_used(project, monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    settings = '[tool.ruff.format]\nquote-style = "single"\n'
    project.write("pyproject.toml", settings)
    project.write("app.py", programs.JSON_MODE)
    project.migrator("init", "--yes")
    assert project.read("pyproject.toml") == settings
    project.run("ruff", "format", "--no-cache")
    project.migrator("init", "--yes")
    assert project.read("pyproject.toml") == settings + '\n[tool.migrator]\nformatter = "ruff"\n'
    project.migrator("apply")
    assert "responses.create" in project.read("app.py")
    assert project.run("ruff", "format", "--check", "--no-cache").returncode == 0


def test_in_a_subfolder_it_saves_to_the_file_that_governs_it(project, monkeypatch):
    project.write("api/app.py", programs.SIMPLE)
    project.write("api/pyproject.toml", '[project]\ndependencies = ["openai==1.30.0"]\n')
    project.write("migrator.toml", "store = true")
    monkeypatch.chdir("api")
    assert "migrator apply .. --summary" in project.migrator("init", "--yes").out
    assert saved(project) == {"store": True, "upgrade": True}


def test_a_table_that_cannot_be_extended_gives_the_lines_to_add(project):
    project.write("app.py", programs.SIMPLE)
    project.write("requirements.txt", PINNED)
    project.write("pyproject.toml", "[tool]\nmigrator = { store = true }\n")
    result = project.migrator("init", "--yes")
    assert result.status == 2
    assert "Add by hand: upgrade = true" in result.err


@pytest.mark.parametrize(
    "marked",
    [
        "«[tool.migrator]\nhost = [@]\n»",
        "[a]\nb = 1«\n\n[tool.migrator]\nhost = [@]\n»",
        "\ufeff[a] # é\r\n«\r\n[tool.migrator]\r\nhost = [@]\r\n»",
        "[tool.migrator]\r\nstore = true\r\n«host = [@]\r\n»\r\n# Next\r\n[a]\r\n",
        '[ tool . "migrator" ] # ours\n«host = [@]\n»[a]\n',
        "[tool.migrator]\nonly = [\n  'a:1',\n]\n«host = [@]\n»",
        'a = """\n[tool.migrator]\n"""\n«\n[tool.migrator]\nhost = [@]\n»',
        "[a]\nhost = ['x']\n[tool.migrator]\nhost = [«@, »'y']\n",
        "[tool.migrator]\nhost = [\n    «@,\n    »'y', # why\n]\n",
        "[tool.migrator]\nhost = [«@»]\n",
    ],
)
def test_saving_adds_the_marked_bytes_and_changes_no_other(marked):
    head, added, tail = marked.replace("@", '"new"').replace("»", "«").split("«")
    file = config.ConfigFile(Path("pyproject.toml"), {})
    after = saving.with_answers(file, (head + tail).encode(), {"host": ["new"]})
    assert after.decode() == head + added + tail
