"""Decorators that leave a function's arguments and result as they are."""

from __future__ import annotations

from typing import TYPE_CHECKING

from migrator.trace.kinds import Kind
from migrator.trace.literals import call_of, comparison, dotted_name, is_none
from migrator.trace.memo import query
from migrator.trace.scopes import frame_of, variable
from migrator.trace.syntax import Node
from migrator.trace.values import Origin, OriginKind

if TYPE_CHECKING:
    from migrator.trace.tracer import Tracer

_PACKAGES = ("tenacity.", "backoff.", "retry.", "retrying.", "stamina.", "ratelimit.", "abc.")
_NAMES = frozenset(
    [
        "staticmethod",
        "classmethod",
        "property",
        "contextlib.contextmanager",
        "contextlib.asynccontextmanager",
        "functools.cached_property",
        "functools.wraps",
        "functools.cache",
        "functools.lru_cache",
        "typing.override",
        "typing.final",
        "typing.overload",
        "typing_extensions.override",
        "asgiref.sync.sync_to_async",
        "asgiref.sync.async_to_sync",
        "streamlit.cache_resource",
        "streamlit.cache_data",
    ]
)
_INSPECTORS = ("wraps", "iscoroutinefunction")


def is_decorated(function: Node, *names: str) -> bool:
    spelled = (dotted_name(node["decorator"]) for node in function.all("decorators"))
    return any(name.rpartition(".")[2] in names for name in spelled)


@query(empty=True)
def is_transparent(tracer: Tracer, function: Node) -> bool:
    return all(_passes_through(tracer, node["decorator"]) for node in function.all("decorators"))


def _passes_through(tracer: Tracer, decorator: Node) -> bool:
    if decorator.kind is Kind.ATTRIBUTE and decorator.name == "setter":
        return False
    origins = tracer.origins(decorator)
    return bool(origins) and all(_is_known(origin) or _forwards(origin) for origin in origins)


def _is_known(origin: Origin) -> bool:
    is_library = origin.kind in (OriginKind.IMPORTED, OriginKind.RESULT)
    return is_library and (origin.name in _NAMES or origin.name.startswith(_PACKAGES))


def _forwards(decorator: Origin) -> bool:
    """Whether its source only ever calls the function with what the wrapper was given."""
    if decorator.kind not in (OriginKind.FUNCTION, OriginKind.METHOD):
        return False
    declared = decorator.node.all("params")[decorator.kind is OriginKind.METHOD :]
    if not declared:
        return False
    wrapped = variable(declared[0])
    reads = wrapped.reads
    return bool(reads) and len(wrapped.bindings) == 1 and all(map(_is_harmless, reads))


def _is_harmless(read: Node) -> bool:
    parent = read.parent
    if call := call_of(read):
        return _keeps_arguments(call) and _is_only_returned(call)
    if parent.kind is Kind.ARG:
        return parent.parent["func"].name in _INSPECTORS
    return parent.kind is Kind.RETURN or parent.name in ("__name__", "__qualname__", "__doc__")


def _keeps_arguments(call: Node) -> bool:
    declared = [kid for kid in frame_of(call).kids if kid.kind is Kind.PARAM]
    spelled = [f"{param.star}{param.name}" for param in declared]
    if spelled != [argument.text for argument in call.all("args")]:
        return False
    passed_on = (read for p in declared if p.star for read in variable(p).reads)
    unchanged = all(len(variable(param).bindings) == 1 for param in declared)
    named = [param.name for param in declared if not param.star]
    return (
        unchanged
        and named in ([], ["self"])
        and all(r.parent.star if r.parent.kind is Kind.ARG else False for r in passed_on)
    )


def _is_only_returned(call: Node) -> bool:
    value = call.parent if call.parent.kind is Kind.AWAIT else call
    if value.parent.kind is Kind.RETURN:
        return True
    targets = value.parent.all("targets")
    if len(targets) != 1 or targets[0].kind is not Kind.NAME:
        return False
    return all(
        read.parent.kind is Kind.RETURN or ((other := comparison(read)) and is_none(other[1]))
        for read in variable(targets[0]).reads
    )
