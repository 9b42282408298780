"""A copy can be imported in each way that its caller is run, and is never loaded as a plugin."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass, field

import pytest

from migrator.rewrite.bridge_module import bridge_text
from migrator.rewrite.placement import home_for
from migrator.source.project import Project
from migrator.trace.index import Index
from tests.engine.projects import write_tree

pytestmark = pytest.mark.slow

NAME = "responses_bridge"
HERE = "# the new import\n"
LIBRARY = HERE + "def setup(): ...\n"
SCRIPT = LIBRARY + 'if __name__ == "__main__":\n    setup()\n'
BUILD = "[build-system]\nrequires = []\n"
BY_NAME = """\
import importlib, pathlib
for path in pathlib.Path("skills").glob("[a-z]*.py"):
    importlib.import_module(f"skills.{path.stem}").setup()
"""
LOAD = """\
import importlib.util, os, pathlib
def load(path):
    spec = importlib.util.spec_from_file_location("plugin", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.setup()
"""
BY_PATH = LOAD + 'for path in pathlib.Path("skills").rglob("[a-z]*.py"):\n    load(path)\n'


@dataclass
class Layout:
    files: dict[str, str]
    folders: list[str] | None
    spelling: str = NAME
    runs: list[str] = field(default_factory=lambda: ["main.py"])  # with any installed folder first

    def home(self, root):
        (caller,) = (path for path, text in self.files.items() if HERE.strip() in text)
        index = Index(Project(write_tree(root, self.files)), frozenset(), frozenset())
        return caller, home_for(index, index.module(caller), NAME)


def packages(*folders):
    return {f"{folder}/__init__.py": "" for folder in folders}


LAYOUTS = {
    "a loose script": Layout({"tools/ask.py": SCRIPT}, ["tools"], runs=["tools/ask.py"]),
    "a script's sibling": Layout({"main.py": "import llm", "llm.py": SCRIPT}, [""]),
    "a module of a package": Layout(
        {"main.py": "from app import llm", "app/llm.py": LIBRARY, **packages("app")},
        ["app"],
        f".{NAME}",
    ),
    "a deep module": Layout(
        {"main.py": "import app.ai.llm", "app/ai/llm.py": LIBRARY, **packages("app", "app/ai")},
        ["app"],
        f"app.{NAME}",
    ),
    "a stray __init__.py above the root": Layout(
        {"api/main.py": "import ai.llm", "api/ai/llm.py": LIBRARY, **packages("api", "api/ai")},
        ["api/ai"],
        f".{NAME}",
        ["api/main.py"],
    ),
    "a namespace package": Layout(
        {"main.py": "from utils.llm import setup", "utils/llm.py": LIBRARY}, ["utils"], f".{NAME}"
    ),
    "relative imports": Layout(
        {
            "main.py": "import app",
            "app/__init__.py": "from .ai import llm",
            "app/ai/llm.py": "from . import prompts\n" + LIBRARY,
            "app/ai/prompts.py": "",
        },
        ["app"],
        f"..{NAME}",
    ),
    "two roots": Layout(
        {
            "main.py": "import app.ai.llm",
            "app/worker.py": "import ai.llm",
            "app/ai/llm.py": LIBRARY,
            **packages("app", "app/ai"),
        },
        ["app/ai"],
        f".{NAME}",
        ["main.py", "app/worker.py"],
    ),
    "a src layout": Layout(
        {
            "pyproject.toml": BUILD,
            "src/app/cli/ask.py": "from app import settings\n" + SCRIPT,
            "src/app/settings.py": "",
            **packages("src/app", "src/app/cli"),
        },
        ["src/app"],
        f"app.{NAME}",
        ["src: src/app/cli/ask.py", "src: -m app.cli.ask"],
    ),
    "a bare folder above a package": Layout(
        {"main.py": "import src.app.llm", "src/app/llm.py": LIBRARY, **packages("src/app")},
        ["src/app"],
        f".{NAME}",
    ),
    "a bare folder that has modules of the program": Layout(
        {
            "main.py": "import src.run",
            "src/run.py": "import src.app.llm",
            "src/app/llm.py": LIBRARY,
            **packages("src/app"),
        },
        ["src"],
        f"src.{NAME}",
    ),
    "a test": Layout(
        {"tests/test_llm.py": "import app\n" + LIBRARY, **packages("src/app")},
        ["src/app"],
        f"app.{NAME}",
        ["src: tests/test_llm.py"],
    ),
    "a script that imports a module of the root": Layout(
        {"settings.py": "", "jobs/ask.py": "import settings\n" + SCRIPT}, [""], runs=["-m jobs.ask"]
    ),
    "a script that is also imported": Layout(
        {"main.py": "import app.llm", "app/llm.py": SCRIPT, **packages("app")},
        ["app", ""],
        runs=["main.py", "app/llm.py", "-m app.llm"],
    ),
    "such a script that imports a package": Layout(
        {"main.py": "import jobs.ask", "jobs/ask.py": "import app\n" + SCRIPT, **packages("app")},
        ["app"],
        f"app.{NAME}",
        ["main.py", ".: jobs/ask.py"],
    ),
    "a module imported by both names": Layout(
        {"main.py": "import app.llm", "app/job.py": "import llm", "app/llm.py": LIBRARY},
        ["app", ""],
        runs=["main.py", "app/job.py"],
    ),
    "a package's main module": Layout(
        {"app/__main__.py": LIBRARY, **packages("app")}, ["app", ""], runs=["app", "-m app"]
    ),
    "a script in a package that the README runs": Layout(
        {"README.md": "python app/ask.py", "app/ask.py": SCRIPT, **packages("app")},
        ["app"],
        runs=["app/ask.py"],
    ),
    "a module that a server is pointed at": Layout(
        {"Procfile": "web: uvicorn app.main:api", "app/main.py": LIBRARY},
        ["app"],
        f".{NAME}",
        ["-m app.main"],
    ),
    "an installed package's entry point": Layout(
        {"pyproject.toml": BUILD, "app/cli.py": SCRIPT, **packages("app")},
        ["app"],
        f"app.{NAME}",
        ["-m app.cli", ".: app/cli.py"],
    ),
    "a module named after the library that it wraps": Layout(
        {
            "main.py": "import app.zlibrary",
            "app/zlibrary.py": "def later():\n    import zlibrary\n" + LIBRARY,
            "app/other.py": "import zlibrary",
            **packages("app"),
        },
        ["app"],
        f".{NAME}",
    ),
    "a plugin loaded by name": Layout(
        {"main.py": BY_NAME, "skills/chat.py": LIBRARY, **packages("skills")}, [""]
    ),
    "a plugin loaded by path": Layout({"main.py": BY_PATH, "skills/a/chat.py": LIBRARY}, [""]),
    "a plugin that a test imports": Layout(
        {"main.py": BY_PATH, "skills/chat.py": LIBRARY, "test_chat.py": "import skills.chat"}, [""]
    ),
    "a plugin of a loader that does not name the folder": Layout(
        {
            "main.py": LOAD + "for n in os.listdir(os.environ['AT']):\n    load(f'more/{n}')\n",
            "more/chat.py": LIBRARY,
        },
        [""],
    ),
    "a package that loads its own modules": Layout(
        {
            "main.py": "import app.tools",
            "app/tools/__init__.py": (
                "import importlib, pkgutil\n"
                "for found in pkgutil.iter_modules(__path__):\n"
                "    importlib.import_module(f'{__name__}.{found.name}').setup()\n"
            ),
            "app/tools/chat.py": LIBRARY,
            **packages("app"),
        },
        ["app"],
        f"app.{NAME}",
    ),
    "a Django command": Layout(
        {"shop/management/commands/ask.py": "import shop\n" + LIBRARY, **packages("shop")},
        ["shop"],
        f"shop.{NAME}",
        ["-m shop.management.commands.ask"],
    ),
    "a Streamlit page": Layout(
        {"ui/home.py": "import streamlit", "ui/pages/chat.py": SCRIPT}, ["ui"], runs=[]
    ),
    "a script that another loads by its path": Layout(
        {"main.py": LOAD + 'load("tools/ask.py")', "tools/ask.py": SCRIPT},
        ["tools", ""],
        runs=["main.py", "tools/ask.py"],
    ),
    "a script with no suffix": Layout(
        {"bin/ask": "#!/usr/bin/env python\n" + SCRIPT}, ["bin"], runs=["bin/ask"]
    ),
    "a copy that the file already imports": Layout(
        {
            "main.py": "import app.ai.llm",
            "app/ai/llm.py": f"from .{NAME} import via_responses\n" + LIBRARY,
            f"app/ai/{NAME}.py": bridge_text(),
            **packages("app", "app/ai"),
        },
        ["app/ai"],
        f".{NAME}",
    ),
    "a copy lower than the best place": Layout(
        {
            "main.py": "import app.ai.llm",
            "app/ai/llm.py": LIBRARY,
            f"app/ai/{NAME}.py": bridge_text(),
            **packages("app", "app/ai"),
        },
        ["app/ai"],
        f".{NAME}",
    ),
}
NOWHERE = {
    "a loader that takes all that is beside it": {
        "main.py": LOAD + 'for path in pathlib.Path(__file__).parent.glob("*.py"):\n    load(path)',
        "chat.py": LIBRARY,
    },
    "a plugin of a program outside the project": {"plugins/chat.py": LIBRARY},
    "a script that is also imported from an installed package": {
        "pyproject.toml": BUILD,
        "README.md": "python app/llm.py",
        "app/__init__.py": "from .llm import setup",
        "app/llm.py": SCRIPT,
    },
    "such a script in a package that an image takes alone": {
        "Dockerfile": 'COPY ./app /code/app\nCMD ["uvicorn", "app.main:api"]',
        "app/main.py": SCRIPT,
    },
    "a file of that name that is not ours": {"main.py": SCRIPT, f"{NAME}.py": "OURS = 1"},
    "a package of that name": {"main.py": SCRIPT, **packages(NAME)},
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_the_import_works_in_every_run(layout, tmp_path):
    caller, home = layout.home(tmp_path)
    assert [path.rpartition("/")[0] for path in home.paths] == layout.folders
    assert home.spelling == layout.spelling

    # A loader that took the copy for a plugin would call the `setup` that it lacks.
    write_tree(tmp_path, dict.fromkeys(home.paths, "via_responses = 'imported'\n"))
    new_import = f"from {home.spelling} import via_responses\nprint(via_responses)\n"
    write_tree(tmp_path, {caller: layout.files[caller].replace(HERE, new_import)})
    for run in layout.runs:
        installed, _, arguments = run.rpartition(": ")
        command = [sys.executable, "-S", "-B", *arguments.split()]
        env = {**os.environ, "PYTHONPATH": installed, "AT": "more"}
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert (done.stdout, done.stderr) == ("imported\n", ""), run


@pytest.mark.parametrize("files", NOWHERE.values(), ids=NOWHERE)
def test_no_place_is_given_where_none_is_safe(files, tmp_path):
    assert Layout(files, None).home(tmp_path)[1] is None


def notebook(source):
    cell = {"cell_type": "code", "source": source, "metadata": {}, "outputs": []}
    return json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4})


def test_a_notebook_finds_its_copy_beside_it_or_beside_the_one_that_runs_it(tmp_path):
    files = {"lessons/setup.ipynb": notebook(LIBRARY), **packages("lessons")}
    assert Layout(files, None).home(tmp_path)[1].paths == (f"lessons/{NAME}.py",)
    files["index.ipynb"] = notebook("%run lessons/setup.ipynb")
    assert Layout(files, None).home(tmp_path)[1].paths == (f"lessons/{NAME}.py", f"{NAME}.py")


def test_a_file_behind_a_link_can_only_use_a_package_that_it_imports(tmp_path):
    write_tree(tmp_path, {"service/main.py": "import llm", "common/llm.py": ""})
    (tmp_path / "service/llm.py").symlink_to("../common/llm.py")
    assert Layout({"common/llm.py": LIBRARY}, None).home(tmp_path)[1] is None
    files = {"common/llm.py": "import app\n" + LIBRARY, **packages("app")}
    assert Layout(files, None).home(tmp_path)[1].spelling == f"app.{NAME}"
