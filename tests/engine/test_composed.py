"""A program composed at random behaves the same once migrated, or is left byte for byte."""

import pytest
from hypothesis import given, note, settings
from hypothesis import strategies as st

from tests.engine import hidden_routes
from tests.engine.programs import CALLS, KINDS, MESSAGES, ROUTES, Recipe, compose
from tests.engine.projects import applied, write_tree
from tests.running import difference, run_program

pytestmark = pytest.mark.slow

PROGRAMS_OF_EACH_KIND = 25


def stops(table):
    return st.tuples(st.sampled_from(list(table)), st.booleans())


def recipes(kind):
    ways = [st.lists(stops(ROUTES), max_size=most) for most in (2, 2, 3)]
    return st.builds(Recipe, st.just(kind), st.sampled_from(list(MESSAGES)), stops(CALLS), *ways)


def migrates_safely(root, before, flags):
    """Whether the program was migrated. Fails if that changed what it does."""
    old = run_program(write_tree(root, before))
    assert old.exit_status == 0, old.stderr
    assert not any(exchange.rejection for exchange in old.exchanges)
    after = applied(root, *flags)
    if after == before:
        return False
    new = run_program(root)
    assert difference(old, new, allow_known=False) is None
    assert new.endpoints == {"responses"}
    assert applied(root, *flags) == after
    return True


@pytest.mark.parametrize("kind", KINDS)
def test_composed_programs(kind, tmp_path_factory):
    outcomes = []

    @settings(derandomize=True, database=None, deadline=None, max_examples=PROGRAMS_OF_EACH_KIND)
    @given(recipes(kind), st.sampled_from([(), ("--helpers", "--accept", "all")]))
    def check(recipe, flags):
        before = compose(recipe)
        note(b"\n".join(before.values()).decode())
        outcomes.append(migrates_safely(tmp_path_factory.mktemp("program"), before, flags))

    check()
    assert sum(outcomes) >= len(outcomes) / 3  # some need the converters that they are not given


@pytest.mark.parametrize("place", hidden_routes.PLACES)
@pytest.mark.parametrize("route", hidden_routes.ROUTES)
def test_a_route_that_is_not_modelled_breaks_nothing(route, place, tmp_path):
    migrates_safely(tmp_path, hidden_routes.hide(route, place), ("--helpers",))
