"""Who reads a global: the other files that import it, run its file or name its module."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from migrator.source.reading import may_have_cells
from migrator.syntax.literals import string
from migrator.syntax.scopes import Variable, is_read, visible
from migrator.syntax.tree import Kind, Module, Node
from migrator.trace.index import patterns, stem_of
from migrator.trace.memo import query
from migrator.trace.shared import modules
from migrator.trace.values import (
    Use,
    UseKind,
)

if TYPE_CHECKING:
    from migrator.trace.tracer import Tracer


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
        seen += modules.module_attributes(tracer, found, home, is_read)
    for path in index.mentioning(found.name, index.runners_of(home.path)):
        seen.append(Use(UseKind.ESCAPED, at, note=f"{path} runs this file, and names it"))
    dotting = modules.others_mentioning(tracer, found, patterns.is_read_from_outside)
    for path in modules.others_mentioning(tracer, found):
        is_importer = index.may_import(path, found.name, home.path)
        if not (is_importer or path in dotting or may_have_cells(path, index.code(path))):
            continue
        if as_a_value and not _may_hand_on(tracer, path, found.name):
            continue
        if (module := tracer.module(path)) is None:
            seen.append(Use(UseKind.UNREADABLE, at, note=path))
            continue
        seen += modules.module_attributes(tracer, found, module, is_read) if path in dotting else ()
        seen += _imports_in(tracer, module, found)
    return tuple(seen)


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
            stems = modules.stems_of(tracer, alias.parent)
            if any(found in modules.globals_named(tracer, stem, name) for stem in stems):
                yield alias
    if found in modules.starred(tracer, user, found.name):
        yield from visible(user.root, found.name).reads


def _is_exported(tracer: Tracer, found: Variable) -> bool:
    module = found.scope.module
    listings = (node.statement for node in module.named("__all__"))
    if any(string(node) == found.name for listing in listings for node in listing.walk()):
        return True
    if found.name.startswith("_"):
        return False
    if module.path.endswith("__init__.py") and found.bindings[0].kind is Kind.IMPORT_ALIAS:
        return bool(
            found.bindings[0].parent.kind is Kind.IMPORT_FROM
            and modules.stems_of(tracer, found.bindings[0].parent)
        )
    package = tracer.index.file_of(posixpath.dirname(stem_of(module.path)))
    if package is None or b"*" not in tracer.index.code(package):
        return False
    initialiser = tracer.module(package)
    return initialiser is not None and found in modules.starred(tracer, initialiser, found.name)
