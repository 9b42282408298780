"""The names under which a value may be read from the project's settings."""

from __future__ import annotations

from collections.abc import Iterator

from migrator.rules.shared.literal_values import setting, trimmed
from migrator.syntax.kinds import Kind
from migrator.syntax.literals import argument_at, arguments, keyword, method_name, string
from migrator.syntax.scopes import is_read, variable
from migrator.syntax.tree import Node
from migrator.trace.shared.access import access_at
from migrator.trace.shared.classes import owner_of
from migrator.trace.tracer import Tracer
from migrator.trace.values import Origin, OriginKind

_PASSING = ("int", "float", "str", "min", "max")
_ALIASES = ("alias", "validation_alias", "env")
_MAX_DEPTH = 4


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
        if key and node and (key.isupper() or method_name(node) == "get"):
            yield key


def _may_be_an_option(default: Node) -> bool:
    """configparser's `get("section", "option")` reads like a lookup with a default."""
    call = default.parent.parent
    return call.kind is Kind.CALL and method_name(call) == "get" and argument_at(call, 1) is default


def _own_keys(origin: Origin) -> Iterator[object]:
    node = origin.node
    if origin.kind is OriginKind.IMPORTED:
        yield origin.name.rpartition(".")[2]
    elif origin.kind is OriginKind.RESULT and origin.path:
        yield origin.path[-1].key
    elif origin.kind is OriginKind.RESULT and node.kind is Kind.CALL:
        yield from (string(keyword(node, alias)) for alias in _ALIASES)
        yield string(argument_at(node, 1 if method_name(node) == "getint" else 0))
    elif node.is_in(Kind.ANN_ASSIGN, "target") and (owner := owner_of(node)):
        yield from (node.name, f"{_prefix(owner)}{node.name}".upper())


def _prefix(settings: Node) -> str:
    """Pydantic's `env_prefix`, as a keyword or in an inner `Config`."""
    given = (node for node in settings.walk() if node.name == "env_prefix")
    values = (node.get("value") or node.parent.get("value") for node in given)
    return next(filter(None, map(string, values)), "")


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
