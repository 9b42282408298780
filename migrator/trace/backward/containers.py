"""What a container holds: what it was built with, and what was put in through any alias."""

from collections.abc import Iterator

from migrator.syntax.literals import STRINGS
from migrator.syntax.scopes import variable
from migrator.syntax.tree import Kind, Node
from migrator.trace import steps
from migrator.trace.backward import changes, parameters
from migrator.trace.library.rows import library_name
from migrator.trace.memo import query
from migrator.trace.origins import CLASSES, Origin, OriginKind, Origins, built, union, unknown
from migrator.trace.shared import attributes, calls, classes, records
from migrator.trace.shared.edges import edges, yielded
from migrator.trace.steps import Classes, Edge, Entry, Path, Step, StepKind
from migrator.trace.tracer import Tracer

SCALARS = (
    *STRINGS, Kind.INTEGER, Kind.FLOAT, Kind.IMAGINARY, Kind.ELLIPSIS, Kind.NAME, Kind.COMPARISON,
    Kind.UNARY_OPERATION,
)  # fmt: skip
Content = tuple[Edge | Origin, Classes]  # with the classes of `self` at an edge's source


def _contents(tracer: Tracer, container: Origin) -> Iterator[Content]:
    """The edges that fill a container. An origin among them stands for unknown contents."""
    node = container.node
    if node.kind in SCALARS:
        return
    inside = steps.ANY_CLASS if node.kind is Kind.PARAM else container.classes
    for edge in _built_with(tracer, container):
        if isinstance(edge, Origin):
            yield edge, inside
        elif edge.given[0].key not in container.without:
            yield edge._replace(without=edge.without | container.without), inside
    for edge in changes.changes(tracer, node) if node.kind is not Kind.FUNCTION_DEF else ():
        is_local = inside and isinstance(edge, Edge) and _is_added_locally(node, edge)
        yield edge, inside if is_local else steps.ANY_CLASS


def _built_with(tracer: Tracer, container: Origin) -> tuple[Edge | Origin, ...]:
    node = container.node
    if node.kind is Kind.PARAM:
        return parameters.surplus_arguments(tracer, node, container.classes)
    if node.kind is Kind.FUNCTION_DEF:
        return yielded(node)
    own = tuple(edge for edge in edges(tracer, node) if edge.given)
    is_call = node.kind is Kind.CALL and not own and len(node.kids) > 1
    return unknown(node) if is_call and library_name(tracer, node).endswith("defaultdict") else own


def _is_added_locally(container: Node, edge: Edge) -> bool:
    """Whether the statement adds to a local that this container alone is assigned to."""
    holder, statement = container.parent.kids[0], edge.source.statement
    if not container.parent.is_assignment or holder.kind is not Kind.NAME:
        return False
    local, receiver = variable(holder), statement.kids[0]
    while receiver.kind in (Kind.CALL, Kind.ATTRIBUTE, Kind.SUBSCRIPT):
        receiver = receiver.kids[0]
    is_own = local.scope is classes.method_around(container) and local.bindings == [holder]
    return is_own and receiver in local.reads


def select(tracer: Tracer, origins: Origins, path: Path) -> Origins:
    for step in path:
        tracer.spend(len(origins) // 8)
        origins = _joined(tracer, [_select(tracer, origin, step) for origin in origins])
    return origins


def _joined(tracer: Tracer, groups: list[Origins]) -> Origins:
    """Remembered answers cost no step, but joining many large ones takes as long."""
    if len(groups) == 1:
        return groups[0]
    tracer.spend(sum(map(len, groups)) // 32)
    return union(groups)


def _select(tracer: Tracer, origin: Origin, step: Step) -> Origins:
    if step.via is StepKind.ATTRIBUTE and not origin.is_opaque:
        return attributes.attribute(tracer, origin, str(step.key))
    if origin.is_built:
        return _held(tracer, origin, step)
    if origin.kind is OriginKind.MAPPED:
        return calls.results(tracer, origin.node, steps.ANY_CLASS)
    if origin.kind is OriginKind.IMPORTED:
        return (Origin(OriginKind.RESULT, origin.node, origin.name, (step,)),)
    if origin.kind in CLASSES and step.via is StepKind.SUBSCRIPT and _is_generic(origin.node):
        return (origin,)
    if origin.kind in classes.OBJECTS:
        return records.element(tracer, origin, step)
    if not origin.is_opaque:
        return unknown(origin.node)
    return (origin.at(_extended(origin, step)),)


def _is_generic(cls: Node) -> bool:
    is_derived = any(base["value"].kind is Kind.SUBSCRIPT for base in cls.all("bases"))
    return is_derived or cls.get("type_parameters") is not None


def _extended(opaque: Origin, step: Step) -> Path:
    """Only paths through a call's result by attribute and index are kept whole, so loops end."""
    path = opaque.path
    is_nested = bool(path) and StepKind.ATTRIBUTE not in (path[-1].via, step.via)
    is_vague = not opaque.is_result or is_nested or path[:1] == (steps.COPY,)
    if path and (is_vague or len(path) >= steps.MAX_PATH):
        return (steps.COPY, step) if step.via is StepKind.ATTRIBUTE else (steps.COPY,)
    return *path, step


@query()
def _held(tracer: Tracer, container: Origin, step: Step) -> Origins:
    contents = _contents(tracer, container)
    found = _joined(tracer, [_given_by(tracer, container, content, step) for content in contents])
    return (container,) if not found and container.node.kind in STRINGS else found


def added_to(tracer: Tracer, table: Node, step: Step) -> Origins:
    """What the project puts at this step of a container that it did not build."""
    container = Origin(OriginKind.BUILT, table)
    lost: tuple[Edge | Origin, ...] = unknown(table)
    added = tracer.side_query(lambda side: changes.changes(side, table), lost)
    return union(_given_by(tracer, container, (edge, steps.ANY_CLASS), step) for edge in added)


def _given_by(tracer: Tracer, container: Origin, content: Content, step: Step) -> Origins:
    (edge, inside), depth = content, len(container.path)
    if isinstance(edge, Origin):
        return (edge,)
    if edge.given == (steps.COPY,):
        moved = Step(step.via) if isinstance(step.key, int) else step
        is_left = step.key in edge.without
        return () if is_left else select(tracer, tracer.origins(edge.source, inside), (moved,))
    is_iterated = step in (steps.ELEMENT, steps.KEY) and not depth
    if is_iterated and edge.source.is_in(Kind.DICT_ELEMENT, "value"):
        key = edge.source.parent["key"]
        return built(key) if key.kind in SCALARS and key.kind is not Kind.NAME else ()
    if len(edge.given) <= depth or not _meets(step, edge.given[depth]):
        return ()
    if len(edge.given) > depth + 1:
        return (container.at(edge.given[: depth + 1]),)
    outer = select(tracer, tracer.origins(edge.source, inside), edge.taken[:1])
    if len(edge.taken) > 1:  # the keys of a dict are no pairs
        outer = tuple(each for each in outer if each.node.kind not in STRINGS)
    return select(tracer, outer, edge.taken[1:])


def _meets(step: Step, held: Step) -> bool:
    return step.finds(held) or (held.via is StepKind.SUBSCRIPT and held.finds(step))


@query()
def entries(tracer: Tracer, mapping: Origin) -> tuple[Entry | Origin, ...]:
    """Every key that a dict may have. An origin among them stands for keys that are unknown."""
    if not mapping.is_built or mapping.path:
        return (mapping,)
    found: list[Entry | Origin] = []
    for edge, inside in _contents(tracer, mapping):
        if isinstance(edge, Origin):
            found.append(edge)
        elif edge.given == (steps.COPY,):
            for origin in tracer.origins(edge.source, inside):
                copied = entries(tracer, origin)
                found += [e for e in copied if not (isinstance(e, Entry) and e.key in edge.without)]
        elif isinstance(key := edge.given[0].key, str) and not edge.taken:
            found.append(Entry(key, edge.source))
        elif edge.given != (steps.KEY,) and not _is_pair_of_a_dict(tracer, edge):
            found += unknown(edge.source)
    return tuple(dict.fromkeys(found))


def _is_pair_of_a_dict(tracer: Tracer, edge: Edge) -> bool:
    """`dict(x)` takes a dict or pairs. The edge for pairs means nothing where `x` holds none."""
    if len(edge.taken) < 2:
        return False
    pairs = select(tracer, tracer.origins(edge.source), edge.taken[:1])
    return not any(pair.is_built and pair.node.kind not in SCALARS for pair in pairs)
