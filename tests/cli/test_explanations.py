import ast

import pytest

from migrator.findings import CODES
from migrator.report import explain
from migrator.report.explanations import explanations
from scripts import findings_page
from tests.cli.plans import drawn


def test_every_code_has_an_explanation_and_no_other_does():
    assert set(explanations()) == set(CODES)


def test_the_page_is_current():
    current = findings_page.PAGE.read_text("utf-8") == findings_page.page()
    assert current, "run python scripts/findings_page.py"


@pytest.mark.parametrize("code", explanations())
def test_an_explanation_shows_a_real_change_within_80_columns(code):
    entry = explanations()[code]
    assert entry.before != entry.after
    assert max(map(len, drawn(explain.draw_code, code).splitlines())) <= 80
    if entry.language == "python":
        assert ast.parse(entry.after).body
