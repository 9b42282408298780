"""A program behaves the same with all of its calls bridged."""

import re
from dataclasses import replace
from itertools import pairwise

from migrator.rules import bridged, planner
from tests.engine.projects import applied
from tests.running import difference, fallbacks, run_program

FLAGS = ("--bridge", "--upgrade")
REFUSED_ON_PURPOSE = re.compile(rb"<(blocked|busy|missing|unsupported)>")


def without_ids(run):
    """A printed completion differs as `docs/bridge.md` says, and a printed mock has an address."""
    output = re.sub(r"id='(chatcmpl-\w+|resp_\w+|\d+)'", "id", run.output)
    return replace(run, output=output.replace("annotations=[]", "annotations=None"))


def bridge_every_call(monkeypatch):
    """No call is rewritten directly, and none is passed over because it always needs Chat."""

    def refuse(draft, *args, **keywords):
        draft.refuse("unsupported-method", draft.call.node, "It is to be bridged.")

    monkeypatch.setattr(planner, "rewrite_directly", refuse)
    for check in ("check_client_for_bridge", "check_request_for_bridge"):
        monkeypatch.setattr(bridged, check, lambda *args, **keywords: None)


def check_bridged(case, old, root):
    hosts = [f"--host={value}" for flag, value in pairwise(case.flags) if flag == "--host"]
    is_wrapped = "patched-create" in " ".join(case.findings)
    if is_wrapped or applied(root, *FLAGS, *hosts) == case.before:
        return  # a rule keeps the bridge from each of its calls
    new = run_program(root, case.env)
    assert difference(without_ids(old), without_ids(new), allow_known=False) is None
    # A wrong conversion must not hide behind the way to Chat.
    if not REFUSED_ON_PURPOSE.search(b"".join(case.before.values())):
        assert fallbacks(new) == []
    if case.migrates is True and not case.flags and not case.env:
        assert "responses" in new.endpoints
