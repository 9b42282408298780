"""Specialises a loop's body for one kind of chunk: guards fold, and empty branches go.

if chunk.choices and chunk.choices[0].delta.content:      if event.delta:
    show(chunk.choices[0].delta.content)              ->      show(event.delta)
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile

from migrator.api.results import ChunkKind, Shape
from migrator.rewrite.edits import Code, Copy, Edit, Remove, Replace, SetBody
from migrator.rules.result.stream_values import (
    ChunkEvaluator,
    Const,
    Expression,
    Value,
    is_set_elsewhere,
)
from migrator.rules.shared.attempt import stream_use
from migrator.rules.shared.narrowing import JUMPS
from migrator.syntax.literals import are_alike, is_empty, is_pure
from migrator.syntax.scopes import is_target, variable
from migrator.syntax.tree import Kind, Node, Op

_NOT_UNROLLED = "This loop over a chunk's choices cannot be unrolled."


@dataclass(frozen=True)
class Line:
    """A statement that remains, with the edits that make it fit this kind of chunk."""

    node: Node
    edits: tuple[Edit, ...] = ()
    inner: tuple[Line, ...] = ()
    always_leaves: bool = False
    holder_of_text: Node | None = None  # the variable, if this line only puts the text in one

    def flat(self) -> list[Node]:
        return [self.node, *(node for line in self.inner for node in line.flat())]


def as_code(lines: list[Line]) -> Code:
    return tuple(Copy(line.node, line.edits) for line in lines)


class Specialiser:
    def __init__(
        self, evaluator: ChunkEvaluator, is_silent: Callable[[Node, ChunkEvaluator], bool]
    ) -> None:
        self.evaluator = evaluator
        self.is_silent = is_silent

    def body(self, item: Value) -> list[Line]:
        """For one pass through the loop, whose variable holds this."""
        loop = self.evaluator.loop
        self.evaluator.known[variable(loop["target"])] = item
        self.evaluator.elided.add(loop["target"])
        return self.block(loop, is_tail=True)

    def block(self, owner: Node, is_tail: bool = False) -> list[Line]:
        lines: list[Line] = []
        statements = owner.all("body")
        for statement in statements:
            lines += self.statement(statement, is_tail and statement is statements[-1])
            if lines and (lines[-1].node.kind in JUMPS or lines[-1].always_leaves):
                break
        lines = [line for line in lines if line.inner or not line.always_leaves]
        return lines[:-1] if is_tail and lines and lines[-1].node.kind is Kind.CONTINUE else lines

    def branch(self, owner: Node, is_tail: bool = False) -> list[Line]:
        """A block that may or may not run, or may run again."""
        before = dict(self.evaluator.known)
        lines = self.block(owner, is_tail)
        self.evaluator.known = before
        return lines

    def forget(self, node: Node) -> None:
        for name in node.walk():
            if name.kind is Kind.NAME and is_target(name):
                self.evaluator.known.pop(variable(name), None)

    def statement(self, node: Node, is_tail: bool) -> list[Line]:
        if self.is_silent(node, self.evaluator):
            return []
        match node.kind:
            case Kind.IF:
                return self.condition(node, is_tail)
            case Kind.FOR if self.evaluator.fold(node["iter"]) is Shape.CHUNK_CHOICES:
                return self.each_choice(node)
            case Kind.FOR if _is_empty(self.evaluator.fold(node["iter"]), node):
                return []
            case Kind.FOR | Kind.WHILE | Kind.WITH | Kind.TRY:
                return self.compound(node)
            case Kind.PASS:
                return []
            case Kind.ASSIGN | Kind.ANN_ASSIGN if [n.kind for n in node.targets] == [Kind.NAME]:
                return self.assignment(node)
        edits = self.evaluator.edits(node, self.evaluator.rebuild(node))
        self.forget(node)
        return [Line(node, edits)]

    def assignment(self, node: Node) -> list[Line]:
        target, source = node.kids[0], node.get("value")
        if source is None:
            return []
        value = self.evaluator.fold(source)
        keeps_it = source.operator is Op.OR and are_alike(source["right"], target)
        if keeps_it and self.evaluator.truth(source["left"]) is False:
            return []
        literal = self.evaluator.value(source)
        if value is None and isinstance(literal, Const) and not is_set_elsewhere(target):
            self.evaluator.known[variable(target)] = Const(literal.value, target.name)
            return [Line(node)]
        edits = self.evaluator.edits(source, value) if isinstance(value, Expression | Const) else ()
        if self.evaluator.bind(target, value):
            return []
        edits = edits or self.evaluator.edits(source, value)
        if value != self.evaluator.text_value:
            return [Line(node, edits)]
        if target.name == self.evaluator.text:  # the loop itself sets it
            return []
        return [Line(node, edits, holder_of_text=target)]

    def condition(self, node: Node, is_tail: bool) -> list[Line]:
        test, orelse = node["test"], node.get("orelse")
        value = self.evaluator.fold(test)
        outcome = self.evaluator.truth_of(value)
        if outcome is not None:
            return self.block(node) if outcome else self.otherwise(orelse, is_tail)
        body = self.branch(node, is_tail)
        # This test holds, and stays for the type checker.
        is_certain = node.parent is self.evaluator.loop and self.evaluator.is_usage_test(test)
        leaves = is_certain and bool(body) and body[-1].node.kind in JUMPS
        body = body[:-1] if leaves and body[-1].node.kind is Kind.CONTINUE else body
        before = dict(self.evaluator.known)
        rest = [] if is_certain else self.otherwise(orelse, is_tail)
        self.evaluator.known = before
        for part in node.kids[1:]:
            self.forget(part)
        if not body and not rest and not leaves and is_pure(test):
            return []
        edits = [*self.evaluator.edits(test, value), SetBody(node, as_code(body))]
        if orelse:
            edits.append(Replace(orelse, as_code(rest)) if rest else Remove(orelse))
        return [Line(node, tuple(edits), (*body, *rest), leaves)]

    def otherwise(self, orelse: Node | None, is_tail: bool) -> list[Line]:
        if orelse is None:
            return []
        is_elif = orelse.kind is Kind.IF
        return self.condition(orelse, is_tail) if is_elif else self.block(orelse, is_tail)

    def each_choice(self, node: Node) -> list[Line]:
        jumps = (part for part in node.walk() if part.kind is Kind.BREAK)
        if next(jumps, None) or node.get("orelse") or node["target"].kind is not Kind.NAME:
            raise stream_use(node, _NOT_UNROLLED, "choices")
        if self.evaluator.kind is ChunkKind.USAGE:
            return []
        if not self.evaluator.bind(node["target"], Shape.CHUNK_CHOICE):
            raise stream_use(node, "A chunk's choice is read after its loop.", "later")
        lines = self.block(node, is_tail=True)
        if any(part.kind is Kind.CONTINUE for line in lines for part in line.flat()):
            raise stream_use(node, _NOT_UNROLLED, "choices")
        return lines

    def compound(self, node: Node) -> list[Line]:
        """Keep the statement's clauses, each with its own specialised block."""
        clauses = [node, *node.all("handlers"), *node.all("orelse"), *node.all("finalbody")]
        edits = self.head(node) if node.kind is Kind.FOR else []
        blocks: list[list[Line]] = []
        if node.is_loop:
            self.forget(node)
        for clause in clauses:
            edits += self.head(clause) if clause.kind is not Kind.FOR else []
            blocks.append(self.branch(clause))
            self.forget(clause)
            edits.append(SetBody(clause, as_code(blocks[-1])))
        done = (lines for n, lines in zip(clauses, blocks, strict=True) if n.field != "handlers")
        if node.kind is Kind.TRY and not any(done):
            return []
        return [Line(node, tuple(edits), tuple(line for lines in blocks for line in lines))]

    def head(self, clause: Node) -> list[Edit]:
        parts = takewhile(lambda kid: kid.field != "body", clause.kids)
        return [e for part in parts for e in self.evaluator.edits(part, self.evaluator.fold(part))]


def _is_empty(items: Value | None, loop: Node) -> bool:
    """`for part in delta.tool_calls or []`, in a chunk that has none."""
    default = loop["iter"].get("right")
    if default is None or items != Expression(default):
        return False
    return is_empty(default, Kind.LIST, Kind.TUPLE) and not loop.get("orelse")
