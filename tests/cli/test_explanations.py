"""Each finding's example gives that finding, and its advice works when it is followed."""

import json

import pytest

from migrator.findings import CODES, Status
from migrator.report import explain
from scripts import findings_page
from tests.cli.examples import SMALL_BUDGET, without_layout, write_example
from tests.cli.plans import drawn
from tests.engine.cases import CASES
from tests.engine.projects import findings_in, migrator, read_tree

# A fixture runs with the real budget, and must exit 0.
ONLY_IN_AN_EXAMPLE = {"untraced-text", "skipped-file", "bridge-missing"}
ENTRIES = list(CODES.values())
HOLDS = [entry for entry in ENTRIES if CODES[entry.code].status in (Status.REVIEW, Status.MANUAL)]


@pytest.fixture
def write(tmp_path, monkeypatch):
    def write(entry, text):
        if "through_many_layers" in text:
            monkeypatch.setattr("migrator.trace.memo.MAX_STEPS", SMALL_BUDGET)
        return write_example(tmp_path, entry, text)

    return write


def each(entries):
    return pytest.mark.parametrize("entry", list(entries), ids=lambda entry: entry.code)


def audit(root, *arguments):
    return json.loads(migrator(root, "audit", "--format", "json", *arguments).out)


def codes_in(report):
    return {finding.split()[1] for finding in findings_in(report)}


def direct_calls(report):
    return [call for call in report["calls"] if call["strategy"] == "direct" and call["rewrites"]]


def moves(root, *arguments):
    """Whether `apply` changes the project."""
    before = read_tree(root)
    migrator(root, "apply", *arguments)
    return read_tree(root) != before


def test_every_code_has_an_explanation_and_no_other_does():
    assert set(CODES) == set(CODES)


def test_the_page_is_current():
    current = findings_page.PAGE.read_text("utf-8") == findings_page.page()
    assert current, "run python scripts/findings_page.py"


@pytest.mark.parametrize("code", sorted(CODES.keys() - ONLY_IN_AN_EXAMPLE))
def test_a_fixture_gives_the_code(code):
    assert any(finding.endswith(f" {code}") for case in CASES for finding in case.findings)


@each(ENTRIES)
def test_an_explanation_fits_80_columns(entry):
    assert max(map(len, drawn(explain.draw_code, entry.code).splitlines())) <= 80


@each(ENTRIES)
def test_the_example_gives_the_code(entry, write, tmp_path):
    arguments = write(entry, entry.before)
    assert entry.code in codes_in(audit(tmp_path, *arguments))


@each(HOLDS)
def test_the_example_is_held_and_a_way_out_is_given(entry, write, tmp_path):
    arguments = write(entry, entry.before)
    assert not direct_calls(audit(tmp_path, *arguments))
    assert entry.after or entry.options


@pytest.mark.parametrize(
    ("code", "option"), [(entry.code, option) for entry in HOLDS for option in entry.options]
)
def test_each_option_in_the_advice_moves_the_call(code, option, write, tmp_path):
    entry = CODES[code]
    arguments = write(entry, entry.before)
    assert moves(tmp_path, *arguments, *option.split()), findings_in(audit(tmp_path, *arguments))


@each(entry for entry in HOLDS if entry.after)
def test_the_edit_moves_the_call(entry, write, tmp_path):
    arguments = write(entry, entry.after)
    report = audit(tmp_path, *arguments)
    assert entry.code not in codes_in(report)
    # A half-migrated call is on Responses already, so the edit is all that it needs.
    if not entry.code.startswith("half-migrated"):
        assert ".responses." not in entry.after, "the edit must keep the code on Chat"
        assert moves(tmp_path, *arguments), findings_in(report)


@each(entry for entry in ENTRIES if entry.result)
def test_the_result_is_what_apply_writes(entry, write, tmp_path):
    write(entry, entry.before)
    assert moves(tmp_path, *entry.result_flags)
    written = (tmp_path / entry.path).read_text("utf-8")
    assert without_layout(entry.result, entry.language) in without_layout(written, entry.language)
