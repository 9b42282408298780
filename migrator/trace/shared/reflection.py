"""Attributes and globals that are reached without being spelled.

Finding no assignment proves nothing where `setattr`, `vars`, `__dict__`, `globals` or a changed
copy reaches the holder.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import filterfalse
from typing import TYPE_CHECKING

from migrator.source.test_files import is_test_file
from migrator.syntax.literals import arguments, call_of, keyword, method_name, string
from migrator.syntax.scopes import is_target, sole_binding, variable_in
from migrator.syntax.tree import Kind, Module, Node
from migrator.trace.index import stem_of
from migrator.trace.memo import query
from migrator.trace.shared import holders, names
from migrator.trace.shared.unspelled import NOT_SELF, SPELLINGS, Reflection, Way, reflections_in
from migrator.trace.values import (
    CODE,
    Origin,
    OriginKind,
    Origins,
    Path,
    entry,
    union,
    unknown,
)

if TYPE_CHECKING:
    from migrator.trace.tracer import Tracer


_SETTERS = ("setattr", "__setattr__", "object")
_BUILDERS = ("__new__", "__prepare__")


@query()
def _all_reflections(tracer: Tracer, module: Module) -> tuple[Reflection, ...]:
    return reflections_in(module)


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
    modules = filter(None, map(tracer.module, _files(tracer, holder, way)))
    found = (each for module in modules for each in _all_reflections(tracer, module))
    return tuple(
        each for each in found if each.way is way and holders.may_be(tracer, each.owner, holder)
    )


def module_holder(module: Module) -> Origin:
    return Origin(OriginKind.MODULE, module.root, file=stem_of(module.path))


def class_reads(tracer: Tracer, holder: Origin) -> Iterator[Node]:
    """Each `type(x)` and `x.__class__` that gives the holder's class for more than its name."""
    index, homes = tracer.index, holders.homes(tracer, holder)
    near = holders.surroundings(tracer, holder)
    calling = index.mentioning("type", near, rf"\bWORD\({NOT_SELF}[\w.]+\)\(")
    calling += index.mentioning("__class__", near, r"(?<!\bself)\.WORD\(")
    for module in filter(None, map(tracer.module, sorted(homes.union(calling)))):
        calls = filter(None, map(call_of, module.named("type")))
        found = [(call, arguments(call)[0]) for call in calls if len(arguments(call)) == 1]
        found += [(read, read["value"]) for read in module.dotted("__class__")]
        for read, owner in found:
            is_kept = read.parent.kind is Kind.ASSIGN or call_of(read) is not None
            if is_kept and holders.may_be(tracer, owner, holder):
                yield read


def written(tracer: Tracer, holder: Origin, name: str) -> Origins:
    """What reflection may put in this attribute or global."""
    setting = (each for way in (Way.SET, Way.PATCH) for each in _reflections(tracer, holder, way))
    found = [_set_by(tracer, each.node, name) for each in setting]
    found += [
        _in_table(tracer, each.node, name) for each in _reflections(tracer, holder, Way.TABLE)
    ]
    if holder.kind is OriginKind.MODULE:
        found += [unknown(each.node) for each in _reflections(tracer, holder, Way.RUN)]
    else:
        found += [
            _in_copy(tracer, each.node, name) for each in _reflections(tracer, holder, Way.COPY)
        ]
    return union(found)


def rewritten_by(tracer: Tracer, taker: Node) -> bool:
    """Whether a class's decorator or metaclass is the project's, and may set any attribute."""
    for origin in tracer.origins(taker):
        code = origin.node
        if origin.kind is OriginKind.CLASS and any(variable_in(code, name) for name in _BUILDERS):
            return True
        setting = (each for each in _all_reflections(tracer, code.module) if each.way is Way.SET)
        if origin.kind in (*CODE, OriginKind.CLASS) and any(code.contains(s.node) for s in setting):
            return True
    return False


def _set_by(tracer: Tracer, call: Node, name: str) -> Origins:
    values = arguments(call)
    if len(values) < len(call.all("args")) or call["func"].name not in _SETTERS:
        return unknown(call)
    key, value = values[-2:] if len(values) > 1 else (call, call)
    if mapping := _iterated_mapping(key, value):
        return _entry_of(tracer, mapping, name)
    if string(key) is not None:
        return tracer.origins(value) if string(key) == name else ()
    return unknown(call) if _may_spell(tracer, key, name) else ()


def _iterated_mapping(key: Node, value: Node) -> Node | None:
    """`options`, for the names of `for key, value in options.items()`."""
    pair = [sole_binding(node) if node.kind is Kind.NAME else None for node in (key, value)]
    is_pair = pair[0] is not None and pair[0].parent.kids == pair
    items = pair[0].parent.parent.get("iter") if pair[0] and is_pair else None
    is_items = items is not None and items.kind is Kind.CALL and method_name(items) == "items"
    return items["func"]["value"] if items and is_items else None


def _may_spell(tracer: Tracer, key: Node, name: str) -> bool:
    for origin in tracer.local_origins(key):
        node = origin.node
        if origin.kind is OriginKind.BUILT and node.kind is Kind.FORMATTED_STRING and node.kids:
            ends = (node.kids[0], node.kids[-1])
            start, end = (n.text if n.kind is Kind.FORMATTED_STRING_TEXT else "" for n in ends)
            if name.startswith(start) and name.endswith(end):
                return True
        elif origin.kind is not OriginKind.BUILT or string(node) in (None, name):
            return True
    return False


def _entry_of(tracer: Tracer, mapping: Node, name: str) -> Origins:
    return tracer.select(tracer.origins(mapping), entry(name))


def _in_table(tracer: Tracer, table: Node, name: str) -> Origins:
    if not is_target(table):
        return tracer.added_to(table, entry(name))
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
        if node.kind is Kind.CALL and node["func"].name == "getattr":
            if _may_spell(tracer, arguments(node)[1], name):
                yield node, ()
        elif not is_target(node):
            yield node, (entry(name),)
