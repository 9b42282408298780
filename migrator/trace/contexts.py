"""How a value is used at a place that does not pass it on."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

import libcst as cst

from migrator.trace.library import library_name, shows
from migrator.trace.literals import argument_at, comparison, is_none, string
from migrator.trace.scopes import variable
from migrator.trace.syntax import Module, Node
from migrator.trace.values import How

if TYPE_CHECKING:
    from migrator.trace.tracer import Tracer

_OBSERVERS = {
    "len": How.COUNTED,
    "bool": How.TESTED,
    "isinstance": How.TYPE_TESTED,
    "issubclass": How.TYPE_TESTED,
    "type": How.TYPE_TESTED,
    "callable": How.TESTED,
    "super": How.TESTED,
}
_PAST_OUTPUT = re.compile(r"_{1,3}|_\d+|Out")
_FORMATTERS = ("str", "repr", "json.dumps", "pprint.pformat", ".format", "type")
_TEXT = (
    cst.FormattedString,
    cst.FormattedStringExpression,
    cst.ConcatenatedString,
    cst.BinaryOperation,
    cst.Tuple,
)


def use_in_context(tracer: Tracer, node: Node) -> How | None:
    """None where the value is dropped."""
    parent = node.parent
    if node.field in ("test", "guard") or parent.operator in (cst.Not, cst.And):
        return How.TESTED
    if _ends_up_shown(tracer, node):
        return How.SHOWN
    match parent.kind:
        case cst.Expr if _is_displayed(parent):
            return How.ESCAPED if _reads_past_outputs(node.module) else How.SHOWN
        case cst.Expr:
            return None
        case cst.Attribute:
            return How.ATTRIBUTE
        case cst.Call:
            return How.CALLED
        case cst.Comparison:
            other = comparison(node)
            return How.NONE_TESTED if other and is_none(other[1]) else How.COMPARED
        case cst.Arg if parent.parent.kind is cst.ClassDef:
            return How.INHERITED
        case cst.Arg:
            return _use_as_argument(tracer, node, parent.parent)
        case cst.Decorator:
            return How.RETURNED
    return None if _is_annotation(node) else How.ESCAPED


def _is_annotation(node: Node) -> bool:
    fields = (part.field for part in (node, *node.ancestors()))
    return any(field in ("annotation", "returns", "type") for field in fields)


def _use_as_argument(tracer: Tracer, node: Node, call: Node) -> How:
    name = library_name(tracer, call)
    if (
        name in ("getattr", "hasattr")
        and argument_at(call, 0) is node
        and string(argument_at(call, 1))
    ):
        return How.ATTRIBUTE
    return _OBSERVERS.get(name, How.PASSED)


def _ends_up_shown(tracer: Tracer, node: Node) -> bool:
    """Whether it goes, as it is or as text, straight to a screen, a log or an error message."""
    while True:
        parent = node.parent
        if parent.kind in _TEXT:
            node = parent
        elif parent.kind is not cst.Arg or parent.parent.kind is not cst.Call:
            return node.is_in(cst.Assert, "msg")
        elif library_name(tracer, call := parent.parent) in _FORMATTERS:
            node = call
        else:
            is_builtin_error = call.is_in(cst.Raise, "exc") and library_name(tracer, call).isalpha()
            return is_builtin_error or shows(tracer, call)


def _is_displayed(statement: Node) -> bool:
    source = statement.module.source
    if not source.displays or statement.parent.kind is not cst.Module:
        return False
    after = statement.module.text[statement.outer_end : source.block(statement.start)[1]]
    return all(not line.strip() or line.strip().startswith("#") for line in after.split("\n"))


def _reads_past_outputs(notebook: Module) -> bool:
    """IPython keeps what cells display in `_`, `_7` and `Out`."""
    spelled = (nodes for name, nodes in notebook.names.items() if _PAST_OUTPUT.fullmatch(name))
    return any(node in variable(node).reads for nodes in spelled for node in nodes)
