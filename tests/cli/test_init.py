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
from tests.cli.plans import in_order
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
DUMPED = programs.SIMPLE.replace(".choices[0].message.content", ".to_json()")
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
    result = project.migrator("init")
    assert (result.status, "--yes" in result.err) == (2, True)


@pytest.mark.parametrize("program", ["", programs.SIMPLE, programs.LOOK_ALIKE])
def test_when_no_answer_matters_nothing_is_asked_or_written(project, interview, program):
    project.write("app.py", program)
    assert interview().status == 0
    assert not (project.root / "migrator.toml").exists()


def test_yes_takes_what_needs_no_assumption_and_never_the_bridge(project):
    files = {"tools.py": CONVERTED, "hosted.py": programs.HOSTED, "dumped.py": DUMPED}
    for path, text in {**files, "seeded.py": programs.SEEDED, "requirements.txt": PINNED}.items():
        project.write(path, text)
    before = read_tree(project.root)
    assert "1 rewritten, 1 split, 2 need you" in project.migrator("init", "--yes").out
    assert saved(project) == {"helpers": True, "upgrade": True, "split": True}
    assert read_tree(project.root).items() >= before.items()
    assert "Nothing to save" in project.migrator("init", "--yes").out
    assert "(1 rewritten, 1 split)" in project.migrator("apply").out


def test_a_no_is_saved_and_not_asked_again(project, interview):
    project.write("app.py", CONVERTED)
    project.write("migrator.toml", "bridge = false\n")
    interview("n")
    assert saved(project) == {"bridge": False, "helpers": False}
    assert "Nothing to save" in interview().out


@pytest.mark.parametrize(
    "answer, settings, outcome",
    [
        ("always", {"accept": ["unknown-host:app.py"]}, "1 rewritten"),
        ("", {"split": True}, "1 split"),
        ("leave", {"leave": ["app.py"]}, "1 stays"),
    ],
)
def test_each_client_in_doubt_gets_a_decision(project, interview, answer, settings, outcome):
    url = 'os.getenv("LLM_URL", "https://api.openai.com/v1")'
    project.write("app.py", programs.HOSTED.replace('os.environ["LLM_URL"]', url))
    screen = interview(answer).out
    assert in_order(
        screen, "app.py:3", "1 call; `LLM_URL` names its host", "api.openai.com", outcome
    )
    assert saved(project) == settings


def test_an_answer_about_one_client_covers_no_other(project, interview):
    project.write("a.py", programs.HOSTED)
    project.write("b.py", programs.HOSTED)
    project.write("c.py", at("https://llm.example.com/v1"))
    interview("a", "b", "a")
    assert saved(project) == {
        "accept": ["unknown-host:a.py"],
        "split": True,
        "host": ["llm.example.com"],
    }
    assert "(2 rewritten, 1 split)" in project.migrator("apply").out


def test_it_asks_about_a_parameter_and_offers_the_bridge_last_with_no_as_the_default(
    project, interview
):
    project.write("seeded.py", programs.SEEDED)
    project.write("dumped.py", DUMPED)
    screen = interview("y", "").out
    assert in_order(screen, "seeded.py:7", "Drop `seed`?", "dumped.py:7", "lines", "[NO/yes]")
    assert saved(project) == {"drop": ["seed"], "bridge": False}


def test_it_says_that_a_host_is_retired(project):
    project.write("app.py", at("https://models.github.ai/inference"))
    assert "Retired hosts" in project.migrator("init", "--yes").out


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


def test_an_inline_table_is_extended(project):
    project.write("app.py", programs.SIMPLE)
    project.write("requirements.txt", PINNED)
    project.write("pyproject.toml", "[tool]\nmigrator = { store = true }\n")
    project.migrator("init", "--yes")
    assert config.find(project.root, project.root).settings == {"store": True, "upgrade": True}


@pytest.mark.parametrize(
    "marked",
    [
        "«[tool.migrator]\nhost = [@]\n»",
        "[a]\nb = 1\n«\n[tool.migrator]\nhost = [@]\n»",
        "\ufeff[a] # é\r\n«\r\n[tool.migrator]\r\nhost = [@]\r\n»",
        "[tool.migrator]\r\nstore = true\r\n«host = [@]\r\n»\r\n[a]\r\n",
        '[ tool . "migrator" ] # ours\n«host = [@]\n»[a]\n',
        "[tool.migrator]\nonly = [\n  'a:1',\n]\n«host = [@]\n»",
        'a = """\n[tool.migrator]\n"""\n«\n[tool.migrator]\nhost = [@]\n»',
        "[a]\nhost = ['x']\n[tool.migrator]\nhost = ['y'«, @»]\n",
        "[tool.migrator]\nhost = [\n    'y', # why\n«    @,\n»]\n",
        "[tool.migrator]\nhost = [«@»]\n",
    ],
)
def test_saving_adds_the_marked_bytes_and_changes_no_other(marked):
    head, added, tail = marked.replace("@", '"new"').replace("»", "«").split("«")
    file = config.ConfigFile(Path("pyproject.toml"), {})
    after = saving.with_answers(file, (head + tail).encode(), {"host": ["new"]})
    assert after.decode() == head + added + tail
