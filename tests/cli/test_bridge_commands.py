"""From a held call to a bridged one, and on to a direct one, by what the screens say."""

import json

from tests.cli import programs
from tests.cli.plans import in_order

DUMPED = programs.SIMPLE.replace("reply.choices[0].message.content", "vars(reply)")


def test_the_audit_promises_what_init_and_apply_then_do(project):
    project.write("hosted.py", programs.HOSTED)
    project.write("simple.py", programs.SIMPLE)
    project.write("seeded.py", programs.SEEDED)
    assert in_order(project.migrator("audit").out, "1 → 1", "0 → 1", "2 → 1", "migrator init")
    project.migrator("init", "--yes")
    screen = project.migrator("apply", "--summary", "pr.md").out
    assert in_order(screen, "(1 rewritten, 1 split)", "Needs you", "no-equivalent 1 call")
    assert in_order(project.read("pr.md"), "Rewritten: 1 call", "Split: 1 call", "`seed`")
    assert "migrator init" not in project.migrator("audit").out


def test_explain_offers_the_bridge_only_for_a_call_that_it_would_take(project):
    project.write("dumped.py", DUMPED)
    project.write("seeded.py", programs.SEEDED)
    assert "apply --bridge --only dumped.py:7" in project.migrator("explain", "dumped.py:7").out
    assert "--bridge" not in project.migrator("explain", "seeded.py:7").out


def test_explain_shows_a_bridged_calls_diff_without_the_module(project):
    project.write("app.py", DUMPED)
    text = project.migrator("explain", "app.py:7", "--bridge").out
    assert in_order(text, "For native code", "via_responses(client)", "a copied module of")
    assert len(text.splitlines()) < 70


def test_a_bridged_call_passes_check_and_stays_in_the_audit(project):
    project.write("app.py", DUMPED)
    project.migrator("apply", "--bridge")
    assert project.migrator("check").status == 0
    project.migrator("check", "--baseline", "baseline.json", "--update-baseline")
    assert json.loads(project.read("baseline.json"))["calls"] == {}
    assert in_order(project.migrator("audit", "--all").out, "bridged app.py", "result-escapes")


def test_a_new_host_reaches_the_bridge_though_no_call_changes(project):
    project.write("app.py", DUMPED)
    project.migrator("apply", "--bridge")
    assert (
        "Changed 1 file" in project.migrator("apply", "--bridge", "--host", "llm.example.com").out
    )
    assert "llm.example.com" in project.read("responses_bridge.py")


MOCKING = """\
from unittest.mock import patch

import app


def test_ask():
    with patch("app.client") as client:
        client.chat.completions.create.return_value.choices[0].message.content = "Yes"
        assert app.ask("Well?") == "Yes"
"""


def test_a_bridged_call_that_becomes_direct_takes_its_mock_along(project):
    project.write("app.py", programs.HOSTED)
    project.write("test_app.py", MOCKING)
    project.migrator("apply", "--bridge")
    assert "completions" not in project.read("app.py")
    assert project.read("test_app.py") == MOCKING
    project.migrator("apply", "--accept", "unknown-host")
    assert "client.responses.create(" in project.read("app.py")
    assert 'client.responses.create.return_value.output_text = "Yes"' in project.read("test_app.py")


def test_a_call_that_its_mock_sent_to_the_bridge_stays_there(project):
    project.write("app.py", programs.SIMPLE)
    project.write(
        "test_app.py", MOCKING + "        print(client.chat.completions.list(), vars(client))\n"
    )
    project.migrator("apply", "--bridge")
    bridged = project.read("app.py")
    assert "via_responses(client)" in bridged
    project.migrator("apply", "--bridge")
    assert project.read("app.py") == bridged
