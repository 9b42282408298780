"""How each expression, `return` and `yield` passes values on. Both queries read these edges."""

from collections.abc import Callable, Iterator

from migrator.syntax.literals import VARIES, comparison, constant, is_none
from migrator.syntax.reaching import completes
from migrator.syntax.tree import FUNCTIONS, Field, Kind, Node, Op, remembered
from migrator.trace.library.effects import key_of
from migrator.trace.library.rows import receiver_edges, row_of
from migrator.trace.memo import query
from migrator.trace.steps import COPY, ELEMENT, ENTRY, KEY, Edge, Path, Step, StepKind, entry
from migrator.trace.tracer import Tracer

_JOINING = (Op.ADD, Op.BIT_OR, Op.MULTIPLY, Op.ADD_ASSIGN, Op.BIT_OR_ASSIGN, Op.MULTIPLY_ASSIGN)


def subscript_step(subscript: Node) -> Step | None:
    """None for a slice."""
    keys = subscript.all("slice")
    if keys[0].kind is Kind.SLICE:
        return None
    return Step(StepKind.SUBSCRIPT, key_of(keys[0]) if len(keys) == 1 else None)


def stored_step(target: Node) -> Step:
    step = subscript_step(target) or ELEMENT
    if isinstance(step.key, str):
        return entry(step.key)
    return ELEMENT if step.via is StepKind.ELEMENT else Step(StepKind.SUBSCRIPT)


def _sequence(node: Node) -> Iterator[Edge]:
    # Only a tuple keeps its positions: a list may be inserted into.
    fixed = node.kind is Kind.TUPLE and Kind.STARRED_ELEMENT not in (k.kind for k in node.kids)
    for position, kid in enumerate(node.kids):
        if kid.kind is Kind.STARRED_ELEMENT:
            yield Edge(kid["value"], (ELEMENT,), (ELEMENT,))
        else:
            yield Edge(kid, (), (Step(StepKind.ELEMENT, position if fixed else None),))


def _mapping(node: Node) -> Iterator[Edge]:
    for kid in node.kids:
        if kid.kind is Kind.STARRED_DICT_ELEMENT:
            yield Edge(kid["value"], (COPY,), (COPY,))
        else:
            yield Edge(kid["value"], (), (entry(key_of(kid["key"])),))
            if constant(kid["key"]) is VARIES:
                yield Edge(kid["key"], (), (KEY,))


def _copies_set_entries(node: Node) -> bool:
    """`{k: v for k, v in entries.items() if v is not None}`, under any names."""
    if node.kind is not Kind.DICT_COMP:
        return False
    loop, pair = node["for_in"], [node["key"], node["value"]]
    items, conditions = loop["iter"], [condition["test"] for condition in loop.all("ifs")]
    spelled = [each.name for each in (*pair, *loop["target"].kids) if each.kind is Kind.NAME]
    is_whole = len(spelled) == 4 and spelled[:2] == spelled[2:] and not loop.get("inner_for_in")
    is_items = items.method == "items"
    return is_whole and is_items and len(conditions) == 1 and _is_set(conditions[0], pair[1].name)


def _is_set(test: Node, name: str) -> bool:
    tested = test.kids[0] if test.kind is Kind.COMPARISON else test
    operator, other = comparison(tested) or (None, tested)
    is_named = tested.kind is Kind.NAME and tested.name == name
    return is_named and operator is Op.IS_NOT and is_none(other)


def _mapping_comprehension(node: Node) -> Iterator[Edge]:
    if _copies_set_entries(node):
        yield Edge(node["for_in"]["iter"].receiver, (COPY,), (COPY,))
    else:
        yield from (Edge(node["value"], (), (ENTRY,)), Edge(node["key"], (), (KEY,)))


def _subscript(node: Node) -> Iterator[Edge]:
    step = subscript_step(node)
    yield Edge(node["value"], (step,)) if step else Edge(node["value"], (ELEMENT,), (ELEMENT,))


def _operation(node: Node) -> Iterator[Edge]:
    if node.operator in _JOINING:
        yield from (Edge(kid, (COPY,), (COPY,)) for kid in node.kids)


def _boolean(node: Node) -> Iterator[Edge]:
    # `a and b` gives `a` only when it is empty.
    if node.operator is Op.OR:
        yield Edge(node["left"])
    yield Edge(node["right"])


def _passes(*fields: Field, given: Path = ()) -> Callable[[Node], Iterator[Edge]]:
    return lambda node: (Edge(node[field], (), given) for field in fields)


_WRAPPERS = (Kind.ARG, Kind.DICT_ELEMENT, Kind.STARRED_ELEMENT, Kind.STARRED_DICT_ELEMENT)
_EDGES: dict[Kind, Callable[[Node], Iterator[Edge]]] = {
    Kind.LIST: _sequence,
    Kind.TUPLE: _sequence,
    Kind.SET: _sequence,
    Kind.DICT: _mapping,
    Kind.LIST_COMP: _passes("elt", given=(ELEMENT,)),
    Kind.SET_COMP: _passes("elt", given=(ELEMENT,)),
    Kind.GENERATOR_EXP: _passes("elt", given=(ELEMENT,)),
    Kind.DICT_COMP: _mapping_comprehension,
    Kind.SUBSCRIPT: _subscript,
    Kind.BINARY_OPERATION: _operation,
    Kind.AUG_ASSIGN: _operation,
    Kind.BOOLEAN_OPERATION: _boolean,
    Kind.IF_EXP: _passes("body", "orelse"),
    Kind.NAMED_EXPR: _passes("value"),
    Kind.AWAIT: _passes("expression"),  # a coroutine stands for its result
}


@query()
def edges(tracer: Tracer, node: Node) -> tuple[Edge, ...]:
    if node.kind is Kind.CALL:
        passes = row_of(tracer, node).passes
        return tuple(passes(node)) if passes else ()
    return tuple(_EDGES[node.kind](node)) if node.kind in _EDGES else ()


def edges_from(tracer: Tracer, taker: Node, source: Node) -> list[Edge]:
    if taker.kind is not Kind.CALL:
        return _by_source(taker).get(source, [])
    if source.parent.field == "func" and source.field == "value":
        return receiver_edges(tracer, taker)
    return [edge for edge in edges(tracer, taker) if edge.source is source]


@remembered
def _by_source(taker: Node) -> dict[Node, list[Edge]]:
    return {e.source: [e] for e in _EDGES[taker.kind](taker)} if taker.kind in _EDGES else {}


def consumer(node: Node) -> Node:
    """The expression whose edges may start at this node."""
    parent = node.parent
    is_receiver = parent.kind is Kind.ATTRIBUTE and parent.is_in(Kind.CALL, "func")
    is_iterated = is_receiver and parent.parent.field == "iter"
    if is_iterated and _copies_set_entries(whole := parent.parent.parent.parent):
        return whole
    if node.is_in(Kind.LAMBDA, "body") and parent.is_in(Kind.ARG, "value"):
        return parent.parent.parent
    return parent.parent if parent.kind in _WRAPPERS or is_receiver else parent


def follow(edge: Edge, path: Path) -> Path | None:
    """Where the traced value lies after the edge, or None if the edge does not carry it."""
    if len(path) < len(edge.taken) or not all(map(Step.finds, edge.taken, path)):
        return None
    if edge.taken == (COPY,):
        if path[0].key in edge.without:
            return None
        return (ELEMENT, *path[1:]) if path[0].via is StepKind.ELEMENT else path
    return edge.given + path[len(edge.taken) :]


_NESTED = (*FUNCTIONS, Kind.CLASS_DEF)


@remembered
def _exits(function: Node) -> list[Node]:
    own = (statement for statement in function.all("body") if statement.kind not in _NESTED)
    nodes = (node for statement in own for node in statement.walk(skip=_NESTED))
    return [node for node in nodes if node.kind in (Kind.RETURN, Kind.YIELD)]


def _values(function: Node, kind: Kind) -> list[Node]:
    return [value for node in _exits(function) if node.kind is kind for value in node.kids]


def return_values(function: Node) -> list[Node]:
    return _values(function, Kind.RETURN)


def yielded(function: Node) -> tuple[Edge, ...]:
    return tuple(
        Edge(value["item"], (ELEMENT,), (ELEMENT,))
        if value.kind is Kind.FROM
        else Edge(value, (), (ELEMENT,))
        for value in _values(function, Kind.YIELD)
    )


def may_return_nothing(function: Node) -> bool:
    is_bare = any(node.kind is Kind.RETURN and not node.kids for node in _exits(function))
    return is_bare or completes(function)
