"""The words in which a library row says what a function does with its arguments."""

from collections.abc import Callable, Iterator
from copy import copy
from typing import NamedTuple

from migrator.syntax.literals import VARIES, argument_at, arguments, constant, keyword
from migrator.syntax.tree import Kind, Node, implicit_none, remembered
from migrator.trace.steps import COPY, ELEMENT, ENTRY, KEY, Edge, Path, Step, StepKind, entry
from migrator.trace.uses import UseKind

Model = Callable[[Node], Iterator[Edge]]
_DISPLAYS = {"list": Kind.LIST, "dict": Kind.DICT, "set": Kind.SET, "tuple": Kind.TUPLE}


class Given(NamedTuple):
    """One argument as the callee gets it: what `value` holds at `taken`."""

    value: Node
    name: str = ""
    star: str = ""
    taken: Path = ()


def as_spelled(args: list[Node]) -> tuple[Given, ...]:
    return tuple(Given(argument["value"], argument.name, argument.star) for argument in args)


class Callback(NamedTuple):
    """A call that a library makes of one of its arguments."""

    function: Node
    given: tuple[Given, ...] = ()
    gives: Path | None = ()  # where the library's result holds this one; None if it does not
    is_compared: bool = False  # its result sorts or filters
    is_deferred: bool = False  # the library's result makes the call, with further arguments
    is_injected: bool = False  # a framework fills its parameters, and takes what it yields


class Wraps(NamedTuple):
    """A decorator that leaves arguments and result alone, when it is given only these keywords."""

    settings: str = ""
    hooks: str = ""  # these take a function, which is shown each attempt


class Row(NamedTuple):
    """An argument that no field accounts for may be read, called, kept and changed."""

    passes: Model | None = None  # into its result
    inserts: Model | None = None  # into its receiver
    calls: Callable[[Node], Callback | None] | None = None
    looks: UseKind | None = None  # how it uses the other arguments, which it does not change
    copies: Callable[[Node], Node | None] | None = None  # the object of which it gives a copy
    wraps: Wraps | None = None
    is_container: bool = False  # its result is a new one, even when it is given nothing
    is_text: bool = False  # its result spells out its arguments
    most_arguments: int | None = None  # with more, it does something else
    takes_stars: bool = False  # the row holds for `*args` and `**kwargs` too

    @property
    def is_known(self) -> bool:
        return any((self.passes, self.inserts, self.calls, self.looks))


def key_of(node: Node) -> object:
    """A literal key or index. A negative index is any, since the length is unknown."""
    key = constant(node)
    return None if key is VARIES or (isinstance(key, int) and key < 0) else key


def column(position: int) -> Path:
    return ELEMENT, Step(StepKind.ELEMENT, position)


def argument(position: int, taken: Path = (), given: Path = ()) -> Model:
    return lambda call: (Edge(value, taken, given) for value in arguments(call)[position:][:1])


def receiver(taken: Path, given: Path) -> Model:
    return lambda call: iter([Edge(call.receiver, taken, given)])


def keyword_edges(call: Node) -> Iterator[Edge]:
    """As for `dict(...)` and `.update(...)`."""
    for given in as_spelled(call.all("args")):
        if given.name:
            yield Edge(given.value, (), (entry(given.name),))
        elif given.star == "*":
            yield Edge(given.value, (ELEMENT, ENTRY), (ENTRY,))
        else:
            yield Edge(given.value, (COPY,), (COPY,))
            if not given.star:
                yield Edge(given.value, column(1), (ENTRY,))


def gathered(call: Node) -> Iterator[Edge]:
    fixed = not any(each.star for each in call.all("args"))
    for position, given in enumerate(as_spelled(call.all("args"))):
        if not given.name:
            step = Step(StepKind.ELEMENT, position if fixed else None)
            yield Edge(given.value, (ELEMENT,) if given.star else (), (step,))


def zipped(call: Node) -> Iterator[Edge]:
    return (Edge(value, (ELEMENT,), column(n)) for n, value in enumerate(arguments(call)))


def chained(call: Node) -> Iterator[Edge]:
    return (Edge(value, (ELEMENT,), (ELEMENT,)) for value in arguments(call))


def following(call: Node) -> Iterator[Edge]:
    yield from argument(0, (ELEMENT,))(call)
    yield from argument(1)(call)


def extreme(call: Node) -> Iterator[Edge]:
    """`max` of one iterable. That of several numbers is arithmetic."""
    if len(arguments(call)) == 1:
        yield Edge(arguments(call)[0], (ELEMENT,))
        if default := keyword(call, "default"):
            yield Edge(default)


def looked_up(call: Node) -> Iterator[Edge]:
    values = arguments(call)
    key = constant(values[0]) if values else None
    is_key = key is not VARIES and not isinstance(key, int)
    yield Edge(call.receiver, (Step(StepKind.SUBSCRIPT, key if is_key else None),))
    yield from argument(1)(call)


def pairs(call: Node) -> Iterator[Edge]:
    yield Edge(call.receiver, (ENTRY,), column(1))
    yield Edge(call.receiver, (KEY,), column(0))


def last_as_element(call: Node) -> Iterator[Edge]:
    return (Edge(value, (), (ELEMENT,)) for value in arguments(call)[-1:])


def default_as_entry(call: Node) -> Iterator[Edge]:
    values = arguments(call)
    return (Edge(value, (), (entry(key_of(values[0])),)) for value in values[1:2])


@remembered
def _made_by(factory: Node) -> Node | None:
    """One node that stands for all that a factory makes: a lambda's body, or an empty display."""
    if factory.kind is Kind.LAMBDA:
        return factory["body"]
    if factory.kind is not Kind.NAME or factory.name not in _DISPLAYS:
        return None
    display = copy(factory)
    display.kind, display.name = _DISPLAYS[factory.name], ""
    return display


def default_entries(call: Node) -> Iterator[Edge]:
    factory = argument_at(call, 0) if len(call.all("args")) == 1 else None
    if made := factory and _made_by(factory):
        yield Edge(made, (), (ENTRY,))


def _factory_of(field: Node) -> Node | None:
    return keyword(field, "default_factory") or keyword(field, "factory")


def _is_plain_field(field: Node) -> bool:
    """With an alias or a converter, it is not filled by its name or with what it was given."""
    return not any("alias" in each.name or each.name == "converter" for each in field.all("args"))


def field_default(call: Node) -> Iterator[Edge]:
    default = keyword(call, "default") or argument_at(call, 0)
    if not _is_plain_field(call):
        return
    if factory := _factory_of(call):
        yield from map(Edge, filter(None, [_made_by(factory)]))
    elif default is None or default.kind is Kind.ELLIPSIS:
        yield Edge(implicit_none(call))
    else:
        yield Edge(default)


def field_factory(call: Node) -> Callback | None:
    factory = _factory_of(call)
    is_called = factory and _is_plain_field(call) and not _made_by(factory)
    return Callback(factory) if factory and is_called else None


def runs(position: int, *, is_deferred: bool = False) -> Callable[[Node], Callback | None]:
    """It calls this argument with the arguments after it."""

    def callback(call: Node) -> Callback | None:
        function, rest = argument_at(call, position), call.all("args")[position + 1 :]
        return Callback(function, as_spelled(rest), is_deferred=is_deferred) if function else None

    return callback


def _elements(iterables: list[Node]) -> tuple[Given, ...]:
    return tuple(Given(iterable, taken=(ELEMENT,)) for iterable in iterables)


def maps(call: Node) -> Callback | None:
    values = arguments(call)
    return Callback(values[0], _elements(values[1:]), (ELEMENT,)) if len(values) > 1 else None


def filters(call: Node) -> Callback | None:
    values = arguments(call)
    return Callback(values[0], _elements(values[1:]), None, is_compared=True) if values else None


def keyed(iterable_of: Callable[[Node], Node | None]) -> Callable[[Node], Callback | None]:
    def callback(call: Node) -> Callback | None:
        key, iterable = keyword(call, "key"), iterable_of(call)
        if key is None or iterable is None or len(arguments(call)) > 1:
            return None
        return Callback(key, _elements([iterable]), None, is_compared=True)

    return callback


def starts(call: Node) -> Callback | None:
    """As for `Thread(target=..., args=..., kwargs=...)`."""
    target = keyword(call, "target")
    spreads = ((keyword(call, "args"), "*"), (keyword(call, "kwargs"), "**"))
    given = tuple(Given(value, star=star) for value, star in spreads if value)
    return Callback(target, given, None) if target else None


def injects(call: Node) -> Callback | None:
    provider = argument_at(call, 0) or keyword(call, "dependency")
    return Callback(provider, is_injected=True) if provider else None
