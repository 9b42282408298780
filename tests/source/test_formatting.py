import os
import shutil
import sysconfig

import pytest

from migrator.model import UsageError
from migrator.source.formatting import Formatter

TIDY = b"x = 1\n"
CALL = b"call(first_argument, second_argument)\n"
WRAPPED = b"call(\n    first_argument, second_argument\n)\n"


@pytest.fixture(params=["ruff", "black"])
def formatter(request, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    monkeypatch.setenv("BLACK_CACHE_DIR", str(tmp_path / "cache"))
    if not shutil.which(request.param):
        pytest.skip(f"{request.param} is not installed")
    (tmp_path / ".git").mkdir()
    return Formatter.find(request.param, tmp_path)


def configure(formatter, settings, folder="."):
    (formatter.root / folder).mkdir(exist_ok=True)
    (formatter.root / folder / "pyproject.toml").write_text(f"[tool.{formatter.name}]\n{settings}")


def test_a_formatted_file_and_a_new_one_follow_the_nearest_settings(formatter):
    configure(formatter, "line-length = 36", "api")
    assert formatter.format("api/app.py", TIDY, CALL) == WRAPPED
    assert formatter.format("api/new.py", None, CALL) == WRAPPED
    assert formatter.format("app.py", TIDY, CALL) == CALL


@pytest.mark.parametrize("before", [b"x=1\n", b"x = (\n"])
def test_a_file_that_was_not_formatted_is_left(formatter, before):
    assert formatter.format("app.py", before, b"y=2\n") == b"y=2\n"


def test_line_ends_are_kept(formatter):
    assert formatter.format("app.py", b"x = 1\r\n", b"y=2\r\n") == b"y = 2\r\n"


def test_an_excluded_file_is_left(formatter):
    exclusions = {"ruff": 'exclude = ["old.py"]', "black": 'force-exclude = "old.py"'}
    configure(formatter, exclusions[formatter.name])
    assert formatter.format("old.py", b"x=1\n", b"y=2\n") == b"y=2\n"


def test_broken_settings_are_an_error_and_not_an_unformatted_file(formatter):
    configure(formatter, 'line-length = "long"')
    with pytest.raises(UsageError, match=f"{formatter.name} failed on app.py, so nothing was"):
        formatter.format("app.py", TIDY, CALL)


def test_a_missing_formatter_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UsageError, match="the formatter black is not on PATH"):
        Formatter.find("black", tmp_path)
