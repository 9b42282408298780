"""Attributes and methods. All instances of a class share one view of each attribute."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from migrator.trace import calls, names
from migrator.trace.decorators import is_decorated
from migrator.trace.kinds import Kind
from migrator.trace.literals import arguments, constant, keyword
from migrator.trace.memo import query
from migrator.trace.reflection import reflective_writes
from migrator.trace.scopes import is_target, scope_of, variable_in
from migrator.trace.syntax import Node
from migrator.trace.values import Origin, OriginKind, Origins, Use, UseKind, Uses, union, unknown

if TYPE_CHECKING:
    from migrator.trace.tracer import Tracer

OBJECTS = (OriginKind.CLASS, OriginKind.INSTANCE, OriginKind.SOME_INSTANCE)
# Outside the files of a class's family, `self` is an instance of some other class.
_READ = r"""(?<!\bself)\.\s*WORD\b|getattr\([^()]*["']WORD["']"""
_WRITTEN = r"(?<!\bself)\.\s*WORD\s*((:[^=\n]*|[,)][^=(\n]*|[+|*])?=(?!=)|in\b|:)"
_MAY_INHERIT = r"\bclass\s+\w+\s*[(\[][^:]*\bWORD\b|\bWORD\s+as\b|=\s*[\w.]*WORD\s*[\r\n#]"
_INERT_BASES = ("object", "abc.ABC", "typing.Generic", "typing.Protocol")


def owner_of(node: Node) -> Node | None:
    """The class whose body binds this function or name."""
    scope = scope_of(node)
    return scope if scope.kind is Kind.CLASS_DEF and node.kind is not Kind.LAMBDA else None


def takes_self(function: Node) -> bool:
    return bool(owner_of(function)) and not is_decorated(function, "staticmethod")


def is_property(function: Node) -> bool:
    return is_decorated(function, "property", "cached_property")


def receiver(function: Node) -> Origin | None:
    """What the first parameter of a method is."""
    owner = owner_of(function)
    if owner is None or not takes_self(function):
        return None
    return Origin(
        OriginKind.CLASS if is_decorated(function, "classmethod") else OriginKind.SOME_INSTANCE,
        owner,
        "sub",
    )


def annotated(tracer: Tracer, holder: Node) -> Origins:
    """An instance of the class that annotates a value with no visible source."""
    annotation = holder.get("annotation")
    if annotation is None or annotation.kind not in (Kind.NAME, Kind.ATTRIBUTE):
        return ()
    found = tracer.origins(annotation)
    if all(origin.kind is OriginKind.CLASS for origin in found):
        return tuple(Origin(OriginKind.SOME_INSTANCE, origin.node, "sub") for origin in found)
    return ()


def bases(tracer: Tracer, cls: Node) -> Origins:
    values = (base["value"] for base in cls.all("bases"))
    return union(tracer.origins(v["value"] if v.kind is Kind.SUBSCRIPT else v) for v in values)


@query()
def lineage(tracer: Tracer, cls: Node) -> tuple[Node, ...]:
    """The class and its ancestors in the project, nearest first."""
    parents = (base.node for base in bases(tracer, cls) if base.kind is OriginKind.CLASS)
    order = [cls, *(ancestor for parent in parents for ancestor in lineage(tracer, parent))]
    return tuple(reversed(dict.fromkeys(reversed(order))))


def foreign_bases(tracer: Tracer, cls: Node) -> Origins:
    inherited = union(bases(tracer, ancestor) for ancestor in lineage(tracer, cls))
    return tuple(
        b for b in inherited if b.kind is not OriginKind.CLASS and b.name not in _INERT_BASES
    )


@query()
def descendants(tracer: Tracer, cls: Node) -> tuple[Node, ...]:
    index, path = tracer.index, cls.module.path
    if not index.mentioning(cls.name, index.dependents(path), _MAY_INHERIT):
        return (cls,)
    inherited = (use.node for use in tracer.uses(cls) if use.how is UseKind.INHERITED)
    children = (child for node in inherited if (child := node.enclosing(Kind.CLASS_DEF)))
    return tuple(dict.fromkeys([cls, *(d for c in children for d in descendants(tracer, c))]))


def _possible_classes(tracer: Tracer, value: Origin) -> tuple[Node, ...]:
    return descendants(tracer, value.node) if value.name == "sub" else (value.node,)


def _family(tracer: Tracer, value: Origin) -> dict[Node, None]:
    possible = _possible_classes(tracer, value)
    return {ancestor: None for cls in possible for ancestor in lineage(tracer, cls)}


def _members(tracer: Tracer, value: Origin, name: str) -> list[Node]:
    """The bindings in class bodies that `value.name` may find."""
    found: list[Node] = []
    for cls in _possible_classes(tracer, value):
        ancestors = lineage(tracer, cls)[value.name == "super" :]
        nearest = next(filter(None, (variable_in(ancestor, name) for ancestor in ancestors)), None)
        found += nearest.bindings if nearest else []
    return list(dict.fromkeys(found))


def _sites(
    tracer: Tracer, value: Origin, name: str, written: bool
) -> Iterator[tuple[Node, bool] | Use]:
    """Each write or read of `x.name` where `x` may be this value, and whether that is sure."""
    index = tracer.index
    possible = set(_possible_classes(tracer, value))
    family = _family(tracer, value)
    homes = {cls.module.path for cls in family}
    paths = frozenset[str]().union(*map(index.neighbours, homes))
    others = index.mentioning(name, paths, _WRITTEN if written else _READ)
    for path in sorted(homes.union(others)):
        module = index.module(path)
        if module is None:
            if any(path in index.dependents(home) | index.dependencies(home) for home in homes):
                yield Use(UseKind.UNREADABLE, value.node, note=path)
            continue
        for site, owner in tracer.attribute_sites(module, name):
            if not (is_target(site) if written else _is_read(site)):
                continue
            owners = tracer.origins(owner)
            objects = (origin for origin in owners if origin.kind in OBJECTS)
            if any(o.node in (family if o.name == "sub" else possible) for o in objects):
                yield site, True
            elif any(map(_may_be_ours, owners)):
                yield site, False


def _may_be_ours(origin: Origin) -> bool:
    """What another package's class constructs is not an instance of one in the project."""
    is_constructed = origin.name.rpartition(".")[2][:1].isupper() and not origin.path
    return origin.is_opaque and not (origin.kind is OriginKind.RESULT and is_constructed)


def attribute(tracer: Tracer, value: Origin, name: str) -> Origins:
    if value.kind is OriginKind.IMPORTED:
        deep = value.name.count(".") > 8
        return unknown(value.node) if deep else (replace(value, name=f"{value.name}.{name}"),)
    if value.kind is OriginKind.MODULE:
        return names.module_member(tracer, value.node, value.name, name)
    if value.kind in OBJECTS:
        return _object_attribute(tracer, value, name)
    if name == "value" and value.kind is OriginKind.BUILT and _is_enum_literal(value.node):
        return (value,)
    return () if value.node.name == "None" else unknown(value.node)


def _is_enum_literal(node: Node) -> bool:
    """Such a literal stands for its member too."""
    owner = owner_of(node) if isinstance(constant(node), str | int) else None
    return owner is not None and any(base.text.endswith("Enum") for base in owner.all("bases"))


@query()
def _object_attribute(tracer: Tracer, value: Origin, name: str) -> Origins:
    members = _members(tracer, value, name)
    found = [_member_value(tracer, value, member) for member in members]
    if not any(member.kind is Kind.FUNCTION_DEF for member in members):
        found.append(_field_values(tracer, value, name))
        is_known = any(found)
        for site in _sites(tracer, value, name, written=True):
            if isinstance(site, Use):
                found.append((Origin(OriginKind.UNREADABLE, value.node, site.note),))
            else:
                found.append(names.bound_value(tracer, site[0]))
                is_known = is_known or site[1]
        for cls in _family(tracer, value):
            found += reflective_writes(tracer, cls, name)
        if not is_known:
            found.append(_inherited(tracer, value, name))
    return union(found)


def _inherited(tracer: Tracer, value: Origin, name: str) -> Origins:
    outside = foreign_bases(tracer, value.node)
    if len(outside) == 1 and outside[0].kind is OriginKind.IMPORTED:
        return (Origin(OriginKind.UNKNOWN, value.node, f"{outside[0].name}.{name}"),)
    return unknown(value.node)


def _member_value(tracer: Tracer, value: Origin, member: Node) -> Origins:
    found = names.bound_value(tracer, member)
    if member.kind is not Kind.FUNCTION_DEF:
        return found
    if is_property(member):
        return calls.returned(tracer, member)
    is_bound = takes_self(member) and (
        value.kind is not OriginKind.CLASS or is_decorated(member, "classmethod")
    )
    return (replace(found[0], kind=OriginKind.METHOD), *found[1:]) if is_bound and found else found


def _fields(tracer: Tracer, cls: Node) -> list[Node]:
    """The declarations that a generated constructor takes, as in a dataclass or pydantic model."""
    ancestors = lineage(tracer, cls)
    if not (any(a.all("decorators") for a in ancestors) or foreign_bases(tracer, cls)):
        return []
    body = (statement for ancestor in reversed(ancestors) for statement in ancestor.all("body"))
    return [statement for statement in body if statement.kind is Kind.ANN_ASSIGN]


def _field_values(tracer: Tracer, value: Origin, name: str) -> Origins:
    found: list[Origins] = []
    for cls in _possible_classes(tracer, value):
        fields = _fields(tracer, cls)
        order = list(dict.fromkeys(field["target"].name for field in fields))
        if name not in order:
            continue
        declared = next(field for field in fields if field["target"].name == name)
        elsewhere = annotated(tracer, declared) or unknown(declared["target"])
        made = [use.node.parent for use in tracer.uses(cls) if use.how is UseKind.CALLED]
        if foreign_bases(tracer, cls) or not made:  # a framework may fill it from outside
            found.append(elsewhere)
        for call in (node for node in made if node.kind is Kind.CALL):
            given = keyword(call, name) or next(iter(arguments(call)[order.index(name) :]), None)
            spread = any(argument.star for argument in call.all("args"))
            found.append(tracer.origins(given) if given else elsewhere if spread else ())
    return union(found)


def field_readers(tracer: Tracer, cls: Node, argument: Node) -> tuple[Node | Use, ...]:
    """The reads of the field that this argument of a generated constructor fills."""
    order = list(dict.fromkeys(field["target"].name for field in _fields(tracer, cls)))
    positional = dict(zip(argument.parent.all("args"), order, strict=False))
    name = argument.name or positional.get(argument, "")
    is_field = name in order and not argument.star
    return attribute_readers(tracer, Origin(OriginKind.INSTANCE, cls), name) if is_field else ()


@query()
def attribute_readers(tracer: Tracer, value: Origin, name: str) -> tuple[Node | Use, ...]:
    """The reads that may see what was stored in this attribute of this value."""
    cls = value.node
    sites = _sites(tracer, value, name, written=False)
    found = [s if isinstance(s, Use) else s[0] for s in sites]
    if not name.startswith("_") and any(u.how is UseKind.UNSEEN for u in tracer.uses(cls)):
        found.append(Use(UseKind.UNSEEN, cls, note=f"`{cls.name}` is exported"))
    return tuple(found)


def _is_read(site: Node) -> bool:
    return not is_target(site) or site.parent.kind is Kind.AUG_ASSIGN


def whole_object_readers(tracer: Tracer, value: Origin, name: str) -> Iterator[Use]:
    """Code that reads every attribute at once."""
    module = value.node.module
    dumps = [*module.dotted("__dict__"), *module.named("vars"), *module.named("pickle")]
    dumps += [field for field in _fields(tracer, value.node) if field["target"].name == name]
    if dumps:
        yield Use(UseKind.ESCAPED, dumps[-1], note=f"`{value.node.name}` may be dumped whole")


def code_run_by(tracer: Tracer, callee: Origin) -> Origins:
    """What runs when this value is called."""
    if callee.kind not in OBJECTS:
        return () if callee.node.name == "None" else (callee,)
    members = _members(
        tracer, callee, "__init__" if callee.kind is OriginKind.CLASS else "__call__"
    )
    methods = tuple(Origin(OriginKind.METHOD, m) for m in members if m.kind is Kind.FUNCTION_DEF)
    return methods or unknown(callee.node)


def member_readers(tracer: Tracer, member: Node) -> Iterator[Node | Use]:
    """The `x.name` that may find what a class body binds."""
    owner = owner_of(member)
    if owner is None:
        return
    yield from attribute_readers(
        tracer, Origin(OriginKind.SOME_INSTANCE, owner, "sub"), member.name
    )


def callable_uses(tracer: Tracer, function: Node) -> Uses:
    """The uses of whatever runs this function when it is called."""
    owner = owner_of(function)
    direct = tracer.uses(function)
    if owner is None or not function.name.startswith("__") or not function.name.endswith("__"):
        return direct
    made = tuple(
        use
        for cls in descendants(tracer, owner)
        if function in _members(tracer, Origin(OriginKind.CLASS, cls), function.name)
        for use in _constructions(tracer, cls)
    )
    if function.name == "__init__":
        return direct + made
    if function.name == "__call__":
        built = [use.node.parent for use in made if use.how is UseKind.CALLED]
        selves = [p for m in owner.all("body") if takes_self(m) for p in m.all("params")[:1]]
        return direct + tuple(use for value in (*built, *selves) for use in tracer.uses(value))
    return (Use(UseKind.ESCAPED, function),)


def _constructions(tracer: Tracer, cls: Node) -> Uses:
    methods = (m for m in cls.all("body") if is_decorated(m, "classmethod"))
    aliases = (param for method in methods for param in method.all("params")[:1])
    return tuple(use for value in (cls, *aliases) for use in tracer.uses(value))


def super_value(call: Node) -> Origins:
    cls = call.enclosing(Kind.CLASS_DEF)
    return (Origin(OriginKind.SOME_INSTANCE, cls, "super"),) if cls else unknown(call)
