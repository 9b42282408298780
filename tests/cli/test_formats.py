import html
import json
from collections import Counter
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import jsonschema
import pytest
from markdown_it import MarkdownIt

from migrator.findings import CODES
from migrator.model import Skipped
from migrator.report import alerts, gate, json_report, markdown, markup, sarif
from tests.cli import plans

SARIF_SCHEMA = json.loads((Path(__file__).parent / "sarif/sarif-schema-2.1.0.json").read_bytes())


def sarif_run(view, verdict=None):
    log = json.loads(sarif.render(view, verdict))
    jsonschema.validate(log, SARIF_SCHEMA)
    return log["runs"][0]


def test_json_has_the_documented_shape():
    report = json.loads(json_report.render(plans.mixed()))
    agent, *_, notebook = report["calls"]
    assert report["version"] == 1
    assert report["summary"]["status"] == {"ready": 2, "review": 3, "manual": 1, "keep": 1}
    assert agent | {"findings": None} == {
        "path": "app/agent.py",
        "line": 30,
        "end_line": 32,
        "function": "ask",
        "flow": 1,
        "features": ["tools"],
        "complexity": "complex",
        "status": "manual",
        "strategy": "none",
        "rewrites": False,
        "bridged": False,
        "bridge_blockers": [],
        "split_blockers": [],
        "outcome": "needs you",
        "reaches": "chat",
        "depends_on": "",
        "findings": None,
    }
    expected = {"code": "result-escapes", "path": "app/log.py", "line": 9, "blocks": True}
    assert agent["findings"][0].items() >= expected.items()
    assert (notebook["cell"], notebook["line"]) == (4, 2)
    assert report["mentions"] == [{"path": "web/chat.ts", "line": 6, "kind": "javascript"}]
    assert report["skipped"] == [{"path": "old.py", "reason": "line 3 is not Python 3"}]


def test_sarif_has_rule_help_and_the_blocking_line():
    run = sarif_run(plans.mixed())
    result = run["results"][0]
    rule = run["tool"]["driver"]["rules"][result["ruleIndex"]]
    assert rule["id"] == result["ruleId"] == "result-escapes"
    assert CODES["result-escapes"].advice in rule["help"]["markdown"]
    assert result["relatedLocations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "app/log.py"},
        "region": {"startLine": 9, "endLine": 9},
    }


def test_a_file_that_was_not_read_is_a_warning_and_does_not_void_the_sarif():
    view = plans.mixed()
    view = replace(view, plan=replace(view.plan, unread=(Skipped("env/a.py", "in a venv"),)))
    (invocation,) = sarif_run(view)["invocations"]
    assert invocation["executionSuccessful"]
    assert [
        (n["level"], n["message"]["text"]) for n in invocation["toolExecutionNotifications"]
    ] == [
        ("warning", "Skipped: line 3 is not Python 3"),
        ("warning", "Not read: in a venv"),
    ]


def test_sarif_and_annotations_have_paths_from_the_root():
    below = plans.mixed(cwd=plans.ROOT / "app")
    assert sarif.render(below) == sarif.render(plans.mixed())
    assert alerts.render(below).startswith("::warning file=app/agent.py,")


def test_sarif_is_valid_for_every_code_and_for_none():
    view = plans.view(*(plans.flow("a.py", 1, plans.finding(code)) for code in CODES))
    assert len(sarif_run(view)["results"]) == len(CODES)
    assert sarif_run(plans.view())["results"] == []


def test_sarif_keeps_paths_and_messages_text():
    result = sarif_run(plans.awkward())["results"][0]
    uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
    assert unquote(uri) == plans.AWKWARD_PATH
    assert not set(uri) & set(" []:<")
    assert r"\[a\](b)" in result["message"]["text"]


def test_a_check_reports_only_what_fails_it_and_as_errors():
    verdict = gate.judge(plans.mixed(), Counter({("app/agent.py", "ask"): 1}))
    results = sarif_run(verdict.view, verdict)["results"]
    assert {result["level"] for result in results} == {"error"}
    assert {result["ruleId"] for result in results} == {
        "unknown-host",
        "ready-call",
        "half-migrated-read",
    }


def test_annotations_escape_what_would_end_a_field_or_a_line():
    call, skipped = alerts.render(plans.awkward()).splitlines()
    assert call.startswith("::warning file=app/[id]/a%2C b%3Ac%25`x`|<b>.py,line=3,endLine=5,")
    assert "\x1b" not in call
    assert skipped.startswith("::error file=two%0Alines.py,")


def test_a_cells_line_is_not_given_as_a_line_of_the_file():
    view = plans.view(plans.flow("a.ipynb", 2, cell=4))
    assert alerts.render(view).startswith(
        "::warning file=a.ipynb,title=migrator ready-call::Cell 4, line 2: "
    )
    assert sarif_run(view)["results"][0]["locations"][0]["properties"] == {"cell": 4, "line": 2}


def test_markdown_has_the_plan_and_a_brief_for_each_call_that_needs_a_person():
    assert plans.in_order(
        markdown.render(plans.mixed()),
        "| rewritten | 2 | 0 | 1 |",
        "### Needs you",
        "### How to move `app/agent.py:30`",
        "app/log.py:9  use(reply)",
        "1. Something is in the way.",
        "Pass on the fields",
        "migrator verify --against HEAD",
        "Pitfalls:",
        "`store=False`",
        "`call_id`",
        "### How to move `app/chat.py:20`",
        "--accept unknown-host --only app/chat.py:20",
    )


def test_markdown_keeps_paths_and_code_text():
    page = MarkdownIt().render(markdown.render(plans.awkward()))
    assert f"<code>{html.escape(plans.AWKWARD_PATH)}:9</code>" in page
    assert "<code>@team</code>" in page
    assert not any(tag in page for tag in ("<img", "<b>", "<em>", "<a ", "\x1b"))


@pytest.mark.parametrize("text", ["`a``<i>`", "a ` <i> b", "\\`<i>`", "@x`<i>`", "`` <i> `"])
def test_backticks_in_a_message_cannot_let_html_out(text):
    assert "<i>" not in MarkdownIt().render(f"- x: {markup.sentence(text)}")


def test_markdown_fits_a_pull_request_however_large_the_plan():
    flows = [
        plans.flow(f"{'folder/' * 9}{n}.py", 1, plans.finding(code, line=n + 1, text="x" * 300))
        for code in CODES
        for n in range(40)
    ]
    report = markdown.render(plans.view(*flows))
    assert len(report) < 65_536
    assert " more\n" in report
