"""Calls within the project: arguments to parameters, and returns to call sites."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from migrator.trace import classes
from migrator.trace.decorators import is_transparent
from migrator.trace.kinds import FUNCTIONS, Kind
from migrator.trace.library import MAPPERS, RUNNERS, callee_origins, library_name
from migrator.trace.literals import arguments
from migrator.trace.memo import query
from migrator.trace.reaching import completes
from migrator.trace.syntax import Node, implicit_none
from migrator.trace.values import (
    COPY,
    ELEMENT,
    Edge,
    Origin,
    OriginKind,
    Origins,
    Step,
    StepKind,
    Use,
    UseKind,
    union,
    unknown,
)

if TYPE_CHECKING:
    from migrator.trace.tracer import Tracer

_POSITIONAL = ("posonly_params", "params")


@dataclass(frozen=True)
class Invocation:
    """One thing that a call may run, seen through partials and thread runners."""

    call: Node
    callee: Origin
    args: tuple[Node, ...]
    mapped: bool = False  # once for each element of the arguments


def callee_and_arguments(tracer: Tracer, call: Node) -> tuple[Node, list[Node]]:
    name, args = library_name(tracer, call), call.all("args")
    position = 0 if name in (*MAPPERS, "functools.partial") else RUNNERS.get(name)
    if position is None or position >= len(arguments(call)):
        return call["func"], args
    return args[position]["value"], args[position + 1 :]


@query()
def invocations(tracer: Tracer, call: Node) -> tuple[Invocation, ...]:
    function, args = callee_and_arguments(tracer, call)
    mapped = library_name(tracer, call) in MAPPERS and function is not call["func"]
    if tracer.hints.is_opaque(call):
        return (Invocation(call, Origin(OriginKind.UNKNOWN, function), tuple(args)),)
    found: list[Invocation] = []
    for callee in callee_origins(tracer, function):
        if callee.kind is OriginKind.PARTIAL and callee.node is not call:
            inner = invocations(tracer, callee.node)
            # A partial may wrap an earlier run of itself, which adds nothing new.
            joined = ((i.callee, tuple(dict.fromkeys((*i.args, *args)))) for i in inner)
            found += [Invocation(call, target, given, mapped) for target, given in joined]
        else:
            runs = classes.code_run_by(tracer, callee)
            found += [Invocation(call, target, tuple(args), mapped) for target in runs]
    return tuple(dict.fromkeys(found))


def parameters(function: Node) -> list[Node]:
    return [kid for kid in function.kids if kid.kind is Kind.PARAM]


def bind(invocation: Invocation) -> Iterator[tuple[Node, Edge]]:
    """Each parameter with an edge from an argument that may fill it."""
    declared = parameters(invocation.callee.node)
    positional = [param for param in declared if param.field in _POSITIONAL]
    positional = positional[invocation.callee.kind is OriginKind.METHOD :]
    named = {p.name: p for p in (*positional, *declared) if p.field in ("params", "kwonly_params")}
    rest = [param for param in declared if param.field == "star_arg"]
    extra = [param for param in declared if param.field == "star_kwarg"]
    is_spread = False
    for argument in invocation.args:
        value, star = argument["value"], argument.star
        if star == "**":
            given = {other.name for other in invocation.args}
            for name, param in named.items():
                if name not in given and (param in positional or param.field == "kwonly_params"):
                    yield param, Edge(value, (Step(StepKind.ENTRY, name),))
            yield from ((p, Edge(value, (COPY,), (COPY,), frozenset(named))) for p in extra)
        elif argument.name in named:
            yield named[argument.name], Edge(value)
        elif argument.name:
            yield from ((p, Edge(value, (), (Step(StepKind.ENTRY, argument.name),))) for p in extra)
        else:
            is_spread = is_spread or bool(star)
            taken = (ELEMENT,) if star or invocation.mapped else ()
            filled = positional if is_spread else positional[:1]
            yield from ((param, Edge(value, taken)) for param in filled)
            if is_spread or not filled:
                yield from ((param, Edge(value, taken, (ELEMENT,))) for param in rest)
            positional = positional if is_spread else positional[1:]


@query()
def callers(tracer: Tracer, function: Node) -> tuple[Invocation | Use, ...]:
    """The calls that may run a function. A use among them stands for calls that are hidden."""
    found: list[Invocation | Use] = []
    if function.kind is Kind.FUNCTION_DEF and not is_transparent(tracer, function):
        found.append(
            Use(UseKind.RETURNED, function, note=f"`{function.name}` has an unknown decorator")
        )
    for use in classes.callable_uses(tracer, function):
        if use.how is UseKind.CALLED and not use.path:
            found += _calls_at(tracer, use.node.enclosing(Kind.CALL) or use.node, function)
        elif use.how in (UseKind.UNSEEN, UseKind.UNREADABLE):
            found.append(use)
        elif use.how in (UseKind.PASSED, UseKind.ESCAPED, UseKind.RETURNED):
            note = f"`{function.name or 'lambda'}` is called by code that is not in the project"
            found.append(Use(UseKind.RETURNED, use.node, note=note))
    if not found:
        note = f"nothing in the project calls `{function.name or 'lambda'}`"
        found.append(Use(UseKind.UNSEEN, function, note=note))
    return tuple(dict.fromkeys(found))


def _calls_at(tracer: Tracer, call: Node, function: Node) -> list[Invocation]:
    possible = invocations(tracer, call)
    if sure := [found for found in possible if found.callee.node is function]:
        return sure
    # Only the method's name matches. That may hold a flow, and never justifies an edit.
    callee = Origin(
        OriginKind.METHOD if classes.takes_self(function) else OriginKind.FUNCTION, function
    )
    guesses = (Invocation(call, callee, i.args, i.mapped) for i in possible if i.callee.is_opaque)
    return [guess for guess in guesses if _fits(guess)][:1]


def _fits(invocation: Invocation) -> bool:
    bound = {edge.source for _, edge in bind(invocation)}
    return all(argument.star or argument["value"] in bound for argument in invocation.args)


def _hidden(param: Node, use: Use) -> Origin:
    kinds = {UseKind.UNSEEN: OriginKind.UNSEEN, UseKind.UNREADABLE: OriginKind.UNREADABLE}
    return Origin(kinds.get(use.how, OriginKind.UNKNOWN), param, use.note)


def parameter_value(tracer: Tracer, param: Node) -> Origins:
    function = param.parent
    if param.field in ("star_arg", "star_kwarg"):
        return (Origin(OriginKind.BUILT, param),)
    if param is parameters(function)[0] and (receiver := classes.receiver(function)):
        return (receiver,)
    default = param.get("default")
    found: list[Origins] = []
    for caller in callers(tracer, function):
        given = [] if isinstance(caller, Use) else [e for p, e in bind(caller) if p is param]
        if isinstance(caller, Use):
            found.append(classes.annotated(tracer, param) or (_hidden(param, caller),))
        for edge in given:
            values = tracer.select(tracer.origins(edge.source), *edge.taken)
            found.append(tuple(origin.through(param) for origin in values))
        if default and all(edge.taken for edge in given):
            found.append(tracer.origins(default))
    return union(found)


def surplus_arguments(tracer: Tracer, param: Node) -> tuple[Edge | Origin, ...]:
    """What `*args` or `**kwargs` is filled with."""
    found: list[Edge | Origin] = []
    for caller in callers(tracer, param.parent):
        if isinstance(caller, Use):
            found.append(_hidden(param, caller))
        else:
            found += [edge for filled, edge in bind(caller) if filled is param]
    return tuple(found)


def _exits(function: Node, kind: Kind) -> list[Node]:
    body = (node for statement in function.all("body") for node in _own_nodes(statement))
    return [node["value"] for node in body if node.kind is kind and node.get("value")]


def _own_nodes(statement: Node) -> Iterator[Node]:
    nested = (*FUNCTIONS, Kind.CLASS_DEF)
    return iter(()) if statement.kind in nested else statement.walk(skip=nested)


def yielded(function: Node) -> tuple[Edge, ...]:
    return tuple(
        Edge(value["item"], (ELEMENT,), (ELEMENT,))
        if value.kind is Kind.FROM
        else Edge(value, (), (ELEMENT,))
        for value in _exits(function, Kind.YIELD)
    )


@query()
def returned(tracer: Tracer, function: Node) -> Origins:
    if function.kind is Kind.LAMBDA:
        return tracer.origins(function["body"])
    if "yield" in function.text and yielded(function):
        return (Origin(OriginKind.BUILT, function),)
    values = union(tracer.origins(value) for value in _exits(function, Kind.RETURN))
    if values and _may_return_nothing(function):
        values += (Origin(OriginKind.BUILT, implicit_none(function)),)
    return tuple(origin.through(function) for origin in values)


def _may_return_nothing(function: Node) -> bool:
    body = (node for statement in function.all("body") for node in _own_nodes(statement))
    return any(node.kind is Kind.RETURN and not node.kids for node in body) or completes(function)


def call_value(tracer: Tracer, call: Node) -> Origins:
    """The result of a call that has no model in the library table."""
    name = library_name(tracer, call)
    if name == "functools.partial":
        return (Origin(OriginKind.PARTIAL, call),)
    if name in MAPPERS:
        return (Origin(OriginKind.MAPPED, call),)
    found: list[Origins] = []
    for callee in callee_origins(tracer, callee_and_arguments(tracer, call)[0]):
        if callee.kind is OriginKind.CLASS:
            found.append((Origin(OriginKind.INSTANCE, callee.node),))
        else:
            found.append(results(tracer, call))
    return union(found)


def results(tracer: Tracer, call: Node) -> Origins:
    found: list[Origins] = []
    for invocation in invocations(tracer, call):
        callee = invocation.callee
        if callee.kind in (OriginKind.FUNCTION, OriginKind.METHOD):
            found.append(returned(tracer, callee.node))
        elif callee.kind is OriginKind.UNREADABLE:
            found.append((callee,))
        elif callee.kind is OriginKind.IMPORTED or callee.is_opaque:
            found.append(
                (
                    Origin(
                        OriginKind.RESULT,
                        call,
                        callee.name if callee.kind is OriginKind.IMPORTED else "",
                    ),
                )
            )
        else:
            found.append(unknown(call))
    return union(found)
