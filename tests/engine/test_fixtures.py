"""Every fixture gives its expected files and findings, and behaves the same before and after."""

import ast
import subprocess
from itertools import count

import pytest

from tests.bridge.every_call import bridge_every_call, check_bridged
from tests.engine.cases import CASES
from tests.engine.projects import applied, audited, findings_in, migrator, read_tree, write_tree
from tests.running import difference, run_program

SWITCH_ON = {"USE_RESPONSES_API": "1"}
RUNNABLE = [case for case in CASES if not case.cannot_run]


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


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_program_does_what_it_did(case, tmp_path, monkeypatch):
    """The old program runs once, for every rewrite that is compared with it."""
    folders = (tmp_path / str(number) for number in count())

    def copy_of(files):
        return write_tree(next(folders), files)

    check_the_gate_agrees_with_the_audit(case, copy_of(case.before))
    if case.migrates:
        check_the_diff_and_a_second_apply(case, copy_of(case.before))
    if case.cannot_run:
        return
    old = old_run(case)
    if case.migrates:
        check_behaviour(case, old)
    if case.migrates and "--coexist" in case.flags:
        check_coexistence(case, old, copy_of(case.before), copy_of(case.after))
    if "needs-helpers" in " ".join(case.findings):
        check_the_advice_to_add_helpers(case, old, copy_of(case.before))
    with monkeypatch.context() as patches:
        bridge_every_call(patches)
        check_bridged(case, old, copy_of(case.before))


def check_the_gate_agrees_with_the_audit(case, root):
    flags = [flag for flag in case.audit_flags if flag != "--coexist"]
    formats = ("terminal", "json", "sarif", "github", "markdown")
    style = formats[len(str(case)) % len(formats)]
    report = audited(root, *flags)
    fails = report["half_migrated"] or any(not passes(call) for call in report["calls"])
    assert migrator(root, "check", "--format", style, *flags).status == bool(fails)


def passes(call):
    is_done = not call["rewrites"] or (call["bridged"] and call["outcome"] == "rewritten")
    return is_done and call["outcome"] not in ("needs you", "later")


def check_the_diff_and_a_second_apply(case, root):
    command = ["git", "-c", "core.autocrlf=false", "apply", "--whitespace=nowarn"]
    subprocess.run(command, input=migrator(root, "diff", *case.flags).out, cwd=root, check=True)
    assert read_tree(root) == case.after
    assert applied(root, *case.flags) == case.after
    assert audited(root)["half_migrated"] == []


def check_behaviour(case, old):
    new = run_program(
        case.after_folder, case.env | (SWITCH_ON if "--coexist" in case.flags else {})
    )
    assert difference(old, new, **case.allowances) is None
    assert new.endpoints == ({"responses"} if case.migrates is True else {"responses", "chat"})


def check_the_advice_to_add_helpers(case, old, root):
    assert "needs-helpers" not in " ".join(findings_in(audited(root, "--helpers")))
    if applied(root, "--helpers") != case.before:
        assert difference(old, run_program(root, case.env), **case.allowances) is None


def check_coexistence(case, old, before, after):
    """It is off by default, and finishing it gives the direct migration."""
    off = run_program(case.after_folder, case.env)
    assert (difference(old, off, allow_known=False), off.endpoints) == (None, {"chat"})
    flags = [flag for flag in case.flags if flag != "--coexist"]
    # Lines that were wrapped to fit inside the branch stay so, and its locals keep Chat's names.
    assert syntax_of(applied(after, "--finish", *flags)) == syntax_of(applied(before, *flags))


def syntax_of(files):
    return {path: ast.unparse(numbered(ast.parse(code))) for path, code in files.items()}


def numbered(tree):
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    assigned = list(dict.fromkeys(name.id for name in names if isinstance(name.ctx, ast.Store)))
    for name in names:
        name.id = f"local_{assigned.index(name.id)}" if name.id in assigned else name.id
    return tree
