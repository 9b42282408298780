"""Which calls each double reaches."""

from __future__ import annotations

from dataclasses import dataclass, field

from migrator.api.packages import SDK_CLASS, SDK_MODULES
from migrator.rules.doubles.callers import callers_of, suite_of
from migrator.rules.doubles.endpoint import Double, Stage, stage_of
from migrator.rules.doubles.targets import patched_file
from migrator.rules.doubles.units import unit_of
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.finder import ChatCall
from migrator.rules.shared.literal_values import is_absent
from migrator.syntax.kinds import Kind
from migrator.syntax.literals import string
from migrator.syntax.tree import Node
from migrator.trace.values import Origin, Origins, union, unknown


@dataclass
class Reach:
    shown: list[ChatCall] = field(default_factory=list)
    possible: list[ChatCall] = field(default_factory=list)


def calls_near(analysis: Analysis, path: str) -> list[ChatCall]:
    scope = analysis.once(suite_of).scope_of(path)
    paths = (each for each in analysis.files_with_calls() if each in scope)
    modules = filter(None, map(analysis.index.module, paths))
    return [call for module in modules for call in analysis.finder.calls_in(module)]


def reaches_in(analysis: Analysis, path: str, adds_store: bool) -> dict[Double, Reach]:
    return analysis.once(_reaches, stage_of(analysis, path, adds_store))


def _reaches(analysis: Analysis, stage: Stage) -> dict[Double, Reach]:
    found = {double: _Matcher(analysis, double).reach() for double in stage.doubles}
    own = {double: list(reach.shown) for double, reach in found.items()}
    for double, reach in found.items():
        if reach.shown:
            continue
        # A test whose way to a call is hidden is taken to be like those that share its double.
        for other in stage.doubles:
            if _share_edits(double, other):
                reach.shown += own[other]
            elif _share_a_place(double, other):
                reach.shown += (call for call in own[other] if call in reach.possible)
        reach.shown = list(dict.fromkeys(reach.shown))
        reach.possible = [call for call in reach.possible if call not in reach.shown]
    return found


def _share_edits(one: Double, other: Double) -> bool:
    return any(move is each for move in one.moves if move.edits for each in other.moves)


def _share_a_place(one: Double, other: Double) -> bool:
    def places(double: Double) -> set[object]:
        return {*double.clients, *filter(None, (p.dotted for p in double.patches))}

    return bool(places(one) & places(other))


def clients_of(analysis: Analysis, call: ChatCall) -> Origins:
    nodes = [endpoint.client or endpoint.resource for endpoint in call.endpoints]
    found = union(_origins(analysis, node) for node in nodes)
    return tuple(origin for origin in found if not is_absent(origin))


def _origins(analysis: Analysis, node: Node) -> Origins:
    return analysis.tracer.within_budget(lambda: analysis.tracer.origins(node), unknown(node))


def _is_the_sdks(client: Origin) -> bool:
    return bool(SDK_CLASS.fullmatch(client.name)) or client.name in SDK_MODULES


class _Matcher:
    def __init__(self, analysis: Analysis, double: Double) -> None:
        self.analysis, self.double = analysis, double
        self.suite = analysis.once(suite_of)
        self.is_test = self.suite.has(double.path)
        places = [patched_file(analysis, double.heap, patch) for patch in double.patches]
        self.patched_files = {file for file, _ in places if file}
        self.is_confined = all(is_local for _, is_local in places)
        self.scripts = {
            path
            for unit in double.units
            if unit.kind is not Kind.MODULE and ".py" in unit.text
            for text in map(string, unit.walk())
            if text and text.endswith(".py")
            for path in self.suite.scripts_named(double.path, text)
        }

    def reach(self) -> Reach:
        near = self.analysis.once(calls_near, self.double.path)
        near = [call for call in near if not call.is_legacy]
        if not self.is_test:
            return Reach([call for call in near if self._is_placed(call) or self._is_shared(call)])
        called = list(filter(self._is_called, near))
        if not self.double.anchors:
            return Reach(called)
        opened = [c for c in near if c not in called and self._is_open(c) and self._may_get(c)]
        if called:
            return Reach(called, opened)
        unseen = [c for c in near if self._has_own_mock() and self._is_unseen(c)]
        hidden = list(dict.fromkeys([*opened, *filter(self._may_get, unseen)]))
        placed = list(filter(self._is_placed, hidden))
        if not placed and self._has_own_mock():
            placed = list(filter(self._is_placed, near))
        return Reach(placed, [call for call in hidden if call not in placed])

    def _has_own_mock(self) -> bool:
        """A test that only has the double from its set-up may have no use for it."""
        test = self.double.test
        return test.kind is Kind.MODULE or unit_of(self.double.anchors[0]) is test

    def _is_called(self, call: ChatCall) -> bool:
        callers, double = self.analysis.once(callers_of, call), self.double
        if double.test.kind is Kind.MODULE:
            return bool(callers.files & self.suite.users(double.path))
        return bool(callers.units & double.units or callers.files & self.scripts)

    def _is_open(self, call: ChatCall) -> bool:
        opening = self.analysis.once(callers_of, call).open_files
        return bool(opening & self.suite.scope_of(self.double.path))

    def _is_unseen(self, call: ChatCall) -> bool:
        return self.analysis.once(callers_of, call).is_unseen

    def _is_placed(self, call: ChatCall) -> bool:
        """Whether the double is put where this call gets its client."""
        clients = self.analysis.once(clients_of, call)
        homes = {call.node.module.path, *(each.node.module.path for each in clients)}
        if homes & self.patched_files:
            return True
        spelled = (node for move in self.double.moves for node in move.clients)
        own = {each.node for node in spelled for each in _origins(self.analysis, node)}
        own.update(thing.root for thing in self.double.clients if isinstance(thing.root, Node))
        return any(each.node in own for each in clients)

    def _is_shared(self, call: ChatCall) -> bool:
        """Whether the program's stand-in is not known to be kept from this call."""
        is_home_made = bool(self.double.clients) and all(
            thing.node and self.double.heap.is_maker(thing.node) for thing in self.double.clients
        )
        clients = self.analysis.once(clients_of, call)
        if is_home_made or (not self.double.patches and not self._is_on_the_sdk()):
            return not all(map(_is_the_sdks, clients))
        return True

    def _is_on_the_sdk(self) -> bool:
        spelled = [node for move in self.double.moves for node in move.clients]
        origins = union(_origins(self.analysis, node) for node in spelled)
        return not origins or not all(SDK_CLASS.fullmatch(each.name) for each in origins)

    def _may_get(self, call: ChatCall) -> bool:
        """A call that makes its own client elsewhere is out of a local patch's way."""
        clients = self.analysis.once(clients_of, call)
        if self._is_placed(call) or not self.is_confined:
            return True
        if self.analysis.once(callers_of, call).files & self.patched_files:
            return True
        is_known = bool(self.double.patches or self.double.clients)
        own = [each for each in clients if not self.suite.has(each.node.module.path)]
        return not (is_known and own and all(map(_is_the_sdks, own)))
