from collections import Counter

import pytest

from migrator.model import Mention, Place, UsageError
from migrator.report import baseline, gate, summary
from tests.cli import plans
from tests.cli.plans import finding, flow, view

ONE_IN_ASK = Counter({("a.py", "ask"): 1})


def failing_lines(verdict):
    return [call.place.line for call in verdict.view.plan.calls]


def test_a_moved_call_is_still_tolerated():
    verdict = gate.judge(view(flow("a.py", 90)), ONE_IN_ASK)
    assert (verdict.passed, verdict.tolerated) == (True, 1)


def test_one_more_call_in_a_function_fails_and_says_why():
    verdict = gate.judge(view(flow("a.py", 1), flow("a.py", 9)), ONE_IN_ASK)
    assert failing_lines(verdict) == [1, 9]
    assert "has 2 calls, and the baseline allows 1" in plans.drawn(summary.draw_failed, verdict)


def test_an_entry_does_not_cover_another_function():
    verdict = gate.judge(view(flow("a.py", 1, function="other")), ONE_IN_ASK)
    assert (verdict.passed, verdict.stale) == (False, 1)


def test_keep_never_fails_and_takes_no_room_in_the_baseline():
    kept = view(flow("a.py", 1, finding("ignored")))
    assert gate.judge(kept, Counter()).passed
    assert not baseline.count(kept.plan)


def test_a_held_call_uses_up_its_entry_under_fail_on_ready():
    both = view(flow("a.py", 1, finding("no-equivalent")), flow("a.py", 9))
    assert failing_lines(gate.judge(both, ONE_IN_ASK, only_ready=True)) == [9]


def test_a_pass_names_the_notebook_calls_that_were_not_read():
    verdict = gate.judge(view(mentions=(Mention(Place("n.ipynb", 2, 1), "unread"),)), Counter())
    assert verdict.passed
    assert verdict.remarks == ["Not checked: 1 call in notebook code that is not plain Python."]


def test_half_migrated_code_always_fails():
    broken = view(half_migrated=(finding("half-migrated-read", "a.py"),))
    assert not gate.judge(broken, ONE_IN_ASK, only_ready=True).passed


def test_the_file_is_sorted_versioned_and_read_back(tmp_path):
    counts = Counter({("é.py", "f"): 1, ("a.py", "z"): 2, ("a.py", "<module>"): 1})
    text = baseline.dumps(counts)
    assert "".join(text.split()) == (
        '{"version":1,"calls":{"a.py":{"<module>":1,"z":2},"é.py":{"f":1}}}'
    )
    (tmp_path / "b.json").write_bytes(text.encode())
    assert baseline.read(tmp_path / "b.json") == counts


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<<<<<<< HEAD", "not a baseline"),
        ("[]", "not a baseline"),
        ('{"version": 1, "calls": {"a.py": {"f": "2"}}}', "not a baseline"),
        ('{"version": 1, "calls": {"a.py": 2}}', "not a baseline"),
        ('{"version": 2, "calls": []}', "version 2"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, text, message):
    (tmp_path / "b.json").write_text(text)
    with pytest.raises(UsageError, match=message):
        baseline.read(tmp_path / "b.json")
