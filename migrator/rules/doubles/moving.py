"""Puts the edits of a call's doubles in its draft, and ties the calls that share them."""

from __future__ import annotations

from collections.abc import Iterable

from migrator.rules.doubles import arrivals
from migrator.rules.doubles.endpoint import Double, stage_of
from migrator.rules.doubles.fit import misfits
from migrator.rules.doubles.heap import Heap
from migrator.rules.doubles.matching import Reach, calls_near, reaches_in
from migrator.rules.doubles.moves import Fake, Move, Moves, Obstacle
from migrator.rules.doubles.replies import Replies
from migrator.rules.doubles.targets import real_values
from migrator.rules.doubles.things import Thing, Things
from migrator.rules.doubles.units import unit_of
from migrator.rules.doubles.values import union
from migrator.rules.doubles.wrappers import mocked_wrappers, results_of
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import Attempt, Draft, Trait
from migrator.rules.shared.finder import ChatCall
from migrator.rules.shared.refusals import Refusal, excerpt
from migrator.syntax.kinds import FUNCTIONS
from migrator.syntax.tree import Node
from migrator.trace.values import UseKind

_POSSIBLE = "possible-test-double"


class Mover:
    def __init__(
        self, draft: Draft, analysis: Analysis, rewrite: Attempt, adds_store: bool
    ) -> None:
        self.draft, self.analysis, self.rewrite = draft, analysis, rewrite
        self.adds_store = adds_store
        self.doubts = draft.options.blocks(_POSSIBLE, draft.call.node.module.path)
        self.claimed: set[Thing] = set()

    def move_double(self, double: Double, reach: Reach) -> None:
        anchor = (double.anchors or [double.test])[0]
        is_stuck = any(move.obstacles for move in double.moves)
        if self.draft.call not in reach.shown and (is_stuck or not reach.shown or not self.doubts):
            self._doubt(anchor, "may reach this call")
            return
        # A double that moves would fail whichever of its calls stayed on Chat.
        self._tie([*reach.shown, *(reach.possible if self.doubts else [])], anchor)
        for other, its_reach in reaches_in(self.analysis, double.path, self.adds_store).items():
            if any(move is each for move in double.moves if move.edits for each in other.moves):
                self._tie(its_reach.shown, anchor)
        stage = stage_of(self.analysis, double.path, self.adds_store)
        self._take(double.heap, double.moves, stage.methods)

    def move_wrappers(self) -> None:
        for wrapper in mocked_wrappers(self.draft, self.analysis, self.rewrite):
            if wrapper.is_shown:
                self._take(wrapper.heap, wrapper.moves, wrapper.methods)
                continue
            self.claimed |= wrapper.heap.answers(wrapper.methods)
            for move in (each for each in wrapper.moves if each.edits or each.obstacles):
                anchors = [*move.anchors, *(fake.anchor for fake in move.fakes)]
                anchors += (each.at for each in move.obstacles if isinstance(each.at, Node))
                for anchor in anchors[:1]:
                    self._doubt(anchor, f"may stand in for `{wrapper.function.name}`")

    def move_arrivals(self) -> None:
        for heap, replies in arrivals.arriving(self.analysis, self.draft.call).items():
            moves = Moves()
            Replies(heap, moves).plan(replies)
            self._take(heap, list(moves.by_unit.values()), frozenset())

    def hold_for_strays(self) -> None:
        """A fake reply that a mock of some other code gives may still be read as this call's."""
        for heap, reply in arrivals.unclaimed_candidates(self.analysis, self.draft.call):
            if reply in self.claimed:
                continue
            for mock, site in arrivals.mocks_answering(heap, frozenset([reply])):
                if mock in self._endpoint_methods(site):
                    continue
                places = arrivals.places_of(heap, mock)
                is_known = self._functions_at(heap, mock, site) is not None
                on_the_way = self.analysis.once(arrivals.names_on_the_way, self.draft.call)
                is_near = any(not each.path or each.path[-1] in on_the_way for each in places)
                if is_near and not is_known and not any(map(arrivals.is_another_packages, places)):
                    self._doubt(site, "gives a Chat reply, which may be read as this call's")

    def _doubt(self, anchor: Node, why: str) -> None:
        self.draft.refuse(Refusal(_POSSIBLE, anchor, f"The test double {excerpt(anchor)} {why}."))

    def _tie(self, calls: Iterable[ChatCall], at: Node) -> None:
        tied = {tie.other for tie in self.draft.ties}
        for call in dict.fromkeys(calls):
            if call not in tied and call is not self.draft.call:
                self.draft.tie(call, at)

    def _take(self, heap: Heap, moves: list[Move], methods: Things) -> None:
        fakes = [fake for move in moves for fake in move.fakes]
        self.claimed.update(union(fake.replies for fake in fakes))
        obstacles = [obstacle for move in moves for obstacle in move.obstacles]
        if Trait.STREAMED in self.rewrite.traits and not self.draft.request.may_return_whole:
            streams = (fake.anchor for fake in fakes)
            obstacles += (
                Obstacle.OUTPUT.at(at, "This fakes a stream of chunks.") for at in streams
            )
        found = obstacles or misfits(self.draft, self.rewrite, moves)
        for obstacle in sorted(found, key=lambda each: each.place):  # they come out of sets
            self.draft.refuse(obstacle)
        for move in moves:
            self.draft.edits += move.edits
            for fake in move.handed_over:
                self._follow(fake)
        for fake in fakes:
            self._tie_other_answers(heap, fake, methods)

    def _follow(self, fake: Fake) -> None:
        """A fake that a test hands to the program may be read only where a call's reply is."""
        near = self.analysis.once(calls_near, fake.anchor.module.path)
        for use in self.analysis.tracer.uses(fake.anchor):
            if use.how in (UseKind.TESTED, UseKind.NONE_TESTED, UseKind.ANNOTATED):
                continue
            readers = [c for c in near if use.node in self.analysis.once(arrivals.reads_of, c)]
            self._tie(readers, fake.anchor)
            if not readers and use.how is not UseKind.COMPARED:
                message = f"The fake reply also goes to {excerpt(use.node.statement)}."
                self.draft.refuse(Obstacle.SHARED.at(fake.anchor, message))

    def _tie_other_answers(self, heap: Heap, fake: Fake, methods: Things) -> None:
        """The same fake may be the answer of other mocks, whose calls must then move too."""
        replies = fake.replies
        if fake.is_usage:
            replies = frozenset(owner for owner, s in heap.holders(replies) if s.step == "usage")
        for mock, site in arrivals.mocks_answering(heap, replies):
            if mock in methods:
                continue
            if mock in self._endpoint_methods(site):
                reaches = reaches_in(self.analysis, site.module.path, self.adds_store)
                own = (r for d, r in reaches.items() if unit_of(site) in d.units)
                calls = [call for reach in own for call in reach.shown]
            else:
                functions = self._functions_at(heap, mock, site) or []
                calls = [each.call for f in functions for each in results_of(self.analysis, f)]
            self._tie(calls, site)
            if not calls:
                message = f"The fake reply is also the answer of {excerpt(site)}."
                self.draft.refuse(Obstacle.SHARED.at(site, message))

    def _endpoint_methods(self, site: Node) -> Things:
        return stage_of(self.analysis, site.module.path, self.adds_store).methods

    def _functions_at(self, heap: Heap, mock: Thing, site: Node) -> list[Node] | None:
        """The project's functions that a mock stands in for, if that is known."""
        places = arrivals.places_of(heap, mock)
        real = [each.node for p in places for each in real_values(self.analysis, heap, p, site)]
        return [node for node in real if node.kind in FUNCTIONS] or None
