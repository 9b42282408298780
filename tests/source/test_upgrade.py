"""Where pins go, what moves with them, and what the user is told to run."""

from types import SimpleNamespace

import pytest

from migrator.pipeline.requirement_changes import Needs, raise_requirements
from migrator.source.project import Project
from tests.source.support import assess, make, notebook, toml_lock

HASHED = "openai==1.2.0 \\\n    --hash=sha256:00\n"


def upgraded(root, files, path="app.py", needed=("1.66.0",)):
    make(root, files)
    needs = [Needs({(path, each)}) for each in needed]
    files, patch = raise_requirements(Project(root), needs, {})
    return SimpleNamespace(files=files, patch=patch)


def project(python, *dependencies):
    return f'[project]\nrequires-python = "{python}"\ndependencies = {list(dependencies)}\n'


@pytest.mark.parametrize(
    ("beside", "pin"),
    [
        ({}, "1.97.2"),
        ({"pyproject.toml": project(">=3.10")}, "1.97.2"),
        ({"pyproject.toml": '[tool.poetry.dependencies]\npython = "^3.11"\n'}, "1.97.2"),
        ({"pyproject.toml": project(">=3.10", "openai>=2.30.0")}, "2.30.0"),
        ({"pyproject.toml": project(">=3.10", "litellm==1.68.0")}, "1.66.0"),
        ({"pyproject.toml": project(">=3.10", "openai-agents==0.1.0")}, "1.66.0"),
        ({"Dockerfile": "FROM python:3.14-slim\n"}, "2.7.2"),
        ({".python-version": "3.12.1\n"}, "1.97.2"),
    ],
)
def test_where_a_pin_goes(tmp_path, beside, pin):
    result = upgraded(tmp_path, {"requirements.txt": "openai==1.30.1\n", **beside})
    assert result.files == {"requirements.txt": f"openai=={pin}\n".encode()}
    assert result.patch.raised == (("requirements.txt", pin),)


def test_a_pin_that_is_new_enough_stays_unless_the_project_runs_on_python_3_14(tmp_path):
    assert upgraded(tmp_path, {"requirements.txt": "openai==1.70.0"}).files == {}
    result = upgraded(tmp_path, {".python-version": "3.14"})
    assert result.files == {"requirements.txt": b"openai==2.7.2"}


def test_pins_move_together_and_floors_only_as_far_as_they_must(tmp_path):
    files = {"requirements.txt": "openai==1.2", "constraints.txt": "openai<1.80"}
    result = upgraded(tmp_path, files | {"setup.py": "setup(install_requires=['openai>=1'])"})
    assert result.files == {
        "requirements.txt": b"openai==1.97.2",
        "constraints.txt": b"openai>=1.97.2,<1.98",
        "setup.py": b"setup(install_requires=['openai>=1.66.0'])",
    }


def test_the_call_that_needs_most_decides(tmp_path):
    files = {"requirements.txt": "openai==1.2\njiter==0.5.0\nTyping_Extensions~=4.8.0\nanyio>=3"}
    result = upgraded(tmp_path, files, needed=("2.8.0", "1.66.0"))
    expected = b"openai==2.8.0\njiter==0.10.0\nTyping_Extensions~=4.11.0\nanyio>=3"
    assert result.files == {"requirements.txt": expected}
    assert [row[1] for row in result.patch.also_raised] == [
        "jiter 0.10.0",
        "typing-extensions 4.11.0",
    ]


def test_a_pin_in_the_way_moves_in_a_notebook_too(tmp_path):
    files = {"n.ipynb": notebook("!pip install openai==1.2 typing_extensions==4.8.0")}
    expected = notebook("!pip install openai==1.97.2 typing_extensions==4.11.0")
    assert upgraded(tmp_path, files, "n.ipynb").files == {"n.ipynb": expected}


@pytest.mark.parametrize(
    ("lines", "needed", "is_capped"),
    [
        ("litellm==1.68.0", "1.66.0", False),
        ("litellm==1.68.0", "1.97.2", True),
        ("litellm>=1.68.0", "1.97.2", False),
        ("litellm==1.60.0", "1.97.2", False),
        ("aiogram==3.1.1", "1.66.0", True),
    ],
)
def test_another_package_may_refuse_the_new_sdk(tmp_path, lines, needed, is_capped):
    upgrade = assess(tmp_path, {"requirements.txt": f"openai\n{lines}"}, needed=needed)
    assert bool(upgrade.caps) == is_capped


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "1.66.0"),
        ("openai", "1.66.0"),
        ("openai<2", "1.66.0"),
        ("openai>=1", ""),
        ("openai==1.70.0", ""),
    ],
)
def test_the_version_is_said_where_no_requirement_ensures_it(tmp_path, content, said):
    assert upgraded(tmp_path, {"requirements.txt": content}).patch.sdk_needed == said


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"uv.lock": toml_lock("1.2.0")}, "uv lock --upgrade-package openai==1.66.0"),
        ({"poetry.lock": toml_lock("1.2.0")}, "poetry update openai"),
        (
            {"poetry.lock": toml_lock("1.2.0", [("dspy", "2.6.17"), ("jiter", "0.3.0")])},
            "poetry update openai jiter dspy",
        ),
        ({"pdm.lock": toml_lock("1.2.0")}, "pdm update openai"),
        (
            {"pylock.toml": toml_lock("1.2.0")},
            "uv export -o pylock.toml --upgrade-package openai==1.66.0",
        ),
        ({"requirements.lock": "openai==1.2.0\n"}, "rye lock --update openai"),
        (
            {"Pipfile.lock": '{"default": {"openai": {"hashes": ["a"], "version": "==1.2.0"}}}'},
            "pipenv update openai",
        ),
        (
            {"requirements.txt": HASHED, "requirements.in": "openai"},
            "pip-compile --generate-hashes -o requirements.txt requirements.in "
            "--upgrade-package openai==1.97.2",
        ),
        (
            {"requirements.txt": HASHED, "poetry.lock": toml_lock("1.97.2")},
            "poetry export -o requirements.txt",
        ),
        (
            {"requirements.txt": f"# This file is @generated by PDM.\n{HASHED}", "pdm.lock": ""},
            "pdm export -o requirements.txt",
        ),
        (
            {"requirements.txt": "#    uv pip compile a.in -o a.txt\nopenai==1.2.0", "a.in": ""},
            "uv pip compile a.in -o a.txt --upgrade-package openai==1.97.2",
        ),
        (
            {"app.py": '# /// script\n# dependencies = ["openai>=1", "jiter<0.4"]\n# ///\n'},
            "uv add --script app.py 'openai>=1.66.0' 'jiter>=0.4.0'",
        ),
    ],
)
def test_a_lock_is_refreshed_and_never_edited(tmp_path, files, command):
    in_folder = {f"my app/{path}": content for path, content in files.items()}
    result = upgraded(tmp_path, in_folder, "my app/app.py")
    assert (result.files, result.patch.lock_commands) == ({}, (f"cd 'my app' && {command}",))


@pytest.mark.parametrize(
    ("files", "step"),
    [
        (
            {"requirements.txt": HASHED + "typing-extensions==4.8.0 --hash=sha256:00\n"},
            "Require openai==1.97.2 and typing-extensions>=4.11.0 in requirements.txt, "
            "with any hash or URL that goes with it.",
        ),
        (
            {"app.py": "# MAGIC %pip install openai==1.2\n"},
            "Require openai==1.97.2 in app.py, with any hash or URL that goes with it.",
        ),
        ({"pyproject.toml": project(">=3.7")}, "Require Python 3.8 or later in pyproject.toml."),
    ],
)
def test_no_command_is_made_up(tmp_path, files, step):
    result = upgraded(tmp_path, files)
    assert (result.files, result.patch.lock_commands, result.patch.by_hand) == ({}, (), (step,))


def test_a_compiled_file_whose_source_is_gone_is_edited(tmp_path):
    result = upgraded(tmp_path, {"requirements.txt": "#  pip-compile a.in\nopenai==1.2.0"})
    assert (list(result.files), result.patch.lock_commands) == (["requirements.txt"], ())


@pytest.mark.parametrize(("floor", "commands"), [("1.2", ("uv lock",)), ("1.70", ())])
def test_a_new_enough_lock_is_restated_when_its_floor_is_raised(tmp_path, floor, commands):
    files = {"pyproject.toml": project(">=3.9", f"openai>={floor}"), "uv.lock": toml_lock("1.99.1")}
    assert upgraded(tmp_path, files).patch.lock_commands == commands
