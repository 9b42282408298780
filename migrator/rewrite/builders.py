"""What rules have in common when they edit: a dict's keys, new names, and the order of effects."""

from itertools import count, takewhile

from migrator.rewrite import layout
from migrator.rewrite.edits import Code, Copy, Edit, Rename, Replace, code, set_string
from migrator.syntax.literals import is_pure
from migrator.syntax.scopes import frame_of, visible
from migrator.syntax.tree import Kind, Node
from migrator.trace.steps import Entry

_STRAIGHT = (Kind.ATTRIBUTE, Kind.CALL, Kind.ARG, Kind.SUBSCRIPT, Kind.AWAIT, Kind.TUPLE)


def key_node(entry: Entry) -> Node | None:
    """The literal that spells the key, unless it is a keyword."""
    site = entry.site
    if site.kind is Kind.DICT_ELEMENT:
        return site["key"]
    if site.kind is Kind.ARG:
        return None if site.name else site.parent["args"]["value"]
    return site.kids[0]["slice"]


def rename_key(entry: Entry, name: str) -> Edit:
    literal = key_node(entry)
    return set_string(literal, name) if literal else Rename(entry.site, name)


def is_item(entry: Entry) -> bool:
    """Whether the entry sits between brackets, where it can have neighbours."""
    return entry.site.kind is Kind.DICT_ELEMENT or bool(entry.site.name)


def is_free(name: str, node: Node) -> bool:
    """Whether a new variable of this name, here, would hide or overwrite nothing."""
    frame = frame_of(node)
    seen = any(frame.contains(other) for other in node.module.named(name))
    return not seen and (frame.kind is not Kind.MODULE or not visible(node, name).bindings)


def fresh_name(node: Node, *wishes: str) -> str:
    numbered = (f"{wishes[0]}_{number}" for number in count(2))
    return next(name for group in (wishes, numbered) for name in group if is_free(name, node))


def keeps_order(*values: Node) -> bool:
    """Whether writing these expressions in this order runs their calls as they ran before."""
    starts = [value.start for value in values if not is_pure(value)]
    return starts == sorted(starts)


def is_evaluated_first(node: Node) -> bool:
    """Whether it may move to a statement of its own, above the one that it is in."""
    statement = node.statement
    before = (n for n in statement.walk() if n.end <= node.start and n.field != "targets")
    is_simple = statement.kind in (Kind.ASSIGN, Kind.ANN_ASSIGN, Kind.RETURN, Kind.EXPR, Kind.FOR)
    around = takewhile(lambda each: each is not statement, node.ancestors())
    is_certain = all(each.kind in _STRAIGHT for each in around)
    return is_simple and is_certain and layout.starts_line(statement) and all(map(is_pure, before))


def named_first(node: Node, name: str, use: Code = "") -> Edit:
    """`f(make())`  ->  `name = make()`, and then `f(name)`."""
    assignment = code(f"{name} = $value", value=node)
    using = Copy(node.statement, (Replace(node, use or name),))
    return Replace(node.statement, (assignment, using))
