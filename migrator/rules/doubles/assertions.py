"""What tests ask of a mock's calls. An assertion is renamed whole, or it holds the flow."""

from __future__ import annotations

import re

from migrator.api.keywords import KEYWORDS
from migrator.rewrite import builders, layout
from migrator.rewrite.edits import Edit, Insert, Remove, Span, replace, span
from migrator.rules.doubles import makers, questions
from migrator.rules.doubles.changes import MESSAGES, Changes, changing, keeps_its_value, unknown_use
from migrator.rules.doubles.heap import Heap
from migrator.rules.doubles.moves import Look, Move, Moves, Obstacle
from migrator.rules.doubles.signatures import plan_signature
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
from migrator.syntax.kinds import Kind
from migrator.syntax.literals import argument_at, call_of, constant, is_none, keyword, string
from migrator.syntax.tree import Node
from migrator.trace.shared.access import Form, access_at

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
                plan_signature(function, self.changes, move)
        mocks = frozenset(each for each in methods if not each.is_a(Kind.FUNCTION_DEF, Kind.LAMBDA))
        for mention in self.heap.mentions_of(mocks):
            with self.moves.at(mention) as move:
                move.anchors.append(mention)
                planned = len(move.edits)
                self._use_of_mock(mention, move)
                others = filter(self.heap.is_understood, self.heap.of(mention) - methods)
                if len(move.edits) > planned and any(others):
                    raise _shared(mention)
        for thing, mentions in self.heap.mentions.items():
            for record in (thing, *self.heap.stored(thing, ALSO)):
                for mention in mentions if (steps := _below_a_call(record, methods)) else ():
                    with self.moves.at(mention) as move:
                        planned = len(move.edits)
                        self._use_of_record(mention, steps, move)
                        if len(move.edits) > planned and self._records_another(mention, methods):
                            raise _shared(mention)

    def _records_another(self, mention: Node, methods: Things) -> bool:
        records = (thing for thing in self.heap.of(mention) if CALL in thing.path)
        return not all(_below_a_call(record, methods) for record in records)

    def _use_of_mock(self, mention: Node, move: Move) -> None:
        parent = mention.parent
        if mention.kind is Kind.CALL and keyword(mention, "wraps"):
            raise Obstacle.CLIENT.at(mention, "This mock hands its calls on, with Chat's keywords.")
        if mention.kind is Kind.CALL and any(each.star for each in mention.all("args")):
            raise unknown_use(mention)
        if parent.kind is not Kind.ATTRIBUTE:
            if not (
                self.heap.is_carried(mention) or questions.is_blind(mention) or call_of(mention)
            ):
                raise unknown_use(mention)
        elif _WITH_ARGUMENTS.fullmatch(parent.name) and (call := call_of(parent)):
            self._expected_call(call, move)
        elif parent.name == "assert_has_calls" and (call := call_of(parent)):
            self._expected_calls(argument_at(call, 0) or call, move)
        elif not _BLIND.fullmatch(parent.name):
            raise unknown_use(parent)

    def _expected_calls(self, expected: Node, move: Move) -> None:
        for each in expected.kids if expected.kind is Kind.LIST else [expected]:
            if each.kind is not Kind.CALL or each["func"].name != "call":
                raise unknown_use(each)
            self._expected_call(each, move)

    def _expected_call(self, call: Node, move: Move) -> None:
        changes, move.lists_keywords = self.changes, True
        for argument in call.all("args"):
            name, value = argument.name, argument["value"]
            is_plain = not name and not argument.star and not changes.reshapes_positions
            if is_plain or (name not in changes.renamed and self._is_a_mock(value)):
                continue
            if is_none(value) and name not in changes.removed:
                move.nones.append(argument)
            if name in changes.removed and constant(value) in KEYWORDS[name].idle:
                move.edits.append(Remove(argument))
            elif name in changes.nested and keeps_its_value(name, value):
                move.edits += _nested_keyword(argument, changes.nested[name])
                move.keywords[name] = argument
            elif new := self.changes.new_name(name or None, argument):
                move.edits.append(builders.rename_keyword(argument, new))
            if name == MESSAGES and changes.watches_messages and value.name != "ANY":
                move.looks.append(Look(argument))
        if changes.adds_store and not keyword(call, "store"):
            move.edits.append(Insert(call, ("store=False",)))

    def _is_a_mock(self, value: Node) -> bool:
        """It equals only itself, whatever is renamed on it."""
        made = (thing.root for thing in self.heap.of(value))
        return not value.parent.star and all(
            makers.is_made_by(each, *makers.MOCKS) for each in made
        )

    def _use_of_record(self, mention: Node, steps: tuple[str, ...], move: Move) -> None:
        """A mention of the recorded calls, of one call, of its arguments, or of one of them."""
        is_passed_on = self.heap.is_carried(mention) and not call_of(mention)
        if steps[1:2] == (ARGS,):
            if self.changes.reshapes_positions and not questions.is_counted(mention):
                raise changing(mention)
        elif len(steps) > 2 and steps[1] == KWARGS:
            self._use_of_value(mention, steps[2:], is_passed_on, move)
        elif steps[1:] == (KWARGS,):
            self._use_of_keywords(mention, is_passed_on, move)
        elif len(steps) > 1:
            raise unknown_use(mention)
        elif other := questions.expected_by(mention):
            self._expected_calls(other, move)
        elif not (is_passed_on or questions.is_blind(mention) or questions.is_counted(mention)):
            raise unknown_use(mention)

    def _use_of_keywords(self, mention: Node, is_passed_on: bool, move: Move) -> None:
        if literal := questions.looked_for(mention):
            key = string(literal)
            move.keywords[key or ""] = literal
            if key in self.changes.removed and questions.is_absence(mention):
                return
            is_nested = key is not None and key in self.changes.nested
            new = KEYWORDS[key or ""].becomes if is_nested else self.changes.new_name(key, literal)
            if new and new != key:
                move.edits.append(builders.respell(literal, new))
        elif mention.field == "iter" or not (is_passed_on or questions.is_blind(mention)):
            raise changing(mention.statement)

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
        new = self.changes.new_name(key, mention)
        if access and access.literal and self._is_keywords(access.owner):
            move.keywords[access.name] = access.literal
            if new:
                move.edits.append(builders.respell(access.literal, new))
            if access.form is Form.SUBSCRIPT and questions.is_taken_for_none(mention):
                move.nones.append(mention)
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
            raise changing(read)
        inner = self.changes.nested[key]
        if not inner:
            return []
        step = layout.quoted(f'["{inner}"]', access.literal)
        renamed = builders.respell(access.literal, KEYWORDS[key].becomes)
        return [renamed, replace(read, Span(read.start, read.end), step)]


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


def _shared(mention: Node) -> Refusal:
    return Obstacle.SHARED.at(mention, f"{excerpt(mention)} also serves a mock of other code.")
