"""Reaching definitions for one variable, with the back edges of loops.

A context manager may swallow an error, and so skip its block, unless it is known not to.

This is asked while names are still being resolved, so it goes by every binding of a name in the
file, whatever its scope.
"""

import sys
from bisect import bisect_left
from dataclasses import dataclass

from migrator.syntax.literals import dotted_name
from migrator.syntax.tree import COMPREHENSIONS, Kind, Node

State = frozenset[Node] | None  # None where control cannot arrive
_BRANCHING = (Kind.IF, Kind.FOR, Kind.WHILE, Kind.TRY, Kind.TRY_STAR, Kind.WITH, Kind.MATCH)

_PACKAGES = sys.stdlib_module_names | {
    "aiofiles", "aiohttp", "fitz", "gradio", "httpx", "openai", "requests", "rich", "streamlit",
    "torch", "tqdm", "PIL",
}  # fmt: skip
_SWALLOWING = ("suppress", "ExitStack", "AsyncExitStack")
_METHODS = (
    "open", "create", "stream", "status", "typing", "spinner", "chat_message", "container",
    "app_context", "start_as_current_span", "cursor", "get", "post",
)  # fmt: skip
_OPTIONAL_FIELDS = ("body", "orelse", "handlers", "cases", "elt", "ifs", "inner_for_in", "msg")
_MAX_HOPS = 3


def reaching_definitions(
    scope: Node, bindings: list[Node], reads: list[Node]
) -> dict[Node, frozenset[Node]]:
    """The bindings that each read may see. A read in dead code is left out."""
    walk = _Walk(bindings, reads)
    parameters = frozenset(n for n in bindings if n.parent is scope and n.field != "body")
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
            may_be_skipped = node in walruses and not always_runs(node, part)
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


def always_runs(node: Node, statement: Node) -> bool:
    """Whether the node is evaluated each time that the statement around it is."""
    while node is not statement:
        parent = node.parent
        is_second = node.is_in(Kind.BOOLEAN_OPERATION, "right")
        is_per_item = parent.kind in COMPREHENSIONS and node.field != "for_in"
        if node.field in _OPTIONAL_FIELDS or is_second or is_per_item:
            return False
        node = parent
    return True


def lets_errors_through(manager: Node, hops: int = 0) -> bool:
    callee = manager["func"] if manager.kind is Kind.CALL else manager
    root = dotted_name(callee).partition(".")[0]
    if hops > _MAX_HOPS or callee.name in _SWALLOWING:
        return False
    bindings = _bindings(manager.module.named(root))
    if bindings and all(node.kind is Kind.IMPORT_ALIAS for node in bindings):
        return all(map(_is_known_import, bindings))
    if manager.kind is not Kind.CALL:
        spelled = manager.module.dotted if manager.kind is Kind.ATTRIBUTE else manager.module.named
        values = [node.parent.get("value") for node in _bindings(spelled(manager.name))]
        return bool(values) and all(v and lets_errors_through(v, hops + 1) for v in values)
    definitions = _bindings(manager.module.named(callee.name))
    if definitions:
        return all(map(_never_catches, definitions))
    return callee.name in _METHODS


def _bindings(nodes: list[Node]) -> list[Node]:
    reads = (Kind.NAME, Kind.ATTRIBUTE)
    return [n for n in nodes if n.kind not in reads or n.field in ("target", "targets", "asname")]


def _is_known_import(alias: Node) -> bool:
    package = (alias.parent.source or alias.imported).partition(".")[0]
    return package in _PACKAGES and not alias.parent.level and alias.imported not in _SWALLOWING


def _never_catches(definition: Node) -> bool:
    """A generator with no handler around its `yield`."""
    pauses = [node for node in definition.walk() if node.kind is Kind.YIELD]
    tries = (each for pause in pauses for each in pause.ancestors() if each.kind is not Kind.MODULE)
    is_guarded = any(each.all("handlers") or each.kind is Kind.WITH for each in tries)
    return definition.kind is Kind.FUNCTION_DEF and bool(pauses) and not is_guarded
