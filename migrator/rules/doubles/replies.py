"""Fake replies, whether they are built in one go or step by step.

MagicMock(choices=[MagicMock(message=MagicMock(content="hot"))])  ->  MagicMock(output_text="hot")
reply.choices[0].message.content = "hot"                          ->  reply.output_text = "hot"
"""

import re
from collections.abc import Callable
from itertools import starmap

from migrator.api.results import CUT_OFF, TYPES_PACKAGE, Shape, renamed
from migrator.rewrite import layout
from migrator.rewrite.edits import Code, Edit, Item, Remove, Rename, Replace, Symbol, called, code
from migrator.rules.doubles.moves import LIMITS, SDK_REPLY, Move, Obstacle, is_maker, patch_at
from migrator.rules.shared.literal_values import setting
from migrator.syntax.literals import constant, is_empty, is_none, spells, string
from migrator.syntax.scopes import frame_of, is_in_target, is_target, sole_binding, variable
from migrator.syntax.tree import COMPREHENSIONS, Kind, Node
from migrator.trace.origins import Origin
from migrator.trace.uses import UseKind

Leaves = dict[str, Node]
_CHOICE, _MESSAGE = "", "message"

_RENAMED, _USAGE = renamed(Shape.MESSAGE), renamed(Shape.USAGE)
_IGNORED = ("index", "role", "logprobs")
_UNSET = ("refusal", "function_call", "reasoning", "reasoning_content", "annotations", "audio")
_NEW_FIELDS = (*_RENAMED.values(), "output", "status", "incomplete_details", "created")
_ERRORS = re.compile(r"(?i)(err(or)?|exc(eption)?|timeout|interrupt|exit)$")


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


def plan_answer(move: Move, value: Node) -> None:
    move.answers.add(value)
    for origin in move.tracer.origins(value):
        _plan_origin(move, origin, value)


def plan_effect(move: Move, value: Node) -> None:
    """A `side_effect`: an error, or a list of errors and replies."""
    move.answers.add(value)
    sources = [value]
    for origin in (origin for source in sources for origin in move.tracer.origins(source)):
        if origin.node.kind in (Kind.LIST, Kind.LIST_COMP):
            sources += set(origin.node.all("elt") or origin.node.kids).difference(sources)
            continue
        named = origin.node.get("func") or origin.node
        if not _ERRORS.search(origin.name or named.name):
            _plan_origin(move, origin, value)


def _plan_origin(move: Move, origin: Origin, value: Node) -> None:
    if is_maker(origin.node) and not origin.path:
        move.follow(plan_reply, origin.node)
    elif origin.node.kind in (Kind.LIST, *COMPREHENSIONS) or spells(value, "iter"):
        raise Obstacle.OUTPUT.at(value, "This fakes a stream of chunks.")
    elif not is_none(origin.node):
        raise Obstacle.REPLY.at(value)


def plan_reply(move: Move, reply: Node) -> None:
    """A call that makes the fake, or a mock's own `return_value`."""
    edits, given = len(move.edits), {each.name: each for each in reply.all("args")}
    for name in given.keys() & {"", *LIMITS, *_NEW_FIELDS} - {"created"}:
        raise Obstacle.REPLY.at(given[name])
    if is_maker(reply, (SDK_REPLY,)):
        _plan_real_reply(move, reply, given)
    else:
        if "choices" in given:
            fields = _fields(move, lambda choices: choices.listed(given["choices"]["value"]))
            move.edits.append(Replace(given["choices"], fields))
        if "usage" in given:
            move.follow(_usage, given["usage"]["value"])
        if "created" in given:
            move.edits.append(Rename(given["created"], "created_at"))
    for use in move.tracer.uses(reply):
        step = use.node.parent
        if use.how is UseKind.ANNOTATED:
            names = (node for node in use.node.walk() if node.name == SDK_REPLY)
            move.edits += [Replace(name, Symbol(TYPES_PACKAGE, "Response")) for name in names]
        elif use.how is UseKind.ATTRIBUTE and not use.path and is_in_target(step):
            move.follow(_assignment, step)
        elif (patch := patch_at(step.parent)) and patch.target is use.node:
            raise Obstacle.REPLY.at(patch.call)
        elif not use.path:
            move.other_uses.append(use)
    if is_maker(reply, ("Mock",)) and len(move.edits) == edits and not given:
        message = "This fake fails when its choice is read, and would not fail the new code."
        raise Obstacle.IMPOSSIBLE.at(reply, message)


def _assignment(move: Move, step: Node) -> None:
    """To something below `reply.step`."""
    if step.name == "choices":
        fields = _fields(move, lambda choices: choices.assigned(step))
        lines = (code(f"$it.{f.key} = $value", it=step["value"], value=f.value) for f in fields)
        move.edits.append(Replace(step.statement, tuple(lines)))
    elif step.name == "usage" and is_target(step):
        move.follow(_usage, step.statement["value"])
    elif step.name == "usage" and step.parent.name in _USAGE:
        move.edits.append(Rename(step.parent, _USAGE[step.parent.name]))
    elif step.name in _NEW_FIELDS or step.name.startswith("__"):
        raise Obstacle.REPLY.at(step)


def _usage(move: Move, value: Node) -> None:
    for made in (each.node for each in move.tracer.origins(value) if not is_none(each.node)):
        if not is_maker(made) or is_maker(made, ("CompletionUsage",)):
            raise Obstacle.REPLY.at(made)
        sites = [*made.all("args"), *(use.node.parent for use in move.uses(made))]
        move.edits += [Rename(site, _USAGE[site.name]) for site in sites if site.name in _USAGE]


def _fields(move: Move, read: Callable[[Choices], Leaves]) -> tuple[Item, ...]:
    """Those of a Response that stand for the leaves of a fake's choice."""
    choices = Choices()
    fields: dict[str, Code] = {}
    for name, value in read(choices).items():
        move.fields.setdefault(name, []).append(value)
        is_unset = is_none(value) or is_empty(value, Kind.LIST)
        if name == "content" and None in texts_of(move, value):
            fields[_RENAMED[name]] = '""' if is_unset else code('$text or ""', text=value)
        elif name in _RENAMED:
            fields[_RENAMED[name]] = value
        elif name == "finish_reason" and string(value) == "stop":
            fields |= {"status": '"completed"', "incomplete_details": "None"}
        elif name == "finish_reason" and (reason := CUT_OFF.get(string(value) or "")):
            details = called(Symbol("types", "SimpleNamespace"), Item("reason", f'"{reason}"'))
            fields |= {"status": '"incomplete"', "incomplete_details": details}
        elif name in ("tool_calls", "refusal") and is_unset:
            fields["output"] = "[]"
        elif name not in _IGNORED and not (name in _UNSET and is_unset):
            raise Obstacle.REPLY.at(value)
    move.edits += choices.removals
    return tuple(starmap(Item, fields.items()))


def texts_of(move: Move, text: Node) -> set[object]:
    """The literals that a fake's text may be. A test's `parametrize` may fill a parameter."""
    found = setting(move.tracer, text)
    marks = (n for unit in move.units for mark in unit.all("decorators") for n in mark.walk())
    return {value for value, _ in found.values}.union(map(constant, marks if found.others else ()))


def _plan_real_reply(move: Move, made: Node, given: dict[str, Node]) -> None:
    """It is built without validation, since a Response has many required fields."""
    if "choices" not in given:
        raise Obstacle.REPLY.at(made)

    def typed(name: str, /, *more: Item, **fields: Code) -> Code:
        kind = code("$kind.model_construct", kind=Symbol(TYPES_PACKAGE, name))
        return called(kind, *starmap(Item, fields.items()), *more)

    fields = {f.key: f.value for f in _fields(move, lambda c: c.listed(given["choices"]["value"]))}
    part = typed("ResponseOutputText", type='"output_text"', text=fields.pop("output_text", '""'))
    message = typed("ResponseOutputMessage", type='"message"', content=code("[$part]", part=part))
    fields["output"] = code("[$message]", message=message)
    for name, argument in given.items():
        value = argument["value"]
        if name in ("id", "model", "created"):
            fields[name.replace("created", "created_at")] = value
        elif name == "usage" and is_maker(value):
            counts = (Item(_USAGE.get(c.name, c.name), c["value"]) for c in value.all("args"))
            fields[name] = typed("ResponseUsage", *counts)
        elif name not in ("choices", "object", "system_fingerprint"):
            raise Obstacle.REPLY.at(argument)
    move.edits.append(Replace(made, typed("Response", **fields)))
