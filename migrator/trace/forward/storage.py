"""The forward query through assignments: to variables, attributes and containers."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from migrator.syntax.literals import is_none
from migrator.syntax.scopes import Variable, is_target, variable, variable_in
from migrator.syntax.tree import Kind, Node
from migrator.trace.origins import Origin, OriginKind
from migrator.trace.shared import (
    attributes,
    classes,
    decorators,
    holders,
    instances,
    modules,
    names,
    records,
    reflection,
)
from migrator.trace.shared.edges import stored_step, subscript_step
from migrator.trace.steps import ELEMENT, Path, Step, StepKind, entry
from migrator.trace.uses import UNPACKING, Site, Use, UseKind

if TYPE_CHECKING:
    from migrator.trace.forward.search import Walk


def spread(walk: Walk, readers: Iterable[Node | Site | Use], path: Path) -> None:
    for reader in readers:
        if isinstance(reader, Use):
            walk.report(reader.how, reader.node, path, reader.note)
        elif isinstance(reader, Site):
            walk.reach(reader.node, path, reader.classes)
        else:
            walk.reach(reader, path)


def store(walk: Walk, target: Node, path: Path) -> None:
    if target.is_in(Kind.ANN_ASSIGN, "target"):
        walk.report(UseKind.ANNOTATED, target.parent["annotation"], path)
    match target.kind:
        case Kind.NAME:
            bind(walk, target, path)
        case Kind.TUPLE | Kind.LIST:
            unpack(walk, target, path, target.kids)
        case Kind.SUBSCRIPT if subscript_step(target) is None:
            insert(walk, target["value"], path)
        case Kind.SUBSCRIPT:
            insert(walk, target["value"], (stored_step(target), *path))
        case _ if walk.enters_objects:
            for owner in walk.tracer.origins(target["value"], walk.classes):
                _store_on(walk, owner, target, path)


def unpack(walk: Walk, node: Node, path: Path, targets: list[Node]) -> None:
    if not path or path[0].via is StepKind.ENTRY:
        walk.report(UseKind.ITERATED, node, path)
        return
    for target in targets:
        position = names.unpacking_step(target).key if target.field == "elements" else None
        if target.kind is Kind.STARRED_ELEMENT:
            store(walk, target["value"], (ELEMENT, *path[1:]))
        elif position is None or path[0].key in (None, position):
            store(walk, target, path[1:])


def enter_block(walk: Walk, manager: Node, target: Node, path: Path) -> None:
    """`with` gives its target what a generator yields, or else the manager."""
    origins = walk.tracer.origins(manager)
    if path and any(map(names.is_generated_manager, origins)):
        store(walk, target, path[1:])
    if not all(map(names.is_generated_manager, origins)):
        store(walk, target, path)


def insert(walk: Walk, container: Node, path: Path) -> None:
    """Go on from everything that the container may be."""
    for origin in walk.tracer.origins(container, walk.classes):
        if not origin.is_built or origin.path:
            walk.report(UseKind.ESCAPED, container, path, "it is put in a container from elsewhere")
        elif origin.node.kind is not Kind.NAME:
            walk.join(origin, path, container)


def bind(walk: Walk, binding: Node, path: Path) -> None:
    found = variable(binding)
    if binding.kind is Kind.PARAM:
        _show_to_wrappers(walk, binding, path)
        if annotation := binding.get("annotation"):
            walk.report(UseKind.ANNOTATED, annotation, path)
    as_a_value = walk.follows_class and not walk.enters_objects and not path
    for reader in names.readers(walk.tracer, binding, as_a_value):
        if isinstance(reader, Use):
            spread(walk, [reader], path)
        else:
            walk.reach(reader, path, classes.within(found.scope, reader, walk.classes))
    is_entered = walk.enters_objects or binding.kind is Kind.CLASS_DEF
    if found.is_global:
        _reflect(walk, reflection.module_holder(binding.module), found.name, path)
    elif is_entered and (owner := classes.owner_of(binding)):
        store_attribute(walk, Origin(OriginKind.SOME_INSTANCE, owner), binding.name, path, binding)


def _show_to_wrappers(walk: Walk, param: Node, path: Path) -> None:
    """The wrappers of a function see its arguments too."""
    for read in decorators.wrapping(walk.tracer, param.parent).argument_reads:
        star = variable(read).bindings[0].star
        if star == param.star and (star or read.name == param.name):
            walk.reach(read, path)
        elif star and not param.star:
            walk.reach(read, (ELEMENT if star == "*" else entry(param.name), *path))


def _store_on(walk: Walk, owner: Origin, target: Node, path: Path) -> None:
    tracer = walk.tracer
    if owner.kind in classes.OBJECTS:
        spread(walk, attributes.setters(tracer, owner, target.name), path)
        store_attribute(walk, owner, target.name, path)
    elif found := _global_of(walk, owner, target.name):
        spread(walk, [*found.reads, *modules.readers(tracer, found, target)], path)
    elif not is_none(owner.node):
        walk.report(UseKind.ESCAPED, target, path, "it is stored on an object from elsewhere")
        if attributes.is_foreign_holder(tracer, owner):
            spread(walk, holders.reads(tracer, owner, target.name), path)


def _global_of(walk: Walk, owner: Origin, name: str) -> Variable | None:
    index = walk.tracer.index
    file = index.file_of(owner.file) if owner.kind is OriginKind.MODULE else None
    module = walk.tracer.module(file) if file else None
    return variable_in(module.root, name) if module else None


def store_attribute(
    walk: Walk, owner: Origin, name: str, path: Path, member: Node | None = None
) -> None:
    """Go on to all that reads this attribute, by its name or with the rest of the object."""
    tracer = walk.tracer
    spread(walk, attributes.readers(tracer, owner, name), path)
    _reflect(walk, owner, name, path)
    if member and member.kind is not Kind.NAME:
        return
    inside = (Step(StepKind.ATTRIBUTE, name), *path)
    for cls in classes.sharing_classes(tracer, owner):
        record = records.record_of(tracer, cls)
        if record.is_understood and name in record.names:
            _dump_field(walk, cls, record.names.index(name), inside)
        elif name in record.names:
            note = f"`{cls.name}` may be read or changed whole"
            walk.report(UseKind.ESCAPED, record.fields[record.names.index(name)], path, note)
    if member is None:
        spread(walk, instances.dumps(tracer, owner), inside)


def _dump_field(walk: Walk, cls: Node, position: int, inside: Path) -> None:
    for use in records.field_dumps(walk.tracer, cls):
        element = (Step(StepKind.ELEMENT, position), *inside[1:])
        if use.path or use.how not in UNPACKING:
            walk.report(use.how, use.node, use.path + inside, use.note)
        elif is_target(use.node):
            store(walk, use.node, element)
        else:
            walk.reach(use.node, element)


def _reflect(walk: Walk, holder: Origin, name: str, path: Path) -> None:
    is_code = walk.follows_function or walk.follows_class
    for node, inside in reflection.readers(walk.tracer, holder, name, is_code):
        walk.reach(node, inside + path)
