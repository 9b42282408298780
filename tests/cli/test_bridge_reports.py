"""Every report counts direct and bridged calls apart."""

import json
from collections import Counter
from dataclasses import replace

import pytest

from migrator.config import Options
from migrator.model import FileChange, Patch, Strategy
from migrator.report import baseline, gate, json_report, markdown, summary
from tests.cli import plans
from tests.cli.plans import drawn, finding, flow, in_order

PATCH = Patch((FileChange("direct.py", b"a", b"b"), FileChange("pair.py", b"a", b"b")))
UNLOCKS = {
    "--bridge": 3,
    "--helpers": 1,
    "--helpers --upgrade": 2,
    "--helpers --bridge --upgrade": 5,
}


def test_the_audit_lists_each_call_once_under_what_becomes_of_it():
    text = drawn(terminal.draw, plans.bridging())
    assert in_order(
        text,
        "Bridged already 1 call",
        "Now apply moves 2 calls: 1 directly and 1 by the bridge",
        "● direct.py:2",
        "By the bridge 1 call",
        "◆ pair.py:5",
        "no direct rewrite: result-escapes, no-equivalent",
        "Manual 1 call",
        "○ pair.py:20",
        "No `seed`.",
        "◇ old.py:3",
        "no direct rewrite: stream-use",
    )
    assert text.count("pair.py:5 ") == 1
    assert "The result is queued." not in text, "it holds no call"
    assert "old.py:6 │ use(reply)" in drawn(terminal.draw, plans.bridging(), everything=True)


def test_the_audit_opens_with_the_plan_after_init_and_leads_there():
    flows = flow("a.py", 1), flow("b.py", 1, finding("stream-use"))
    view = plans.view(*flows, unlocks=UNLOCKS, after_init={Strategy.DIRECT: 3, Strategy.BRIDGE: 3})
    assert in_order(
        drawn(terminal.draw, view),
        "Now apply moves 1 call directly",
        "After migrator init apply moves 6 calls: 3 directly and 3 by the bridge",
        "Next",
        "migrator init asks a few questions, and unlocks 5 more calls",
        "migrator diff",
        "--bridge unlocks 3 more calls, by the bridge",
    )
    assert "After `migrator init` it would move 6 calls: 3 directly" in markdown.render(view)


@pytest.mark.parametrize(
    ("options", "promise"),
    [
        (
            Options(declined=frozenset({"bridge"})),
            "After migrator init apply moves 2 calls directly",
        ),
        (Options(declined=frozenset({"upgrade"})), None),
    ],
)
def test_init_is_not_promised_calls_that_it_will_not_ask_about(options, promise):
    view = plans.view(flow("b.py", 1, finding("stream-use")), unlocks=UNLOCKS, options=options)
    text = drawn(terminal.draw, view)
    assert in_order(text, promise) if promise else "migrator init" not in text


def test_apply_and_diff_count_apart_and_name_only_what_still_holds():
    view = plans.bridging()
    applied = drawn(summary.draw_applied, view, view.rewritten, PATCH)
    size = "2 calls in 2 flows, 1 directly and 1 by the bridge"
    assert in_order(applied, size, "Held 1 call", "no-equivalent", "Bridged already: 1 call")
    assert "result-escapes" not in applied
    assert in_order(drawn(summary.draw_diffed, view, PATCH), size, "what holds 1 call")


def test_apply_and_diff_say_what_is_left_for_the_user():
    view = plans.bridging()
    patch = replace(
        PATCH, sdk_needed="1.66.0", notices=("Raise it in `.env`.",), by_hand=("Hash.",)
    )
    for text in (
        drawn(summary.draw_applied, view, view.rewritten, patch),
        drawn(summary.draw_diffed, view, patch),
    ):
        assert "pip install 'openai>=1.66.0'" in text
        assert in_order(text, "Left for you", "Hash.", "Raise it in `.env`.")


def test_a_call_that_is_bridged_already_passes_check_with_no_baseline_entry():
    view = plans.bridging()
    assert ("old.py", "relay") not in baseline.count(view.plan)
    verdict = gate.judge(view, Counter())
    assert [call.function for _, call in verdict.view.calls] == ["ask", "first", "second"]
    assert in_order(
        drawn(gate_screen.draw, verdict),
        "apply sends it through the bridge",
        "rewrites 2 failing calls, 1 directly and 1 by",
    )
    alone = gate.judge(plans.view(view.plan.flows[1]), Counter())
    assert (alone.passed, alone.remarks) == (True, ["1 call passes by the bridge."])


def test_fail_on_ready_fails_the_calls_that_apply_would_move_either_way():
    verdict = gate.judge(plans.bridging(), Counter(), only_ready=True)
    assert [call.function for _, call in verdict.view.calls] == ["ask", "first"]
    assert verdict.waiting == 1


def test_json_says_it_of_each_call():
    report = json.loads(json_report.render(plans.bridging()))
    keys = "function", "strategy", "rewrites", "bridged", "bridge_blockers"
    assert [[call[key] for key in keys] for call in report["calls"]] == [
        ["ask", "direct", True, False, []],
        ["relay", "bridge", False, True, []],
        ["first", "bridge", True, False, []],
        ["second", "none", False, False, ["no-equivalent"]],
    ]
    expected = {"rewrites": 2, "strategy": {"direct": 1, "bridge": 1}, "bridged": 1}
    assert report["summary"].items() >= expected.items()


def test_an_annotation_only_notes_a_call_that_is_bridged_already():
    _, old, first, second = github.render(plans.bridging()).splitlines()
    assert old.startswith("::notice ") and "through the bridge already" in old
    assert first.startswith("::warning ") and "can move it by the bridge" in first
    assert "migrator no-equivalent" in second


def test_markdown_has_a_column_and_a_list_for_the_bridge():
    assert in_order(
        markdown.render(plans.bridging()),
        "**2 calls: 1 directly and 1 by the bridge**",
        "| simple | 1 | 1 | 0 | 1 |",
        "By the bridge: - `pair.py:5`",
        "Bridged already: - `old.py:3`",
        "What keeps bridged calls from a direct rewrite",
        "stream-use",
    )
