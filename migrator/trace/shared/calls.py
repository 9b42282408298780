"""Calls within the project: what each runs, who calls a function, and what comes back."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from migrator.syntax.literals import call_of, is_none
from migrator.syntax.scopes import scope_of
from migrator.syntax.tree import Kind, Node, implicit_none
from migrator.trace import origins
from migrator.trace.backward import parameters
from migrator.trace.library.effects import Callback, Given, as_spelled
from migrator.trace.library.rows import callback_of, callee_origins, method_row
from migrator.trace.memo import query
from migrator.trace.origins import Origin, OriginKind, Origins, built, union, unknown, unseen
from migrator.trace.shared import attributes, classes, decorators, instances, records
from migrator.trace.shared.edges import may_return_nothing, return_values, yielded
from migrator.trace.steps import ANY_CLASS, ELEMENT, Classes, Edge
from migrator.trace.tracer import Tracer
from migrator.trace.uses import READING, Use, UseKind, Uses

_CALLING_ATTRIBUTES = ("__call__", "__func__", "__get__", "__wrapped__", "__defaults__")


@dataclass(frozen=True)
class Invocation:
    """One thing that a call may run, seen through partials and the callbacks of libraries."""

    call: Node
    callee: Origin
    given: tuple[Given, ...]
    callback: Callback | None = None
    makes: Node | None = None  # the class that it constructs
    is_on_self: bool = False
    is_guess: bool = False  # only a name matches, which may hold a flow and justifies no edit

    @property
    def args(self) -> tuple[Node, ...]:
        return tuple(each.value.parent for each in self.given)

    @cached_property
    def bound(self) -> tuple[tuple[Node, Edge], ...]:
        """Each parameter with an edge from an argument that may fill it."""
        return tuple(parameters.bind(self))


def callee_and_arguments(tracer: Tracer, call: Node) -> tuple[Node, list[Node]]:
    if callback := callback_of(tracer, call):
        return callback.function, [each.value.parent for each in callback.given]
    return call["func"], call.all("args")


@query()
def invocations(tracer: Tracer, call: Node) -> tuple[Invocation, ...]:
    callback = callback_of(tracer, call)
    function = callback.function if callback else call["func"]
    given = callback.given if callback else as_spelled(call.all("args"))
    if tracer.hints.is_opaque(call):
        return (Invocation(call, Origin(OriginKind.UNKNOWN, function), given),)
    owner = function["value"] if function.kind is Kind.ATTRIBUTE else function
    found: list[Invocation] = []
    for callee in callee_origins(tracer, function):
        if callee.kind is OriginKind.PARTIAL and callee.node is not call:
            for inner in invocations(tracer, callee.node):
                # A partial may wrap an earlier run of itself, which adds nothing new.
                joined = tuple(dict.fromkeys((*inner.given, *given)))
                found.append(Invocation(call, inner.callee, joined, callback, inner.makes))
            continue
        is_own = _is_own(owner, callee)
        for target, makes in _code_run_by(tracer, callee):
            found.append(Invocation(call, target, given, callback, makes, is_on_self=is_own))
    return tuple(dict.fromkeys(found))


def _is_own(owner: Node, callee: Origin) -> bool:
    """`self.method`, `super().method` or `cls`, and not a callable that `self` merely holds."""
    named = owner.parent.name if owner.is_in(Kind.ATTRIBUTE, "value") else ""
    wanted = {OriginKind.METHOD: callee.node.name, OriginKind.SOME_CLASS: ""}.get(callee.kind)
    return named == wanted and classes.is_self(owner)


def _code_run_by(tracer: Tracer, callee: Origin) -> Iterator[tuple[Origin, Node | None]]:
    """What runs when this value is called, and the class that is constructed."""
    if callee.kind in origins.CLASSES:
        for cls in classes.possible_classes(tracer, callee):
            yield from ((initialiser, cls) for initialiser in _initialisers(tracer, cls))
    elif callee.kind in classes.OBJECTS:
        methods = tracer.select((callee,), attributes.CALL)
        yield from ((method, None) for method in methods)
    elif not is_none(callee.node):
        yield callee, None


def _initialisers(tracer: Tracer, cls: Node) -> Origins:
    """The class itself stands for a constructor that the project does not spell out."""
    spelled = [m for m in classes.members(tracer, cls, "__init__") if m.kind is Kind.FUNCTION_DEF]
    ancestors = classes.lineage(tracer, cls)
    nearer = ancestors[: ancestors.index(scope_of(spelled[0]))] if spelled else ()
    if not spelled or any(records.generates_init(tracer, each) for each in nearer):
        return (Origin(OriginKind.CLASS, cls),)
    return tuple(Origin(OriginKind.METHOD, each, classes=frozenset([cls])) for each in spelled)


def _receivers(tracer: Tracer, callee: Origin) -> Classes:
    if callee.kind is not OriginKind.METHOD:
        return ANY_CLASS
    return callee.classes or frozenset(classes.descendants(tracer, scope_of(callee.node)))


def entering(tracer: Tracer, invocation: Invocation, outside: Classes) -> Classes | None:
    """The classes of `self` in the callee, given those in the caller. None if it cannot run."""
    inside = _receivers(tracer, invocation.callee)
    if invocation.is_on_self and inside and outside and not (inside := inside & outside):
        return None
    return classes.narrowed(tracer, invocation.callee.node, inside)


def leaving(tracer: Tracer, invocation: Invocation, inside: Classes) -> Classes | None:
    """The classes of `self` in the caller, given those in the callee. None if it is no caller."""
    both = _receivers(tracer, invocation.callee)
    if both and inside and not (both := both & inside):
        return None
    return classes.narrowed(tracer, invocation.call, both) if invocation.is_on_self else ANY_CLASS


@query()
def callers(tracer: Tracer, function: Node) -> tuple[Invocation | Use, ...]:
    """The calls that may run a function. A use among them stands for calls that are hidden."""
    name, found = function.name or "lambda", list[Invocation | Use]()
    if not decorators.wrapping(tracer, function).is_understood:
        found.append(Use(UseKind.RETURNED, function, note=f"`{name}` has an unknown decorator"))
    if instances.overrides_foreign(tracer, function):
        found.append(_called_from_outside(function, name))
    for each in _calls_among(instances.callable_uses(tracer, function), name):
        found += [each] if isinstance(each, Use) else _calls_at(tracer, each, function)
    if all(isinstance(each, Invocation) and each.is_guess for each in found):
        claim = "only its name shows who calls" if found else "nothing in the project calls"
        found.append(Use(UseKind.UNSEEN, function, note=f"{claim} `{name}`"))
    return tuple(dict.fromkeys(found))


@query()
def constructions(tracer: Tracer, cls: Node) -> tuple[Invocation | Use, ...]:
    found: list[Invocation | Use] = []
    for each in _calls_among(instances.class_uses(tracer, cls), cls.name):
        if isinstance(each, Use):
            found.append(each)
            continue
        possible = invocations(tracer, each)
        guesses = [invocation for invocation in possible if invocation.callee.is_opaque]
        found += [invocation for invocation in possible if invocation.makes is cls] or guesses
    return tuple(found)


def _calls_among(uses: Uses, name: str) -> Iterator[Node | Use]:
    for use in uses:
        if use.how is UseKind.CALLED and not use.path:
            yield use.node.enclosing(Kind.CALL) or use.node
        elif use.how in (UseKind.UNSEEN, UseKind.UNREADABLE):
            yield use
        elif use.how not in (*READING, UseKind.INHERITED) and not _is_plain_attribute(use):
            yield _called_from_outside(use.node, name)


def _is_plain_attribute(use: Use) -> bool:
    read = use.node.parent
    if use.how is not UseKind.ATTRIBUTE:
        return False
    if not use.path:
        return read.name not in _CALLING_ATTRIBUTES
    call = call_of(read)
    return call is not None and method_row(call).is_known


def _called_from_outside(node: Node, name: str) -> Use:
    note = f"`{name}` is called by code that is not in the project"
    return Use(UseKind.RETURNED, node, note=note)


def _calls_at(tracer: Tracer, call: Node, function: Node) -> list[Invocation]:
    possible = invocations(tracer, call)
    if sure := [found for found in possible if found.callee.node is function]:
        return sure
    kind = OriginKind.METHOD if classes.takes_self(function) else OriginKind.FUNCTION
    opaque = (each for each in possible if each.callee.is_opaque)
    guesses = (replace(each, callee=Origin(kind, function), is_guess=True) for each in opaque)
    return [guess for guess in guesses if parameters.fits(guess)][:1]


@query()
def returned(tracer: Tracer, function: Node, inside: Classes = ANY_CLASS) -> Origins:
    if function.kind is Kind.LAMBDA:
        return tracer.origins(function["body"])
    if yielded(function):
        values: Origins = (Origin(OriginKind.BUILT, function, classes=inside),)
    else:
        values = union(tracer.origins(value, inside) for value in return_values(function))
        if values and may_return_nothing(function):
            values += built(implicit_none(function))
    values = union([values, decorators.wrapping(tracer, function).fallback_values(tracer)])
    return tuple(origin.through(function) for origin in values)


def provided(tracer: Tracer, function: Node) -> Origins:
    """What a framework gets from a function that it injects: its result, or what it yields."""
    values = returned(tracer, function, ANY_CLASS)
    return tracer.select(values, ELEMENT) if yielded(function) else values


def call_value(tracer: Tracer, call: Node, outside: Classes) -> Origins:
    """The result of a call that passes none of its arguments on."""
    callback = callback_of(tracer, call)
    if callback is None or (callback.gives == () and not callback.is_deferred):
        return results(tracer, call, outside)
    if callback.gives is None:
        return (Origin(OriginKind.RESULT, call),)
    return (Origin(OriginKind.PARTIAL if callback.is_deferred else OriginKind.MAPPED, call),)


def results(tracer: Tracer, call: Node, outside: Classes) -> Origins:
    possible = invocations(tracer, call)
    found = union(_result(tracer, each, outside) for each in possible)
    # An abstract method gives nothing, and the one that runs in its place is then out of sight.
    return unknown(call) if possible and all(map(_gives_nothing, possible)) else found


def _gives_nothing(invocation: Invocation) -> bool:
    function = invocation.callee.node
    is_plain = invocation.callee.kind in origins.CODE and function.kind is Kind.FUNCTION_DEF
    return is_plain and not (invocation.makes or return_values(function) or yielded(function))


def _result(tracer: Tracer, invocation: Invocation, outside: Classes) -> Origins:
    call, callee = invocation.call, invocation.callee
    inside = entering(tracer, invocation, outside)
    if inside is None:
        return ()
    if invocation.makes:
        return (Origin(OriginKind.INSTANCE, invocation.makes),)
    if callee.kind in origins.CODE and invocation.callback and invocation.callback.is_injected:
        return provided(tracer, callee.node)
    if callee.kind in origins.CODE:
        return returned(tracer, callee.node, inside)
    if callee.kind is OriginKind.UNREADABLE:
        return (callee,)
    # A rule reads the arguments of a named result at its call, so a partial's must not hide.
    if callee.kind is OriginKind.IMPORTED and all(a.parent is call for a in invocation.args):
        return (Origin(OriginKind.RESULT, call, callee.name, classes=outside),)
    if declared := _declared_class(tracer, callee):
        return unseen(callee.node, f"only an annotation says that it is a `{declared.name}`")
    if callee.kind is OriginKind.IMPORTED or callee.is_opaque:
        return (Origin(OriginKind.RESULT, call),)
    return unknown(call)


def _declared_class(tracer: Tracer, method: Origin) -> Node | None:
    """The project's class that has this method, by the annotation of its hidden receiver."""
    if not method.is_opaque or not method.path:
        return None
    holder = method.node if method.node.kind is Kind.PARAM else method.node.parent
    declared = (origin.node for origin in classes.annotated(tracer, holder))
    name = str(method.path[-1].key)
    return next((cls for cls in declared if classes.members(tracer, cls, name)), None)
