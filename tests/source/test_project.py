import subprocess
import sys
from pathlib import Path

import pytest

from migrator.model import Unreadable, UsageError
from migrator.source.discovery import Discovery
from migrator.source.project import Project
from migrator.source.reading import read_source
from tests.source.support import git, make, notebook


@pytest.fixture(params=["git", "no repository", "git not installed"])
def project_of(request, tmp_path, monkeypatch):
    root = tmp_path / "project"
    root.mkdir()
    monkeypatch.chdir(root)

    def build(files):
        make(root, files)
        if request.param != "no repository":
            git(root, "init")
            git(root, "add", ".")
        if request.param == "git not installed":
            monkeypatch.setenv("PATH", "")
        return Project.find(root)

    return build


def test_the_root_is_the_work_tree_else_the_current_folder(tmp_path):
    make(tmp_path, {"app/a.py": ""})
    assert Project.find(tmp_path / "app").root == tmp_path / "app"
    git(tmp_path, "init")
    assert Project.find(tmp_path / "app").root == tmp_path


def test_ignored_files_are_not_listed(project_of):
    ignores = {".gitignore": "# a\r\n/build\r\n*.gen.py\r\n!b.gen.py\r\n", "x/.gitignore": "out/\n"}
    kept = ["b.gen.py", "my é.py", "out/a.py", "x/build/a.js", "x/y/out"]
    ignored = ["build/a.py", "x/a.gen.py", "x/out/a.py"]
    project = project_of(ignores | dict.fromkeys(kept + ignored, ""))
    assert project.files == sorted([*ignores, *kept])


def test_ignore_rules_are_read_as_git_reads_them(project_of):
    ignores = {
        ".gitignore": "bad\\\n!\n\\#*\nlogs/*\n!logs/kept/\ndata/**\n!data/a.py\n*.gen\n",
        "x/.gitignore": "!*.gen\n",
    }
    kept = ["data/a.py", "logs/kept/a.py", "x/a.gen"]
    ignored = ["#a.py", "a.gen", "data/b.py", "logs/a.py"]
    project = project_of(ignores | dict.fromkeys(kept + ignored, ""))
    assert project.files == sorted([*ignores, *kept])


def test_environments_and_checkpoints_are_pruned_even_when_committed(project_of):
    foreign = [
        "myenv/pyvenv.cfg",
        "myenv/bin/a.py",
        "conda/conda-meta/history",
        "lib/site-packages/a.py",
        "web/node_modules/a.js",
        ".ipynb_checkpoints/a.ipynb",
    ]
    project = project_of(dict.fromkeys([*foreign, "env/a.py"], ""))
    assert project.files == ["env/a.py"]
    assert project.select([*map(Path, foreign), Path("myenv")], []) == []
    assert [file.path for file in project.unread] == sorted([*foreign, "myenv"])


def test_deleted_files_and_links_are_not_listed(project_of, tmp_path):
    make(tmp_path, {"outside/a.py": ""})
    project = project_of({"a.py": "", "gone.py": ""})
    Path("gone.py").unlink()
    Path("twin.py").symlink_to("a.py")
    Path("out.py").symlink_to(tmp_path / "outside/a.py")
    Path("folder").symlink_to(tmp_path / "outside")
    Path("loop").symlink_to(".")
    assert project.files == ["a.py"]
    assert project.select([Path("twin.py"), Path("./a.py"), Path("loop/a.py")], []) == ["a.py"]
    with pytest.raises(UsageError, match="outside the project"):
        project.select([Path("out.py")], [])


def test_paths_are_relative_to_the_current_folder(project_of, monkeypatch):
    project = project_of({"app/a.py": "", "app2/b.py": "", "c.py": ""})
    monkeypatch.chdir("app")
    assert project.select([Path(".")], []) == ["app/a.py"]
    assert project.select([Path("../c.py"), project.root / "app2"], []) == ["app2/b.py", "c.py"]
    with pytest.raises(UsageError, match=r"^c\.py: no such file or folder$"):
        project.select([Path("c.py")], [])


def test_what_is_ignored_can_still_be_named(project_of):
    project = project_of({".gitignore": "out\nb.py\n", "out/a.py": "", "b.py": ""})
    assert project.select([Path("out"), Path("b.py")], []) == ["b.py", "out/a.py"]
    assert project.files == [".gitignore", "b.py", "out/a.py"]


@pytest.mark.parametrize(
    ("glob", "excluded"),
    [
        ("tests", ["app/tests/b.py", "tests/c.py"]),
        ("tests/", ["app/tests/b.py", "tests/c.py"]),
        ("./tests", ["tests/c.py"]),
        ("tests/**", ["tests/c.py"]),
        ("app/*.py", ["app/a.py"]),
        ("app/*", ["app/a.py", "app/tests/b.py"]),
        ("app/**/?.py", ["app/a.py", "app/tests/b.py"]),
        ("[ab].py", ["app/a.py", "app/tests/b.py"]),
        ("test", []),
        ("app//./tests", ["app/tests/b.py"]),
        ("c.py/", []),
        ("!tests", []),
        ("tests\\", []),
        ("[z-a]", []),
        (".", ["app/a.py", "app/tests/b.py", "tests/c.py"]),
    ],
)
def test_exclude(tmp_path, glob, excluded):
    files = ["app/a.py", "app/tests/b.py", "tests/c.py"]
    make(tmp_path, dict.fromkeys(files, ""))
    assert Project(tmp_path).select([tmp_path], [glob]) == [f for f in files if f not in excluded]


def test_named_files_are_taken_without_listing_the_project(tmp_path, monkeypatch):
    code = {"A.PY": "", "b.pyw": "", "c.IPYNB": "", "-x.py": "", "run": "#!/usr/bin/env python3\n"}
    files = code | {"run.sh": "#!/bin/sh\npython a.py\n", "notes": "python\n"}
    make(tmp_path, files)
    monkeypatch.delattr(Discovery, "files")
    project = Project(tmp_path)
    selected = project.select([tmp_path / name for name in files], [])
    assert list(filter(project.is_code, selected)) == sorted(code)


def test_a_named_file_that_is_passed_over_is_told_with_the_reason(tmp_path):
    files = ["a.py", "bot/a.py", "notes.md", "old/a.py"]
    make(tmp_path, dict.fromkeys([*files, "bot/pyvenv.cfg"], ""))
    project = Project(tmp_path)
    project.select([tmp_path / path for path in files], ["old"])
    reasons = {file.path: file.reason for file in project.unread}
    assert list(reasons) == files[1:]
    assert "environment" in reasons["bot/a.py"]
    assert "shebang" in reasons["notes.md"]
    assert "excluded" in reasons["old/a.py"]
    project.select([tmp_path], ["old"])
    assert project.unread == []


def test_a_script_with_a_python_shebang_is_code(project_of):
    scripts = ["app.wsgi", "bin/tool", "bin/tool-1.2"]
    files = dict.fromkeys([*scripts, "a.py.j2"], "#!/usr/bin/env -S uv run --script\n")
    project = project_of(files | {"bin/other": "#!/bin/sh\npython a.py\n"})
    Path("bin/tool-1.2").chmod(0o755)
    assert list(filter(project.is_code, project.files)) == scripts


def test_links_give_code_other_paths(project_of, tmp_path):
    make(tmp_path, {"outside/a.py": ""})
    project = project_of({"common/lib.py": "", "svc/main.py": "", "common.py": ""})
    Path("svc/llm.py").symlink_to("../common/lib.py")
    Path("svc/shared").symlink_to(project.root / "common")
    Path("api").symlink_to("svc")
    Path("out").symlink_to(tmp_path / "outside")
    Path("broken").symlink_to("nowhere")
    Path("ring").symlink_to("ring")
    others = {"svc/llm.py", "svc/shared/lib.py", "api/llm.py", "api/shared/lib.py"}
    assert project.aliases == dict.fromkeys(others, "common/lib.py") | {
        "api/main.py": "svc/main.py"
    }
    assert project.paths_to("svc/main.py") == ["svc/main.py", "api/main.py"]


def test_a_link_to_a_folder_above_it_is_followed_once(project_of):
    project = project_of({"a.py": ""})
    Path("package").symlink_to(".")
    assert project.aliases == {"package/a.py": "a.py"}


@pytest.mark.parametrize(
    ("runner", "content"),
    [
        ("b.ipynb", notebook("%run -i ./lib/first.py")),
        ("b.py", "# Databricks notebook source\r\n# MAGIC %run ./lib/first\r\n"),
        ("b.py", '# MAGIC %run\n# MAGIC\n# MAGIC "./lib/first" $a="1"\n'),
        ("b.py", "# %%\n# %run lib/first.py\n"),
        ("b.py", "get_ipython().run_line_magic('run', 'lib/first.py')\n"),
    ],
)
def test_a_file_that_is_run_shares_its_globals(tmp_path, runner, content):
    make(tmp_path, {"lib/first.py": "", "lib.py": "", "c.py": "'%run first'", runner: content})
    project = Project(tmp_path)
    assert project.sharing_globals_with("lib/first.py") == {runner}
    assert project.sharing_globals_with("lib.py") == set()


def test_files_that_one_session_runs_share_their_globals(tmp_path):
    runs = {"top.py": "# %run middle\n# %run last\n", "middle.py": "# %run first\n"}
    make(tmp_path, runs | {"first.py": "", "last.py": "", "other.py": "# %run last\n"})
    assert Project(tmp_path).sharing_globals_with("first.py") == {"top.py", "middle.py", "last.py"}


def test_a_databricks_cell_saved_as_comments_is_unread_code(tmp_path):
    code = "# MAGIC %python\n# MAGIC print(reply)\n"
    make(tmp_path, {"a.py": f"# Databricks notebook source\n# MAGIC %md\n# MAGIC reply\n\n{code}"})
    [(place, text)] = read_source("a.py", Project(tmp_path).read("a.py")).unread
    assert (place.line, text) == (5, code)


def test_settings_files_are_found_where_git_ignores_them(project_of):
    settings = [
        ".envrc",
        ".streamlit/secrets.toml",
        "backend/.env",
        "backend/app/models.json",
        "config/.env.local",
        "deploy/prod/local.settings.json",
    ]
    others = [
        "backend/app/main.py",
        "backend/app/env.py",
        "data/rows.json",
        "web/node_modules/.env",
    ]
    files = dict.fromkeys([*settings, *others, ".env/pyvenv.cfg"], "")
    ignore = ".env*\nsecrets.toml\ndeploy\n"
    project = project_of(files | {".gitignore": ignore, "rows.json": " " * 70_000})
    assert project.settings_files == settings


def test_the_prefilter_sees_only_the_code_of_a_notebook(tmp_path):
    cells = notebook("md:openai", "a = 'é'\r\nb", "!ls", ensure_ascii=True)
    make(tmp_path, {"n.ipynb": cells, "broken.ipynb": "{openai"})
    assert Project(tmp_path).code_bytes("n.ipynb") == "a = 'é'\nb\n!ls\n".encode()
    assert Project(tmp_path).code_bytes("broken.ipynb") == b"{openai"


@pytest.mark.parametrize(("path", "reason"), [("a.py", "UTF-16"), ("gone.py", "cannot be read")])
def test_the_prefilter_never_passes_what_it_cannot_search(tmp_path, path, reason):
    make(tmp_path, {"a.py": "import openai".encode("utf-16")})
    with pytest.raises(Unreadable, match=reason):
        Project(tmp_path).code_bytes(path)


def test_an_overlay_stands_in_for_files(tmp_path):
    make(tmp_path, {"a.py": "old"})
    project = Project(tmp_path, {"a.py": b"new", "b.py": b"unsaved"})
    assert project.select([tmp_path / "b.py"], []) == ["b.py"]
    assert [project.read(path) for path in project.files] == [b"new", b"unsaved"]


def test_a_file_is_read_once(tmp_path):
    make(tmp_path, {"a.py": "a = 1\n"})
    project = Project(tmp_path)
    first = project.read("a.py")
    make(tmp_path, {"a.py": ""})
    assert project.read("a.py") == first == b"a = 1\n"


def test_prefiltering_imports_no_heavy_library(tmp_path):
    make(tmp_path, {"n.ipynb": notebook("a")})
    program = (
        "import sys, pathlib, migrator.source.limits, migrator.source.project as p\n"
        "project = p.Project.find(pathlib.Path(sys.argv[1]))\n"
        "project.code_bytes(*project.select([project.root], []))\n"
        "print({'libcst', 'packaging', 'pathspec', 'rich'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", program, tmp_path], text=True)
    assert output == "set()\n"
