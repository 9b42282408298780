"""Attributes and globals that are reached without being spelled.

Finding no assignment proves nothing where `setattr`, `vars`, `__dict__`, `globals` or a changed
copy reaches the holder.
"""

from collections.abc import Callable, Iterator
from enum import Enum, auto
from itertools import filterfalse
from typing import NamedTuple

from migrator.source.paths import is_test_file
from migrator.syntax import scopes
from migrator.syntax.literals import arguments, call_of, keyword, string
from migrator.syntax.tree import Kind, Module, Node, remembered
from migrator.trace.backward import containers
from migrator.trace.index.resolver import stem_of
from migrator.trace.memo import query
from migrator.trace.origins import CODE, Origin, OriginKind, Origins, union, unknown
from migrator.trace.shared import holders, names
from migrator.trace.steps import Path, entry
from migrator.trace.tracer import Tracer

# What a file's bytes show of each way, where it reaches an object other than `self`.
NOT_SELF = r"(?!\s*self\b)"
_COMPUTED_LOOKUP = rf"""\bWORD\({NOT_SELF}[^,]*,(?!\s*["']\w+["']\s*[,)])"""

_SETTERS = ("setattr", "__setattr__", "object")
_BUILDERS = ("__new__", "__prepare__")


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


@remembered
def reflections_in(module: Module) -> list[Reflection]:
    searches = (_settings, _patches, _lookups, _tables, _copies)
    return [each for search in searches for each in search(module)]


def _settings(module: Module) -> Iterator[Reflection]:
    for function in module.named("setattr"):
        if function.parent.kind is Kind.ARG:  # as in `partial(setattr, owner)`
            owners = [each["value"] for each in function.parent.parent.all("args")[1:2]]
            yield from (Reflection(Way.SET, function.parent.parent, each) for each in owners)
    for call in scopes.calls_named(module, "setattr", "__setattr__"):
        values, method = arguments(call), call.method
        if method == "__setattr__" and len(values) == 2:
            yield Reflection(Way.SET, call, call.receiver)
        elif values and method != "setattr":
            yield Reflection(Way.SET, call, values[0])


def _patches(module: Module) -> Iterator[Reflection]:
    for call in filter(None, map(call_of, module.dotted("object"))):
        if call.receiver.name == "patch" and len(values := arguments(call)) == 3:
            yield Reflection(Way.PATCH, call, values[0])


def _lookups(module: Module) -> Iterator[Reflection]:
    for call in scopes.calls_named(module, "getattr"):
        values = arguments(call)
        if len(values) < 2 or string(values[1]) is not None:
            continue
        if not _is_called(call):
            yield Reflection(Way.GET, call, values[0])
        if _is_called(call) or scopes.frame_of(call).name in ("__getattr__", "__getattribute__"):
            yield Reflection(Way.DISPATCH, call, values[0])


def _tables(module: Module) -> Iterator[Reflection]:
    found = [(node, node["value"]) for node in module.dotted("__dict__")]
    for call in scopes.calls_named(module, "vars", "globals", "locals", "exec"):
        name, values = call.callee, arguments(call)
        is_on_top = scopes.frame_of(call) is module.root and len(values) < 2
        if call.method or _is_only_a_backdrop(call):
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
    given = arguments(table.parent.parent) if table.passed_to in ("exec", "eval") else []
    return len(given) == 3 and given[1] is table and given[2].kind is not Kind.CALL


def _copies(module: Module) -> Iterator[Reflection]:
    for call in scopes.calls_named(module, "replace", "evolve"):
        if len(values := arguments(call)) == 1 and len(call.all("args")) > 1:
            yield Reflection(Way.COPY, call, values[0])
    for call in scopes.calls_named(module, "_replace", "model_copy", "copy"):
        if call.method and call.all("args") and not arguments(call):
            yield Reflection(Way.COPY, call, call.receiver)


def _is_called(value: Node) -> bool:
    """Whether it is called on the spot, or through a local."""
    target = value.parent.kids[0]
    is_kept = value.parent.kind in (Kind.ASSIGN, Kind.NAMED_EXPR) and target.kind is Kind.NAME
    return any(map(call_of, scopes.variable(target).reads_of(target) if is_kept else [value]))


def _holds_code(table: Node) -> bool:
    read = table.parent
    lookup = call_of(read) if read.name == "get" else read
    is_lookup = read.name == "get" or table.is_in(Kind.SUBSCRIPT, "value")
    return is_lookup and lookup is not None and _is_called(lookup)


def _files(tracer: Tracer, holder: Origin, way: Way) -> list[str]:
    """The holder's own files, and those that spell this way of reaching some other object."""
    index, homes = tracer.index, holders.homes(tracer, holder)
    users = tracer.index.importers_of(holder.node.module.path)
    if way in (Way.GET, Way.DISPATCH):
        near = users
    elif holder.kind is OriginKind.MODULE:
        near = users.union(*map(index.imports_of, users | homes))
    else:
        near = holders.surroundings(tracer, holder)
    spellings = SPELLINGS.get(way, {}).items()
    if way is Way.PATCH:  # in a test, it makes a double
        near = frozenset(filterfalse(is_test_file, near))
    return sorted(homes.union(*(index.mentioning(word, near, form) for word, form in spellings)))


@query()
def _reflections(tracer: Tracer, holder: Origin, way: Way) -> tuple[Reflection, ...]:
    if tracer.is_side_query:
        return ()
    modules = tracer.modules(_files(tracer, holder, way))
    found = (each for module in modules for each in reflections_in(module) if each.way is way)
    return tuple(each for each in found if holders.may_be(tracer, each.owner, holder))


def module_holder(module: Module) -> Origin:
    return Origin(OriginKind.MODULE, module.root, file=stem_of(module.path))


def class_reads(tracer: Tracer, holder: Origin) -> Iterator[Node]:
    """Each `type(x)` and `x.__class__` that gives the holder's class for more than its name."""
    index, homes = tracer.index, holders.homes(tracer, holder)
    near = holders.surroundings(tracer, holder)
    calling = index.mentioning("type", near, rf"\bWORD\({NOT_SELF}[\w.]+\)\(")
    calling += index.mentioning("__class__", near, r"(?<!\bself)\.WORD\(")
    for module in tracer.modules(sorted(homes.union(calling))):
        calls = filter(None, map(call_of, module.named("type")))
        found = [(call, arguments(call)[0]) for call in calls if len(arguments(call)) == 1]
        found += [(read, read["value"]) for read in module.dotted("__class__")]
        for read, owner in found:
            is_kept = read.parent.kind is Kind.ASSIGN or call_of(read) is not None
            if is_kept and holders.may_be(tracer, owner, holder):
                yield read


def written(tracer: Tracer, holder: Origin, name: str) -> Origins:
    """What reflection may put in this attribute or global."""
    ways: dict[Way, Callable[[Tracer, Node, str], Origins]]
    ways = {Way.SET: _set_by, Way.PATCH: _set_by, Way.TABLE: _in_table}
    ways |= {Way.RUN: _set_by} if holder.kind is OriginKind.MODULE else {Way.COPY: _in_copy}
    found = (each for way in ways for each in _reflections(tracer, holder, way))
    return union(ways[each.way](tracer, each.node, name) for each in found)


def rewritten_by(tracer: Tracer, taker: Node) -> bool:
    """Whether a class's decorator or metaclass is the project's, and may set any attribute."""
    for origin in tracer.origins(taker):
        code = origin.node
        if origin.kind is OriginKind.CLASS and any(
            scopes.variable_in(code, name) for name in _BUILDERS
        ):
            return True
        setting = (each for each in reflections_in(code.module) if each.way is Way.SET)
        if origin.kind in (*CODE, OriginKind.CLASS) and any(code.contains(s.node) for s in setting):
            return True
    return False


def _set_by(tracer: Tracer, call: Node, name: str) -> Origins:
    values = arguments(call)
    if len(values) < len(call.all("args")) or call.callee not in _SETTERS:
        return unknown(call)
    key, value = values[-2:] if len(values) > 1 else (call, call)
    if mapping := _iterated_mapping(key, value):
        return _entry_of(tracer, mapping, name)
    if string(key) is not None:
        return tracer.origins(value) if string(key) == name else ()
    return unknown(call) if _may_spell(tracer, key, name) else ()


def _iterated_mapping(key: Node, value: Node) -> Node | None:
    """`options`, for the names of `for key, value in options.items()`."""
    pair = [scopes.sole_binding(node) for node in (key, value)]
    is_pair = pair[0] is not None and pair[0].parent.kids == pair
    items = pair[0].parent.parent.get("iter") if pair[0] and is_pair else None
    is_items = items is not None and items.method == "items"
    return items.receiver if items and is_items else None


def _may_spell(tracer: Tracer, key: Node, name: str) -> bool:
    for origin in tracer.local_origins(key):
        node = origin.node
        if origin.is_built and node.kind is Kind.FORMATTED_STRING and node.kids:
            ends = (node.kids[0], node.kids[-1])
            start, end = (n.text if n.kind is Kind.FORMATTED_STRING_TEXT else "" for n in ends)
            if name.startswith(start) and name.endswith(end):
                return True
        elif not origin.is_built or string(node) in (None, name):
            return True
    return False


def _entry_of(tracer: Tracer, mapping: Node, name: str) -> Origins:
    return tracer.select(tracer.origins(mapping), entry(name))


def _in_table(tracer: Tracer, table: Node, name: str) -> Origins:
    if not scopes.is_target(table):
        return containers.added_to(tracer, table, entry(name))
    source = names.assigned(table)
    is_whole = source is not None and not source.taken and table.parent.kind is Kind.ASSIGN
    return _entry_of(tracer, source.source, name) if source and is_whole else unknown(table)


def _in_copy(tracer: Tracer, call: Node, name: str) -> Origins:
    spreads = [argument["value"] for argument in call.all("args") if argument.star == "**"]
    spreads += filter(None, [keyword(call, "update")])
    found = [_entry_of(tracer, mapping, name) for mapping in spreads]
    return union([*found, *map(tracer.origins, filter(None, [keyword(call, name)]))])


def readers(
    tracer: Tracer, holder: Origin, name: str, is_code: bool
) -> Iterator[tuple[Node, Path]]:
    """The expressions that may hold this attribute or global, and where in them it lies."""
    ways = [Way.DISPATCH] if is_code else [Way.GET, Way.TABLE]
    if is_code and holder.kind is OriginKind.MODULE:
        ways += [Way.GET, Way.TABLE]
    for node in (each.node for way in ways for each in _reflections(tracer, holder, way)):
        if node.callee == "getattr":
            if _may_spell(tracer, arguments(node)[1], name):
                yield node, ()
        elif not scopes.is_target(node):
            yield node, (entry(name),)
