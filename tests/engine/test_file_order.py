"""A plan depends neither on the order in which files are met, nor on Python's hash seed."""

import os
import subprocess
import sys

import pytest

from migrator import pipeline
from tests.engine.cases import CASES, MIGRATED
from tests.engine.projects import applied, audited, write_tree

pytestmark = pytest.mark.slow

SPREAD_OUT = [c for c in CASES if sum(path.endswith(".py") for path in c.before) > 1]


@pytest.mark.parametrize("case", SPREAD_OUT, ids=str)
def test_files_read_in_reverse_give_the_same_result(case, tmp_path, monkeypatch):
    scan = pipeline.scan

    def backwards(*arguments):
        found = scan(*arguments)
        found.candidates.reverse()
        return found

    monkeypatch.setattr(pipeline, "scan", backwards)
    write_tree(tmp_path, case.before)
    assert case.findings_in(audited(tmp_path, *case.audit_flags)) == case.findings
    assert applied(tmp_path, *case.flags) == case.after


def one_file_cases():
    return [c for c in MIGRATED if list(c.before) == ["main.py"] and not c.flags]


def test_unrelated_scripts_migrate_together_as_they_do_alone(tmp_path):
    # Scripts that hold a fake, or that name a host, may rightly affect their neighbours.
    cases = [c for c in one_file_cases() if c.folder.parent.name in ("reads", "streams", "tools")]
    before = {f"script_{n}.py": case.before["main.py"] for n, case in enumerate(cases)}
    after = {f"script_{n}.py": case.after["main.py"] for n, case in enumerate(cases)}
    assert applied(write_tree(tmp_path, before)) == after


def test_the_hash_seed_changes_nothing(tmp_path):
    cases = one_file_cases()[::3]
    write_tree(tmp_path, {f"script_{n}.py": c.before["main.py"] for n, c in enumerate(cases)})
    first, second = (
        subprocess.run(
            [sys.executable, "-m", "migrator", "diff", "--helpers"],
            cwd=tmp_path,
            env=os.environ | {"PYTHONHASHSEED": seed},
            capture_output=True,
            check=True,
        ).stdout
        for seed in ("1", "2")
    )
    assert first
    assert first == second
