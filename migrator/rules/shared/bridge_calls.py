"""`via_responses(client)`, which stands for `client.chat.completions` in bridged code."""

from __future__ import annotations

from collections.abc import Iterator

from migrator.rewrite.copies import BRIDGE
from migrator.syntax.kinds import Kind
from migrator.syntax.literals import arguments, call_of
from migrator.syntax.scopes import variable
from migrator.syntax.tree import Module, Node

ENTRY_POINT = "via_responses"


def bridged_client(node: Node) -> Node | None:
    """`client`, if the node is `via_responses(client)`."""
    if node.kind is not Kind.CALL or len(arguments(node)) != 1 or not _is_entry_point(node["func"]):
        return None
    return arguments(node)[0]


def bridges_in(module: Module) -> Iterator[Node]:
    aliases = (alias for alias in module.imported if alias.imported == ENTRY_POINT)
    names = [node for name in dict.fromkeys(a.name for a in aliases) for node in module.named(name)]
    calls = filter(None, map(call_of, [*names, *module.dotted(ENTRY_POINT)]))
    return filter(bridged_client, calls)


def _is_entry_point(function: Node) -> bool:
    if function.kind is Kind.ATTRIBUTE:
        return function.name == ENTRY_POINT and function["value"].name == BRIDGE
    bindings = variable(function).bindings if function.kind is Kind.NAME else []
    return bool(bindings) and all(
        binding.kind is Kind.IMPORT_ALIAS and binding.imported == ENTRY_POINT
        for binding in bindings
    )
