"""Attributes that are written without being spelled: `setattr` and `__dict__`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from migrator.trace.kinds import Kind
from migrator.trace.literals import arguments, call_of, method_name, string
from migrator.trace.scopes import is_target, sole_binding
from migrator.trace.syntax import Node
from migrator.trace.values import Origins, Step, StepKind, unknown

if TYPE_CHECKING:
    from migrator.trace.tracer import Tracer


def reflective_writes(tracer: Tracer, cls: Node, name: str) -> Iterator[Origins]:
    """What the class's own file may put in this attribute."""
    module = cls.module
    for call in filter(None, map(call_of, module.named("setattr"))):
        values = arguments(call)
        if len(values) == 3 and string(values[1]) == name:
            yield tracer.origins(values[2])
        elif len(values) == 3 and string(values[1]) is None and _is_own(values[0], cls):
            mapping = _iterated_mapping(values[1])
            yield _entry(tracer, mapping, name) if mapping else unknown(call)
    for fields in (node for node in module.dotted("__dict__") if _is_own(node["value"], cls)):
        parent = fields.parent
        if is_target(fields) or (parent.kind is Kind.SUBSCRIPT and is_target(parent)):
            yield unknown(fields)
        elif parent.name == "update" and (update := call_of(parent)):
            for argument in update.all("args"):
                if argument.name == name:
                    yield tracer.origins(argument["value"])
                elif not argument.name:
                    yield _entry(tracer, argument["value"], name)


def _is_own(owner: Node, cls: Node) -> bool:
    return owner.name == "self" and cls.contains(owner)


def _entry(tracer: Tracer, mapping: Node, name: str) -> Origins:
    return tracer.select(tracer.origins(mapping), Step(StepKind.ENTRY, name))


def _iterated_mapping(key: Node) -> Node | None:
    """`options`, for the key of `for key, value in options.items()`."""
    binding = sole_binding(key) if key.kind is Kind.NAME else None
    items = binding.parent.parent.get("iter") if binding else None
    is_items = items is not None and items.kind is Kind.CALL and method_name(items) == "items"
    return items["func"]["value"] if items and is_items else None
