"""Variables and imports: from a read back to its bindings, and from a binding on to its reads."""

from __future__ import annotations

import builtins
import posixpath
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from migrator.trace import calls
from migrator.trace.decorators import is_decorated, is_transparent
from migrator.trace.index import stem_of
from migrator.trace.kinds import Kind
from migrator.trace.literals import STRINGS, VARIES, call_of, constant, dotted_name, string
from migrator.trace.memo import query
from migrator.trace.scopes import Variable, frame_of, is_target, variable, variable_in
from migrator.trace.syntax import Module, Node
from migrator.trace.values import (
    ELEMENT,
    Edge,
    Origin,
    OriginKind,
    Origins,
    Path,
    Step,
    StepKind,
    Use,
    UseKind,
    union,
    unknown,
)

if TYPE_CHECKING:
    from migrator.trace.tracer import Tracer

BUILTINS = frozenset(dir(builtins)) | {"display"}


def unpacking_step(element: Node) -> Step:
    siblings = element.parent.kids
    fixed = all(sibling.kind is not Kind.STARRED_ELEMENT for sibling in siblings)
    return Step(StepKind.ELEMENT, siblings.index(element) if fixed else None)


def assigned(target: Node) -> Edge | None:
    """Where a name, attribute or subscript that is written takes its value from."""
    taken: Path = ()
    while target.parent.kind in (Kind.TUPLE, Kind.LIST):
        taken = (unpacking_step(target), *taken)
        target = target.parent
    parent = target.parent
    match parent.kind:
        case Kind.ASSIGN | Kind.ANN_ASSIGN | Kind.NAMED_EXPR if value := parent.get("value"):
            return Edge(value, taken)
        case Kind.FOR | Kind.COMP_FOR:
            return Edge(parent["iter"], (ELEMENT, *taken))
        case Kind.WITH_ITEM:
            return Edge(parent["item"], taken)
        case Kind.AUG_ASSIGN:
            return Edge(parent)
    return None


@query()
def bound_value(tracer: Tracer, binding: Node) -> Origins:
    match binding.kind:
        case Kind.PARAM:
            return calls.parameter_value(tracer, binding)
        case Kind.FUNCTION_DEF:
            plain = is_transparent(tracer, binding)
            return (Origin(OriginKind.FUNCTION, binding), *(() if plain else unknown(binding)))
        case Kind.CLASS_DEF:
            return (Origin(OriginKind.CLASS, binding),)
        case Kind.IMPORT_ALIAS:
            return tuple(origin.through(binding) for origin in _imported(tracer, binding))
    source = assigned(binding)
    if source is None:
        return unknown(binding)
    inside = entered(tracer, source.source) if source.source.field == "item" else ()
    return tracer.select(tracer.origins(source.source), *inside, *source.taken)


def entered(tracer: Tracer, manager: Node) -> Path:
    """Where `with` finds its target's value: in what a generator yields, or in the manager."""
    origins = tracer.origins(manager)
    is_generator = (
        origin.kind is OriginKind.BUILT
        and is_decorated(origin.node, "contextmanager", "asynccontextmanager")
        for origin in origins
    )
    return (ELEMENT,) if origins and all(is_generator) else ()


def name_value(tracer: Tracer, read: Node) -> Origins:
    if constant(read) is not VARIES:
        return (Origin(OriginKind.BUILT, read),)
    found = variable(read)
    if not found.bindings:
        return _free_name(tracer, read)
    bindings = found.bindings_at(read)
    if found.is_global and frame_of(read) is not found.scope:
        bindings = bindings + _outside_writes(tracer, found)
    return union(bound_value(tracer, binding) for binding in bindings) or unknown(read)


def _outside_writes(tracer: Tracer, found: Variable) -> list[Node]:
    """`module.name = ...` in other files. Replacing a definition or an import is patching."""
    if not all(binding.kind is Kind.NAME for binding in found.bindings):
        return []
    return [node for node in _module_attributes(tracer, found) if is_target(node)]


def _free_name(tracer: Tracer, read: Node) -> Origins:
    if starred := _starred(tracer, read.module, read.name):
        return union(bound_value(tracer, b) for found in starred for b in found.bindings)
    if read.name in BUILTINS:
        return (Origin(OriginKind.IMPORTED, read, read.name),)
    outside = [node for node in _stars(read.module) if not _stems(tracer, node)]
    if len(outside) == 1:
        return (Origin(OriginKind.IMPORTED, read, f"{_module_name(outside[0])}.{read.name}"),)
    return unknown(read)


def _module_name(statement: Node) -> str:
    module = statement.get("module")
    return dotted_name(module) if module else ""


def _stems(tracer: Tracer, statement: Node) -> tuple[str, ...]:
    level = statement.level
    return tracer.index.resolve(statement.module.path, level, _module_name(statement))


def _stars(module: Module) -> list[Node]:
    return [node for node in module.imports if node.kids[-1].kind is Kind.IMPORT_STAR]


@query()
def _starred(tracer: Tracer, module: Module, name: str) -> tuple[Variable, ...]:
    stems = (stem for statement in _stars(module) for stem in _stems(tracer, statement))
    return tuple(found for stem in stems for found in _globals_named(tracer, stem, name))


def _globals_named(tracer: Tracer, stem: str, name: str) -> tuple[Variable, ...]:
    path = tracer.index.file_of(stem)
    module = tracer.index.module(path) if path else None
    if module is None:
        return ()
    found = variable_in(module.root, name)
    return (found,) if found else _starred(tracer, module, name)


def module_named(tracer: Tracer, node: Node, dotted: str) -> Origins:
    stems = tracer.index.resolve(node.module.path, 0, dotted)
    return tuple(Origin(OriginKind.MODULE, node, stem) for stem in stems) or (
        Origin(OriginKind.IMPORTED, node, dotted),
    )


def _imported(tracer: Tracer, alias: Node) -> Origins:
    statement, dotted = alias.parent, alias.imported
    if statement.kind is Kind.IMPORT:
        return module_named(tracer, alias, dotted if alias.is_renamed else alias.name)
    if stems := _stems(tracer, statement):
        return union(module_member(tracer, alias, stem, dotted) for stem in stems)
    if statement.level:
        return unknown(alias)
    return (Origin(OriginKind.IMPORTED, alias, f"{_module_name(statement)}.{dotted}"),)


def module_member(tracer: Tracer, at: Node, stem: str, name: str) -> Origins:
    index = tracer.index
    bindings = [
        binding
        for found in _globals_named(tracer, stem, name)
        for binding in found.bindings + _outside_writes(tracer, found)
        if binding is not at
    ]
    if bindings:
        return union(bound_value(tracer, binding) for binding in bindings)
    if index.exists(submodule := posixpath.join(stem, name)):
        return (Origin(OriginKind.MODULE, at, submodule),)
    path = index.file_of(stem)
    return (Origin(OriginKind.UNREADABLE, at, path),) if path in index.skipped else unknown(at)


def _others_mentioning(tracer: Tracer, found: Variable) -> list[str]:
    path = found.scope.module.path
    return tracer.index.mentioning(found.name, tracer.index.dependents(path) - {path})


def _module_attributes(tracer: Tracer, found: Variable) -> Iterator[Node]:
    """Each `module.name`, or `getattr(module, "name")`, that means this variable."""
    for path in _others_mentioning(tracer, found):
        module = tracer.index.module(path)
        for node, owner in tracer.attribute_sites(module, found.name) if module else ():
            modules = (
                origin for origin in tracer.origins(owner) if origin.kind is OriginKind.MODULE
            )
            if any(found in _globals_named(tracer, m.name, found.name) for m in modules):
                yield node


def readers(tracer: Tracer, binding: Node) -> Iterator[Node | Use]:
    """The reads and imports that may see this binding."""
    found = variable(binding)
    yield from found.reads_of(binding)
    for dump in binding.module.named("locals"):
        if frame_of(dump) is found.scope and dump.is_in(Kind.CALL, "func"):
            yield Use(UseKind.ESCAPED, dump.parent)
    for name in ("eval", "exec"):
        for call in filter(None, map(call_of, binding.module.named(name))):
            texts = (node.text for node in call.walk() if node.kind in STRINGS)
            if any(re.search(rf"\b{found.name}\b", text) for text in texts):
                yield Use(UseKind.ESCAPED, call, note=f"`{name}` names it")
    if found.is_global:
        yield from global_readers(tracer, found, binding)


def global_readers(tracer: Tracer, found: Variable, at: Node) -> Iterator[Node | Use]:
    module = found.scope.module
    for cell in _unread_cells_naming(module, found.name):
        yield Use(UseKind.ESCAPED, at, note=f"cell {cell} names it, and is not plain Python")
    for table in filter(None, map(call_of, module.named("globals"))):
        if any(string(node) == found.name for node in table.statement.walk()):
            yield Use(UseKind.ESCAPED, table, note="it is looked up by its name")
    if is_exported(tracer, found):
        yield Use(UseKind.UNSEEN, at, note=f"`{found.name}` is exported")
    yield from _foreign_readers(tracer, found)


def _unread_cells_naming(module: Module, name: str) -> list[int]:
    return [place.cell for place, text in module.source.unread if re.search(rf"\b{name}\b", text)]


@query()
def _foreign_readers(tracer: Tracer, found: Variable) -> tuple[Node | Use, ...]:
    seen: list[Node | Use] = [n for n in _module_attributes(tracer, found) if not is_target(n)]
    index, at = tracer.index, found.bindings[0]
    for path in index.mentioning(found.name, index.runners_of(at.module.path)):
        seen.append(Use(UseKind.ESCAPED, at, note=f"{path} runs this file, and names it"))
    for path in _others_mentioning(tracer, found):
        module = index.module(path)
        if module is None:
            seen.append(Use(UseKind.UNREADABLE, at, note=path))
            continue
        for cell in _unread_cells_naming(module, found.name):
            note = f"cell {cell} of {path} names it, and is not plain Python"
            seen.append(Use(UseKind.ESCAPED, at, note=note))
        for statement in module.imports:
            for alias in statement.all("names") if statement.kind is Kind.IMPORT_FROM else ():
                if alias.kind is Kind.IMPORT_ALIAS and alias.imported == found.name:
                    sources = (
                        _globals_named(tracer, s, found.name) for s in _stems(tracer, statement)
                    )
                    seen += [alias] if any(found in source for source in sources) else []
        if found in _starred(tracer, module, found.name):
            seen += [n for n in module.named(found.name) if _is_free_read(n)]
    return tuple(seen)


def _is_free_read(node: Node) -> bool:
    in_import = node.statement.kind is Kind.IMPORT_FROM
    return node.kind is Kind.NAME and not in_import and not variable(node).bindings


def is_exported(tracer: Tracer, found: Variable) -> bool:
    module = found.scope.module
    listings = (node.statement for node in module.named("__all__"))
    if any(string(node) == found.name for listing in listings for node in listing.walk()):
        return True
    if found.name.startswith("_"):
        return False
    if module.path.endswith("__init__.py") and found.bindings[0].kind is Kind.IMPORT_ALIAS:
        return bool(
            found.bindings[0].parent.kind is Kind.IMPORT_FROM
            and _stems(tracer, found.bindings[0].parent)
        )
    package = tracer.index.file_of(posixpath.dirname(stem_of(module.path)))
    if package is None or b"*" not in tracer.index.code(package):
        return False
    initialiser = tracer.index.module(package)
    return initialiser is not None and found in _starred(tracer, initialiser, found.name)
