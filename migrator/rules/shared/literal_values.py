"""The literal values that a setting may have, such as a URL, a model or a cap."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from operator import add, itemgetter, mul, sub

from migrator.api.packages import WIDGETS
from migrator.syntax import literals
from migrator.syntax.literals import VARIES, arguments, constant, dotted_name, spells, string
from migrator.syntax.tree import Kind, Node, Op
from migrator.trace.memo import query
from migrator.trace.origins import Origin, OriginKind, union, unknown
from migrator.trace.steps import ANY_CLASS, Classes
from migrator.trace.tracer import Tracer

_LOOKUPS = ("os.getenv", "os.environ.get")
_CASTS = {"int": int, "float": float, "str": str}
_ARITHMETIC: dict[Op | None, Callable[[int, int], int]] = {
    Op.ADD: add,
    Op.SUBTRACT: sub,
    Op.MULTIPLY: mul,
}
_OMITTED = ("openai.NOT_GIVEN", "openai.omit", "openai.NotGiven", "openai.Omit")
_TRIMMING = ("strip", "rstrip", "lstrip", "lower", "removesuffix", "get_secret_value")
_OFFERING = ("default", "choices", "options", "value", "min_value")
_MAX_DEPTH = 6


@dataclass(frozen=True)
class Setting:
    values: tuple[tuple[object, Node], ...] = ()
    others: tuple[Origin, ...] = ()  # whatever is not a literal
    fragments: tuple[tuple[str, Node], ...] = ()  # the literal text of strings built at run time

    def __add__(self, other: Setting) -> Setting:
        return Setting(
            self.values + other.values, self.others + other.others, self.fragments + other.fragments
        )

    @property
    def texts(self) -> list[tuple[str, Node]]:
        return [(value, node) for value, node in self.values if isinstance(value, str)]

    def is_always(self, *allowed: object) -> bool:
        return not self.others and all(value in allowed for value, _ in self.values)


def is_absent(origin: Origin) -> bool:
    """`None`, or one of the SDK's markers for a keyword that is left out."""
    name = origin.name.replace("._types", "")
    return name in _OMITTED or (origin.is_built and literals.is_none(origin.node))


def is_fixed(tracer: Tracer, value: Node) -> bool:
    """Whether it is the same each time in one run: a literal, or one named setting."""
    origins = tracer.origins(value)
    if len(origins) != 1 or not all(isinstance(step.key, str) for step in origins[0].path):
        return False
    only = origins[0]
    if only.is_result and only.name in _LOOKUPS:
        return all(constant(each) is not VARIES for each in arguments(only.node))
    is_literal = only.is_built and constant(only.node) is not VARIES
    is_imported = only.kind is OriginKind.IMPORTED or only.node.kind is Kind.IMPORT_ALIAS
    return is_literal or is_imported


def trimmed(call: Node) -> Node | None:
    """The text in `text.strip()` and the like, which names the same host or model."""
    return call.receiver if call.method in _TRIMMING else None


def setting(tracer: Tracer, node: Node, classes: Classes = ANY_CLASS) -> Setting:
    """What is too far to trace is known only at run time, like any other hidden value.

    The literals that lie nearer still count, since one of them may need Chat.
    """

    def question(asked: Tracer) -> Setting:
        return _setting(asked, node, 0, classes)

    if found := tracer.bounded((node, classes), lambda: question(tracer), None):
        return found
    ask = partial(tracer.side_query, question, None, follows_changes=False)
    near = ask() or ask(only_in=node.module.path) or Setting()
    return Setting(near.values, unknown(node), near.fragments)


@query(empty=Setting())
def _setting(tracer: Tracer, node: Node, depth: int, classes: Classes = ANY_CLASS) -> Setting:
    found = [_of_origin(tracer, origin, depth) for origin in tracer.origins(node, classes)]
    return Setting(
        tuple(dict.fromkeys(value for each in found for value in each.values)),
        union(each.others for each in found),
        tuple(dict.fromkeys(fragment for each in found for fragment in each.fragments)),
    )


def _of_origin(tracer: Tracer, origin: Origin, depth: int) -> Setting:
    node, hidden = origin.node, Setting(others=(origin,))
    if is_absent(origin):
        return Setting(((None, node),))
    if origin.is_built and (value := constant(node)) is not VARIES:
        return Setting(((value, node),))
    if depth < _MAX_DEPTH and (offered := list(_offered(origin))):
        values = (kid for each in offered for kid in (each.all("elements") or [each]))
        return sum((_setting(tracer, value, depth + 1) for value in values), hidden)
    if depth >= _MAX_DEPTH or origin.path:
        return hidden
    function = origin.name if origin.is_result else ""
    if function in (*_LOOKUPS, "pydantic.Field"):
        default = literals.argument_at(node, int(function in _LOOKUPS)) or literals.keyword(
            node, "default"
        )
        return hidden + _setting(tracer, default, depth + 1, origin.classes) if default else hidden
    if function in _CASTS and (inner := literals.argument_at(node, 0)):
        found = _setting(tracer, inner, depth + 1)
        digits = [(str(value), at) for value, at in found.values if str(value).isdecimal()]
        return hidden + Setting(tuple((_CASTS[function](value), at) for value, at in digits))
    if origin.is_result and (text := trimmed(node)):
        found = _setting(tracer, text, depth + 1)
        texts = (*found.texts, *found.fragments)
        speaks = partial(tracer.index.speaks_for, user=node.module.path)
        sketches = tuple((sketch, node) for sketch, at in texts if speaks(at.module.path))
        return Setting((), (origin, *found.others), sketches)
    if function == "min":
        return sum((_setting(tracer, value, depth + 1) for value in arguments(node)), hidden)
    if function == "max":
        return hidden + _floor(tracer, node, depth)
    if origin.is_built and (numbers := _computed(tracer, node, depth)):
        return hidden + Setting(tuple((number, node) for number in numbers))
    if origin.is_built and node.kind in (Kind.FORMATTED_STRING, Kind.BINARY_OPERATION):
        return hidden + Setting(fragments=((_sketch(tracer, node, depth), node),))
    return hidden


def _floor(tracer: Tracer, call: Node, depth: int) -> Setting:
    """The least that `max(...)` may give. An argument that may be anything does not raise it."""
    found = [_setting(tracer, value, depth + 1) for value in arguments(call)]
    least = []
    for each in [each for each in found if not each.others] or found:
        if numbers := [(number, at) for number, at in each.values if isinstance(number, int)]:
            least.append(min(numbers, key=itemgetter(0)))
    return Setting((max(least, key=itemgetter(0)),) if least else ())


def _computed(tracer: Tracer, node: Node, depth: int) -> list[int]:
    """The results of arithmetic on the least and the greatest of its operands' known values."""
    if node.kind is not Kind.BINARY_OPERATION or node.operator not in _ARITHMETIC:
        return []
    sides = []
    for operand in node.kids:
        numbers = [v for v, _ in _setting(tracer, operand, depth + 1).values if isinstance(v, int)]
        if not numbers:
            return []
        sides.append(sorted({min(numbers), max(numbers)}))
    return [_ARITHMETIC[node.operator](left, right) for left, right in product(*sides)]


def _offered(origin: Origin) -> Iterator[Node]:
    """The default and the choices of a flag or a widget."""
    node, declarations = origin.node, []
    if origin.is_result and len(origin.path) == 1 and spells(node, "parse_args"):
        flags = filter(None, map(literals.call_of, node.module.dotted("add_argument")))
        declarations = [call for call in flags if _declares(call, str(origin.path[0].key))]
    elif node.kind is Kind.PARAM and not origin.path:
        marks = node.parent.decorators
        declarations = [mark for mark in marks if _declares(mark, node.name)]
    elif node.kind is Kind.CALL and not origin.path and node.callee in WIDGETS:
        yield from arguments(node)[node.callee != "Option" :][:1]
        declarations = [node]
    for call in declarations:
        yield from (each["value"] for each in call.all("args") if each.name in _OFFERING)
        types = (each["value"] for each in call.all("args") if each.name == "type")
        yield from (value for choice in types for value in arguments(choice)[:1])


def has_default(origin: Origin) -> bool:
    """Whether it is a flag or an environment variable, whose default is among the literals."""
    lookups = (n for n in origin.node.walk() if dotted_name(n.get("func") or n) in _LOOKUPS)
    return any(_offered(origin)) or any(literals.argument_at(call, 1) for call in lookups)


def _declares(call: Node, name: str) -> bool:
    return name in ((string(flag) or "").lstrip("-").replace("-", "_") for flag in arguments(call))


def _sketch(tracer: Tracer, node: Node, depth: int) -> str:
    """The text of a string, with `*` for each part that varies."""
    if node.kind is Kind.FORMATTED_STRING_TEXT:
        return node.text
    if node.kind is Kind.FORMATTED_STRING or node.operator is Op.ADD:
        return "".join(_sketch(tracer, kid, depth) for kid in node.kids)
    if node.kind is Kind.BINARY_OPERATION:
        return "*"
    found = _setting(tracer, node.get("expression") or node, depth + 1)
    return found.texts[0][0] if len(found.texts) == 1 and not found.others else "*"


def is_from_a_request(origin: Origin) -> bool:
    """Whether it is a part of what a browser, or a tool's server, sent to the program."""
    node = origin.node
    is_named = "request" in origin.name.split(".") or node.name == "request"
    is_read = node.kind is Kind.CALL and spells(node, "request", "call_tool", "receive_json")
    return not origin.is_built and (is_named or is_read)
