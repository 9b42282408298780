"""The cycle solver, on a question whose answer is known: which nodes of a graph lead where."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from migrator.trace.memo import MAX_DEPTH, BudgetSpent, Memo, query

NODES = range(7)


class Graph(Memo):
    def __init__(self, successors):
        super().__init__()
        self.successors = successors
        self.visits = 0


@query()
def reachable(graph, node):
    graph.visits += 1
    further = (far for near in graph.successors(node) for far in reachable(graph, near))
    return tuple(dict.fromkeys([node, *further]))


def searched(edges, start):
    seen, pending = {start}, [start]
    while pending:
        fresh = set(edges[pending.pop()]) - seen
        seen |= fresh
        pending += fresh
    return seen


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(
    st.tuples(*(st.lists(st.sampled_from(NODES), max_size=3) for _ in NODES)),
    st.permutations(NODES),
)
def test_every_answer_is_right_whatever_the_cycles_and_the_order(edges, order):
    graph = Graph(edges.__getitem__)
    for node in order:
        assert set(reachable(graph, node)) == searched(edges, node)


def test_a_solved_cycle_is_not_computed_again():
    graph = Graph(lambda node: [(node + 1) % 3])
    reachable(graph, 0)
    visits = graph.visits
    assert set(reachable(graph, 1)) == {0, 1, 2}
    assert graph.visits == visits


def test_an_answer_that_never_settles_spends_the_budget():
    @query()
    def growing(memo):
        return (*growing(memo), object())

    with pytest.raises(BudgetSpent):
        growing(Memo())


def test_a_spent_budget_leaves_no_half_answer_behind():
    last = 2 * MAX_DEPTH
    graph = Graph(lambda node: [node + 1] if node < last else [])
    assert graph.within_budget(lambda: reachable(graph, 0), "unknown") == "unknown"
    assert graph.within_budget(lambda: reachable(graph, 1), "unknown") == "unknown"
    assert reachable(graph, last - 1) == (last - 1, last)
