"""One notion of reading a field: `.x`, `["x"]`, `.get("x")` and `getattr(..., "x")`."""

from enum import Enum, auto
from typing import NamedTuple

from migrator.syntax.literals import arguments, call_of, string
from migrator.syntax.tree import Kind, Node


class Form(Enum):
    ATTRIBUTE = auto()
    GETATTR = auto()
    HASATTR = auto()
    SUBSCRIPT = auto()
    GET = auto()


_FUNCTIONS = {"getattr": Form.GETATTR, "hasattr": Form.HASATTR}


class Access(NamedTuple):
    form: Form
    node: Node  # the whole expression
    owner: Node
    name: str
    literal: Node | None = None  # the string that spells the name
    default: Node | None = None

    @property
    def is_by_key(self) -> bool:
        return self.form in (Form.SUBSCRIPT, Form.GET)


def access_at(node: Node) -> Access | None:
    """The access that this expression is, if its field's name is written out."""
    if node.kind is Kind.ATTRIBUTE:
        return Access(Form.ATTRIBUTE, node, node["value"], node.name)
    if node.kind is Kind.SUBSCRIPT and len(node.kids) == 2:
        return _spelled(Form.SUBSCRIPT, node, node.kids)
    if node.kind is not Kind.CALL or len(values := arguments(node)) < len(node.all("args")):
        return None
    function = node["func"]
    if node.method == "get":
        return _spelled(Form.GET, node, [function["value"], *values])
    if function.kind is Kind.NAME and function.name in _FUNCTIONS:
        return _spelled(_FUNCTIONS[function.name], node, values)
    return None


def access_of(owner: Node) -> Access | None:
    """The access that reads a field of this expression."""
    parent = owner.parent
    outer = parent.parent if parent.kind is Kind.ARG else call_of(parent)
    for node in filter(None, (outer, parent)):
        if (found := access_at(node)) and found.owner is owner:
            return found
    return None


def _spelled(form: Form, node: Node, operands: list[Node]) -> Access | None:
    name = string(operands[1]) if len(operands) in (2, 3) else None
    if name is None:
        return None
    return Access(form, node, operands[0], name, operands[1], next(iter(operands[2:]), None))
