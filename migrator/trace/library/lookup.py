"""Which library function a call runs, and what its row says about that call."""

from __future__ import annotations

from typing import TYPE_CHECKING

from migrator.syntax.literals import dotted_name, keyword, method_name
from migrator.syntax.scopes import variable
from migrator.syntax.tree import Kind, Node
from migrator.trace.library.effects import Callback, Row, keyword_edges, receiver_of
from migrator.trace.library.rows import row_named
from migrator.trace.memo import query
from migrator.trace.values import Edge, OriginKind, Origins, UseKind, unknown

if TYPE_CHECKING:
    from migrator.trace.tracer import Tracer

_NO_ROW = Row()
_TYPED_DICT = Row(keyword_edges, takes_stars=True)


def callee_origins(tracer: Tracer, function: Node) -> Origins:
    """A method that the project never defines needs no trace of its receiver."""
    name, root = function.name, function
    while root.kind is Kind.ATTRIBUTE:
        root = root["value"]
    if function.kind is Kind.ATTRIBUTE and name.islower() and name != "__class__":
        bindings = variable(root).bindings if root.kind is Kind.NAME else [root]
        is_imported = not bindings or any(node.kind is Kind.IMPORT_ALIAS for node in bindings)
        if not is_imported and not tracer.index.may_define(name, function.module.path):
            return unknown(function)
    return tracer.origins(function)


@query(empty="")
def library_name(tracer: Tracer, call: Node) -> str:
    """The dotted name of an imported callee, or `.method` for one that the project lacks."""
    if tracer.hints.is_opaque(call):
        return ""
    callees = callee_origins(tracer, call["func"])
    if callees and all(callee.kind is OriginKind.IMPORTED for callee in callees):
        names = {callee.name for callee in callees}
        return names.pop() if len(names) == 1 else ""
    if method_name(call) and all(callee.is_opaque for callee in callees):
        return f".{method_name(call)}"
    return ""


def _fitting(row: Row | None, call: Node) -> Row:
    if row is None:
        return _NO_ROW
    given = call.all("args")
    if row.most_arguments is not None and len(given) > row.most_arguments:
        return _NO_ROW
    return row if row.takes_stars or not any(argument.star for argument in given) else _NO_ROW


def row_of(tracer: Tracer, call: Node) -> Row:
    name = library_name(tracer, call)
    return _TYPED_DICT if tracer.hints.builds_dict(name) else _fitting(row_named(name), call)


def method_row(call: Node) -> Row:
    """The row of a method whose receiver is known to be a built-in container."""
    return _fitting(row_named(f".{method_name(call)}"), call)


def library_edges(tracer: Tracer, call: Node) -> tuple[Edge, ...]:
    passes = row_of(tracer, call).passes
    return tuple(passes(call)) if passes else ()


def insertions(row: Row, call: Node) -> tuple[Edge, ...]:
    return tuple(row.inserts(call)) if row.inserts else ()


def callback_of(tracer: Tracer, call: Node) -> Callback | None:
    calls = row_of(tracer, call).calls
    return calls(call) if calls else None


def receiver_edges(tracer: Tracer, call: Node) -> list[Edge]:
    """What a method passes on from its receiver. Only a container holds anything to take out."""
    passes = method_row(call).passes
    own = [edge for edge in passes(call) if edge.source is receiver_of(call)] if passes else []
    return own if all(edge.taken for edge in own) or library_name(tracer, call) else []


def shows(tracer: Tracer, call: Node) -> bool:
    """Whether the call only puts its arguments on a screen or in a log."""
    if row_of(tracer, call).looks is not UseKind.SHOWN:
        return False
    if stream := keyword(call, "file"):
        return dotted_name(stream) in ("sys.stdout", "sys.stderr")
    return call.parent.kind is Kind.EXPR or not library_name(tracer, call).startswith(".")
