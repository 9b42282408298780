"""What an attribute holds, and who reads it. All instances of a class share one view of each."""

import sys
from collections.abc import Iterator

from migrator.source.paths import is_test_file
from migrator.syntax.literals import constant, is_none
from migrator.syntax.scopes import frame_of
from migrator.syntax.tree import Kind, Node
from migrator.trace.memo import query
from migrator.trace.origins import CLASSES, Origin, OriginKind, Origins, union, unknown, unreadable
from migrator.trace.shared import (
    calls,
    classes,
    decorators,
    holders,
    instances,
    modules,
    names,
    records,
    reflection,
)
from migrator.trace.shared.classes import OBJECTS
from migrator.trace.steps import ANY_CLASS, Classes, Step, StepKind, entry
from migrator.trace.tracer import Tracer
from migrator.trace.uses import Site, Use, UseKind

# These start with no attribute that holds a client.
_EMPTY = ("streamlit.session_state", "flask.g", "quart.g", "threading.local")
_MAX_DOTS = 8
_INTERCEPTORS = ("__getattribute__", "__setattr__")
CALL = Step(StepKind.ATTRIBUTE, "__call__")


def attribute(tracer: Tracer, value: Origin, name: str) -> Origins:
    if value.kind is OriginKind.IMPORTED:
        is_deep = value.name.count(".") > _MAX_DOTS
        return unknown(value.node) if is_deep else (value._replace(name=f"{value.name}.{name}"),)
    if value.kind is OriginKind.MODULE:
        return modules.module_member(tracer, value.node, value.file, name)
    if value.kind in OBJECTS and name == "__class__" and value.kind not in CLASSES:
        return (classes.class_of(value),)
    if value.kind in OBJECTS:
        return _object_attribute(tracer, value, name)
    if name == "value" and value.is_built and _is_enum_literal(value.node):
        return (value,)
    return () if is_none(value.node) else unknown(value.node)


def _is_enum_literal(node: Node) -> bool:
    """Such a literal stands for its member too."""
    owner = classes.owner_of(node) if isinstance(constant(node), str | int) else None
    return owner is not None and any(b["value"].name.endswith("Enum") for b in owner.all("bases"))


def members_of(tracer: Tracer, value: Origin, name: str) -> dict[Node, Classes]:
    """The bindings in class bodies that `value.name` may find, each with the classes that do."""
    found: dict[Node, Classes] = {}
    after = value.node if value.kind is OriginKind.SUPER else None
    for cls in classes.possible_classes(tracer, value):
        for member in classes.members(tracer, cls, name, after):
            found[member] = found.get(member, ANY_CLASS) | {cls}
    return found


@query()
def _object_attribute(tracer: Tracer, value: Origin, name: str) -> Origins:
    members = members_of(tracer, value, name)
    found = [_member_value(tracer, value, *each) for each in members.items()]
    if members and all(m.kind is Kind.FUNCTION_DEF and not classes.is_property(m) for m in members):
        return union([*found, _replacements(tracer, value, name)])
    if any(map(classes.is_setter, members)):  # what is written goes to the setter
        return union(found)
    found += [records.field_value(tracer, value, name), reflection.written(tracer, value, name)]
    is_known = bool(members) or any(found)
    for site in holders.writes(tracer, value, name):
        found.append(written_at(tracer, site))
        is_known = is_known or (isinstance(site, Site) and site.is_sure)
    if not is_known:
        found.append(_inherited(tracer, value, name))
    for interceptor in _INTERCEPTORS:
        found += map(unknown, members_of(tracer, value, interceptor))
    found += map(unknown, instances.rewriters(tracer, value))
    objects = (origin for origin in union(found) if origin.kind is OriginKind.INSTANCE)
    descriptors = {origin for origin in objects if members_of(tracer, origin, "__get__")}
    return union(unknown(o.node) if o in descriptors else (o,) for o in union(found))


def written_at(tracer: Tracer, site: Site | Use) -> Origins:
    if isinstance(site, Use):
        return unreadable(site.node, site.note)
    return names.bound_value(tracer, site.node, site.classes)


def _replacements(tracer: Tracer, value: Origin, name: str) -> Origins:
    """What the program puts in a method's place. What a test puts there is a double."""
    sure = (s for s in holders.writes(tracer, value, name) if isinstance(s, Site) and s.is_sure)
    return union(written_at(tracer, s) for s in sure if not is_test_file(s.node.module.path))


def _inherited(tracer: Tracer, value: Origin, name: str) -> Origins:
    outside = classes.foreign_bases(tracer, value.node)
    if len(outside) == 1 and outside[0].kind is OriginKind.IMPORTED:
        return (Origin(OriginKind.UNKNOWN, value.node, f"{outside[0].name}.{name}"),)
    return unknown(value.node)


def _member_value(tracer: Tracer, value: Origin, member: Node, finders: Classes) -> Origins:
    if member.kind is not Kind.FUNCTION_DEF:
        return names.bound_value(tracer, member, ANY_CLASS)
    if classes.is_decorated(member, "setter", "deleter"):
        return ()
    rest = () if decorators.wrapping(tracer, member).is_understood else unknown(member)
    if classes.is_property(member):
        return calls.returned(tracer, member, classes.narrowed(tracer, member, finders)) + rest
    if classes.takes_self(member) and (value.kind not in CLASSES or classes.takes_class(member)):
        return (Origin(OriginKind.METHOD, member, classes=finders), *rest)
    return (Origin(OriginKind.FUNCTION, member), *rest)


def setter_value(tracer: Tracer, setter: Node) -> Origins:
    """What is assigned to a property."""
    value = Origin(OriginKind.SOME_INSTANCE, setter.parent)
    sites = holders.writes(tracer, value, setter.name)
    found = [written_at(tracer, site) for site in sites]
    return union([*found, reflection.written(tracer, value, setter.name)])


@query()
def readers(tracer: Tracer, value: Origin, name: str) -> tuple[Site | Use, ...]:
    """The reads that may see what was stored in this attribute of this value."""
    found = [*holders.reads(tracer, value, name), *holders.named_reads(tracer, value, name)]
    if not name.startswith("_") and _is_exported(tracer, value.node):
        found.append(Use(UseKind.UNSEEN, value.node, note=f"`{value.node.name}` is exported"))
    return tuple(found)


@query(empty=False)
def _is_exported(tracer: Tracer, cls: Node) -> bool:
    return any(use.how is UseKind.UNSEEN for use in tracer.uses_outside_objects(cls))


def setters(tracer: Tracer, value: Origin, name: str) -> Iterator[Site | Use]:
    """The code that an assignment to this attribute runs: a setter's parameter, or worse."""
    for member, finders in members_of(tracer, value, name).items():
        if classes.is_setter(member):
            inside = classes.narrowed(tracer, member, finders)
            yield from (Site(param, True, inside) for param in member.all("params")[1:])
    for member in members_of(tracer, value, "__setattr__"):
        yield Use(UseKind.ESCAPED, member, note="`__setattr__` takes it")


def is_foreign_holder(tracer: Tracer, origin: Origin) -> bool:
    """An object of another package on which a project keeps things, such as `app.state`."""
    if origin.name in _EMPTY:
        return not origin.path
    if not holders.is_constructed(origin) or not tracer.hints.holds_attributes(origin):
        return False
    if origin.name.partition(".")[0] in sys.stdlib_module_names:
        return origin.name == holders.NAMESPACE and not origin.path
    return origin.path in ((), (Step(StepKind.ATTRIBUTE, "state"),))


@query()
def foreign_attribute(tracer: Tracer, holder: Origin, name: str) -> Origins:
    """What the project stores there. The object's own value stays possible unless ruled out."""
    sites = list(holders.writes(tracer, holder, name))
    found = [written_at(tracer, site) for site in sites]
    if holder.name == holders.NAMESPACE:
        found.append(_given(tracer, holder.node, name))
    own = tracer.select((holder,), Step(StepKind.ATTRIBUTE, name))
    if not any(found):
        return own
    stored = union([*found, reflection.written(tracer, holder, name)])
    if holder.name == holders.NAMESPACE:
        return stored
    is_replaced = holder.name in _EMPTY or any(
        isinstance(site, Site) and _always_runs(site.node) for site in sites
    )
    values = [origin for origin in stored if not is_none(origin.node)]
    is_client = bool(values) and all(map(tracer.hints.is_client, values))
    return stored if is_client and is_replaced else union([stored, own])


def _given(tracer: Tracer, call: Node, name: str) -> Origins:
    found: list[Origins] = []
    for argument in call.all("args"):
        if argument.name == name:
            found.append(tracer.origins(argument["value"]))
        elif not argument.name:
            found.append(tracer.select(tracer.origins(argument["value"]), entry(name)))
    return union(found)


def _always_runs(target: Node) -> bool:
    frame = frame_of(target)
    around = (node for node in target.statement.ancestors() if node is not frame)
    return all(node.kind is Kind.WITH for node in around if frame.contains(node))
