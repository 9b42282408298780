"""The backward query: what each kind of expression evaluates to. Any other kind is unknown."""

from migrator.syntax import literals
from migrator.syntax.literals import STRINGS, VARIES, constant, dotted_name, is_none, string
from migrator.syntax.tree import COMPREHENSIONS, Kind, Node, Op
from migrator.trace.library.rows import library_name, row_of
from migrator.trace.memo import query
from migrator.trace.origins import CLASSES, Origin, OriginKind, Origins, built, union, unknown
from migrator.trace.shared import attributes, calls, classes, injection, modules, names, reflection
from migrator.trace.shared.edges import edges
from migrator.trace.steps import Classes, Edge, Step, StepKind
from migrator.trace.tracer import Tracer

_LITERALS = (*STRINGS, Kind.INTEGER, Kind.FLOAT, Kind.IMAGINARY, Kind.ELLIPSIS, Kind.COMPARISON)
_DISPLAYS = (Kind.LIST, Kind.TUPLE, Kind.SET, Kind.DICT, *COMPREHENSIONS)
_PASSING = (Kind.SUBSCRIPT, Kind.IF_EXP, Kind.NAMED_EXPR, Kind.AWAIT)


@query()
def value_of(tracer: Tracer, node: Node, inside: Classes) -> Origins:
    match node.kind:
        case Kind.NAME:
            return names.name_value(tracer, node, inside)
        case Kind.ATTRIBUTE:
            return _attribute(tracer, node, tracer.origins(node["value"], inside), node.name)
        case Kind.CALL:
            return _call(tracer, node, inside)
        case Kind.LAMBDA:
            return (Origin(OriginKind.FUNCTION, node),)
        case Kind.SUBSCRIPT if injection.is_annotated(node):
            return built(node)
        case Kind.SUBSCRIPT if list(map(dotted_name, node.kids)) == ["sys.modules", "__name__"]:
            return (reflection.module_holder(node.module),)
        case Kind.BOOLEAN_OPERATION if node.operator is Op.AND:
            return _conjunction(tracer, node, inside)
        case Kind.BOOLEAN_OPERATION:
            return _disjunction(tracer, node, inside)
        case kind if kind in _PASSING:
            return _along(tracer, node, edges(tracer, node), inside)
        case kind if kind in _DISPLAYS:
            return (Origin(OriginKind.BUILT, node, classes=inside),)
        case kind if kind in _LITERALS:
            return built(node)
        case Kind.UNARY_OPERATION if node.operator is Op.NOT or constant(node) is not VARIES:
            return built(node)
        case Kind.BINARY_OPERATION | Kind.AUG_ASSIGN:
            return _operation(tracer, node, inside)
    return unknown(node)


def _conjunction(tracer: Tracer, node: Node, inside: Classes) -> Origins:
    """An empty container holds nothing, but beside a constant the left side's zero is a value."""
    right = _along(tracer, node, edges(tracer, node), inside)
    return right + unknown(node) if any(map(_is_constant, right)) else right


def _disjunction(tracer: Tracer, node: Node, inside: Classes) -> Origins:
    """A fallback counts even after most true values, since an unseen caller may rely on it."""
    left = tracer.origins(node["left"], inside)
    if left and all(map(tracer.hints.is_decisive, left)):
        return left
    set_values = (origin for origin in left if not (origin.is_built and is_none(origin.node)))
    return union([set_values, tracer.origins(node["right"], inside)])


def _is_constant(origin: Origin) -> bool:
    is_literal = origin.is_built and constant(origin.node) is not VARIES
    return is_literal or origin.kind is OriginKind.IMPORTED


def _operation(tracer: Tracer, node: Node, inside: Classes) -> Origins:
    """An operator that joins containers has edges. Any other may be overloaded."""
    if edges(tracer, node):
        return (Origin(OriginKind.BUILT, node, classes=inside),)
    return built(node) if node.kids[0].kind in _LITERALS else built(node) + unknown(node)


def _along(tracer: Tracer, node: Node, own: tuple[Edge, ...], inside: Classes) -> Origins:
    found = [tracer.select(tracer.origins(e.source, inside), *e.taken) for e in own if not e.given]
    if any(edge.given for edge in own):
        found.append((Origin(OriginKind.BUILT, node, classes=inside),))
    return union(found)


def _attribute(tracer: Tracer, read: Node, owners: Origins, name: str) -> Origins:
    is_data = literals.call_of(read) is None
    return union(
        attributes.foreign_attribute(tracer, owner, name)
        if is_data and attributes.is_foreign_holder(tracer, owner)
        else tracer.select((owner,), Step(StepKind.ATTRIBUTE, name))
        for owner in owners
    )


def _call(tracer: Tracer, call: Node, inside: Classes) -> Origins:
    if tracer.hints.is_opaque(call):
        return (Origin(OriginKind.RESULT, call),)
    row = row_of(tracer, call)
    original = row.copies(call) if row.copies else None
    sources = tracer.origins(original, inside) if original else ()
    objects = tuple(origin for origin in sources if origin.kind in classes.OBJECTS)
    if objects and len(objects) == len(sources):
        return objects
    if own := edges(tracer, call):
        return union([objects, _along(tracer, call, own, inside)])
    name = library_name(tracer, call)
    is_empty = all(argument.name == "maxlen" for argument in call.all("args"))
    if row.is_container and (is_empty or name == "collections.defaultdict"):
        return (Origin(OriginKind.BUILT, call, classes=inside),)
    found = _introspected(tracer, call, name, inside) or calls.call_value(tracer, call, inside)
    return objects + found


def _introspected(tracer: Tracer, call: Node, name: str, inside: Classes) -> Origins:
    """The result of a built-in that looks into a class, an object or a module."""
    values = literals.arguments(call)
    if name == "super":
        return classes.super_value(call, inside)
    if name == "type" and len(values) == 1:
        return union(_type_of(origin, call) for origin in tracer.origins(values[0], inside))
    if name == "getattr" and (literal := string(literals.argument_at(call, 1))):
        found = _attribute(tracer, call, tracer.origins(values[0], inside), literal)
        return union([found, *(tracer.origins(default, inside) for default in values[2:])])
    if name == "importlib.import_module" and (literal := string(literals.argument_at(call, 0))):
        return modules.module_named(tracer, call, literal)
    return ()


def _type_of(value: Origin, call: Node) -> Origins:
    is_instance = value.kind in classes.OBJECTS and value.kind not in CLASSES
    return (classes.class_of(value),) if is_instance else (Origin(OriginKind.RESULT, call, "type"),)
