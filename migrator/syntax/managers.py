"""Which context managers let an error through. Any other may swallow it, and so skip its block.

This is asked while names are still being resolved, so it goes by every binding of a name in the
file, whatever its scope.
"""

from __future__ import annotations

import sys

from migrator.syntax.kinds import Kind
from migrator.syntax.literals import dotted_name
from migrator.syntax.tree import Node

_PACKAGES = sys.stdlib_module_names | {
    "aiofiles", "aiohttp", "fitz", "gradio", "httpx", "openai", "requests", "rich", "streamlit",
    "torch", "tqdm", "PIL",
}  # fmt: skip
_SWALLOWING = ("suppress", "ExitStack", "AsyncExitStack")
_METHODS = (
    "open", "create", "stream", "status", "typing", "spinner", "chat_message", "container",
    "app_context", "start_as_current_span", "cursor", "get", "post",
)  # fmt: skip
_MAX_HOPS = 3


def lets_errors_through(manager: Node, hops: int = 0) -> bool:
    callee = manager["func"] if manager.kind is Kind.CALL else manager
    root = dotted_name(callee).partition(".")[0]
    if hops > _MAX_HOPS or callee.name in _SWALLOWING:
        return False
    bindings = _bindings(manager.module.named(root))
    if bindings and all(node.kind is Kind.IMPORT_ALIAS for node in bindings):
        return all(map(_is_known_import, bindings))
    if manager.kind is not Kind.CALL:
        spelled = manager.module.dotted if manager.kind is Kind.ATTRIBUTE else manager.module.named
        values = [node.parent.get("value") for node in _bindings(spelled(manager.name))]
        return bool(values) and all(v and lets_errors_through(v, hops + 1) for v in values)
    definitions = _bindings(manager.module.named(callee.name))
    if definitions:
        return all(map(_never_catches, definitions))
    return callee.name in _METHODS


def _bindings(nodes: list[Node]) -> list[Node]:
    reads = (Kind.NAME, Kind.ATTRIBUTE)
    return [n for n in nodes if n.kind not in reads or n.field in ("target", "targets", "asname")]


def _is_known_import(alias: Node) -> bool:
    source = alias.parent.get("module")
    package = (dotted_name(source) if source else alias.imported).partition(".")[0]
    return package in _PACKAGES and not alias.parent.level and alias.imported not in _SWALLOWING


def _never_catches(definition: Node) -> bool:
    """A generator with no handler around its `yield`."""
    pauses = [node for node in definition.walk() if node.kind is Kind.YIELD]
    tries = (each for pause in pauses for each in pause.ancestors() if each.kind is not Kind.MODULE)
    is_guarded = any(each.all("handlers") or each.kind is Kind.WITH for each in tries)
    return definition.kind is Kind.FUNCTION_DEF and bool(pauses) and not is_guarded
