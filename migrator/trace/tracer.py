"""The two queries, `origins` and `uses`. Whatever they do not understand is part of the answer."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from migrator.trace import calls, classes, containers, names
from migrator.trace.containers import Entry
from migrator.trace.edges import edges
from migrator.trace.forward import Walk
from migrator.trace.index import Index
from migrator.trace.kinds import Kind
from migrator.trace.library import EMPTY_CONTAINERS, library_name, receiver_edges
from migrator.trace.literals import argument_at, arguments, string
from migrator.trace.memo import Memo, query
from migrator.trace.syntax import Module, Node
from migrator.trace.values import (
    Edge,
    Origin,
    OriginKind,
    Origins,
    Path,
    Step,
    StepKind,
    Uses,
    union,
    unknown,
)

_PASSING = (Kind.SUBSCRIPT, Kind.BOOLEAN_OPERATION, Kind.IF_EXP, Kind.NAMED_EXPR, Kind.AWAIT)


class Hints(NamedTuple):
    """What the tracer's user knows about the packages that a project calls."""

    is_opaque: Callable[[Node], bool]  # a call that is not to be looked into
    only_reads: Callable[[Node], bool]  # an argument that the callee leaves unchanged
    builds_dict: Callable[[str], bool]  # the dotted name of a TypedDict


class Tracer(Memo):
    def __init__(self, index: Index, hints: Hints) -> None:
        super().__init__()
        self.index = index
        self.hints = hints
        self._edges_by_source: dict[Node, dict[Node, list[Edge]]] = {}

    @query()
    def origins(self, node: Node) -> Origins:
        """Everything that this expression may evaluate to."""
        match node.kind:
            case Kind.NAME:
                return names.name_value(self, node)
            case Kind.ATTRIBUTE:
                return self.select(self.origins(node["value"]), Step(StepKind.ATTRIBUTE, node.name))
            case Kind.CALL:
                return self._call_value(node)
            case Kind.LAMBDA:
                return (Origin(OriginKind.FUNCTION, node),)
            case Kind.YIELD:
                return unknown(node)
            case kind if kind in _PASSING:
                return self._along(node, edges(self, node))
        return (Origin(OriginKind.BUILT, node),)

    def _along(self, node: Node, own: tuple[Edge, ...]) -> Origins:
        passed = [self.select(self.origins(e.source), *e.taken) for e in own if not e.given]
        built = [(Origin(OriginKind.BUILT, node),)] if any(edge.given for edge in own) else []
        return union(passed + built)

    def _call_value(self, call: Node) -> Origins:
        if self.hints.is_opaque(call):
            return (Origin(OriginKind.RESULT, call),)
        name, values = library_name(self, call), arguments(call)
        if own := edges(self, call):
            return self._along(call, own)
        if name in EMPTY_CONTAINERS and (not values or name.endswith("defaultdict")):
            return (Origin(OriginKind.BUILT, call),)
        if name == "super":
            return classes.super_value(call)
        if name == "getattr" and (literal := string(argument_at(call, 1))):
            found = self.select(self.origins(values[0]), Step(StepKind.ATTRIBUTE, literal))
            return union([found, *map(self.origins, values[2:])])
        if name == "importlib.import_module" and (literal := string(argument_at(call, 0))):
            return names.module_named(self, call, literal)
        return calls.call_value(self, call)

    def select(self, origins: Origins, *path: Step) -> Origins:
        """What those values hold at a path."""
        return containers.select(self, origins, path)

    def edges(self, node: Node) -> tuple[Edge, ...]:
        return edges(self, node)

    def bound_value(self, binding: Node) -> Origins:
        return names.bound_value(self, binding)

    def entries(self, mapping: Origin) -> tuple[Entry | Origin, ...]:
        return containers.entries(self, mapping)

    def uses(self, node: Node, path: Path = (), *, copies: bool = False) -> Uses:
        """Everywhere that the value of this expression or binding, or its part at `path`, goes."""
        return _uses(self, node, path, copies)

    def uses_until(self, node: Node, stop: Callable[[Node], bool]) -> Uses:
        return Walk(self, stop=stop).run(node)

    def edges_from(self, taker: Node, source: Node) -> list[Edge]:
        if taker.kind is Kind.CALL and source.parent.field == "func" and source.field == "value":
            return receiver_edges(self, taker)
        if taker.kind is Kind.CALL:  # may still be a guess, so it is not kept
            return [edge for edge in edges(self, taker) if edge.source is source]
        if taker not in self._edges_by_source:
            self._edges_by_source[taker] = {edge.source: [edge] for edge in edges(self, taker)}
        return self._edges_by_source[taker].get(source, [])

    def attribute_sites(self, module: Module, name: str) -> Iterator[tuple[Node, Node]]:
        """Each `owner.name` and `getattr(owner, "name")`, with its owner."""
        for site in module.dotted(name):
            if site.statement.kind is not Kind.IMPORT_FROM:
                yield site, site["value"]
        for function in module.named("getattr"):
            values = arguments(function.parent) if function.is_in(Kind.CALL, "func") else []
            if len(values) > 1 and string(values[1]) == name:
                yield function.parent, values[0]


@query()
def _uses(tracer: Tracer, node: Node, path: Path, copies: bool) -> Uses:
    return Walk(tracer, copies=copies).run(node, path)
