"""The forward query through calls: into a callee's parameters, and back out to its callers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from migrator.syntax.tree import FUNCTIONS, Kind, Node
from migrator.trace.forward import storage
from migrator.trace.library.rows import callback_of, insertions, method_row, row_of
from migrator.trace.origins import CODE, Origin, OriginKind
from migrator.trace.shared import calls, classes, decorators, injection, records
from migrator.trace.shared.edges import follow, yielded
from migrator.trace.steps import ANY_CLASS, Path
from migrator.trace.uses import Use, UseKind

if TYPE_CHECKING:
    from migrator.trace.forward.search import Walk


def pass_on(walk: Walk, argument: Node, path: Path, is_carried: bool) -> None:
    """`is_carried` says that the call's result holds the value. A row may do more with it."""
    call, value = argument.parent, argument["value"]
    callback = callback_of(walk.tracer, call)
    if callback and value is callback.function:
        if callback.is_deferred:
            walk.reach(call, path)
        else:
            walk.report(UseKind.CALLED, value, path)
    elif callback and any(each.value is value for each in callback.given):
        _enter(walk, call, value, path)
    elif _insert(walk, call, value, path) or is_carried:
        return
    elif callback:
        walk.observe(value, path)
    else:
        _enter(walk, call, value, path)


def lend(walk: Walk, call: Node, receiver: Node, path: Path) -> None:
    """A method such as `sort` hands what its receiver holds to a callback."""
    callback = callback_of(walk.tracer, call) if method_row(call).calls else None
    if callback and any(each.value is receiver for each in callback.given):
        _enter(walk, call, receiver, path)


def _insert(walk: Walk, call: Node, value: Node, path: Path) -> bool:
    inserted = [e for e in insertions(row_of(walk.tracer, call), call) if e.source is value]
    for edge in inserted:
        if (moved := follow(edge, path)) is not None:
            storage.insert(walk, call.receiver, moved)
        elif not path:
            walk.report(UseKind.COPIED, value, path)
            if walk.copies:
                storage.insert(walk, call.receiver, path)
    return bool(inserted)


def _enter(walk: Walk, call: Node, value: Node, path: Path) -> None:
    is_named = not walk.enters_objects and call["func"].kind is Kind.NAME
    kinds = {origin.kind for origin in walk.tracer.origins(call["func"])} if is_named else ()
    if not walk.enters_objects and OriginKind.FUNCTION not in kinds:
        walk.report(UseKind.ESCAPED, value, path)
        return
    for invocation in calls.invocations(walk.tracer, call):
        callee = invocation.callee
        if callee.kind is OriginKind.UNREADABLE:
            walk.report(UseKind.UNREADABLE, value, path, callee.file)
        elif callee.kind is OriginKind.CLASS:
            _fill_fields(walk, invocation, value, path)
        elif callee.kind not in CODE:
            _hand_out(walk, value, path)
        elif (inside := calls.entering(walk.tracer, invocation, walk.classes)) is not None:
            for param, edge in invocation.bound:
                if edge.source is value and not walk.cross(edge, param, path, inside) and not path:
                    walk.read_through(edge, param, path)


def _hand_out(walk: Walk, value: Node, path: Path) -> None:
    if value.parent.kind is Kind.ARG:
        walk.observe(value, path)
    else:
        walk.report(UseKind.ESCAPED, value, path)


def _fill_fields(walk: Walk, invocation: calls.Invocation, value: Node, path: Path) -> None:
    cls = invocation.callee.node
    record = records.record_of(walk.tracer, cls)
    filled = [each for each in record.filled_by(invocation.given) if each[1].source is value]
    # All instances share a field's readers, so a function would get the arguments of every other.
    is_followed = bool(filled) and not walk.follows_function
    if not (is_followed and record.is_understood and all(n in record.names for n, _ in filled)):
        _hand_out(walk, value, path)
    for name, edge in filled if is_followed else ():
        if name in record.names and (moved := follow(edge, path)) is not None:
            declared = record.fields[record.names.index(name)]
            walk.report(UseKind.ANNOTATED, declared["annotation"], moved)
            if records.is_coerced(walk.tracer, record, declared) and not _is_instance(walk, value):
                _hand_out(walk, value, path)
            storage.store_attribute(walk, Origin(OriginKind.INSTANCE, cls), name, moved)
        elif not path:
            walk.read_through(edge, invocation.call, path)


def _is_instance(walk: Walk, value: Node) -> bool:
    return all(origin.kind in classes.OBJECTS for origin in walk.tracer.local_origins(value))


def leave(walk: Walk, function: Node, value: Node, path: Path) -> None:
    """Go on from what a function returns or yields."""
    tracer = walk.tracer
    if function.kind not in FUNCTIONS:
        return
    if annotation := function.get("returns"):
        walk.report(UseKind.ANNOTATED, annotation, path)
    storage.spread(walk, decorators.wrapping(tracer, function).result_reads, path)
    if injection.is_fixture(function):
        storage.spread(walk, injection.requests_of(tracer, function), _provided(function, path))
    elif classes.is_property(function) and decorators.wrapping(tracer, function).is_understood:
        owner = Origin(OriginKind.SOME_INSTANCE, function.parent, classes=walk.classes)
        storage.store_attribute(walk, owner, function.name, path, function)
    else:
        for caller in calls.callers(tracer, function):
            if isinstance(caller, Use):
                storage.spread(walk, [caller], path)
            else:
                _return_to(walk, caller, value, path)


def _provided(function: Node, path: Path) -> Path:
    return path[1:] if yielded(function) else path


def _return_to(walk: Walk, caller: calls.Invocation, value: Node, path: Path) -> None:
    function, callback = caller.callee.node, caller.callback
    inside = walk.classes if classes.takes_self(function) else ANY_CLASS
    outside = calls.leaving(walk.tracer, caller, inside)
    if outside is None:
        return
    if callback is None:
        walk.reach(caller.call, path, outside)
    elif callback.is_injected:
        walk.reach(caller.call, _provided(function, path))
    elif callback.gives is not None:
        walk.reach(caller.call, callback.gives + path, outside)
    elif callback.is_compared:
        walk.report(UseKind.COMPARED, value, path)
