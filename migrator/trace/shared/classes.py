"""Classes: their ancestors and descendants, and which of them an object may have."""

from migrator.syntax.literals import dotted_name
from migrator.syntax.scopes import bindings_of, scope_of, variable_in
from migrator.syntax.tree import Kind, Node, remembered
from migrator.trace.index import patterns
from migrator.trace.memo import query
from migrator.trace.origins import CLASSES, Origin, OriginKind, Origins, union, unknown
from migrator.trace.steps import ANY_CLASS, Classes
from migrator.trace.tracer import Tracer
from migrator.trace.uses import UseKind, Uses

OBJECTS = (*CLASSES, OriginKind.INSTANCE, OriginKind.SOME_INSTANCE, OriginKind.SUPER)
_EXACT = (OriginKind.CLASS, OriginKind.INSTANCE)
_INERT_BASES = ("object", "abc.ABC", "typing.Generic", "typing.Protocol")
_IMPLICIT_CLASS_METHODS = ("__new__", "__init_subclass__", "__class_getitem__")


def is_decorated(definition: Node, *names: str) -> bool:
    return any((each.callee or each.name) in names for each in definition.decorators)


def owner_of(node: Node) -> Node | None:
    """The class whose body binds this function or name."""
    scope = scope_of(node)
    return scope if scope.kind is Kind.CLASS_DEF and node.kind is not Kind.LAMBDA else None


@remembered
def takes_self(function: Node) -> bool:
    is_method = function.kind is Kind.FUNCTION_DEF and owner_of(function) is not None
    return is_method and not is_decorated(function, "staticmethod")


def takes_class(function: Node) -> bool:
    return function.name in _IMPLICIT_CLASS_METHODS or is_decorated(function, "classmethod")


def is_property(function: Node) -> bool:
    return is_decorated(function, "property", "cached_property")


def is_setter(function: Node) -> bool:
    return is_decorated(function, "setter")


@remembered
def method_around(node: Node) -> Node | None:
    """The method that this node is, or is written in."""
    return next((each for each in (node, *node.ancestors()) if takes_self(each)), None)


def self_of(method: Node) -> Node | None:
    positional = (kid for kid in method.kids if kid.field in ("posonly_params", "params"))
    return next(positional, None) if takes_self(method) else None


def is_self(node: Node) -> bool:
    """Whether this is the first parameter of the method around it, or `super()`."""
    if node.kind is Kind.CALL:
        return dotted_name(node["func"]) == "super"
    bindings = bindings_of(node)
    if len(bindings) != 1 or bindings[0].kind is not Kind.PARAM:
        return False
    method = method_around(node)
    return method is not None and bindings[0] is self_of(method)


def receiver(method: Node, classes: Classes) -> Origins:
    """What the first parameter of a method is."""
    kind = OriginKind.SOME_CLASS if takes_class(method) else OriginKind.SOME_INSTANCE
    return (Origin(kind, scope_of(method), classes=classes),)


def super_value(call: Node, classes: Classes) -> Origins:
    method = method_around(call)
    if method is None:
        return unknown(call)
    return (Origin(OriginKind.SUPER, scope_of(method), classes=classes),)


def class_of(instance: Origin) -> Origin:
    kind = OriginKind.CLASS if instance.kind is OriginKind.INSTANCE else OriginKind.SOME_CLASS
    return Origin(kind, instance.node, classes=instance.classes)


def annotated(tracer: Tracer, holder: Node) -> Origins:
    """What an annotation says a hidden value is. That adds to the unknown, and is no proof."""
    annotation = holder.get("annotation")
    named = union(map(tracer.origins, _alternatives(annotation))) if annotation else ()
    own = (origin for origin in named if origin.kind is OriginKind.CLASS)
    return tuple(Origin(OriginKind.SOME_INSTANCE, origin.node) for origin in own)


def _alternatives(annotation: Node) -> list[Node]:
    if annotation.kind is Kind.BINARY_OPERATION:
        return [each for kid in annotation.kids for each in _alternatives(kid)]
    if annotation.kind is Kind.SUBSCRIPT and annotation["value"].name in ("Optional", "Annotated"):
        return _alternatives(annotation["slice"])
    return [annotation] if annotation.kind in (Kind.NAME, Kind.ATTRIBUTE) else []


def bases(tracer: Tracer, cls: Node) -> Origins:
    values = (base["value"] for base in cls.all("bases"))
    return union(tracer.origins(v["value"] if v.kind is Kind.SUBSCRIPT else v) for v in values)


@query()
def lineage(tracer: Tracer, cls: Node) -> tuple[Node, ...]:
    """The class and its ancestors in the project, nearest first."""
    parents = (base.node for base in bases(tracer, cls) if base.kind in CLASSES)
    order = [cls, *(ancestor for parent in parents for ancestor in lineage(tracer, parent))]
    return tuple(reversed(dict.fromkeys(reversed(order))))


def foreign_bases(tracer: Tracer, cls: Node) -> Origins:
    inherited = union(bases(tracer, ancestor) for ancestor in lineage(tracer, cls))
    return tuple(b for b in inherited if b.kind not in CLASSES and b.name not in _INERT_BASES)


@query()
def descendants(tracer: Tracer, cls: Node) -> tuple[Node, ...]:
    """The class itself comes first."""
    inherited = (use.node for use in base_uses(tracer, cls) if use.how is UseKind.INHERITED)
    children = (child for node in inherited if (child := node.enclosing(Kind.CLASS_DEF)))
    return tuple(dict.fromkeys([cls, *(d for c in children for d in descendants(tracer, c))]))


@query()
def base_uses(tracer: Tracer, cls: Node) -> Uses:
    """The uses of a class on the ways that may end in a list of bases."""
    is_handed_on = tracer.index.users_mentioning(cls.module.path, cls.name, patterns.is_handed_on)
    return tracer.uses_outside_objects(cls) if is_handed_on else ()


def possible_classes(tracer: Tracer, value: Origin) -> tuple[Node, ...]:
    if value.kind in _EXACT:
        return (value.node,)
    found = descendants(tracer, value.node)
    return tuple(cls for cls in found if cls in value.classes) if value.classes else found


def sharing_classes(tracer: Tracer, value: Origin) -> tuple[Node, ...]:
    """The classes whose instances see what is stored on this value."""
    possible = possible_classes(tracer, value)
    if value.kind not in CLASSES:
        return possible
    return tuple(dict.fromkeys(d for cls in possible for d in descendants(tracer, cls)))


@query(empty=False)
def share_a_class(tracer: Tracer, one: Origin, other: Origin) -> bool:
    """The search for subclasses parses many files, so it comes last."""
    if not one.classes and may_stand_for(tracer, other, one.node):
        return True
    is_related = one.node in lineage(tracer, other.node) or other.node in lineage(tracer, one.node)
    home, name = one.node.module.path, one.node.name
    if not is_related and not tracer.index.users_mentioning(home, name, patterns.is_base):
        return False
    return any(may_stand_for(tracer, other, cls) for cls in sharing_classes(tracer, one))


def may_stand_for(tracer: Tracer, value: Origin, cls: Node) -> bool:
    """Whether `cls` is among a value's sharing classes. This needs no search for subclasses."""
    if value.kind is OriginKind.INSTANCE:
        return value.node is cls
    ancestors = lineage(tracer, cls)
    allowed = ancestors if value.kind in CLASSES else (cls,)
    return value.node in ancestors and not (value.classes and value.classes.isdisjoint(allowed))


def family(tracer: Tracer, value: Origin) -> tuple[Node, ...]:
    """The classes whose methods may run with this value as `self`."""
    possible = possible_classes(tracer, value)
    return tuple(dict.fromkeys(ancestor for cls in possible for ancestor in lineage(tracer, cls)))


def members(tracer: Tracer, cls: Node, name: str, after: Node | None = None) -> list[Node]:
    """The bindings in a class body that a lookup finds, past `after` for `super()`."""
    ancestors = lineage(tracer, cls)
    start = ancestors.index(after) + 1 if after in ancestors else 0
    found = (variable_in(ancestor, name) for ancestor in ancestors[start:])
    nearest = next(filter(None, found), None)
    return nearest.bindings if nearest else []


def narrowed(tracer: Tracer, node: Node, classes: Classes) -> Classes:
    """These classes as those of `self` at this node. Any, if that leaves none of them out."""
    method = method_around(node) if classes else None
    if method is None:
        return ANY_CLASS
    possible = descendants(tracer, scope_of(method))
    return ANY_CLASS if classes.issuperset(possible) else classes.intersection(possible)


def within(scope: Node, read: Node, classes: Classes) -> Classes:
    """They hold from a binding to a read only if one run of the method has both."""
    return classes if classes and method_around(scope) is method_around(read) else ANY_CLASS
