"""The parameters of a function that stands in for a method."""

from __future__ import annotations

from migrator.rewrite import builders
from migrator.rewrite.edits import Edit, Replace, replace
from migrator.rules.doubles.changes import Changes, changing, unknown_use
from migrator.rules.doubles.heap import own_parameters
from migrator.rules.doubles.moves import Move
from migrator.syntax.kinds import Kind
from migrator.syntax.scopes import variable
from migrator.syntax.tree import Node


def plan_signature(function: Node, changes: Changes, move: Move) -> None:
    """A function that stands in for the method must take the new keywords."""
    params = own_parameters(function)
    for param in params:
        is_idle = param.name in changes.removed and param.get("default")
        is_unread = param.get("default") and not variable(param).reads
        if param.star or (is_idle and is_unread):
            continue
        if changes.reshapes_positions and variable(param).reads:
            raise changing(param)
        if new := changes.new_name(param.name, param):
            move.edits += _renamed_parameter(param, new)
    is_open = any(param.star == "**" or param.name == "store" for param in params)
    move.lists_keywords |= not all(param.star for param in params)
    if changes.adds_store and not is_open:
        last = [kid for kid in function.kids if kid.kind is Kind.PARAM][-1:]
        if not last:
            raise unknown_use(function)
        move.edits.append(Replace(function.module, last[0].end, last[0].end, (", store=None",)))


def _renamed_parameter(param: Node, name: str) -> list[Edit]:
    found = variable(param)
    if len(found.bindings) > 1 or any(map(param.parent.contains, param.module.named(name))):
        raise changing(param)
    return [builders.rename_keyword(param, name), *(replace(read, name) for read in found.reads)]
