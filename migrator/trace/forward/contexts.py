"""How a value is used at a place that does not pass it on."""

import re

from migrator.syntax.literals import STRINGS, argument_at, comparison, is_none, string
from migrator.syntax.scopes import variable
from migrator.syntax.tree import Kind, Module, Node, Op
from migrator.trace.library.rows import library_name, row_of, shows
from migrator.trace.tracer import Tracer
from migrator.trace.uses import UseKind

_PAST_OUTPUT = re.compile(r"_{1,3}|_\d+|Out")
_TEXT = (*STRINGS, Kind.FORMATTED_STRING_EXPRESSION, Kind.BINARY_OPERATION, Kind.TUPLE)


def use_in_context(tracer: Tracer, node: Node) -> UseKind | None:
    """None where the value is dropped."""
    parent = node.parent
    if node.field in ("test", "guard") or parent.operator in (Op.NOT, Op.AND):
        return UseKind.TESTED
    if _ends_up_shown(tracer, node):
        return UseKind.SHOWN
    match parent.kind:
        case Kind.EXPR if _is_displayed(parent):
            return UseKind.ESCAPED if _reads_past_outputs(node.module) else UseKind.SHOWN
        case Kind.EXPR:
            return None
        case Kind.ATTRIBUTE:
            return UseKind.ATTRIBUTE
        case Kind.CALL:
            return UseKind.CALLED
        case Kind.COMPARISON:
            other = comparison(node)
            return UseKind.NONE_TESTED if other and is_none(other[1]) else UseKind.COMPARED
        case Kind.ARG if parent.parent.kind is Kind.CLASS_DEF:
            return UseKind.INHERITED
        case Kind.ARG:
            return _use_as_argument(tracer, node, parent.parent)
        case Kind.DECORATOR:
            return UseKind.RETURNED
    return None if node.is_under("annotation", "returns", "type") else UseKind.ESCAPED


def _use_as_argument(tracer: Tracer, node: Node, call: Node) -> UseKind:
    is_lookup = library_name(tracer, call) in ("getattr", "hasattr")
    if is_lookup and argument_at(call, 0) is node and string(argument_at(call, 1)):
        return UseKind.ATTRIBUTE
    looks = row_of(tracer, call).looks
    return looks if looks and looks is not UseKind.SHOWN else UseKind.PASSED


def _ends_up_shown(tracer: Tracer, node: Node) -> bool:
    """Whether it goes, as it is or as text, straight to a screen, a log or an error message."""
    while True:
        parent = node.parent
        if parent.kind in _TEXT:
            node = parent
        elif parent.kind is not Kind.ARG or parent.parent.kind is not Kind.CALL:
            return node.is_in(Kind.ASSERT, "msg")
        elif row_of(tracer, call := parent.parent).is_text:
            node = call
        else:
            is_raised = call.is_in(Kind.RAISE, "exc") and library_name(tracer, call).isalpha()
            return is_raised or shows(tracer, call)


def _is_displayed(statement: Node) -> bool:
    source = statement.module.source
    if not source.displays or statement.parent.kind is not Kind.MODULE:
        return False
    after = statement.module.text[statement.end : source.block(statement.start)[1]]
    return all(not line.strip() or line.strip().startswith("#") for line in after.split("\n"))


def _reads_past_outputs(notebook: Module) -> bool:
    """IPython keeps what cells display in `_`, `_7` and `Out`."""
    spelled = (nodes for name, nodes in notebook.names.items() if _PAST_OUTPUT.fullmatch(name))
    return any(node in variable(node).reads for nodes in spelled for node in nodes)
