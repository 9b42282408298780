"""What a host, a model or a cap may be in production, by the code and the project's settings."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from migrator.model import Place
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.literal_values import setting, trimmed
from migrator.rules.shared.project_settings import Written, written
from migrator.syntax.literals import argument_at, arguments, keyword, string
from migrator.syntax.scopes import is_read, variable
from migrator.syntax.tree import Kind, Node
from migrator.trace.origins import Origin, OriginKind
from migrator.trace.shared.access import access_at
from migrator.trace.shared.classes import owner_of
from migrator.trace.steps import ANY_CLASS, Classes
from migrator.trace.tracer import Tracer

_PASSING = ("int", "float", "str", "min", "max")
_ALIASES = ("alias", "validation_alias", "env")
_MAX_DEPTH = 4


class Basis(Enum):
    LITERAL = auto()  # its value is None for a keyword that is left out
    SKETCH = auto()  # text built at run time, with `*` for each part that varies
    SETTINGS = auto()  # these can contradict an assumption, and never prove one
    RUN_TIME = auto()


@dataclass(frozen=True)
class Choice:
    basis: Basis
    value: object
    at: Node | Place
    is_overridden: bool = False  # on an ordinary run, the project's settings take its place
    is_shipped: bool = False  # in a settings file that an ordinary run reads
    key: str = field(default="", compare=False)  # the setting that can take its place

    @property
    def text(self) -> str:
        return self.value if isinstance(self.value, str) else ""


def choices(
    analysis: Analysis, value: Node, user: str = "", classes: Classes = ANY_CLASS
) -> list[Choice]:
    """Never empty. `user` is the file that the answer is about, if it is not the value's own."""
    user = user or value.module.path
    found = _in_code(analysis, value, user, classes)
    if all(choice.basis is Basis.LITERAL for choice in found):
        return found
    return _with_settings(analysis, found, lookup_keys(analysis.tracer, value), user)


def variable_choices(analysis: Analysis, key: str, unset: Choice, user: str) -> list[Choice]:
    """For a variable that the SDK reads by itself. Even a template shows that it may be set."""
    lines = written(analysis, key, user)
    is_set = any(line.is_usual and not line.is_template for line in lines)
    found = [replace(unset, is_overridden=is_set), *_of_lines(analysis, lines, user)]
    return [replace(each, key=key) for each in found] if lines else found


def usual(found: Iterable[Choice]) -> list[Choice]:
    """Those that an ordinary run can meet."""
    return [choice for choice in found if not choice.is_overridden]


def _with_settings(
    analysis: Analysis, found: list[Choice], keys: Sequence[str], user: str
) -> list[Choice]:
    lines = [line for key in keys for line in written(analysis, key, user) if not line.is_template]
    if any(line.is_usual for line in lines):
        found = [replace(each, is_overridden=each.basis is Basis.RUN_TIME) for each in found]
    name = min(keys, key=lambda key: not key.isupper(), default="")
    return [replace(each, key=name) for each in found + _of_lines(analysis, lines, user)]


def _in_code(
    analysis: Analysis, value: Node, user: str, classes: Classes = ANY_CLASS
) -> list[Choice]:
    known = setting(analysis.tracer, value, classes)
    literals = [Choice(Basis.LITERAL, literal, node) for literal, node in known.values]
    sketches = [Choice(Basis.SKETCH, text, node) for text, node in known.fragments]
    found = [c for c in literals + sketches if analysis.index.speaks_for(c.at.place.path, user)]
    sketched = {node for _, node in known.fragments}
    hidden = (origin.node for origin in known.others if origin.node not in sketched)
    if not found or any(analysis.index.speaks_for(node.module.path, user) for node in hidden):
        found.append(Choice(Basis.RUN_TIME, None, value))
    return found


def _of_lines(analysis: Analysis, lines: list[Written], user: str) -> list[Choice]:
    found = []
    for line in lines:
        if isinstance(line.value, Node):
            given = _in_code(analysis, line.value, user)
            found += [choice for choice in given if choice.basis is Basis.RUN_TIME or choice.text]
        else:
            basis = Basis.RUN_TIME if line.value is None else Basis.SETTINGS
            found.append(Choice(basis, line.value, line.place, is_shipped=line.is_usual))
    return list(dict.fromkeys(found))


def lookup_keys(tracer: Tracer, value: Node) -> list[str]:
    keys = tracer.within_budget(lambda: list(_keys(tracer, value, 0)), otherwise=())
    return [key for key in dict.fromkeys(keys) if key and isinstance(key, str)]


def _keys(tracer: Tracer, value: Node, depth: int) -> Iterator[object]:
    if (access := access_at(value)) and access.is_by_key:
        yield access.name
    found = setting(tracer, value)
    hops = (hop for origin in found.others for hop in (origin.node, *origin.trail))
    yield from (key for hop in (value, *hops) for key in _keys_given_at(hop))
    yield from (text for text, node in found.texts if _may_be_an_option(node))
    for origin in found.others:
        yield from _own_keys(origin)
        for part in _made_from(origin) if depth < _MAX_DEPTH else ():
            yield from _keys(tracer, part, depth + 1)


def _keys_given_at(hop: Node) -> Iterator[object]:
    """As in `MODEL = require("MODEL")` and `url = section.get("api_base", default)`."""
    bindings = variable(hop).bindings_at(hop) if hop.kind is Kind.NAME and is_read(hop) else [hop]
    for node in (hop, *(binding.parent.get("value") for binding in bindings)):
        key = string(argument_at(node, 0)) if node and node.kind is Kind.CALL else None
        if key and node and (key.isupper() or node.method == "get"):
            yield key


def _may_be_an_option(default: Node) -> bool:
    """configparser's `get("section", "option")` reads like a lookup with a default."""
    call = default.parent.parent
    return call.method == "get" and argument_at(call, 1) is default


def _own_keys(origin: Origin) -> Iterator[object]:
    node = origin.node
    if origin.kind is OriginKind.IMPORTED:
        yield origin.name.rpartition(".")[2]
    elif origin.is_result and origin.path:
        yield origin.path[-1].key
    elif origin.is_result and node.kind is Kind.CALL:
        yield from (string(keyword(node, alias)) for alias in _ALIASES)
        yield string(argument_at(node, 1 if node.method == "getint" else 0))
    elif node.is_in(Kind.ANN_ASSIGN, "target") and (owner := owner_of(node)):
        yield from (node.name, f"{_prefix(owner)}{node.name}".upper())


def _made_from(origin: Origin) -> list[Node]:
    node = origin.node
    if origin.path:
        return []
    if node.kind is Kind.FORMATTED_STRING:
        return [part for kid in node.kids for part in kid.all("expression")]
    if node.kind is Kind.BINARY_OPERATION:
        return node.kids[:1]
    if text := trimmed(node):
        return [text]
    return arguments(node) if origin.name in _PASSING else []


def _prefix(settings: Node) -> str:
    """Pydantic's `env_prefix`, as a keyword or in an inner `Config`."""
    given = (node for node in settings.walk() if node.name == "env_prefix")
    values = (node.get("value") or node.parent.get("value") for node in given)
    return next(filter(None, map(string, values)), "")


def unpacked_choices(
    analysis: Analysis, call: Node, keys: Sequence[str], user: str
) -> list[Choice]:
    """For a keyword that may come with `**`, out of a mapping that is not traced."""
    return _with_settings(analysis, [Choice(Basis.RUN_TIME, None, call)], keys, user)
