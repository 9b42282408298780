import pytest

from migrator import config
from migrator.config import Options
from migrator.model import Complexity, Place, UsageError
from migrator.source.patterns import excluded_by


def load(root, table="", folder=".", **flags):
    (root / "pyproject.toml").write_text(f"[tool.migrator]\n{table}")
    return config.load(root, root / folder, flags)


def test_every_key_is_read(tmp_path):
    table = """
        accept = ["unknown-host"]
        max-complexity = "moderate"
        only = ["a.py:3", "b.ipynb:2:5"]
        exclude = ["vendor/"]
        helpers = true
        drop = ["seed"]
        store = true
        coexist = true
        chain = false
    """
    assert load(tmp_path, table) == Options(
        accept=frozenset({"unknown-host"}),
        max_complexity=Complexity.MODERATE,
        only=(Place("a.py", 0, 3), Place("b.ipynb", 2, 5)),
        exclude=("vendor/",),
        helpers=True,
        drop=frozenset({"seed"}),
        store=True,
        coexist=True,
    )


def test_the_nearest_table_governs_a_subproject(tmp_path):
    (tmp_path / "api/src").mkdir(parents=True)
    (tmp_path / "api/pyproject.toml").write_text('[tool.migrator]\nexclude = ["src/old"]')
    assert load(tmp_path, "store = true", "api/src") == Options(exclude=("/api/src/old",))
    assert load(tmp_path, "store = true") == Options(store=True)


def test_flags_win(tmp_path):
    table = 'helpers = true\nstore = true\ndrop = ["n"]'
    options = load(tmp_path, table, helpers=False, drop=["seed, stop", "audio"])
    assert options == Options(store=True, drop=frozenset({"seed", "stop", "audio"}))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("max_complexity = 'simple'", "did you mean 'max-complexity'"),
        ("zzz = 1", "use accept, chain,"),
        ("accept = 'all'", "'accept' must be a list of strings"),
        ("exclude = [1]", "'exclude' must be a list of strings"),
        ("helpers = 'yes'", "'helpers' must be true or false"),
        ("accept = ['unknown-hots']", "did you mean 'unknown-host'"),
        ("accept = ['result-escapes']", "not a review code"),
        ("drop = ['sed']", "did you mean 'seed'"),
        ("max-complexity = 'easy'", "use complex, moderate, simple"),
        ("only = ['a.py']", "is not PATH:LINE"),
        ("only = ['../a.py:1']", "outside the project"),
        ("accept = [", "end of document"),
    ],
)
def test_a_bad_table_names_the_file_and_the_cause(tmp_path, table, message):
    with pytest.raises(UsageError, match=f"^pyproject.toml: .*{message}"):
        load(tmp_path, table)


def test_chain_and_coexist_conflict_across_file_and_flags(tmp_path):
    with pytest.raises(UsageError, match="--chain cannot be combined with --coexist"):
        load(tmp_path, "chain = true", coexist=True)


def test_a_broken_pyproject_that_does_not_configure_us_is_no_error(tmp_path):
    (tmp_path / "pyproject.toml").write_text("{{ template }}")
    assert config.load(tmp_path, tmp_path, {}) == Options()


def test_a_place_in_a_flag_is_relative_to_the_current_folder(tmp_path):
    options = load(tmp_path, folder="app", only=["chat.py:4", "../b.py:2"])
    assert options.only == (Place("app/chat.py", 0, 4), Place("b.py", 0, 2))


@pytest.mark.parametrize(
    ("pattern", "covered", "spared"),
    [
        ("test_*.py", "[id]/deep/test_a.py", "test_a.py"),
        ("old/*.py", "[id]/old/a.py", "[id]/deep/old/a.py"),
        ("old/", "[id]/old/a.py", "[id]/old"),
        ("../lib", "lib/a.py", "[id]/lib/a.py"),
    ],
)
def test_a_glob_in_a_flag_is_relative_to_the_current_folder(tmp_path, pattern, covered, spared):
    is_excluded = excluded_by(load(tmp_path, folder="[id]", exclude=[pattern]).exclude)
    assert is_excluded(covered)
    assert not is_excluded(spared)
