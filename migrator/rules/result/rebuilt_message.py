"""`assistant_message(response)` makes a new object each time, where Chat had one."""

from __future__ import annotations

from collections.abc import Iterator

from migrator.rules.shared.attempt import Draft
from migrator.rules.shared.in_place import changes_list
from migrator.rules.shared.refusals import Refusal
from migrator.syntax.literals import comparison
from migrator.syntax.scopes import frame_of, is_target, sole_binding
from migrator.syntax.tree import COMPREHENSIONS, Kind, Module, Node, Op
from migrator.trace.shared.access import access_of
from migrator.trace.values import ELEMENT, Path, Use, UseKind

_LISTS = ("tool_calls", "annotations")
_OBJECTS = ("function", "function_call")
_FIELDS = ("content", "role", "refusal", "arguments", *_LISTS, *_OBJECTS)
_INSIDES = ("__dict__", "__setattr__", "__delattr__", "model_extra")
_REFLECTION = ("setattr", "delattr", "vars", "id", "__setattr__")


def check_identity(draft: Draft, rebuilt: list[Node], steps: list[Node]) -> None:
    """`steps` is each `.message` of the result, and `rebuilt` those that the converter replaces."""
    for step in rebuilt:
        if len(steps) == 1 and _runs_once(draft, step):
            continue
        if change := next(_changes(draft, step), None):
            message = "The reply is changed or told apart here, and is read from the result again."
            refusal = Refusal("unsupported-read", change, message, subject="edit", is_final=True)
            draft.hold(refusal)


def _runs_once(draft: Draft, step: Node) -> bool:
    """For each result."""
    call, source = draft.call.node, step
    while source is not call:
        if source.kind in (Kind.ATTRIBUTE, Kind.SUBSCRIPT, Kind.AWAIT):
            source = source.kids[0]
        elif source.kind is Kind.NAME and (binding := sole_binding(source)):
            value = binding.parent.get("value")
            if value is None or value.start >= source.start or value.contains(source):
                return False
            source = value
        else:
            return False
    loops = (n for n in step.ancestors() if n.kind in (Kind.FOR, Kind.WHILE, *COMPREHENSIONS))
    return frame_of(step) is frame_of(call) and all(loop.contains(call) for loop in loops)


def _changes(draft: Draft, value: Node, path: Path = (), depth: int = 3) -> Iterator[Node]:
    """Where the object, or one inside it, may be written to or compared by identity."""
    for use in draft.tracer.uses(value, path):
        if use.how is UseKind.ESCAPED:
            yield from _writes_by_name(use.node.module)
        if use.path:
            continue
        access = access_of(use.node)
        if _is_change(use):
            yield use.node
        elif access and depth and access.name in _OBJECTS:
            yield from _changes(draft, access.node, (), depth - 1)
        elif access and depth and access.name in _LISTS:
            yield from list_changes(draft, access.node)
            yield from _changes(draft, access.node, (ELEMENT,), depth - 1)


def _is_change(use: Use) -> bool:
    parent = use.node.parent
    if parent.kind is Kind.ARG and parent.parent.kind is Kind.CALL:
        return parent.parent["func"].name in _REFLECTION
    if use.how is UseKind.COMPARED:
        return (comparison(use.node) or (None,))[0] in (Op.IS, Op.IS_NOT)
    return parent.kind is Kind.ATTRIBUTE and (is_target(parent) or parent.name in _INSIDES)


def list_changes(draft: Draft, items: Node) -> Iterator[Node]:
    for use in draft.tracer.uses(items):
        is_extended = use.node.is_in(Kind.AUG_ASSIGN, "target")
        is_handed_out = use.how is UseKind.PASSED
        if changes_list(use) or (not use.path and (is_extended or is_handed_out)):
            yield use.node.parent


def _writes_by_name(module: Module) -> Iterator[Node]:
    fields = (node for name in _FIELDS for node in module.dotted(name))
    return (node for node in fields if is_target(node) and node["value"].name != "self")
