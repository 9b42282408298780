"""The places in a file that reach attributes without spelling them, found by their form alone."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from migrator.syntax.literals import arguments, call_of, method_name, string
from migrator.syntax.scopes import frame_of, spellings_of, variable
from migrator.syntax.tree import Kind, Module, Node


class Way(Enum):
    SET = auto()  # `setattr(owner, key, value)`
    PATCH = auto()  # `patch.object(owner, key, value)`
    GET = auto()  # `getattr(owner, key)`, with a computed key
    DISPATCH = auto()  # the same, or a lookup in a table, for something that is then called
    TABLE = auto()  # a dict of all the attributes
    COPY = auto()  # a copy with some attributes replaced
    RUN = auto()  # `exec`


class Reflection(NamedTuple):
    way: Way
    node: Node
    owner: Node  # a module's root stands for that module


# What a file's bytes show of each way, where it reaches an object other than `self`.
NOT_SELF = r"(?!\s*self\b)"
_COMPUTED_LOOKUP = rf"""\bWORD\({NOT_SELF}[^,]*,(?!\s*["']\w+["']\s*[,)])"""
SPELLINGS = {
    Way.SET: {"setattr": rf"(?<![.\w])WORD(\({NOT_SELF}|,)|__WORD__\({NOT_SELF}"},
    Way.PATCH: {"patch": r"\bWORD\.object\("},
    Way.GET: {"getattr": _COMPUTED_LOOKUP},
    Way.DISPATCH: {"getattr": rf"{_COMPUTED_LOOKUP}|def __WORD__"},
    Way.TABLE: {"vars": rf"\bWORD\({NOT_SELF}", "__dict__": r"(?<!\bself)\.WORD"},
    Way.COPY: {
        "replace": r"(?<![.\w])WORD(\(| as )|(dataclasses\.|copy\.|\._)WORD\(",
        "evolve": r"\bWORD\b",
        "update": r"copy\([^)]*\bWORD\s*=",
    },
}


def reflections_in(module: Module) -> tuple[Reflection, ...]:
    return (
        *_settings(module),
        *_patches(module),
        *_lookups(module),
        *_tables(module),
        *_copies(module),
    )


def _calls(module: Module, *names: str) -> Iterator[Node]:
    return filter(None, (call_of(node) for name in names for node in spellings_of(module, name)))


def _settings(module: Module) -> Iterator[Reflection]:
    for function in module.named("setattr"):
        if function.parent.kind is Kind.ARG:  # as in `partial(setattr, owner)`
            owners = [each["value"] for each in function.parent.parent.all("args")[1:2]]
            yield from (Reflection(Way.SET, function.parent.parent, each) for each in owners)
    for call in _calls(module, "setattr", "__setattr__"):
        values, method = arguments(call), method_name(call)
        if method == "__setattr__" and len(values) == 2:
            yield Reflection(Way.SET, call, call["func"]["value"])
        elif values and method != "setattr":
            yield Reflection(Way.SET, call, values[0])


def _patches(module: Module) -> Iterator[Reflection]:
    for call in filter(None, map(call_of, module.dotted("object"))):
        if call["func"]["value"].name == "patch" and len(values := arguments(call)) == 3:
            yield Reflection(Way.PATCH, call, values[0])


def _lookups(module: Module) -> Iterator[Reflection]:
    for call in _calls(module, "getattr"):
        values = arguments(call)
        if len(values) < 2 or string(values[1]) is not None:
            continue
        if not _is_called(call):
            yield Reflection(Way.GET, call, values[0])
        if _is_called(call) or frame_of(call).name in ("__getattr__", "__getattribute__"):
            yield Reflection(Way.DISPATCH, call, values[0])


def _tables(module: Module) -> Iterator[Reflection]:
    found = [(node, node["value"]) for node in module.dotted("__dict__")]
    for call in _calls(module, "vars", "globals", "locals", "exec"):
        name, values = call["func"].name, arguments(call)
        is_on_top = frame_of(call) is module.root and len(values) < 2
        if method_name(call) or _is_only_a_backdrop(call):
            continue
        if name == "vars" and values:
            found.append((call, values[0]))
        elif name == "exec" and is_on_top:
            yield Reflection(Way.RUN, call, module.root)
        elif name == "globals" or is_on_top:
            found.append((call, module.root))
    for table, owner in found:
        if not table.is_in(Kind.COMPARISON, "comparisons"):  # which only asks for a name
            yield Reflection(Way.DISPATCH if _holds_code(table) else Way.TABLE, table, owner)


def _is_only_a_backdrop(table: Node) -> bool:
    """As in `exec(code, globals(), namespace)`, whose assignments go to the namespace."""
    runner = table.parent.parent
    given = arguments(runner) if table.parent.kind is Kind.ARG and runner.kind is Kind.CALL else []
    is_run = len(given) == 3 and runner["func"].name in ("exec", "eval")
    return is_run and given[1] is table and given[2].kind is not Kind.CALL


def _copies(module: Module) -> Iterator[Reflection]:
    for call in _calls(module, "replace", "evolve"):
        if len(values := arguments(call)) == 1 and len(call.all("args")) > 1:
            yield Reflection(Way.COPY, call, values[0])
    for call in _calls(module, "_replace", "model_copy", "copy"):
        if method_name(call) and call.all("args") and not arguments(call):
            yield Reflection(Way.COPY, call, call["func"]["value"])


def _is_called(value: Node) -> bool:
    """Whether it is called on the spot, or through a local."""
    target = value.parent.kids[0]
    is_kept = value.parent.kind in (Kind.ASSIGN, Kind.NAMED_EXPR) and target.kind is Kind.NAME
    return any(map(call_of, variable(target).reads_of(target) if is_kept else [value]))


def _holds_code(table: Node) -> bool:
    read = table.parent
    lookup = call_of(read) if read.name == "get" else read
    is_lookup = read.name == "get" or table.is_in(Kind.SUBSCRIPT, "value")
    return is_lookup and lookup is not None and _is_called(lookup)
