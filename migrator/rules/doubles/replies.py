"""Fake replies.

MagicMock(choices=[MagicMock(message=MagicMock(content="hot"))])  ->  MagicMock(output_text="hot")
reply.choices[0].message.content = "hot"                          ->  reply.output_text = "hot"
"""

from __future__ import annotations

from migrator.api.results import ROWS, Change, Shape
from migrator.rewrite import builders, layout
from migrator.rewrite.edits import Edit, Piece, Remove, replace, span
from migrator.rules.doubles import makers
from migrator.rules.doubles.choices import Choices, Leaves, sole_target, unfit
from migrator.rules.doubles.fields import (
    CREATED_AT,
    NEW_FIELDS,
    RESPONSE,
    calls_tools,
    fields_for,
    real_response,
)
from migrator.rules.doubles.heap import Heap
from migrator.rules.doubles.moves import Fake, Move, Moves, Obstacle
from migrator.rules.doubles.patching import patch_at
from migrator.rules.doubles.things import EFFECT, RETURN, Thing, Things
from migrator.rules.doubles.tool_calls import plan_tool_calls
from migrator.rules.doubles.usage import plan_usage
from migrator.rules.doubles.values import SEQUENCES, exits
from migrator.rules.shared.refusals import excerpt
from migrator.syntax.kinds import FUNCTIONS, Kind
from migrator.syntax.literals import is_none
from migrator.syntax.scopes import frame_of, is_target, sole_binding
from migrator.syntax.tree import Node

_CREATED = "created"
_IDENTITY_TESTS = ("assertIs", "assertEqual", "assertIsNot", "assertIsNotNone")
_ERROR_ENDINGS = ("Error", "Exception", "Timeout", "Interrupt", "Exit")


class Replies:
    def __init__(self, heap: Heap, moves: Moves) -> None:
        self.heap, self.moves = heap, moves

    def plan_answers(self, methods: Things) -> None:
        """For mocks and functions that answer with a whole reply, or raise."""
        for method in methods:
            for store in list(self.heap.stores.get(method, ())):
                if store.step in (RETURN, EFFECT):
                    self._check_answer(store.value, store.step == EFFECT)
        for function in self.heap.functions_behind(methods):
            for value in exits(function):
                self._check_answer(value, is_effect=False)
            if any(node.kind is Kind.YIELD for node in function.walk()):
                self.moves.refuse(Obstacle.OUTPUT, function, "This fakes a stream of chunks.")
        self.plan(frozenset(filter(self.is_fake, self.heap.answers(methods))))

    def is_fake(self, thing: Thing) -> bool:
        """Whether the tests make it, as a mock or out of keywords."""
        node = thing.node
        if node is None:
            return thing.path[-1:] == (RETURN,)
        return node.kind is Kind.CALL and (self.heap.is_maker(node) or patch_at(node) is not None)

    def _check_answer(self, value: Node, is_effect: bool) -> None:
        things = self.heap.of(value)
        if is_effect:
            things = frozenset(t for t in things if not t.is_a(*FUNCTIONS))
            things = frozenset().union(*map(self.heap.outcomes, things))
        for thing in things:
            node = thing.node
            if self.is_fake(thing) or (is_effect and _is_raised(thing)) or (node and is_none(node)):
                continue
            if thing.is_a(*SEQUENCES):
                self.moves.refuse(Obstacle.OUTPUT, value, "This fakes a stream of chunks.")
            else:
                message = f"The fake reply {excerpt(value)} cannot be rewritten."
                self.moves.refuse(Obstacle.REPLY, value, message)

    def plan(self, replies: Things) -> None:
        for mention in self.heap.mentions_of(replies):
            with self.moves.at(mention) as move:
                self._use(mention, self.heap.of(mention) & replies, move)
        for reply in replies:
            self._check_stores(reply)
        built = (t for t in replies if not makers.is_made_by(t.root, makers.SDK_REPLY))
        plan_usage(self.heap, self.moves, self.heap.at(frozenset(built), "usage"))

    def _check_stores(self, reply: Thing) -> None:
        for store in self.heap.stores.get(reply, ()):
            is_by_name = store.step == "choices" and store.site.kind is Kind.CALL
            if is_by_name or store.step in NEW_FIELDS:
                message = f"The fake reply's {excerpt(store.site)} cannot be rewritten."
                self.moves.refuse(Obstacle.REPLY, store.site, message)
        is_plain = makers.is_made_by(reply.root, *set(makers.MOCKS) - set(makers.MAGIC_MOCKS))
        if reply.node and is_plain and not is_a_reply(self.heap, reply):
            message = "This fake fails when its choice is read, and would not fail the new code."
            self.moves.refuse(Obstacle.IMPOSSIBLE, reply.node, message)

    def _use(self, mention: Node, replies: Things, move: Move) -> None:
        parent = mention.parent
        move.edits += (replace(name, RESPONSE) for name in _declared_types(mention))
        if Thing(mention) in replies:
            self._constructor(mention, replies, move)
        if parent.kind is Kind.ATTRIBUTE and parent.name == "choices":
            if not any(map(is_target, (parent, *parent.ancestors()))):
                if all(map(self.is_fake, self.heap.of(mention))):
                    raise unfit(parent)
                return  # the program gave it back, so this read is one of the flow's own
            if any(makers.is_made_by(reply.root, makers.SDK_REPLY) for reply in replies):
                raise unfit(parent)
            if any(self.is_fake(each) for each in self.heap.of(mention) - replies if each.path):
                raise Obstacle.SHARED.at(parent, f"{excerpt(parent)} also serves another mock.")
            self._assignment(parent, replies, move)
        elif parent.kind is Kind.ATTRIBUTE:
            row = ROWS.get((Shape.COMPLETION, parent.name))
            if parent.name in ("__iter__", "__aiter__", "__enter__", "__aenter__"):
                raise Obstacle.OUTPUT.at(parent, "This fakes a stream of chunks.")
            if parent.name == _CREATED and is_target(parent):
                move.edits.append(builders.rename_attribute(parent, CREATED_AT))
            elif parent.name == "configure_mock" or (row and row.change is not Change.SAME):
                raise unfit(parent)
        elif self._is_handed_over(mention):
            move.handed_over.append(Fake(mention, replies, {}))

    def _is_handed_over(self, mention: Node) -> bool:
        is_own = all(map(self.is_fake, self.heap.of(mention)))
        return is_own and not self.heap.is_carried(mention) and not _is_compared(mention)

    def _constructor(self, made: Node, replies: Things, move: Move) -> None:
        given = {argument.name: argument for argument in made.all("args")}
        is_real = makers.is_made_by(made, makers.SDK_REPLY)
        if is_real and "choices" not in given:
            raise unfit(made)
        for name, argument in given.items():
            if name == "spec" and argument["value"].name == makers.SDK_REPLY:
                move.edits.append(replace(argument["value"], RESPONSE))
            elif not name or name in makers.LIMITS:
                raise unfit(argument)
            elif name == _CREATED and not is_real:
                move.edits.append(builders.rename_keyword(argument, CREATED_AT))
        if (anchor := given.get("choices")) is None:
            return
        choices = Choices(self.heap)
        leaves = choices.listed(anchor["value"])
        if is_real:
            move.edits.append(real_response(made, leaves, self.moves))
        else:
            move.edits.append(self._in_place_of(anchor, leaves))
        move.edits += choices.removals
        move.fakes.append(Fake(anchor, replies, leaves))

    def _assignment(self, anchor: Node, replies: Things, move: Move) -> None:
        choices = Choices(self.heap)
        leaves = choices.assigned(anchor)
        move.edits += [self._in_place_of(anchor, leaves), *choices.removals]
        move.fakes.append(Fake(anchor, replies, leaves))

    def _in_place_of(self, site: Node, leaves: Leaves) -> Edit:
        """The new fields, in place of a keyword, or of the assignment to an attribute."""
        if calls_tools(leaves):
            plan_tool_calls(self.heap, self.moves, leaves["tool_calls"])
        is_keyword = site.kind is Kind.ARG
        old = site if is_keyword else site.statement
        gap = f"\n{layout.indent_of(old)}"
        if is_keyword:
            gap = f",{gap}" if layout.starts_line(old) else ", "
        pieces: list[Piece] = []
        for name, value in fields_for(leaves, old, self.moves).items():
            head = [f"{name}="] if is_keyword else [span(site["value"]), f".{name} = "]
            pieces += [gap, *head, *value]
        return replace(old, *pieces[1:]) if pieces else Remove(old)

    def plan_messages(self, messages: Things) -> None:
        """For the fake of a message alone. The new code gets the whole Response in its place."""
        for message in messages:
            for store in self.heap.stores.get(message, ()):
                with self.moves.at(store.site) as move:
                    site, leaves = store.site, {store.step: store.value}
                    if site.kind is not Kind.ARG and site is not sole_target(site.statement):
                        raise unfit(site)
                    move.edits.append(self._in_place_of(site, leaves))
                    move.fakes.append(Fake(site, messages, leaves))


def is_a_reply(heap: Heap, thing: Thing) -> bool:
    steps = {store.step for store in heap.stores.get(thing, ())}
    steps.update(mention.parent.name for mention in heap.mentions_of([thing]))
    return bool(steps & {"choices", "usage"})


def _declared_types(mention: Node) -> list[Node]:
    """`ChatCompletion` in the annotation of what takes, or holds, this value."""
    parent, holders = mention.parent, []
    if parent.kind is Kind.RETURN:
        holders += frame_of(mention).all("returns")
    elif parent.kind is Kind.ANN_ASSIGN:
        holders += parent.all("annotation")
    if mention.kind is Kind.NAME and (binding := sole_binding(mention)):
        holders += binding.all("annotation")
    return [node for each in holders for node in each.walk() if node.name == makers.SDK_REPLY]


def _is_compared(mention: Node) -> bool:
    parent = mention.parent
    is_asserted = parent.kind is Kind.ARG and parent.parent["func"].name in _IDENTITY_TESTS
    return is_asserted or parent.kind is Kind.COMPARISON


def _is_raised(thing: Thing) -> bool:
    """An exception, or its class."""
    node = thing.node
    if node is None:
        return (thing.path[-1] if thing.path else str(thing.root)).endswith(_ERROR_ENDINGS)
    if node.kind is Kind.CLASS_DEF:
        return any(base["value"].name.endswith(_ERROR_ENDINGS) for base in node.all("bases"))
    if node.kind is Kind.PARAM:  # pytest's `parametrize` fills it
        return any(word in node.name.lower() for word in ("err", "exc"))
    return node.kind is Kind.CALL and makers.maker(node).endswith(_ERROR_ENDINGS)
