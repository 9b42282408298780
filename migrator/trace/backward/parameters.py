"""From the arguments of a function's callers to its parameters."""

from __future__ import annotations

from collections.abc import Iterator

from migrator.syntax.tree import Node
from migrator.trace.origins import Origin, OriginKind, Origins, union, unknown, unreadable, unseen
from migrator.trace.shared import attributes, calls, classes, injection, instances
from migrator.trace.steps import ANY_CLASS, COPY, ELEMENT, Classes, Edge, Step, StepKind, entry
from migrator.trace.tracer import Tracer
from migrator.trace.uses import Use, UseKind

_POSITIONAL = ("posonly_params", "params")


def bind(invocation: calls.Invocation) -> Iterator[tuple[Node, Edge]]:
    function = invocation.callee.node
    declared = function.parameters
    positional = [param for param in declared if param.field in _POSITIONAL]
    if invocation.callee.kind is OriginKind.METHOD:
        positional = positional[1:]
    named = {p.name: p for p in declared if p.field in ("params", "kwonly_params")}
    rest, extra = function.all("star_arg"), function.all("star_kwarg")
    is_spread = False
    for value, name, star, taken in invocation.given:
        if star == "**":
            spelled = {other.name for other in invocation.given}
            for param in named.values():
                is_open = param in positional or param.field == "kwonly_params"
                if is_open and param.name not in spelled:
                    yield param, Edge(value, (entry(param.name),))
            yield from ((p, Edge(value, (COPY,), (COPY,), frozenset(named))) for p in extra)
        elif name in named:
            yield named[name], Edge(value)
        elif name:
            yield from ((param, Edge(value, (), (entry(name),))) for param in extra)
        elif star:
            for position, param in enumerate(positional):
                yield param, Edge(value, (Step(StepKind.ELEMENT, None if is_spread else position),))
            yield from ((param, Edge(value, (ELEMENT,), (ELEMENT,))) for param in rest)
            is_spread = True
        else:
            filled = positional if is_spread else positional[:1]
            yield from ((param, Edge(value, taken)) for param in filled)
            if is_spread or not filled:
                yield from ((param, Edge(value, taken, (ELEMENT,))) for param in rest)
            positional = positional if is_spread else positional[1:]


def fits(invocation: calls.Invocation) -> bool:
    bound = {edge.source for _, edge in invocation.bound}
    return all(each.star or each.value in bound for each in invocation.given)


def _hidden(param: Node, caller: calls.Invocation | Use) -> Origins | None:
    """The value that a parameter gets from a caller whose arguments are out of sight."""
    if not isinstance(caller, Use):
        return unknown(param) if caller.callback and caller.callback.is_injected else None
    if caller.how is UseKind.UNSEEN:
        return unseen(param, caller.note)
    if caller.how is UseKind.UNREADABLE:
        return unreadable(param, caller.note)
    return unknown(param, caller.note)


def parameter_value(tracer: Tracer, param: Node, inside: Classes) -> Origins:
    function = param.parent
    if param.star:
        return (Origin(OriginKind.BUILT, param, classes=inside),)
    if param is classes.self_of(function):
        return classes.receiver(function, inside) + instances.borrowed_receivers(tracer, function)
    if not tracer.follows_callers:
        return classes.annotated(tracer, param) + unknown(param)
    if classes.is_setter(function):
        return attributes.setter_value(tracer, function) or unknown(param)
    default, found = param.get("default"), list[Origins]()
    for caller in calls.callers(tracer, function):
        given: list[Edge] = []
        if (hidden := _hidden(param, caller)) is not None:
            value = injection.injected(tracer, param)
            found.append(classes.annotated(tracer, param) + hidden if value is None else value)
        elif not isinstance(caller, Use):
            outside = calls.leaving(tracer, caller, _of(function, inside))
            if outside is None:
                continue
            given = [edge for filled, edge in caller.bound if filled is param]
            for edge in given:
                values = tracer.select(tracer.origins(edge.source, outside), *edge.taken)
                found.append(tuple(origin.through(param) for origin in values))
        if default and all(edge.taken for edge in given):
            found.append(tracer.origins(default))
    return union(found)


def _of(function: Node, inside: Classes) -> Classes:
    """A nested function may be called from any run of its method."""
    return inside if classes.takes_self(function) else ANY_CLASS


def surplus_arguments(tracer: Tracer, param: Node, inside: Classes) -> tuple[Edge | Origin, ...]:
    """What `*args` or `**kwargs` is filled with."""
    found: list[Edge | Origin] = []
    inside = _of(param.parent, inside)
    if not tracer.follows_callers:
        return unknown(param)
    for caller in calls.callers(tracer, param.parent):
        if (hidden := _hidden(param, caller)) is not None:
            found += hidden
        elif not isinstance(caller, Use) and calls.leaving(tracer, caller, inside) is not None:
            found += [edge for filled, edge in caller.bound if filled is param]
    return tuple(found)
