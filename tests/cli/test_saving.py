"""The answers of `init` are saved whatever the order of a `pyproject.toml`."""

import tomllib
from itertools import permutations
from pathlib import Path

import pytest

from migrator.config import ConfigFile
from migrator.interview.saving import with_answers

TABLES = [
    "[tool.ruff]\nfix = true\n",
    '[project]\nname = "a"\n',
    "[tool.ruff.lint]\nselect = []\n",
    "[tool.isort]\n",
]
OURS = '[tool.migrator]\nhost = ["a"]\n'


@pytest.mark.parametrize("has_ours", [False, True])
def test_tables_in_any_order(has_ours):
    file = ConfigFile(Path("pyproject.toml"), {})
    for tables in permutations(TABLES + [OURS] * has_ours):
        old = "\n".join(tables)
        new = with_answers(file, old.encode(), {"split": True, "host": ["b"]}).decode()
        expected = tomllib.loads(old)
        expected["tool"]["migrator"] = {"split": True, "host": ["a"] * has_ours + ["b"]}
        assert tomllib.loads(new) == expected, old
        kept = [line for line in new.splitlines() if line in old.splitlines() and line]
        assert kept == [
            line for line in old.splitlines() if line and not line.startswith("host")
        ], old
