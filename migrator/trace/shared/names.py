"""Variables: from a read back to its bindings, and from a binding on to its reads."""

import re
from collections.abc import Iterator

from migrator.syntax.literals import STRINGS, VARIES, arguments, call_of, constant
from migrator.syntax.scopes import frame_of, variable
from migrator.syntax.tree import Kind, Module, Node, remembered
from migrator.trace.backward import changes, parameters
from migrator.trace.memo import query
from migrator.trace.origins import CODE, Origin, OriginKind, Origins, built, union, unknown
from migrator.trace.shared import calls, classes, decorators, modules
from migrator.trace.steps import ELEMENT, Classes, Edge, Path, Step, StepKind
from migrator.trace.tracer import Tracer
from migrator.trace.uses import Use, UseKind

_SPREADING = (Kind.ARG, Kind.STARRED_DICT_ELEMENT)


def unpacking_step(element: Node) -> Step:
    siblings = element.parent.kids
    fixed = all(sibling.kind is not Kind.STARRED_ELEMENT for sibling in siblings)
    return Step(StepKind.ELEMENT, siblings.index(element) if fixed else None)


def assigned(target: Node) -> Edge | None:
    """Where a name, attribute or subscript that is written takes its value from."""
    taken: Path = ()
    while target.parent.kind in (Kind.TUPLE, Kind.LIST):
        taken = (unpacking_step(target), *taken)
        target = target.parent
    parent = target.parent
    match parent.kind:
        case Kind.ASSIGN | Kind.ANN_ASSIGN | Kind.NAMED_EXPR if value := parent.get("value"):
            return Edge(value, taken)
        case Kind.FOR | Kind.COMP_FOR:
            return Edge(parent["iter"], (ELEMENT, *taken))
        case Kind.WITH_ITEM:
            return Edge(parent["item"], taken)
        case Kind.AUG_ASSIGN:
            return Edge(parent)
    return None


@query()
def bound_value(tracer: Tracer, binding: Node, inside: Classes) -> Origins:
    match binding.kind:
        case Kind.PARAM:
            return parameters.parameter_value(tracer, binding, inside)
        case Kind.FUNCTION_DEF:
            is_plain = decorators.wrapping(tracer, binding).is_understood
            return (Origin(OriginKind.FUNCTION, binding), *(() if is_plain else unknown(binding)))
        case Kind.CLASS_DEF:
            return (Origin(OriginKind.CLASS, binding),)
        case Kind.IMPORT_ALIAS:
            return tuple(origin.through(binding) for origin in modules.imported(tracer, binding))
    source = assigned(binding)
    if source is None:
        return unknown(binding)
    values = tracer.origins(source.source, inside)
    if source.source.field == "item":
        values = union(_entered(tracer, manager, binding) for manager in values)
    return tracer.select(values, *source.taken)


def is_generated_manager(origin: Origin) -> bool:
    is_decorated = classes.is_decorated(origin.node, "contextmanager", "asynccontextmanager")
    return origin.is_built and is_decorated


def _entered(tracer: Tracer, manager: Origin, target: Node) -> Origins:
    """What `with` gives its target. A library's manager is taken to give itself."""
    if is_generated_manager(manager):
        return tracer.select((manager,), ELEMENT)
    if manager.kind not in classes.OBJECTS:
        return (manager,)
    name = "__aenter__" if target.statement.is_async else "__enter__"
    methods = tracer.select((manager,), Step(StepKind.ATTRIBUTE, name))
    own = [method for method in methods if method.kind in CODE]
    found = union(calls.returned(tracer, method.node, method.classes) for method in own)
    return found if len(own) == len(methods) else union([found, (manager,)])


def name_value(tracer: Tracer, read: Node, inside: Classes) -> Origins:
    if constant(read) is not VARIES:
        return built(read)
    found = variable(read)
    if not found.bindings:
        return modules.free_name(tracer, read)
    inside = classes.within(found.scope, read, inside)
    values = [bound_value(tracer, binding, inside) for binding in found.bindings_at(read)]
    if found.is_global:
        values.append(modules.overrides(tracer, found))
    if found.is_global and (frame_of(read) is not found.scope or read.module.dotted("modules")):
        values.append(modules.outside_writes(tracer, found))
    origins = union(values) or unknown(read)
    if read.parent.kind in _SPREADING and (removed := changes.removed_keys(read)):
        return tuple(_without(origin, removed) for origin in origins)
    return origins


def _without(origin: Origin, keys: frozenset[object]) -> Origin:
    is_dict = origin.is_built and not origin.path
    return origin._replace(without=origin.without | keys) if is_dict else origin


def readers(tracer: Tracer, binding: Node, as_a_value: bool = False) -> Iterator[Node | Use]:
    """The reads and imports that may see this binding."""
    found, module = variable(binding), binding.module
    yield from found.reads_of(binding)
    for call in _looks_at_variables(module):
        if call.callee in ("eval", "exec"):
            texts = (node.text for node in call.walk() if node.kind in STRINGS)
            if any(re.search(rf"\b{found.name}\b", text) for text in texts):
                yield Use(UseKind.ESCAPED, call, note=f"`{call.callee}` names it")
        elif frame_of(call) is found.scope and not arguments(call) and not found.is_global:
            yield Use(UseKind.ESCAPED, call)
    if found.is_global:
        yield from modules.readers(tracer, found, binding, as_a_value)


@remembered
def _looks_at_variables(module: Module) -> list[Node]:
    functions = (node for name in ("locals", "vars", "eval", "exec") for node in module.named(name))
    return list(filter(None, map(call_of, functions)))
