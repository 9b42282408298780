"""Drops the imports that a rewrite orphaned."""

from __future__ import annotations

import posixpath
import re

import libcst as cst

from migrator.rewrite.edits import Append, Edit, Remove
from migrator.rewrite.import_homes import source_of
from migrator.syntax.kinds import Kind
from migrator.syntax.literals import string
from migrator.syntax.tree import Module, Node
from migrator.trace.index import Index, stem_of


def removals(index: Index, old: Module, edits: list[Edit], trees: list[cst.Module]) -> list[Edit]:
    """Of the names that were used, and that now nothing needs, in this file or in another."""
    new_text = "".join(tree.code for tree in trees)
    names = {alias.name for statement in old.imports for alias in statement.all("names")}
    fewer = (name for name in names if name and new_text.count(name) < old.text.count(name))
    idle = (name for name in fewer if _uses(name, new_text, old) <= 0 < _uses(name, old.text, old))
    unused = {name for name in idle if not is_exported(index, old, name)}
    extended = {edit.node.statement for edit in edits if edit.node.statement is not edit.node}
    extended.update(edit.node for edit in edits if isinstance(edit, Append))
    found: list[Edit] = []
    for statement in old.imports:
        aliases = statement.all("names")
        gone = [alias for alias in aliases if alias.name in unused]
        found += map(Remove, [statement] if gone == aliases and statement not in extended else gone)
    return found


def is_exported(index: Index, module: Module, name: str) -> bool:
    aliases = (node for node in module.named(name) if node.kind is Kind.IMPORT_ALIAS)
    if any(alias.is_renamed and alias.imported == name for alias in aliases):
        return True  # `import X as X` says so
    path = module.path
    # A path such as that of `patch("app.os")` needs no import.
    dotted = rf"\b{re.escape(posixpath.basename(stem_of(path)))}\.WORD\b"
    if index.mentioning(name, index.project_around(path), dotted):
        return True
    readers = (index.dependents(path) | index.runners_of(path)) - {path}
    others = map(index.module, index.mentioning(name, readers))
    return any(other is None or _may_take(index, other, name) for other in others)


def _may_take(index: Index, other: Module, name: str) -> bool:
    """Whether a file may get this name from the project, and not by its own import of it."""
    if other.dotted(name) or any(string(node) == name for node in other.strings):
        return True
    own = [a for each in other.imports for a in each.all("names") if _imports(a, name)]
    froms = (alias.parent for alias in own if alias.parent.kind is Kind.IMPORT_FROM)
    is_passed_on = any(index.resolve(other.path, s.level, source_of(s).lstrip(".")) for s in froms)
    return is_passed_on or (not own and bool(other.named(name)))


def _imports(alias: Node, name: str) -> bool:
    return alias.kind is Kind.IMPORT_ALIAS and alias.imported == name


def _uses(name: str, text: str, old: Module) -> int:
    word = re.compile(rf"(?<![\w.]){name}\b")
    in_imports = sum(len(word.findall(statement.text)) for statement in old.imports)
    code = "\n".join(line for line in text.split("\n") if not line.lstrip().startswith("#"))
    return len(word.findall(code)) - in_imports
