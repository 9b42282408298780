import pytest

from migrator import config
from migrator.config import Options
from migrator.model import Complexity, Place, UsageError
from migrator.source.paths import excluded_by


def load(root, table="", folder=".", **flags):
    (root / "pyproject.toml").write_text(f"[tool.migrator]\n{table}")
    return config.load(root, root / folder, flags)


def test_the_keys_of_the_first_release_are_read(tmp_path):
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
    dropped, declined = frozenset({"seed", "stop", "audio"}), frozenset({"helpers"})
    assert options == Options(store=True, drop=dropped, declined=declined)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("max_complexity = 'simple'", "did you mean 'max-complexity'"),
        ("zzz = 1", "use accept, bridge,"),
        ("accept = 'all'", "'accept' must be a list of strings"),
        ("exclude = [1]", "'exclude' must be a list of strings"),
        ("helpers = 'yes'", "'helpers' must be true or false"),
        ("accept = ['unknown-hots']", "did you mean 'unknown-host'"),
        ("accept = ['result-escapes']", "not a review code"),
        ("drop = ['sed']", "did you mean 'seed'"),
        ("max-complexity = 'easy'", "use complex, moderate, simple"),
        ("only = ['a.py']", "is not PATH:LINE"),
        ("only = ['../a.py:1']", "outside the project"),
        ("host = 'llm.example.com'", "'host' must be a list of strings"),
        ("hosts = []", "did you mean 'host'"),
        ("formatter = 'yapf'", "use black, none, ruff"),
        ("accept = [", "end of file"),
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


def test_migrator_toml_has_the_keys_at_its_top_level(tmp_path):
    settings = 'bridge = true\r\nupgrade = true\r\nhost = ["a.example"]\r\nformatter = "ruff"\r\n'
    (tmp_path / "migrator.toml").write_bytes(settings.encode("utf-8-sig"))
    expected = Options(bridge=True, upgrade=True, hosts=frozenset({"a.example"}), formatter="ruff")
    assert load(tmp_path) == expected
    assert load(tmp_path, formatter="none").formatter == ""


def test_the_nearest_file_governs_whatever_its_name(tmp_path):
    (tmp_path / "api").mkdir()
    (tmp_path / "api/migrator.toml").write_text('exclude = ["src/old"]')
    assert load(tmp_path, "store = true", "api") == Options(exclude=("/api/src/old",))


@pytest.mark.parametrize(
    ("table", "own", "message"),
    [
        ("store = true", b"bridge = true", "keep one"),
        ("", b"[tool.migrator]\nbridge = true", "top level"),
        ("", b"brige = true", "did you mean 'bridge'"),
        ("", "bridge = true".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_bad_migrator_toml_names_the_cause(tmp_path, table, own, message):
    (tmp_path / "migrator.toml").write_bytes(own)
    with pytest.raises(UsageError, match=f"^migrator.toml: .*{message}"):
        load(tmp_path, table)


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ("LLM.Example.com.", "llm.example.com"),
        ("https://me:secret@llm.example.com:8443/v1/?a=b", "llm.example.com"),
        ("llm.example.com/v1", "llm.example.com"),
        ("localhost:8000", "localhost"),
        ("model_server", "model_server"),
        ("http://[::1]:8000/v1", "::1"),
        ("::1", "::1"),
    ],
)
def test_a_host_is_kept_as_its_name(tmp_path, given, name):
    assert load(tmp_path, host=[given]).hosts == {name}


@pytest.mark.parametrize(
    "given", ["", "*.example.com", "two words", "https://", "https:/a", "a..b", "me:secret@"]
)
def test_what_is_no_host_is_refused(tmp_path, given):
    with pytest.raises(UsageError, match="is not a host") as error:
        load(tmp_path, host=[given])
    assert "secret" not in str(error.value)


def test_the_bridge_and_coexist_conflict(tmp_path):
    with pytest.raises(UsageError, match="--bridge cannot be combined with --coexist; --no-bridge"):
        load(tmp_path, "bridge = true", coexist=True)
    assert load(tmp_path, "bridge = true", coexist=True, bridge=False).coexist
