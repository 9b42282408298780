"""What a container holds: what it was built with, and what was put in through any alias."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from migrator.trace import calls, classes, names
from migrator.trace.edges import edges, key_of, subscript_step
from migrator.trace.kinds import Kind
from migrator.trace.library import keyword_edges, library_name
from migrator.trace.literals import STRINGS, arguments, call_of, method_name
from migrator.trace.memo import query
from migrator.trace.scopes import is_target
from migrator.trace.syntax import Node
from migrator.trace.values import (
    COPY,
    ELEMENT,
    KEY,
    Edge,
    Origin,
    OriginKind,
    Origins,
    Path,
    Step,
    StepKind,
    Use,
    UseKind,
    union,
    unknown,
)

if TYPE_CHECKING:
    from migrator.trace.tracer import Tracer

MAX_PATH = 7
_SCALARS = (*STRINGS, Kind.INTEGER, Kind.FLOAT, Kind.NAME, Kind.COMPARISON, Kind.UNARY_OPERATION)


@dataclass(frozen=True)
class Entry:
    """One place that gives a dict, or a call, a key and its value."""

    key: str
    value: Node

    @property
    def site(self) -> Node:
        """A keyword argument, an element of a display, or an assignment to a subscript."""
        return self.value.parent


def insertions(call: Node) -> Iterator[Edge]:
    """What a method call puts into its receiver."""
    values = arguments(call)
    match method_name(call):
        case "append" | "appendleft" | "add" | "insert" if values:
            yield Edge(values[-1], (), (ELEMENT,))
        case "extend" | "extendleft" if values:
            yield Edge(values[0], (ELEMENT,), (ELEMENT,))
        case "setdefault" if len(values) == 2:
            yield Edge(values[1], (), (Step(StepKind.ENTRY, key_of(values[0])),))
        case "update":
            yield from keyword_edges(call)


def stored_step(target: Node) -> Step:
    step = subscript_step(target) or ELEMENT
    if isinstance(step.key, str):
        return Step(StepKind.ENTRY, step.key)
    return ELEMENT if step.via is StepKind.ELEMENT else Step(StepKind.SUBSCRIPT)


def _mutation(tracer: Tracer, use: Use) -> Iterator[Edge | Origin]:
    parent = use.node.parent
    if use.how is UseKind.ATTRIBUTE and (call := call_of(parent)):
        yield from insertions(call)
    elif use.how in (UseKind.SUBSCRIPTED, UseKind.SLICED) and is_target(parent):
        if source := names.assigned(parent):
            taken = (ELEMENT,) if use.how is UseKind.SLICED else ()
            yield Edge(source.source, source.taken + taken, (stored_step(parent),))
    elif use.how is UseKind.COPIED and use.node.is_in(Kind.AUG_ASSIGN, "target"):
        yield Edge(parent["value"], (COPY,), (COPY,))
    elif use.how is UseKind.UNREADABLE:
        yield Origin(OriginKind.UNREADABLE, use.node, use.note)
    elif use.how is UseKind.ESCAPED or (use.how is UseKind.PASSED and _may_change(tracer, parent)):
        yield Origin(OriginKind.UNKNOWN, use.node, trail=use.trail)


def _may_change(tracer: Tracer, argument: Node) -> bool:
    if argument.star or tracer.hints.only_reads(argument):
        return False
    name = library_name(tracer, argument.parent)
    is_standard = name.partition(".")[0] in sys.stdlib_module_names or name in names.BUILTINS
    return not is_standard and name not in (".join", ".format")


@query()
def contents(tracer: Tracer, container: Node) -> tuple[Edge | Origin, ...]:
    """The edges that fill a container. An origin among them is a change that is not understood."""
    if container.kind in _SCALARS:
        return ()
    own: tuple[Edge | Origin, ...]
    if container.kind is Kind.PARAM:
        own = calls.surplus_arguments(tracer, container)
    elif container.kind is Kind.FUNCTION_DEF:
        return calls.yielded(container)
    else:
        own = tuple(edge for edge in edges(tracer, container) if edge.given)
    if container.kind is Kind.CALL and library_name(tracer, container) == "collections.defaultdict":
        own = own or unknown(container)
    uses = (use for use in tracer.uses(container) if not use.path)
    return (*own, *(change for use in uses for change in _mutation(tracer, use)))


def select(tracer: Tracer, origins: Origins, path: Path) -> Origins:
    for step in path:
        tracer.spend(len(origins) // 8)
        origins = union(_select(tracer, origin, step) for origin in origins)
    return origins


def _select(tracer: Tracer, origin: Origin, step: Step) -> Origins:
    if step.via is StepKind.ATTRIBUTE and not origin.is_opaque:
        return classes.attribute(tracer, origin, str(step.key))
    if origin.kind is OriginKind.BUILT:
        return _held(tracer, origin, step)
    if origin.kind is OriginKind.MAPPED:
        return calls.results(tracer, origin.node)
    if origin.kind is OriginKind.IMPORTED:
        return (Origin(OriginKind.RESULT, origin.node, origin.name, (step,)),)
    if not origin.is_opaque:
        return unknown(origin.node)
    return (replace(origin, path=_extended(origin, step)),)


def _extended(opaque: Origin, step: Step) -> Path:
    """Only paths through a call's result by attribute and index are kept whole, so loops end."""
    path = opaque.path
    is_nested = bool(path) and StepKind.ATTRIBUTE not in (path[-1].via, step.via)
    is_vague = opaque.kind is not OriginKind.RESULT or is_nested or path[:1] == (COPY,)
    if path and (is_vague or len(path) >= MAX_PATH):
        return (COPY, step) if step.via is StepKind.ATTRIBUTE else (COPY,)
    return *path, step


@query()
def _held(tracer: Tracer, container: Origin, step: Step) -> Origins:
    found: list[Origins] = []
    depth = len(container.path)
    for edge in contents(tracer, container.node):
        if isinstance(edge, Origin):
            found.append((edge,))
        elif edge.given == (COPY,):
            if step.key not in edge.without:
                moved = Step(step.via) if isinstance(step.key, int) else step
                found.append(select(tracer, tracer.origins(edge.source), (moved,)))
        elif len(edge.given) > depth and _meets(step, edge.given[depth]):
            if len(edge.given) > depth + 1:
                found.append((replace(container, path=edge.given[: depth + 1]),))
            else:
                found.append(select(tracer, tracer.origins(edge.source), edge.taken))
    if not found and container.node.kind in STRINGS:
        return (container,)
    return union(found)


def _meets(step: Step, held: Step) -> bool:
    return step.finds(held) or (held.via is StepKind.SUBSCRIPT and held.finds(step))


@query()
def entries(tracer: Tracer, mapping: Origin) -> tuple[Entry | Origin, ...]:
    """Every key that a dict may have. An origin among them stands for keys that are unknown."""
    if mapping.kind is not OriginKind.BUILT or mapping.path:
        return (mapping,)
    found: list[Entry | Origin] = []
    for edge in contents(tracer, mapping.node):
        if isinstance(edge, Origin):
            found.append(edge)
        elif edge.given == (COPY,):
            for origin in tracer.origins(edge.source):
                copied = entries(tracer, origin)
                found += [e for e in copied if not (isinstance(e, Entry) and e.key in edge.without)]
        elif isinstance(key := edge.given[0].key, str) and not edge.taken:
            found.append(Entry(key, edge.source))
        elif edge.given != (KEY,) and len(edge.taken) < 2:  # another edge stands for these
            found += unknown(edge.source)
    return tuple(dict.fromkeys(found))
