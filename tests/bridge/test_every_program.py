"""Every composed program behaves the same with all of its calls bridged."""

import pytest
from hypothesis import HealthCheck, given, note, settings

from tests.bridge.every_call import FLAGS, bridge_every_call
from tests.bridge.strategies import quick
from tests.engine.programs import KINDS, compose
from tests.engine.projects import applied, write_tree
from tests.engine.test_composed import PROGRAMS_OF_EACH_KIND, recipes
from tests.running import difference, fallbacks, run_program


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_composed_programs(kind, tmp_path_factory, monkeypatch):
    bridge_every_call(monkeypatch)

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
