"""What tests ask of a mock's calls. An assertion is renamed whole, or it holds the flow."""

from __future__ import annotations

import re

from migrator.api.keywords import KEYWORDS
from migrator.rewrite import builders, layout
from migrator.rewrite.edits import Edit, Insert, Remove, Replace, Span, replace, span
from migrator.rules.doubles import questions
from migrator.rules.doubles.changes import MESSAGES, Changes, keeps_its_value
from migrator.rules.doubles.heap import Heap, own_parameters
from migrator.rules.doubles.moves import Look, Move, Moves, Obstacle
from migrator.rules.doubles.things import (
    ALSO,
    ARGS,
    CALL,
    CALLS,
    EFFECT,
    KWARGS,
    RETURN,
    Thing,
    Things,
    key_of,
)
from migrator.rules.shared.refusals import Refusal, excerpt
from migrator.trace.access import access_at
from migrator.trace.kinds import Kind
from migrator.trace.literals import (
    argument_at,
    call_of,
    constant,
    keyword,
    string,
)
from migrator.trace.scopes import variable
from migrator.trace.syntax import Node

_BLIND = re.compile(
    rf"{RETURN}|{EFFECT}|start|stop|called|reset_mock|(call|await)_(count|args|args_list)"
    r"|assert_(not_)?(called|awaited)(_once)?"
)
_WITH_ARGUMENTS = re.compile(r"assert_((called|awaited)(_once)?_with|any_(call|await))")


class Assertions:
    def __init__(self, heap: Heap, moves: Moves, changes: Changes) -> None:
        self.heap, self.moves, self.changes = heap, moves, changes

    def plan(self, methods: Things) -> None:
        for function in self.heap.functions_behind(methods):
            with self.moves.at(function) as move:
                self._signature(function, move)
        mocks = frozenset(each for each in methods if not each.is_a(Kind.FUNCTION_DEF, Kind.LAMBDA))
        for mention in self.heap.mentions_of(mocks):
            with self.moves.at(mention) as move:
                move.anchors.append(mention)
                self._use_of_mock(mention, move)
        for thing, mentions in self.heap.mentions.items():
            for record in (thing, *self.heap.stored(thing, ALSO)):
                for mention in mentions if (steps := _below_a_call(record, methods)) else ():
                    with self.moves.at(mention) as move:
                        self._use_of_record(mention, steps, move)

    def _new_name(self, key: str | None, at: Node) -> str | None:
        if key is None or key in self.changes.reshaped or key in self.changes.removed:
            raise _changing(at)
        return self.changes.renamed.get(key)

    def _use_of_mock(self, mention: Node, move: Move) -> None:
        parent = mention.parent
        if mention.kind is Kind.CALL and keyword(mention, "wraps"):
            raise Obstacle.CLIENT.at(mention, "This mock hands its calls on, with Chat's keywords.")
        if mention.kind is Kind.CALL and any(each.star for each in mention.all("args")):
            raise _unknown(mention)
        if parent.kind is not Kind.ATTRIBUTE:
            if not (
                self.heap.is_carried(mention) or questions.is_blind(mention) or call_of(mention)
            ):
                raise _unknown(mention)
        elif _WITH_ARGUMENTS.fullmatch(parent.name) and (call := call_of(parent)):
            self._expected_call(call, move)
        elif parent.name == "assert_has_calls" and (call := call_of(parent)):
            self._expected_calls(argument_at(call, 0) or call, move)
        elif not _BLIND.fullmatch(parent.name):
            raise _unknown(parent)

    def _expected_calls(self, expected: Node, move: Move) -> None:
        for each in expected.kids if expected.kind is Kind.LIST else [expected]:
            if each.kind is not Kind.CALL or each["func"].name != "call":
                raise _unknown(each)
            self._expected_call(each, move)

    def _expected_call(self, call: Node, move: Move) -> None:
        changes, move.lists_keywords = self.changes, True
        for argument in call.all("args"):
            name, value = argument.name, argument["value"]
            if not name and not argument.star and not changes.reshapes_positions:
                continue
            if name in changes.removed and constant(value) in KEYWORDS[name].idle:
                move.edits.append(Remove(argument))
            elif name in changes.nested and keeps_its_value(name, value):
                move.edits += _nested_keyword(argument, changes.nested[name])
                move.keywords[name] = argument
            elif new := self._new_name(name or None, argument):
                move.edits.append(builders.rename_keyword(argument, new))
            if name == MESSAGES and changes.watches_messages and value.name != "ANY":
                move.looks.append(Look(argument))
        if changes.adds_store and not keyword(call, "store"):
            move.edits.append(Insert(call, ("store=False",)))

    def _use_of_record(self, mention: Node, steps: tuple[str, ...], move: Move) -> None:
        """A mention of the recorded calls, of one call, of its arguments, or of one of them."""
        is_passed_on = self.heap.is_carried(mention) and not call_of(mention)
        if steps[1:2] == (ARGS,):
            if self.changes.reshapes_positions and not questions.is_counted(mention):
                raise _changing(mention)
        elif len(steps) > 2 and steps[1] == KWARGS:
            self._use_of_value(mention, steps[2:], is_passed_on, move)
        elif steps[1:] == (KWARGS,):
            self._use_of_keywords(mention, is_passed_on, move)
        elif len(steps) > 1:
            raise _unknown(mention)
        elif other := questions.expected_by(mention):
            self._expected_calls(other, move)
        elif not (is_passed_on or questions.is_blind(mention) or questions.is_counted(mention)):
            raise _unknown(mention)

    def _use_of_keywords(self, mention: Node, is_passed_on: bool, move: Move) -> None:
        if literal := questions.looked_for(mention):
            key = string(literal)
            if key in self.changes.removed and questions.is_absence(mention):
                return
            is_nested = key is not None and key in self.changes.nested
            new = KEYWORDS[key or ""].becomes if is_nested else self._new_name(key, literal)
            if new and new != key:
                move.edits.append(builders.respell(literal, new))
                move.keywords[string(literal) or ""] = literal
        elif mention.field == "iter" or not (is_passed_on or questions.is_blind(mention)):
            raise _changing(mention.statement)

    def _use_of_value(
        self, mention: Node, steps: tuple[str, ...], is_passed_on: bool, move: Move
    ) -> None:
        if steps == ("get",) and (call := call_of(mention)) and access_at(call):
            return
        key, access = key_of(steps[0]), access_at(mention)
        if key and key in self.changes.nested:
            if len(steps) == 1:
                move.edits += self._nested_value(mention, key)
            return
        new = self._new_name(key, mention)
        if new and access and access.literal and self._is_keywords(access.owner):
            move.edits.append(builders.respell(access.literal, new))
            move.keywords[access.name] = access.literal
        if key == MESSAGES and self.changes.watches_messages and not is_passed_on:
            is_lookup = steps[-1] == "get" and access_at(mention.parent)
            if not is_lookup:
                move.looks.append(Look(mention, steps[1:], questions.is_counted(mention)))

    def _is_keywords(self, node: Node) -> bool:
        """Whether it gives a call's keywords, or a dict that was updated with them."""
        own = self.heap.of(node)
        updates = (other for thing in own for other in self.heap.stored(thing, ALSO))
        return any(thing.path[-2:] == (CALL, KWARGS) for thing in (*own, *updates))

    def _nested_value(self, read: Node, key: str) -> list[Edit]:
        """`kwargs["reasoning_effort"] == "low"`  ->  `kwargs["reasoning"]["effort"] == "low"`"""
        expected, access = questions.expected_by(read), access_at(read)
        if not (expected and access and access.literal and keeps_its_value(key, expected)):
            raise _changing(read)
        inner = self.changes.nested[key]
        if not inner:
            return []
        step = layout.quoted(f'["{inner}"]', access.literal)
        renamed = builders.respell(access.literal, KEYWORDS[key].becomes)
        return [renamed, replace(read, Span(read.start, read.end), step)]

    def _signature(self, function: Node, move: Move) -> None:
        """A function that stands in for the method must take the new keywords."""
        params = own_parameters(function)
        for param in params:
            is_idle = param.name in self.changes.removed and param.get("default")
            is_unread = param.get("default") and not variable(param).reads
            if param.star or (is_idle and is_unread):
                continue
            if self.changes.reshapes_positions and variable(param).reads:
                raise _changing(param)
            if new := self._new_name(param.name, param):
                move.edits += _renamed_parameter(param, new)
        is_open = any(param.star == "**" or param.name == "store" for param in params)
        move.lists_keywords |= not all(param.star for param in params)
        if self.changes.adds_store and not is_open:
            last = [kid for kid in function.kids if kid.kind is Kind.PARAM][-1:]
            if not last:
                raise _unknown(function)
            move.edits.append(Replace(function.module, last[0].end, last[0].end, (", store=None",)))


def _below_a_call(thing: Thing, methods: Things) -> tuple[str, ...]:
    """The steps to a thing from the mock that recorded it, if one of these did."""
    for depth, step in enumerate(thing.path):
        if step in (CALL, CALLS) and Thing(thing.root, thing.path[:depth]) in methods:
            return thing.path[depth:]
    return ()


def _nested_keyword(argument: Node, inner: str) -> list[Edit]:
    if not inner:
        return []
    opening = layout.quoted(f'{KEYWORDS[argument.name].becomes}={{"{inner}": ', argument)
    return [replace(argument, opening, span(argument["value"]), "}")]


def _renamed_parameter(param: Node, name: str) -> list[Edit]:
    found = variable(param)
    if len(found.bindings) > 1 or any(map(param.parent.contains, param.module.named(name))):
        raise _changing(param)
    return [builders.rename_keyword(param, name), *(replace(read, name) for read in found.reads)]


def _changing(node: Node) -> Refusal:
    return Obstacle.ASSERTION.at(node, f"The test relies on {excerpt(node)}, whose form changes.")


def _unknown(node: Node) -> Refusal:
    return Obstacle.ASSERTION.at(node, f"The mock's use in {excerpt(node)} cannot be rewritten.")
