"""What well-known functions and methods do with their arguments."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from migrator.trace.kinds import Kind
from migrator.trace.literals import VARIES, arguments, constant, method_name
from migrator.trace.scopes import variable
from migrator.trace.syntax import Node
from migrator.trace.values import (
    COPY,
    ELEMENT,
    ENTRY,
    KEY,
    Edge,
    OriginKind,
    Origins,
    Path,
    Step,
    StepKind,
    unknown,
)

if TYPE_CHECKING:
    from migrator.trace.tracer import Tracer

Model = Callable[[Node], Iterator[Edge]]


def _argument(position: int, taken: Path = (), given: Path = ()) -> Model:
    return lambda call: (Edge(value, taken, given) for value in arguments(call)[position:][:1])


def _receiver(taken: Path, given: Path) -> Model:
    return lambda call: iter([Edge(call["func"]["value"], taken, given)])


def _column(position: int) -> Path:
    return ELEMENT, Step(StepKind.ELEMENT, position)


def keyword_edges(call: Node) -> Iterator[Edge]:
    """As for `dict(...)` and `.update(...)`."""
    for argument in call.all("args"):
        if argument.name:
            yield Edge(argument["value"], (), (Step(StepKind.ENTRY, argument.name),))
        else:
            yield Edge(argument["value"], (COPY,), (COPY,))
            if not argument.star:
                yield Edge(argument["value"], _column(1), (ENTRY,))


def _gather(call: Node) -> Iterator[Edge]:
    fixed = not any(argument.star for argument in call.all("args"))
    for position, argument in enumerate(call.all("args")):
        if not argument.name:
            step = Step(StepKind.ELEMENT, position if fixed else None)
            yield Edge(argument["value"], (ELEMENT,) if argument.star else (), (step,))


def _zip(call: Node) -> Iterator[Edge]:
    return (Edge(value, (ELEMENT,), _column(n)) for n, value in enumerate(arguments(call)))


def _chain(call: Node) -> Iterator[Edge]:
    return (Edge(value, (ELEMENT,), (ELEMENT,)) for value in arguments(call))


def _next(call: Node) -> Iterator[Edge]:
    yield from _argument(0, (ELEMENT,))(call)
    yield from _argument(1)(call)


def _lookup(call: Node) -> Iterator[Edge]:
    values = arguments(call)
    key = constant(values[0]) if values else None
    is_key = key is not VARIES and not isinstance(key, int)
    yield Edge(call["func"]["value"], (Step(StepKind.SUBSCRIPT, key if is_key else None),))
    yield from _argument(1)(call)


def _items(call: Node) -> Iterator[Edge]:
    yield from _receiver((ENTRY,), _column(1))(call)
    yield from _receiver((KEY,), _column(0))(call)


def _default_entries(call: Node) -> Iterator[Edge]:
    """One node stands for all that the factory makes: the lambda's body, or the argument."""
    match call.all("args"):
        case [factory] if factory.text in ("list", "dict"):
            yield Edge(factory, (), (ENTRY,))
        case [factory] if factory["value"].kind is Kind.LAMBDA:
            yield Edge(factory["value"]["body"], (), (ENTRY,))


def _each(names: str, model: Model) -> dict[str, Model]:
    return dict.fromkeys(names.split(), model)


FUNCTIONS: dict[str, Model] = {
    **_each(
        "list tuple set sorted reversed iter collections.deque itertools.islice tqdm.tqdm "
        "tqdm.auto.tqdm asyncio.as_completed concurrent.futures.as_completed "
        "tqdm.notebook.tqdm tqdm.asyncio.tqdm.as_completed tqdm.asyncio.tqdm_asyncio.as_completed",
        _argument(0, (ELEMENT,), (ELEMENT,)),
    ),
    **_each(
        "copy.deepcopy asyncio.run asyncio.create_task asyncio.ensure_future asyncio.wait_for "
        "asyncio.shield asgiref.sync.sync_to_async asgiref.sync.async_to_sync staticmethod",
        _argument(0),
    ),
    **_each("dict collections.OrderedDict", keyword_edges),
    "collections.defaultdict": _default_entries,
    "copy.copy": _argument(0, (COPY,), (COPY,)),
    "typing.cast": _argument(1),
    "enumerate": _argument(0, (ELEMENT,), _column(1)),
    "random.choice": _argument(0, (ELEMENT,)),
    **_each("asyncio.gather tqdm.asyncio.tqdm.gather tqdm.asyncio.tqdm_asyncio.gather", _gather),
    "itertools.chain": _chain,
    "zip": _zip,
    "next": _next,
}

METHODS: dict[str, Model] = {
    **_each("get pop popleft setdefault", _lookup),
    **_each("run_until_complete create_task", _argument(0)),
    "copy": _receiver((COPY,), (COPY,)),
    "values": _receiver((ENTRY,), (ELEMENT,)),
    "keys": _receiver((KEY,), (ELEMENT,)),
    "items": _items,
    "result": _receiver((), ()),  # a future stands for its result
}

EMPTY_CONTAINERS = ("list", "dict", "set", "tuple", "collections.deque", "collections.defaultdict")

# Functions and methods that call the argument at this position with the arguments after it.
RUNNERS = {
    "asyncio.to_thread": 0,
    "anyio.to_thread.run_sync": 0,
    "fastapi.concurrency.run_in_threadpool": 0,
    "starlette.concurrency.run_in_threadpool": 0,
    ".submit": 0,
    ".run_in_executor": 1,
}
MAPPERS = ("map", ".map")

_SHOWERS = ("print", "pprint.pprint", "pprint.pp", "rich.print", "warnings.warn", "display")
_SHOWING_PACKAGES = ("logging.", "loguru.", "structlog.", "IPython.display.", "icecream.")
_LOG_LEVELS = ("debug", "info", "warning", "warn", "error", "exception", "critical")


def callee_origins(tracer: Tracer, function: Node) -> Origins:
    """A method that the project never defines needs no trace of its receiver."""
    name, root = function.name, function
    while root.kind is Kind.ATTRIBUTE:
        root = root["value"]
    if function.kind is Kind.ATTRIBUTE and name.islower():
        bindings = variable(root).bindings if root.kind is Kind.NAME else [root]
        is_imported = not bindings or any(node.kind is Kind.IMPORT_ALIAS for node in bindings)
        if not is_imported and not tracer.index.may_define(name, function.module.path):
            return unknown(function)
    return tracer.origins(function)


def library_name(tracer: Tracer, call: Node) -> str:
    """The dotted name of an imported callee, or `.method` for one that the project lacks."""
    if tracer.hints.is_opaque(call):
        return ""
    callees = callee_origins(tracer, call["func"])
    if callees and all(callee.kind is OriginKind.IMPORTED for callee in callees):
        names = {callee.name for callee in callees}
        return names.pop() if len(names) == 1 else ""
    if method_name(call) and all(callee.is_opaque for callee in callees):
        return f".{method_name(call)}"
    return ""


def library_edges(tracer: Tracer, call: Node) -> tuple[Edge, ...]:
    name = library_name(tracer, call)
    if tracer.hints.builds_dict(name):
        return tuple(keyword_edges(call))
    model = METHODS.get(name[1:]) if name.startswith(".") else FUNCTIONS.get(name)
    return tuple(model(call)) if model else ()


def receiver_edges(tracer: Tracer, call: Node) -> list[Edge]:
    """What a method passes on from its receiver. Only a container holds anything to take out."""
    model, receiver = METHODS.get(method_name(call)), call["func"]["value"]
    own = [edge for edge in model(call) if edge.source is receiver] if model else []
    return own if all(edge.taken for edge in own) or library_name(tracer, call) else []


def shows(tracer: Tracer, call: Node) -> bool:
    """Whether the call only puts its arguments on a screen or in a log."""
    name = library_name(tracer, call)
    if name == "print":
        streams = [kid["value"].text for kid in call.all("args") if kid.name == "file"]
        return all(stream.startswith("sys.") for stream in streams)
    if name in _SHOWERS or name.startswith(_SHOWING_PACKAGES):
        return True
    is_statement = call.parent.kind is Kind.EXPR
    return is_statement and name.startswith(".") and name[1:] in (*_LOG_LEVELS, "print")
