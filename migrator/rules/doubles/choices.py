"""Reads a fake's `choices` down to its leaves, whether it is built in one go or step by step."""

from __future__ import annotations

from migrator.rewrite import layout
from migrator.rewrite.edits import Edit, Remove
from migrator.rules.doubles.moves import LIMITS, Obstacle, is_maker
from migrator.syntax.kinds import Kind
from migrator.syntax.literals import constant
from migrator.syntax.scopes import frame_of, is_target, sole_binding, variable
from migrator.syntax.tree import Node

Leaves = dict[str, Node]
_CHOICE, _MESSAGE = "", "message"


class Choices:
    """The parts that were built in variables of their own go, and `removals` says so."""

    def __init__(self) -> None:
        self.removals: list[Edit] = []

    def assigned(self, choices: Node) -> Leaves:
        """For `reply.choices[0].message.content = value`, or for any shorter target."""
        statement = choices.statement
        target = sole_target(statement)
        if target is choices:
            return self.listed(statement["value"])
        first = choices.parent
        if first.kind is not Kind.SUBSCRIPT or constant(first["slice"]) not in (0, -1):
            raise Obstacle.REPLY.at(statement)
        return self._below(first, _CHOICE, statement)

    def listed(self, choices: Node) -> Leaves:
        if choices.kind is Kind.NAME:
            choices = self._value_of(choices, [])
        if choices.kind is Kind.LIST and not choices.kids:
            raise Obstacle.IMPOSSIBLE.at(choices, "Responses has no reply without choices.")
        if choices.kind is not Kind.LIST or len(choices.kids) != 1:
            raise Obstacle.REPLY.at(choices)
        return self._part(choices.kids[0], _CHOICE)

    def _below(self, start: Node, name: str, statement: Node) -> Leaves:
        """What an assignment sets, whose target starts with a choice or a message."""
        target, node = sole_target(statement), start
        while node is not target:
            node = node.parent
            if node.kind is not Kind.ATTRIBUTE or name not in (_CHOICE, _MESSAGE):
                raise Obstacle.REPLY.at(target)
            name = node.name
        return self._part(statement["value"], name)

    def _part(self, value: Node, name: str) -> Leaves:
        if name not in (_CHOICE, _MESSAGE):
            return {name: value}
        if value.kind is Kind.NAME:
            return self._variable(value, name)
        if not is_maker(value):
            raise Obstacle.REPLY.at(value)
        leaves: Leaves = {}
        for argument in value.all("args"):
            if not argument.name or argument.name == "wraps":
                raise Obstacle.REPLY.at(argument)
            if argument.name not in LIMITS:
                leaves |= self._part(argument["value"], argument.name)
        return leaves

    def _variable(self, read: Node, name: str) -> Leaves:
        steps = [other for other in variable(read).reads if other is not read]
        binding = sole_binding(read)
        steps = [other for other in steps if sole_binding(other) in (binding, None)]
        leaves = self._part(self._value_of(read, steps), name)
        for step in steps:
            leaves |= self._below(step, name, step.statement)
            self.removals.append(Remove(step.statement))
        for leaf in leaves.values():
            _require_movable(leaf, read)
        return leaves

    def _value_of(self, read: Node, steps: list[Node]) -> Node:
        """The value of a variable that only serves to build this fake. Its statement goes."""
        binding = sole_binding(read)
        if not binding or not binding.is_in(Kind.ASSIGN, "targets"):
            raise Obstacle.REPLY.at(read)
        sole_target(binding.parent)
        others = set(variable(binding).reads_of(binding)) - {read, *steps}
        if others or frame_of(binding) is not frame_of(read):
            raise Obstacle.REPLY.at(min(others, key=lambda node: node.start, default=read))
        for step in steps:
            is_beside = step.statement.parent is read.statement.parent
            is_set = any(map(is_target, step.ancestors()))
            if not (is_beside and is_set and _is_in_time(step.statement, read.statement)):
                raise Obstacle.REPLY.at(step.statement)
        self.removals.append(Remove(binding.parent))
        return binding.parent["value"]


def _is_in_time(step: Node, use: Node) -> bool:
    """A part may be finished after it was put in the fake, if nothing has run in between."""
    between = (each for each in use.parent.kids if use.start < each.start < step.start)
    return all(each.kind is Kind.ASSIGN and each.kids[0].kind is Kind.ATTRIBUTE for each in between)


def _require_movable(leaf: Node, to: Node) -> None:
    """Its names must mean the same in its new place."""
    start, end = sorted((leaf.start, to.start))
    for name in (node for node in leaf.walk() if node.kind is Kind.NAME):
        rebound = (b for b in variable(name).bindings if start < b.start < end)
        if any(not leaf.contains(binding) for binding in rebound):
            raise Obstacle.REPLY.at(leaf)


def sole_target(statement: Node) -> Node:
    is_plain = statement.kind is Kind.ASSIGN and len(statement.kids) == 2
    if not is_plain or not layout.has_own_lines(statement):
        raise Obstacle.REPLY.at(statement)
    return statement.kids[0]
