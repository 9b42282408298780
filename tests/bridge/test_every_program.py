"""Every fixture and composed program behaves the same with all of its calls bridged."""

import re
from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import HealthCheck, given, note, settings

from migrator.rules import bridged, planner
from migrator.rules.shared.refusals import Refusal
from tests.bridge.strategies import quick
from tests.engine.programs import KINDS, compose
from tests.engine.projects import applied, write_tree
from tests.engine.test_composed import PROGRAMS_OF_EACH_KIND, recipes
from tests.engine.test_fixtures import RUNNABLE, old_run
from tests.running import difference, fallbacks, run_program

FLAGS = ("--bridge", "--upgrade")
REFUSED_ON_PURPOSE = re.compile(rb"<(blocked|busy|missing|unsupported)>")


def without_ids(run):
    """A printed completion differs as `docs/bridge.md` says, and a printed mock has an address."""
    output = re.sub(r"id='(chatcmpl-\w+|resp_\w+|\d+)'", "id", run.output)
    return replace(run, output=output.replace("annotations=[]", "annotations=None"))


@pytest.fixture(autouse=True)
def no_other_strategy(monkeypatch):
    """No call is rewritten directly, and none is passed over because it always needs Chat."""

    def refuse(draft, *args, **keywords):
        draft.refuse(Refusal("unsupported-method", draft.call.node, "It is to be bridged."))

    monkeypatch.setattr(planner, "rewrite_directly", refuse)
    for check in ("check_client_for_bridge", "check_request_for_bridge"):
        monkeypatch.setattr(bridged, check, lambda *args, **keywords: None)


@pytest.mark.parametrize("case", RUNNABLE, ids=str)
def test_a_fixture(case, tmp_path):
    hosts = [f"--host={value}" for flag, value in pairwise(case.flags) if flag == "--host"]
    after = applied(write_tree(tmp_path, case.before), *FLAGS, *hosts)
    if after == case.before:
        pytest.skip("a rule keeps the bridge from each of its calls")
    old, new = old_run(case), run_program(tmp_path, case.env)
    assert difference(without_ids(old), without_ids(new), allow_known=False) is None
    # A wrong conversion must not hide behind the way to Chat.
    if not REFUSED_ON_PURPOSE.search(b"".join(case.before.values())):
        assert fallbacks(new) == []
    if case.migrates is True and not case.flags and not case.env:
        assert "responses" in new.endpoints


@pytest.mark.parametrize("kind", KINDS)
def test_composed_programs(kind, tmp_path_factory):
    @settings(quick, max_examples=PROGRAMS_OF_EACH_KIND, suppress_health_check=list(HealthCheck))
    @given(recipes(kind))
    def check(recipe):
        before = compose(recipe)
        note(b"\n".join(before.values()).decode())
        root = write_tree(tmp_path_factory.mktemp("program"), before)
        old = run_program(root)
        applied(root, *FLAGS)
        new = run_program(root)
        assert difference(old, new, allow_known=False) is None
        assert (new.endpoints, fallbacks(new)) == ({"responses"}, [])

    check()
