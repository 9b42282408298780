"""Globals and imports: what one file sees of another's names, and who reads or writes them."""

import builtins
import posixpath
import re
import sys
from collections.abc import Callable, Iterator

from migrator.source.paths import is_test_file
from migrator.source.reading import may_have_cells
from migrator.syntax.literals import string
from migrator.syntax.scopes import Variable, is_read, is_target, variable_in, visible
from migrator.syntax.tree import Kind, Module, Node, remembered
from migrator.trace.index import patterns
from migrator.trace.index.patterns import Spelling
from migrator.trace.index.resolver import stem_of
from migrator.trace.memo import query
from migrator.trace.origins import Origin, OriginKind, Origins, union, unknown, unreadable
from migrator.trace.shared import holders, names, reflection
from migrator.trace.steps import ANY_CLASS
from migrator.trace.tracer import Tracer
from migrator.trace.uses import Use, UseKind

BUILTINS = frozenset(dir(builtins)) | {"display"}


def global_value(tracer: Tracer, found: Variable, at: Node) -> Origins:
    """All that a global may be, as seen from another file."""
    own = (binding for binding in found.bindings if binding is not at)
    values = [names.bound_value(tracer, binding, ANY_CLASS) for binding in own]
    return union([*values, overrides(tracer, found), outside_writes(tracer, found)])


@query()
def outside_writes(tracer: Tracer, found: Variable) -> Origins:
    """`module.name = ...` in other files. What a test puts in place of code is a double."""
    is_setting = _is_setting(found)
    targets = _written_attributes(tracer, found)
    real = (node for node in targets if is_setting or not is_test_file(node.module.path))
    return union(names.bound_value(tracer, target, ANY_CLASS) for target in real)


def _is_setting(found: Variable) -> bool:
    return any(binding.kind is Kind.NAME for binding in found.bindings)


@query()
def overrides(tracer: Tracer, found: Variable) -> Origins:
    """What may replace a global without an assignment to it: a star import, or reflection."""
    module, values = found.scope.module, list[Origins]()
    always = [binding for binding in found.bindings if binding.statement.parent is module.root]
    for statement in _stars(module):
        if any(binding.start > statement.start for binding in always):
            continue  # that binding always runs after the import
        stems = stems_of(tracer, statement)
        taken = (each for stem in stems for each in globals_named(tracer, stem, found.name))
        values += [global_value(tracer, each, statement) for each in taken if each is not found]
        is_standard = statement.source.partition(".")[0] in sys.stdlib_module_names
        is_after = found.bindings[0].start < statement.start
        if _is_setting(found) and is_after and not stems and not is_standard:
            values.append(unknown(statement))
    if _is_setting(found):
        values.append(reflection.written(tracer, reflection.module_holder(module), found.name))
    return union(values)


def free_name(tracer: Tracer, read: Node) -> Origins:
    if stars := starred(tracer, read.module, read.name):
        return union(global_value(tracer, found, read) for found in stars)
    if read.name in BUILTINS:
        return (Origin(OriginKind.IMPORTED, read, read.name),)
    outside = [node for node in _stars(read.module) if not stems_of(tracer, node)]
    if len(outside) == 1:
        return (Origin(OriginKind.IMPORTED, read, f"{outside[0].source}.{read.name}"),)
    return unknown(read)


def stems_of(tracer: Tracer, statement: Node) -> tuple[str, ...]:
    return tracer.index.resolve(statement.module.path, statement.level, statement.source)


@remembered
def _stars(module: Module) -> list[Node]:
    return [node for node in module.imports if node.kids[-1].kind is Kind.IMPORT_STAR]


@query()
def starred(tracer: Tracer, module: Module, name: str) -> tuple[Variable, ...]:
    stems = (stem for statement in _stars(module) for stem in stems_of(tracer, statement))
    return tuple(found for stem in stems for found in globals_named(tracer, stem, name))


def globals_named(tracer: Tracer, stem: str, name: str) -> tuple[Variable, ...]:
    path = tracer.index.file_of(stem)
    module = tracer.module(path) if path else None
    if module is None:
        return ()
    found = variable_in(module.root, name)
    return (found,) if found else starred(tracer, module, name)


def module_named(tracer: Tracer, node: Node, dotted: str) -> Origins:
    stems = tracer.index.resolve(node.module.path, 0, dotted)
    own = tuple(Origin(OriginKind.MODULE, node, file=stem) for stem in stems)
    return own or (Origin(OriginKind.IMPORTED, node, dotted),)


def imported(tracer: Tracer, alias: Node) -> Origins:
    statement, dotted = alias.parent, alias.imported
    if statement.kind is Kind.IMPORT:
        return module_named(tracer, alias, dotted if alias.is_renamed else alias.name)
    if stems := stems_of(tracer, statement):
        return union(module_member(tracer, alias, stem, dotted) for stem in stems)
    if statement.level:
        return unknown(alias)
    return (Origin(OriginKind.IMPORTED, alias, f"{statement.source}.{dotted}"),)


def module_member(tracer: Tracer, at: Node, stem: str, name: str) -> Origins:
    index = tracer.index
    others = [each for each in globals_named(tracer, stem, name) if each.bindings != [at]]
    if others:
        return union(global_value(tracer, found, at) for found in others)
    if index.exists(submodule := posixpath.join(stem, name)):
        return (Origin(OriginKind.MODULE, at, file=submodule),)
    path = index.file_of(stem)
    return unreadable(at, path) if path in index.skipped else unknown(at)


def others_mentioning(tracer: Tracer, found: Variable, form: Spelling = r"\bWORD\b") -> list[str]:
    path = found.scope.module.path
    return tracer.index.mentioning(found.name, tracer.index.dependents(path) - {path}, form)


def _written_attributes(tracer: Tracer, found: Variable) -> Iterator[Node]:
    home = found.scope.module
    own = [home.path] if home.dotted("modules") else []
    paths = own + others_mentioning(tracer, found, patterns.is_written_from_outside)
    for module in tracer.modules(paths):
        yield from module_attributes(tracer, found, module, is_target)


def module_attributes(
    tracer: Tracer, found: Variable, user: Module, is_wanted: Callable[[Node], bool]
) -> Iterator[Node]:
    """Each `module.name`, or `getattr(module, "name")`, that means this variable."""
    for node, owner in tracer.attribute_sites(user, found.name):
        if is_wanted(node) and any(_may_have(tracer, o, found) for o in tracer.origins(owner)):
            yield node


def _may_have(tracer: Tracer, module: Origin, found: Variable) -> bool:
    if module.kind is not OriginKind.MODULE:
        return holders.is_computed_module(module)
    return found in globals_named(tracer, module.file, found.name)


def readers(
    tracer: Tracer, found: Variable, at: Node, as_a_value: bool = False
) -> Iterator[Node | Use]:
    """With `as_a_value`, files that only call it or read its attributes are not parsed."""
    module = found.scope.module
    for cell in _unread_cells_naming(module, found.name):
        yield Use(UseKind.ESCAPED, at, note=f"{cell} names it, and is not plain Python")
    if _is_exported(tracer, found):
        yield Use(UseKind.UNSEEN, at, note=f"`{found.name}` is exported")
    yield from _foreign_readers(tracer, found, as_a_value)


def _unread_cells_naming(module: Module, name: str) -> list[str]:
    naming = (place for place, text in module.source.unread if re.search(rf"\b{name}\b", text))
    return [f"cell {place.cell}" if place.cell else f"line {place.line}" for place in naming]


@query()
def _foreign_readers(tracer: Tracer, found: Variable, as_a_value: bool) -> tuple[Node | Use, ...]:
    index, at = tracer.index, found.bindings[0]
    home = at.module
    seen: list[Node | Use] = []
    if home.dotted("modules"):
        seen += module_attributes(tracer, found, home, is_read)
    for path in index.mentioning(found.name, index.project.sharing_globals_with(home.path)):
        seen.append(Use(UseKind.ESCAPED, at, note=f"{path} runs this file, and names it"))
    dotting = others_mentioning(tracer, found, patterns.is_read_from_outside)
    paths = [
        path
        for path in others_mentioning(tracer, found)
        if path in dotting
        or index.may_import(path, found.name, home.path)
        or may_have_cells(path, index.code(path))
        if not as_a_value or _may_hand_on(tracer, path, found.name)
    ]
    for module in tracer.modules(paths):
        seen += module_attributes(tracer, found, module, is_read) if module.path in dotting else ()
        seen += _imports_in(tracer, module, found)
    return (*seen, *(Use(UseKind.UNREADABLE, at, note=p) for p in paths if p in index.skipped))


def _may_hand_on(tracer: Tracer, path: str, name: str) -> bool:
    """Whether a file may treat a definition as a value, or let another file have it."""
    index = tracer.index
    if path.endswith("__init__.py") or index.mentioning("__all__", [path]):
        return True
    users = index.importers_of(path)
    return bool(
        index.mentioning(name, [path], patterns.is_handed_on)
        or index.mentioning(name, users, patterns.is_read_from_outside)
        or any(index.may_import(user, name, path) for user in users)
    )


def _imports_in(tracer: Tracer, user: Module, found: Variable) -> Iterator[Node | Use]:
    for cell in _unread_cells_naming(user, found.name):
        note = f"{cell} of {user.path} names it, and is not plain Python"
        yield Use(UseKind.ESCAPED, found.bindings[0], note=note)
    for alias, (name, _) in user.imported.items():
        if name == found.name and alias.parent.kind is Kind.IMPORT_FROM:
            stems = stems_of(tracer, alias.parent)
            if any(found in globals_named(tracer, stem, name) for stem in stems):
                yield alias
    if found in starred(tracer, user, found.name):
        yield from visible(user.root, found.name).reads


def _is_exported(tracer: Tracer, found: Variable) -> bool:
    module = found.scope.module
    listings = (node.statement for node in module.named("__all__"))
    if any(string(node) == found.name for listing in listings for node in listing.walk()):
        return True
    if found.name.startswith("_"):
        return False
    first = found.bindings[0]
    if module.path.endswith("__init__.py") and first.kind is Kind.IMPORT_ALIAS:
        return first.parent.kind is Kind.IMPORT_FROM and bool(stems_of(tracer, first.parent))
    package = tracer.index.file_of(posixpath.dirname(stem_of(module.path)))
    if package is None or b"*" not in tracer.index.code(package):
        return False
    initialiser = tracer.module(package)
    return initialiser is not None and found in starred(tracer, initialiser, found.name)
