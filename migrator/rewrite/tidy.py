"""Drops the imports that a rewrite orphaned."""

from __future__ import annotations

import re
from collections.abc import Iterator

from migrator.rewrite.edits import Edit, Remove
from migrator.trace.syntax import Module


def orphans(old: Module, new_text: str) -> set[str]:
    """Imported names that were used, and are now named by their import alone."""
    names = {alias.name for statement in old.imports for alias in statement.all("names")}
    fewer = (name for name in names if name and new_text.count(name) < old.text.count(name))
    return {name for name in fewer if _uses(name, new_text, old) <= 0 < _uses(name, old.text, old)}


def _uses(name: str, text: str, old: Module) -> int:
    word = re.compile(rf"(?<![\w.]){name}\b")
    in_imports = sum(len(word.findall(statement.text)) for statement in old.imports)
    code = "\n".join(line for line in text.split("\n") if not line.lstrip().startswith("#"))
    return len(word.findall(code)) - in_imports


def drop_imports(module: Module, names: set[str]) -> Iterator[Edit]:
    for statement in module.imports:
        aliases = statement.all("names")
        gone = [alias for alias in aliases if alias.name in names]
        yield from map(Remove, [statement] if gone == aliases else gone)
