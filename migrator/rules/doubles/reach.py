"""Test doubles belong to the flow that they reach. They are rewritten with it, or they hold it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from migrator.findings import CODES, Status
from migrator.rules.doubles import arrivals, wire
from migrator.rules.doubles.callers import is_shown_to_run, may_run, suite_of
from migrator.rules.doubles.endpoint import Double, may_fake, stage_of
from migrator.rules.doubles.matching import Reach, reaches_in
from migrator.rules.doubles.moves import Obstacle
from migrator.rules.doubles.moving import Mover
from migrator.rules.doubles.replies import is_a_reply
from migrator.rules.doubles.things import Thing
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import Attempt, Draft
from migrator.rules.shared.finder import ChatCall, Finder
from migrator.rules.shared.refusals import Refusal, excerpt
from migrator.syntax.kinds import Kind
from migrator.syntax.tree import Node
from migrator.trace.values import Origin


class Doubles:
    """What the other rules ask about a project's doubles."""

    def __init__(self, finder: Finder, adds_store: bool) -> None:
        self.finder, self.adds_store = finder, adds_store

    @cached_property
    def analysis(self) -> Analysis:
        return Analysis(self.finder, self)

    def reaching(self, call: ChatCall) -> dict[Double, Reach]:
        """The doubles of Chat's method that may get this call."""
        analysis, found = self.analysis, {}
        for path in analysis.once(may_fake):
            if call.node.module.path in analysis.once(suite_of).scope_of(path):
                for double, reach in reaches_in(analysis, path, self.adds_store).items():
                    if call in reach.shown or call in reach.possible:
                        found[double] = reach
        return found

    def may_fake(self, call: ChatCall) -> bool:
        return bool(self.reaching(call) or arrivals.arriving(self.analysis, call))

    def client_fake(self, call: ChatCall) -> Node | None:
        """A test's fake of the client, or of its Chat method, that is shown to get the call."""
        suite = self.analysis.once(suite_of)
        shown = (double for double, reach in self.reaching(call).items() if call in reach.shown)
        return next((a for each in shown if suite.has(each.path) for a in each.anchors), None)

    def inspect_messages(self, call: ChatCall) -> bool:
        """Whether a test would notice if the messages were sent in their short form."""
        moves = (move for double in self.reaching(call) for move in double.moves)
        return any(move.looks or move.lists_keywords for move in moves)

    def rewrites(self, origin: Origin) -> bool:
        """Whether a value is a test's fake, which either moves with the flow or holds it."""
        node = origin.node
        heap = arrivals.heap_around(self.analysis, node)
        if heap is None:
            return False
        if node.kind is Kind.CLASS_DEF:
            stage = stage_of(self.analysis, node.module.path, self.adds_store)
            offered = heap.at(frozenset([Thing(node)]), "chat", "completions", "create")
            return bool(offered & stage.methods)
        if node.kind is not Kind.CALL or not heap.is_maker(node):
            return False
        return is_a_reply(heap, Thing(node)) or arrivals.is_only_a_part(heap, Thing(node))


def plan_doubles(draft: Draft, doubles: Doubles, rewrite: Attempt) -> None:
    for refusal in _below_the_sdk(doubles.analysis, draft.call):
        draft.refuse(refusal)
    mover = Mover(draft, doubles.analysis, rewrite, doubles.adds_store)
    for double, reach in doubles.reaching(draft.call).items():
        mover.move_double(double, reach)
    if any(CODES[refusal.code].status is Status.MANUAL for refusal in rewrite.refusals):
        return  # the rest asks what the edits change, and these are not all of them
    mover.move_wrappers()
    mover.move_arrivals()
    mover.hold_for_strays()


def _below_the_sdk(analysis: Analysis, call: ChatCall) -> Iterator[Refusal]:
    message = "A cassette replays Chat requests."
    for place in analysis.once(wire.cassettes)[:1]:
        tests = analysis.once(wire.replaying_tests)
        if any(is_shown_to_run(analysis, path, call) for path in tests):
            yield Refusal("test-double", place, message, subject=Obstacle.HTTP.value)
        else:
            yield Refusal("possible-test-double", place, message)
    for path in analysis.once(wire.may_fake_http):
        fake = analysis.once(wire.http_fake, path) if may_run(analysis, path, call) else None
        if fake and is_shown_to_run(analysis, path, call):
            yield Obstacle.HTTP.at(fake, f"{excerpt(fake)} answers Chat requests only.")
        elif fake:
            yield Refusal("possible-test-double", fake, f"{excerpt(fake)} may get this call.")
