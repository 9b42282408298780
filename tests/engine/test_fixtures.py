"""Every fixture gives its expected files and findings, and behaves the same before and after."""

import ast
import subprocess

import pytest

from tests.engine.cases import CASES, MIGRATED
from tests.engine.projects import applied, audited, findings_in, migrator, read_tree, write_tree
from tests.running import difference, run_program

SWITCH_ON = {"USE_RESPONSES_API": "1"}
RUNNABLE = [case for case in CASES if not case.cannot_run]
NEEDING_HELPERS = [case for case in RUNNABLE if "needs-helpers" in " ".join(case.findings)]
COEXISTING = [case for case in MIGRATED if "--coexist" in case.flags]


def old_run(case):
    run = run_program(case.folder / "before", case.env)
    assert run.exit_status == 0, run.stderr
    assert run.exchanges, "the program made no request"
    assert not any(exchange.rejection for exchange in run.exchanges)
    return run


@pytest.mark.parametrize("case", CASES, ids=str)
def test_findings_and_files_are_as_expected(case, tmp_path):
    write_tree(tmp_path, case.before)
    assert case.findings_in(audited(tmp_path, *case.audit_flags)) == case.findings
    assert applied(tmp_path, *case.flags) == case.after
    assert (case.after != case.before) == bool(case.migrates)


@pytest.mark.parametrize("case", RUNNABLE, ids=str)
def test_behaviour_is_kept(case):
    old = old_run(case)
    if not case.migrates:
        return
    env = case.env | SWITCH_ON if case in COEXISTING else case.env
    new = run_program(case.after_folder, env)
    assert difference(old, new, **case.allowances) is None
    assert new.endpoints == ({"responses"} if case.migrates is True else {"responses", "chat"})


@pytest.mark.parametrize("case", MIGRATED, ids=str)
def test_a_second_apply_changes_nothing(case, tmp_path):
    write_tree(tmp_path, case.after)
    assert applied(tmp_path, *case.flags) == case.after
    assert audited(tmp_path)["half_migrated"] == []


@pytest.mark.parametrize("case", MIGRATED, ids=str)
def test_the_diff_gives_the_same_bytes_as_apply(case, tmp_path):
    write_tree(tmp_path, case.before)
    patch = migrator(tmp_path, "diff", *case.flags).out
    command = ["git", "-c", "core.autocrlf=false", "apply", "--whitespace=nowarn"]
    subprocess.run(command, input=patch, cwd=tmp_path, check=True)
    assert read_tree(tmp_path) == case.after


@pytest.mark.parametrize("case", NEEDING_HELPERS, ids=str)
def test_following_the_advice_to_add_helpers_keeps_behaviour(case, tmp_path):
    write_tree(tmp_path, case.before)
    assert "needs-helpers" not in " ".join(findings_in(audited(tmp_path, "--helpers")))
    applied(tmp_path, "--helpers")
    assert difference(old_run(case), run_program(tmp_path, case.env), **case.allowances) is None


@pytest.mark.parametrize("case", COEXISTING, ids=str)
def test_coexistence_is_off_by_default(case):
    new = run_program(case.after_folder, case.env)
    assert difference(old_run(case), new, allow_known=False) is None
    assert new.endpoints == {"chat"}


@pytest.mark.parametrize("case", COEXISTING, ids=str)
def test_finishing_a_coexistence_gives_the_direct_migration(case, tmp_path):
    flags = [flag for flag in case.flags if flag != "--coexist"]
    direct = applied(write_tree(tmp_path / "direct", case.before), *flags)
    staged = applied(write_tree(tmp_path / "staged", case.after), "--finish", *flags)
    # Lines that were wrapped to fit inside the branch stay so, and its locals keep Chat's names.
    assert syntax_of(staged) == syntax_of(direct)


def syntax_of(files):
    return {path: ast.unparse(numbered(ast.parse(code))) for path, code in files.items()}


def numbered(tree):
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    assigned = list(dict.fromkeys(name.id for name in names if isinstance(name.ctx, ast.Store)))
    for name in names:
        name.id = f"local_{assigned.index(name.id)}" if name.id in assigned else name.id
    return tree
