"""The calls that make an object out of their keywords."""

from __future__ import annotations

from migrator.syntax.kinds import Kind
from migrator.syntax.literals import call_of, method_name
from migrator.syntax.scopes import sole_binding, variable
from migrator.syntax.tree import Node

MAGIC_MOCKS = ("MagicMock", "AsyncMock", "NonCallableMagicMock")
MOCKS = ("Mock", "NonCallableMock", *MAGIC_MOCKS)
NAMESPACES = ("SimpleNamespace", "Namespace")
SDK_REPLY = "ChatCompletion"
SDK_PARTS = ("Choice", "ChatCompletionMessage", "CompletionUsage")
# These keywords of a mock limit its attributes, or hand its calls on.
LIMITS = ("spec", "spec_set", "wraps")


def maker(call: Node) -> str:
    """The name of the class that is called, whatever it was imported as."""
    function = call["func"]
    binding = sole_binding(function) if function.kind is Kind.NAME else None
    is_imported = binding is not None and binding.kind is Kind.IMPORT_ALIAS
    return binding.imported if binding and is_imported else function.name


def is_made_by(node: Node | str, *makers: str) -> bool:
    return isinstance(node, Node) and node.kind is Kind.CALL and maker(node) in makers


def only_keeps_keywords(function: Node) -> bool:
    """Whether it is a home-made `SimpleNamespace`, or the `__init__` of one."""
    params = [kid for kid in function.kids if kid.kind is Kind.PARAM and kid.name != "self"]
    if len(params) != 1 or params[0].star != "**" or len(variable(params[0]).reads) != 1:
        return False
    [read] = variable(params[0]).reads
    if read.parent.kind is Kind.ARG:
        call = read.parent.parent
        return method_name(call) == "update" and call["func"]["value"].name == "__dict__"
    items = call_of(read.parent) if read.parent.name == "items" else None
    if items is None or not items.is_in(Kind.FOR, "iter"):
        return False
    body = [statement.get("value") for statement in items.parent.all("body")]
    return len(body) == 1 and body[0] is not None and is_made_by(body[0], "setattr")
