import pytest
from packaging.version import Version

from migrator.source.declarations import Raise, raised
from migrator.source.project import Project
from migrator.source.requirements import Requirements
from tests.source.support import assess, make, notebook, toml_lock

NEEDED = "1.66.0"


def raise_requirement(path, data, needed):
    return raised(path, data, Raise("openai", Version(needed)))


def places(declarations):
    return [each.place for each in declarations]


def edited(upgrade):
    return tuple(move.declaration.place.path for move in upgrade.edits)


PIP = ("requirements.txt", "openai{}\n")
POETRY = ("pyproject.toml", '[tool.poetry.dependencies]\nopenai = "{}"\n')
CONDA = ("environment.yml", "dependencies:\n  - conda-forge::openai{}  # a\n")


@pytest.mark.parametrize(
    ("kind", "before", "state", "after"),
    [
        (PIP, "", "fine", ""),
        (PIP, "<2", "fine", "<2"),
        (PIP, "==1.66", "fine", "==1.66"),
        (PIP, ">=1.100.0", "fine", ">=1.100.0"),
        (PIP, " @ file:///wheels/openai-1.2.whl", "fine", " @ file:///wheels/openai-1.2.whl"),
        (PIP, ">=1.12", "floor", ">=1.66.0"),
        (PIP, " > 0.27, != 1.70, < 3", "floor", " >= 1.66.0, != 1.70, < 3"),
        (PIP, "~=1.12", "floor", "~=1.66"),
        (PIP, "==1.*", "floor", ">=1.66.0,<2"),
        (PIP, "==1.30.1", "old", "==1.66.0"),
        (PIP, "==1.30.*", "old", "==1.66.*"),
        (PIP, "~=1.12.0", "old", "~=1.66.0"),
        (PIP, ">=1.2,<1.50", "old", ">=1.66.0,<1.67"),
        (PIP, ">=1.2,<1.66.0", "old", ">=1.66.0,<1.67.0"),
        (PIP, "<=1.50", "old", ">=1.66.0,<=1.66.0"),
        (PIP, "==1.0.0b2", "legacy", "==1.66.0"),
        (PIP, "==0.28.1", "legacy", "==1.66.0"),
        (PIP, "<1.0.0", "legacy", ">=1.66.0,<2.0.0"),
        (POETRY, "*", "fine", "*"),
        (POETRY, "^2.0", "fine", "^2.0"),
        (POETRY, "^1.12", "floor", "^1.66.0"),
        (POETRY, ">=1.2 <2", "floor", ">=1.66.0 <2"),
        (POETRY, "^0.28 || ^1.3 || ^2", "floor", "^1.66.0 || ^2"),
        (POETRY, "~1.12", "old", "~1.66.0"),
        (POETRY, "1.30.1", "old", "1.66.0"),
        (POETRY, "^0.28", "legacy", "^1.66.0"),
        (CONDA, ">=1.2", "floor", ">=1.66.0"),
        (CONDA, "=1.30", "old", "=1.66"),
        (CONDA, "=1.30.1=pyhd8ed1ab_0", "old", "=1.66.0"),
    ],
)
def test_constraints(tmp_path, kind, before, state, after):
    path, template = kind
    upgrade = assess(tmp_path, {path: template.format(before)})
    assert bool(upgrade.sdk_moves) == (state != "fine")
    assert bool(upgrade.too_old) == (state in ("old", "legacy"))
    assert upgrade.is_legacy == (state == "legacy")
    assert edited(upgrade) == (() if state == "fine" else (path,))

    new = raise_requirement(path, template.format(before).encode(), NEEDED)
    assert new.decode() == template.format(after)
    assert raise_requirement(path, new, NEEDED) == new
    assert not assess(tmp_path, {path: new}).sdk_moves


def test_a_range_keeps_its_ceiling_when_a_patch_release_is_needed():
    assert raise_requirement("a.txt", b"openai~=1.2", "1.66.3") == b"openai>=1.66.3,<2"


# `1.30.1` is the pin. Any `1.2` belongs to something else.
FILES = [
    (
        "requirements.txt",
        "langchain-openai==1.2\nopenai-agents==1.2\n# openai==1.2\nopenai==1.30.1",
    ),
    ("requirements-dev.in", "OpenAI[datalib] == 1.30.1 ; python_version > '1.2'  # a\r\n"),
    ("requirements.txt", b"\xef\xbb\xbfopenai==1.30.1  # \xe9\n"),
    ("requirements/base.txt", "openai==1.30.1\n"),
    (
        "pyproject.toml",
        '[project]\ndescription = "openai==1.2"\ndependencies = [\n'
        "  # \"openai==1.2\",\n  'openai (==1.30.1)',\n  'openai_x==1.2',\n]\n",
    ),
    ("pyproject.toml", '[project.optional-dependencies]\nopenai = ["openai==1.30.1"]\n'),
    ("pyproject.toml", '[dependency-groups]\na = [{include-group = "b"}, "openai==1.30.1"]\n'),
    (
        "pyproject.toml",
        '[tool.poetry.group.ai.dependencies]\nopenai = { extras = ["a"], version = "1.30.1" }\n'
        'b = { version = "1.2" }\n[tool.poetry.extras]\nopenai = ["openai"]\n',
    ),
    ("pyproject.toml", '[tool.poetry.dependencies.openai]\n# version = "1.2"\nversion = "1.30.1"'),
    ("pyproject.toml", '[tool.poetry.dependencies]\nopenai = [{version = "1.30.1"}]\n'),
    ("pyproject.toml", 'a = {\n  b = 1,\n}\n[project]\ndependencies = ["openai==1.30.1"]\n'),
    ("pyproject.toml", 'a = {\n  b = 1,\n}\n[tool.poetry.dependencies]\nopenai = "1.30.1"\n'),
    ("setup.py", "# 'openai==1.2'\nsetup(install_requires=['openai==1.30.1'])"),
    ("setup.py", 'setup(install_requires="""\n  a\n  openai==1.30.1\n""")'),
    (
        "setup.cfg",
        "[metadata]\ndescription = openai==1.2\n[options]\ninstall_requires =\n  openai==1.30.1",
    ),
    ("setup.cfg", "[options.extras_require]\nopenai = openai==1.30.1\n"),
    ("setup.cfg", "[options]\ninstall_requires = rich; openai==1.30.1; typer\n"),
    ("Pipfile", '[packages]\n"openai" = "==1.30.1"\n'),
    ("Dockerfile", "# pip install openai==1.2\r\nRUN pip install a \\\r\n  openai==1.30.1\r\n"),
    ("environment.yaml", "dependencies:\n  - pip:\n    - openai==1.30.1\n"),
]


@pytest.mark.parametrize(("path", "content"), FILES)
def test_each_kind_of_file_is_read_and_raised(tmp_path, path, content):
    upgrade = assess(tmp_path, {path: content})
    data = (tmp_path / path).read_bytes()
    line = data[: data.index(b"1.30.1")].count(b"\n") + 1
    assert [(place.path, place.line) for place in places(upgrade.too_old)] == [(path, line)]
    assert edited(upgrade) == (path,)
    assert raise_requirement(path, data, NEEDED) == data.replace(b"1.30.1", b"1.66.0")


@pytest.mark.parametrize(("spec", "is_too_old"), [("==1.30.1", True), (">=1.30.1", False)])
def test_inline_script_metadata_is_read_and_left_to_its_tool(tmp_path, spec, is_too_old):
    script = f'# /// script\r\n# dependencies = ["openai{spec}"]\r\n# ///\r\n"openai==1.2"\r\n'
    upgrade = assess(tmp_path, {"app.py": script})
    assert [place.line for place in places(upgrade.too_old)] == [2] * is_too_old
    assert edited(upgrade) == ()


def test_a_lone_carriage_return_ends_a_line(tmp_path):
    data = b"a==1\ropenai==1.30.1\r"
    assert assess(tmp_path, {"requirements.txt": data}).too_old[0].place.line == 2
    assert raise_requirement("requirements.txt", data, NEEDED) == b"a==1\ropenai==1.66.0\r"


def test_a_pin_saved_by_powershell_counts(tmp_path):
    data = "a==1\r\nopenai==1.30.1\r\n".encode("utf-16")
    assert assess(tmp_path, {"requirements.txt": data}).too_old[0].place.text == "openai==1.30.1"
    new = raise_requirement("requirements.txt", data, NEEDED)
    assert new == "a==1\r\nopenai==1.66.0\r\n".encode("utf-16")


@pytest.mark.parametrize(
    "line",
    [
        "!pip install -q a openai==1.30.1",
        '%pip install \\\n "openai==1.30.1"',
        "pip install openai==1.30.1",
    ],
)
def test_a_notebook_pins_its_own_sdk(tmp_path, line):
    data = notebook("md:pip install openai==1.2", "# !pip install openai==1.2", line)
    upgrade = assess(tmp_path, {"n.ipynb": data, "requirements.txt": "openai==1.2"}, "n.ipynb")
    assert [(place.path, place.cell) for place in places(upgrade.too_old)] == [("n.ipynb", 3)]
    assert raise_requirement("n.ipynb", data, NEEDED) == data.replace(b"1.30.1", b"1.66.0")


def test_an_install_with_no_version_does_not_hide_a_pin(tmp_path):
    files = {"n.ipynb": notebook("!pip install openai"), "requirements.txt": "openai==1.2"}
    assert edited(assess(tmp_path, files, "n.ipynb")) == ("requirements.txt",)


def test_the_nearest_folder_that_names_openai_governs(tmp_path):
    files = {
        "requirements.txt": "openai==0.28",
        "a/requirements.txt": "openai",
        "b/requirements.txt": "langchain-openai",
        "b/pyproject.toml": '[project]\nkeywords = ["openai"]',
        "b/setup.py": 'setup(keywords=["openai"], extras_require={"openai": []})',
        "b/c/pyproject.toml": "not toml [ openai",
    }
    assert not assess(tmp_path, files, "a/x/app.py").sdk_moves
    assert assess(tmp_path, files, "b/c/app.py").is_legacy


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("pyproject.toml", '[tool.setuptools.dynamic]\ndependencies = {file = ["deps/run.txt"]}'),
        ("setup.cfg", "[options]\ninstall_requires = file: deps/run.txt"),
    ],
)
def test_a_file_that_setuptools_reads_counts(tmp_path, path, content):
    upgrade = assess(tmp_path, {path: content, "deps/run.txt": "openai==1.2"})
    assert edited(upgrade) == ("deps/run.txt",)


@pytest.mark.parametrize("sdk", ["", "openai\n"])
def test_any_package_can_be_asked_for(tmp_path, sdk):
    make(tmp_path, {"requirements.txt": f"{sdk}Tracing_Kit==2.0\n"})
    [found] = Requirements(Project(tmp_path)).declared("app/main.py", "tracing-kit")
    assert (found.place.text, found.lowest) == ("Tracing_Kit==2.0", Version("2.0"))


def test_no_requirements(tmp_path):
    assert not assess(tmp_path, {}).is_ensured


def test_includes_are_followed_within_the_project(tmp_path):
    make(tmp_path, {"outside.txt": "openai==0.28"})
    files = {
        "requirements.txt": "-r deps/ai.txt\n-r ../outside.txt\n-r missing.txt\n",
        "deps/ai.txt": "-c pins.txt\n-r ../requirements.txt\nopenai>=1",
        "deps/pins.txt": "openai==1.2",
    }
    upgrade = assess(tmp_path / "project", files)
    assert (edited(upgrade), upgrade.is_legacy) == (("deps/ai.txt", "deps/pins.txt"), False)


def test_a_workspace_member_uses_the_lock_at_the_root(tmp_path):
    files = {
        "uv.lock": toml_lock("1.2.0") + 'source = { editable = "libs/a" }\n',
        "libs/a/pyproject.toml": '[project]\ndependencies = ["openai"]',
        "libs/b/pyproject.toml": '[project]\ndependencies = ["openai"]',
    }
    assert assess(tmp_path, files, "libs/a/x.py").too_old[0].place.path == "uv.lock"
    assert not assess(tmp_path, files, "libs/b/x.py").sdk_moves


def test_an_old_pin_for_some_pythons_is_not_legacy(tmp_path):
    text = 'openai==0.28; python_version < "3.7"\nopenai>=1.70; python_version >= "3.7"\n'
    upgrade = assess(tmp_path, {"requirements.txt": text})
    assert (len(upgrade.too_old), upgrade.is_legacy) == (1, False)


def test_code_behind_a_link_is_governed_where_it_is_imported_too(tmp_path):
    make(tmp_path, {"common/lib.py": "", "svc/requirements.txt": "openai==1.2"})
    (tmp_path / "svc/shared").symlink_to("../common")
    assert edited(assess(tmp_path, {}, "common/lib.py")) == ("svc/requirements.txt",)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("!pip install openai==1.30.* a", '!pip install "openai>=1.97.2,<1.98" a'),
        ("%pip install -q openai[realtime]>=1.2", '%pip install -q "openai[realtime]>=1.97.2"'),
        ("!pip install 'openai~=1.2'", "!pip install 'openai>=1.97.2,<2'"),
        ('!pip install "openai >= 1.2"', '!pip install "openai >= 1.97.2"'),
        ('system("pip install openai~=1.2")', """system("pip install 'openai>=1.97.2,<2'")"""),
        ("!pip install openai==1.30.1", "!pip install openai==1.97.2"),
    ],
)
def test_an_install_line_stays_a_shell_command(before, after):
    assert raise_requirement("n.ipynb", notebook(before), "1.97.2") == notebook(after)
