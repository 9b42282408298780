"""What a container gains or surely loses after it is built. An unlisted use may put in anything."""

from collections import OrderedDict, deque
from collections.abc import Iterator

from migrator.syntax.literals import STRINGS, argument_at, call_of, comparison, string
from migrator.syntax.reaching import always_runs
from migrator.syntax.scopes import frame_of, is_target, variable
from migrator.syntax.tree import Kind, Node, Op
from migrator.trace.forward import search
from migrator.trace.library.rows import insertions, method_row, row_named, row_of
from migrator.trace.memo import query
from migrator.trace.origins import CODE, Origin, OriginKind, unknown, unreadable
from migrator.trace.shared import calls, names
from migrator.trace.shared.classes import is_decorated
from migrator.trace.shared.edges import stored_step
from migrator.trace.steps import COPY, ELEMENT, Edge, Path
from migrator.trace.tracer import Tracer
from migrator.trace.uses import READING, Use, UseKind

_METHODS = frozenset(name for kind in (list, set, deque, OrderedDict) for name in dir(kind))
_ROUTES = ("route", "get", "post", "put", "patch", "delete", "api_route")


@query()
def changes(tracer: Tracer, container: Node, path: Path = ()) -> tuple[Edge | Origin, ...]:
    """The edges that add to a container, or to its part. An origin is an unknown change."""
    if not tracer.follows_changes:
        return unknown(container)
    found: list[Edge | Origin] = []
    searched = search.uses_to_shared(tracer, container, path)
    for use in searched.uses:
        added = () if use.path else tuple(_added_by(use))
        if use.how is UseKind.UNREADABLE:
            found += unreadable(use.node, use.note)
        elif not added and not leaves_unchanged(tracer, use):
            found.append(Origin(OriginKind.UNKNOWN, use.node).by_way_of(use.trail))
        found += added
    for holder in searched.shared:
        found += changes(tracer, *holder)
    return tuple(dict.fromkeys(found))


def _added_by(use: Use) -> Iterator[Edge | Origin]:
    parent = use.node.parent
    if use.how is UseKind.ATTRIBUTE and (call := call_of(parent)):
        yield from insertions(method_row(call), call)
    elif use.how in (UseKind.SUBSCRIPTED, UseKind.SLICED) and is_target(parent):
        if source := names.assigned(parent):
            taken = (ELEMENT,) if use.how is UseKind.SLICED else ()
            yield Edge(source.source, source.taken + taken, (stored_step(parent),))
        elif parent.statement.kind is not Kind.DEL:
            yield Origin(OriginKind.UNKNOWN, parent)
    elif use.how is UseKind.COPIED and use.node.is_in(Kind.AUG_ASSIGN, "target"):
        yield Edge(parent["value"], (COPY,), (COPY,))


def leaves_unchanged(tracer: Tracer, use: Use) -> bool:
    """Whether a use of a container, or of what holds it, adds nothing that is out of sight."""
    parent = use.node.parent
    match use.how:
        case UseKind.ATTRIBUTE:
            return _is_modelled_method(use)
        case UseKind.PASSED if parent.star and not use.path:  # the callee gets a copy
            return True
        case UseKind.PASSED:
            return parent.kind is Kind.ARG and _only_reads(tracer, parent.parent)
        case UseKind.SHOWN:  # an error keeps its arguments, for whoever catches it
            return not (parent.kind is Kind.ARG and parent.parent.is_in(Kind.RAISE, "exc"))
        case UseKind.RETURNED:  # a web framework sends it away
            return is_decorated(use.node, *_ROUTES)
        case UseKind.ESCAPED:
            is_formatted = parent.operator is Op.MODULO and parent.kids[0].kind in STRINGS
            return is_formatted or parent.kind is Kind.FORMATTED_STRING_EXPRESSION
    return use.how in (*READING, UseKind.UNSEEN)


def _is_modelled_method(use: Use) -> bool:
    read = use.node.parent
    is_spelled = read.kind is Kind.ATTRIBUTE
    name = read.name if is_spelled else string(argument_at(read.parent, 1))
    if name not in _METHODS or not (is_spelled or read.parent.callee == "getattr"):
        return True
    if call := call_of(read):
        return method_row(call).is_known
    row = row_named(f".{name}")  # taken as a value, so its arguments and result are out of sight
    return name == "__class__" or (row is not None and not row.inserts and not use.path)


def _only_reads(tracer: Tracer, call: Node) -> bool:
    if tracer.hints.is_opaque(call) or row_of(tracer, call).looks:
        return True
    function = calls.callee_and_arguments(tracer, call)[0]
    callees = (invocation.callee for invocation in calls.invocations(tracer, call))
    outside = [callee for callee in callees if callee.kind not in CODE]
    return bool(outside) and all(_is_reader(tracer, callee, function) for callee in outside)


def _is_reader(tracer: Tracer, callee: Origin, function: Node) -> bool:
    row = row_named(callee.name) if callee.kind is OriginKind.IMPORTED else None
    is_reader = row is not None and row.looks is not None and row.most_arguments is None
    return is_reader or tracer.hints.only_reads(tracer, callee, function)


def removed_keys(read: Node) -> frozenset[object]:
    """Those that `name.pop(key)` or `del name[key]` takes out on every way to this read."""
    found = variable(read)
    if len(found.bindings_at(read)) != 1:
        return frozenset()
    return frozenset(
        key
        for other in found.reads
        if other.start < read.start and (key := _key_removed_by(other))
        if found.bindings_at(other) == found.bindings_at(read) and _precedes(other, key, read)
    )


def _key_removed_by(name: Node) -> str | None:
    parent = name.parent
    if parent.kind is Kind.ATTRIBUTE and parent.name == "pop" and (call := call_of(parent)):
        return string(argument_at(call, 0))
    is_deleted = name.is_in(Kind.SUBSCRIPT, "value") and name.statement.kind is Kind.DEL
    return string(parent["slice"]) if is_deleted and is_target(parent) else None


def _precedes(removal: Node, key: str, read: Node) -> bool:
    statement = removal.statement
    if frame_of(removal) is not frame_of(read) or not always_runs(removal, statement):
        return False
    if statement.is_in(Kind.IF, "body") and _tests_for(statement.parent["test"], key, removal):
        statement = statement.parent if statement.parent.field == "body" else statement
    blocks = {node.parent for node in (read, *read.ancestors()) if node.field == "body"}
    return statement.field == "body" and statement.parent in blocks


def _tests_for(test: Node, key: str, name: Node) -> bool:
    """`if "key" in name:` skips the removal only where there is nothing to remove."""
    operator, other = comparison(test.kids[0]) or (None, test) if test.kids else (None, test)
    is_same = other.kind is Kind.NAME and other.name == name.name
    return operator is Op.IN and is_same and string(test.kids[0]) == key
