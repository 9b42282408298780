"""Commands agree with each other, since they all read one plan."""

import pytest

from tests.cli.programs import SIMPLE
from tests.engine.projects import applied, audited, migrator, write_tree

LIBRARY = SIMPLE.replace("reply.choices[0].message.content", "reply")
CALLER = 'from lib import ask\nprint(ask("a").choices[0].message.content)\n'


def test_check_passes_a_chat_only_host_whose_name_is_put_together(tmp_path):
    client = 'OpenAI(base_url=f"https://api.{VENDOR}.com/v1")'
    write_tree(tmp_path, {"app.py": 'VENDOR = "anthropic"\n' + SIMPLE.replace("OpenAI()", client)})
    assert migrator(tmp_path, "check").status == 0


def test_a_flow_that_only_lacks_a_file_outside_paths_is_not_bridged(tmp_path):
    write_tree(tmp_path, {"lib.py": LIBRARY, "use.py": CALLER})
    assert applied(tmp_path, "--bridge", "lib.py")["lib.py"] == LIBRARY.encode()
    assert b"responses.create" in applied(tmp_path, "--bridge")["lib.py"]


def test_a_flow_that_needs_an_excluded_file_is_bridged(tmp_path):
    write_tree(tmp_path, {"lib.py": LIBRARY, "use.py": CALLER})
    assert b"via_responses" in applied(tmp_path, "--bridge", "--exclude", "use.py")["lib.py"]


def test_a_rule_that_crashes_raises_in_tests_and_is_called_a_bug_elsewhere(tmp_path, monkeypatch):
    def crash_in_odd(draft):
        if draft.call.node.module.path == "odd.py":
            raise KeyError("value")

    monkeypatch.setattr("migrator.rules.direct.check_errors", crash_in_odd)
    write_tree(tmp_path, {"odd.py": SIMPLE, "near.py": SIMPLE})
    with pytest.raises(KeyError):
        audited(tmp_path)
    monkeypatch.delenv("MIGRATOR_DEBUG")
    screen = b" ".join(migrator(tmp_path, "audit").out.split())
    assert b"This is a bug in migrator" in screen
    assert b"Please report it" in screen
    after = applied(tmp_path, "--accept", "all")
    assert (after["odd.py"], b"output_text" in after["near.py"]) == (SIMPLE.encode(), True)
