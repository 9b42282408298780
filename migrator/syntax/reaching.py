"""Reaching definitions for one variable, with the back edges of loops."""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import dataclass

from migrator.syntax.kinds import Kind
from migrator.syntax.managers import lets_errors_through
from migrator.syntax.tree import Node

State = frozenset[Node] | None  # None where control cannot arrive
_BRANCHING = (Kind.IF, Kind.FOR, Kind.WHILE, Kind.TRY, Kind.TRY_STAR, Kind.WITH, Kind.MATCH)


def reaching_definitions(
    scope: Node, bindings: list[Node], reads: list[Node]
) -> dict[Node, frozenset[Node]]:
    """The bindings that each read may see. A read in dead code is left out."""
    walk = _Walk(bindings, reads)
    parameters = frozenset(
        node for node in bindings if node.parent is scope and node.field != "body"
    )
    walk.block(scope, parameters)
    return walk.seen


def completes(function: Node) -> bool:
    """Whether control may run off the end of the body."""
    return _Walk([], []).block(function, frozenset()) is not None


def _merge(*states: State) -> State:
    live = [state for state in states if state is not None]
    return live[0].union(*live[1:]) if live else None


@dataclass
class _Loop:
    breaks: State = None
    continues: State = None


class _Walk:
    def __init__(self, bindings: list[Node], reads: list[Node]) -> None:
        self.bindings = set(bindings)
        self.reads = set(reads)
        self.nodes = sorted(self.bindings | self.reads, key=lambda node: node.start)
        self.starts = [node.start for node in self.nodes]
        self.seen: dict[Node, frozenset[Node]] = {}
        self.loops = [_Loop()]
        self.back_edges: dict[Node, State] = {}

    def within(self, start: int, end: int) -> list[Node]:
        return self.nodes[bisect_left(self.starts, start) : bisect_left(self.starts, end)]

    def bound_in(self, start: int, end: int) -> frozenset[Node]:
        return frozenset(node for node in self.within(start, end) if node in self.bindings)

    def simple(self, part: Node | None, state: State) -> State:
        """Reads come first and bindings last, but a walrus binds in the middle."""
        if part is None or state is None or not (nodes := self.within(part.start, part.end)):
            return state
        bound = [node for node in nodes if node in self.bindings]
        walruses = [node for node in bound if node.is_in(Kind.NAMED_EXPR, "target")]
        for read in nodes:
            if read in self.reads:
                earlier = [node for node in walruses if node.parent.end <= read.start]
                self.seen[read] = state.union(earlier, self.seen.get(read, ()))
        for node in bound:
            may_be_skipped = node in walruses and not _always_runs(node, part)
            state = state | {node} if may_be_skipped else frozenset([node])
        return state

    def block(self, owner: Node | None, state: State) -> State:
        for statement in owner.kids if owner else ():
            if statement.field == "body" and state is not None:
                state = self.statement(statement, state)
        return state

    def statement(self, node: Node, state: State) -> State:
        if node.kind not in _BRANCHING:
            state = self.simple(node, state)
        match node.kind:
            case Kind.RETURN | Kind.RAISE:
                return None
            case Kind.BREAK:
                self.loops[-1].breaks = _merge(self.loops[-1].breaks, state)
                return None
            case Kind.CONTINUE:
                self.loops[-1].continues = _merge(self.loops[-1].continues, state)
                return None
            case Kind.IF:
                return self.branches(node, state)
            case Kind.FOR | Kind.WHILE:
                return self.loop(node, state)
            case Kind.TRY | Kind.TRY_STAR:
                return self.attempt(node, state)
            case Kind.WITH:
                return self.context(node, state)
            case Kind.MATCH:
                return self.cases(node, state)
        return state

    def branches(self, node: Node, state: State) -> State:
        state = self.simple(node["test"], state)
        orelse = node.get("orelse")
        is_elif = orelse is not None and orelse.kind is Kind.IF
        other = self.branches(orelse, state) if orelse and is_elif else self.block(orelse, state)
        return _merge(self.block(node, state), other)

    def loop(self, node: Node, state: State) -> State:
        entry = self.simple(node.get("iter"), state)
        self.loops.append(loop := _Loop())
        head = _merge(entry, self.back_edges.get(node))
        while True:
            tested = self.simple(node.get("test"), head)
            end = self.block(node, self.simple(node.get("target"), tested))
            self.back_edges[node] = back = _merge(end, loop.continues)
            if _merge(head, back) == head:
                break
            head = _merge(head, back)
        self.loops.pop()
        endless = node.kind is Kind.WHILE and node["test"].name == "True"
        return _merge(loop.breaks, None if endless else self.block(node.get("orelse"), tested))

    def attempt(self, node: Node, state: State) -> State:
        interrupted = _merge(state, self.bound_in(node.start, node.all("body")[-1].end))
        ends = [self.block(node.get("orelse"), self.block(node, state))]
        for handler in node.all("handlers"):
            caught = self.simple(handler.get("name"), self.simple(handler.get("type"), interrupted))
            ends.append(self.block(handler, caught))
        final = node.get("finalbody")
        if final:
            self.block(final, _merge(state, self.bound_in(node.start, final.start)))
            loop, bound = self.loops[-1], self.bound_in(final.start, final.end)
            loop.breaks, loop.continues = _merge(loop.breaks, bound), _merge(loop.continues, bound)
        return self.block(final, _merge(*ends))

    def context(self, node: Node, state: State) -> State:
        items = node.all("items")
        for item in items:
            state = self.simple(item, state)
        end = self.block(node, state)
        if all(lets_errors_through(item["item"]) for item in items):
            return end
        return _merge(end, state, self.bound_in(node.start, node.end))

    def cases(self, node: Node, state: State) -> State:
        state = self.simple(node["subject"], state)
        ends = []
        for case in node.all("cases"):
            matched = self.simple(case.get("guard"), self.simple(case["pattern"], state))
            ends.append(self.block(case, matched))
            state = _merge(state, matched)
        return _merge(state, *ends)


def _always_runs(target: Node, part: Node) -> bool:
    node = target
    while node is not part:
        if node.field in ("right", "body", "orelse", "elt", "for_in"):
            return False
        node = node.parent
    return True
