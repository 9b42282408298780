"""Messages with a speaker's `name`, which a converter would raise on.

They are found by the names of their fields, so they can hold a flow whose messages are untraced.
"""

from __future__ import annotations

from collections.abc import Iterator

from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import Draft
from migrator.rules.shared.refusals import Refusal
from migrator.syntax.kinds import Kind
from migrator.syntax.literals import string
from migrator.syntax.scopes import is_target
from migrator.syntax.tree import Module, Node

RESULT_ROLES = ("tool", "function")  # their `name` is the tool's, and is not sent
NAME_MAY_ARRIVE = "Responses has no `name` on a message, and this may be among the untraced ones."

# Within a few lines of each other, in either order.
_NAME_BESIDE_ROLE = r"(?s)\bWORD\b.{0,160}\bname\b|\bname\b.{0,160}\bWORD\b"

_Fields = dict[str, Node]


def check_speakers(draft: Draft) -> None:
    for name in draft.analysis.once(_names, draft.call.node.module.path):
        draft.refuse(Refusal("message-name", name, NAME_MAY_ARRIVE))


def _names(analysis: Analysis, user: str) -> list[Node]:
    index = analysis.index
    near = (path for path in index.neighbours(user) if index.speaks_for(path, user))
    modules = filter(None, map(index.module, index.mentioning("role", near, _NAME_BESIDE_ROLE)))
    return [
        fields["name"]
        for module in modules
        for fields in _records(module)
        if {"role", "name", "content"} <= fields.keys()
        and "tool_call_id" not in fields
        and string(fields["role"].get("value")) not in RESULT_ROLES
    ]


def _records(module: Module) -> Iterator[_Fields]:
    for node in module.root.walk():
        if node.kind is Kind.CLASS_DEF:
            yield _attributes(node)
        elif node.kind is Kind.DICT:
            yield {key: kid for kid in node.kids if (key := string(kid.get("key")))}
        elif node.kind is Kind.CALL and node["func"].name == "dict":
            yield {argument.name: argument for argument in node.all("args")}
        elif node.kind is Kind.CALL and node["func"].name == "namedtuple":
            texts = filter(None, map(string, node.walk()))
            yield {word: node for text in texts for word in text.replace(",", " ").split()}


def _attributes(cls: Node) -> _Fields:
    declared = (each["target"] for each in cls.all("body") if each.kind is Kind.ANN_ASSIGN)
    stored = (n for n in cls.walk() if n.kind is Kind.ATTRIBUTE and n["value"].name == "self")
    return {node.name: node for node in (*filter(is_target, stored), *declared)}
