"""Tests that take a file by its path, where the import of the bridge would not be found."""

from __future__ import annotations

import posixpath

from migrator.rules.doubles.suite import LOADERS, Suite
from migrator.syntax.kinds import Kind
from migrator.syntax.literals import call_of, dotted_name, string
from migrator.syntax.tree import Module, Node


def loader_of(suite: Suite, path: str) -> Node | None:
    """Where a test runs this file's code without the modules that lie beside it."""
    for test in suite.naming(posixpath.basename(path)):
        module = suite.index.module(test)
        if module is None or test == path or not _names(module, path):
            continue
        # Code that is cut out of its file leaves the imports behind.
        if (cut := _calls(module, "exec")) and module.named("ast"):
            return cut[0]
        loaders = _calls(module, *LOADERS, "exec")
        if loaders and not _finds_neighbours(suite, module, path):
            return loaders[0]
    return None


def _names(module: Module, path: str) -> bool:
    tails = ((string(node) or "").lstrip("./") for node in module.strings)
    return any(tail and f"/{path}".endswith(f"/{tail}") for tail in tails)


def _calls(module: Module, *names: str) -> list[Node]:
    functions = (node for name in names for node in (*module.named(name), *module.dotted(name)))
    return list(filter(None, map(call_of, functions)))


def _finds_neighbours(suite: Suite, test: Module, path: str) -> bool:
    index = suite.index
    if index.imports_of(path):
        return not _stubs_the_project(suite, test)
    if posixpath.dirname(path) == posixpath.dirname(test.path):
        return True
    modules = filter(None, map(index.module, [test.path, *suite.conftests_of(test.path)]))
    return any(map(_extends_the_path, modules))


def _extends_the_path(module: Module) -> bool:
    changes = (dotted_name(call["func"]) for call in _calls(module, "insert", "append"))
    is_extended = any(name.startswith("sys.path.") for name in changes)
    return is_extended or bool(_calls(module, "syspath_prepend"))


def _stubs_the_project(suite: Suite, test: Module) -> bool:
    if not any(dotted_name(node) == "sys.modules" for node in test.dotted("modules")):
        return False
    keys = (node for node in test.strings if node.parent.kind is not Kind.EXPR)
    names = (name for name in map(string, keys) if name and name.replace(".", "_").isidentifier())
    return any(suite.index.resolve(test.path, 0, name) for name in names)
