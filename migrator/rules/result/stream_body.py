"""Specialises a loop's body for one kind of chunk: guards fold, and empty branches go."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Callable
from dataclasses import dataclass

from migrator.api.results import Shape
from migrator.api.streams import ChunkKind
from migrator.rewrite import layout
from migrator.rewrite.edits import Piece, Pieces, Shift, Span, span
from migrator.rules.result.folded import Code, Const, Value
from migrator.rules.result.stream_values import ChunkEvaluator
from migrator.rules.shared.narrowing import JUMPS
from migrator.rules.shared.refusals import Refusal
from migrator.syntax.kinds import Kind, Op
from migrator.syntax.literals import are_alike, is_empty, is_pure
from migrator.syntax.scopes import is_target, variable
from migrator.syntax.tree import Node

_NOT_UNROLLED = "This loop over a chunk's choices cannot be unrolled."
_HEADER_COMMENT = re.compile(r"[ \t]*:([ \t]*#[^\n]*)")


@dataclass(frozen=True)
class Line:
    """A statement that remains, as text that starts with a line end and has no indentation."""

    node: Node
    pieces: Pieces
    inner: tuple[Line, ...] = ()
    always_leaves: bool = False
    holder_of_text: Node | None = None  # the variable, if this line only puts the text in one

    def flat(self) -> list[Node]:
        return [self.node, *(node for line in self.inner for node in line.flat())]


def indented(lines: list[Line], unit: str) -> Shift:
    pieces = [piece for line in lines for piece in line.pieces if piece] or ["\npass"]
    if isinstance(pieces[0], str):
        pieces[0] = "\n" + pieces[0].lstrip("\n")
    return Shift(tuple(pieces), "", unit)


def _lead(node: Node) -> str:
    """The comments and blank lines above a statement."""
    module, lines = node.module, [""]
    at = layout.line_start(module, node.start) if layout.starts_line(node) else 0
    while at:
        start = layout.line_start(module, at - 1)
        line = module.text[start : at - 1].strip()
        if line and not line.startswith("#"):
            break
        lines.insert(0, line)
        at = start
    return "\n" + "\n".join(lines)


class Specialiser:
    def __init__(
        self, evaluator: ChunkEvaluator, is_silent: Callable[[Node, ChunkEvaluator], bool]
    ) -> None:
        self.evaluator = evaluator
        self.is_silent = is_silent
        self.unit = layout.indent_unit(evaluator.loop)

    def body(self, item: Value) -> list[Line]:
        """For one pass through the loop, whose variable holds this."""
        loop = self.evaluator.loop
        self.evaluator.known[variable(loop["target"])] = item
        self.evaluator.elided.add(loop["target"])
        return [line for line in self.block(loop, is_tail=True) if line.pieces]

    def block(self, owner: Node, is_tail: bool = False) -> list[Line]:
        lines: list[Line] = []
        statements = owner.all("body")
        for statement in statements:
            lines += self.statement(statement, is_tail and statement is statements[-1])
            if lines and (lines[-1].node.kind in JUMPS or lines[-1].always_leaves):
                break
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
                return self.condition(node, is_tail, _lead(node) + "if ")
            case Kind.FOR if self.evaluator.fold(node["iter"]) is Shape.CHUNK_CHOICES:
                return self.each_choice(node)
            case Kind.FOR if isinstance(
                items := self.evaluator.fold(node["iter"]), Code | Const
            ) and _is_empty(items, node):
                return []
            case Kind.FOR | Kind.WHILE | Kind.WITH | Kind.TRY:
                return self.compound(node)
            case Kind.PASS:
                return []
            case Kind.ASSIGN | Kind.ANN_ASSIGN if [
                kid.kind for kid in node.kids[:-1] if kid.field != "annotation"
            ] == [Kind.NAME]:
                return self.assignment(node)
        text = self.evaluator.rebuild(node)
        self.forget(node)
        return [self.line(node, text)]

    def line(self, node: Node, text: Code | None) -> Line:
        tail = layout.rest_of_line(node)
        comment = node.module.text[node.end : tail.end()] if tail and tail[2] else ""
        pieces = text.pieces if text else (span(node),)
        return Line(node, (_lead(node), Shift(pieces, layout.indent_of(node), ""), comment))

    def assignment(self, node: Node) -> list[Line]:
        target, source = node.kids[0], node.get("value")
        if source is None:
            return []
        value = self.evaluator.fold(source)
        keeps_it = source.operator is Op.OR and are_alike(source["right"], target)
        if keeps_it and self.evaluator.truth(source["left"]) is False:
            return []
        if value is None and isinstance(literal := self.evaluator.value(source), Const):
            self.evaluator.known[variable(target)] = Const(literal.value, target.name)
            return [self.line(node, None)]
        spelled = self.evaluator.spell(value, source) if isinstance(value, Code | Const) else None
        if self.evaluator.bind(target, value):
            return []
        pieces = (spelled or self.evaluator.spell(value, source)) if value else (span(source),)
        line = self.line(node, Code((Span(node.start, source.outer_start), *pieces)))
        if value != self.evaluator.text_value:
            return [line]
        if target.name == self.evaluator.text:  # the loop itself sets it, so its comments remain
            return [Line(node, (_lead(node).rstrip("\n"),))]
        return [dataclasses.replace(line, holder_of_text=target)]

    def condition(self, node: Node, is_tail: bool, opening: str) -> list[Line]:
        test, orelse = node["test"], node.get("orelse")
        value = self.evaluator.fold(test)
        outcome = self.evaluator.truth_of(value)
        if outcome is not None:
            if outcome or orelse is None:
                return self.block(node) if outcome else []
            is_elif = orelse.kind is Kind.IF
            return self.condition(orelse, is_tail, opening) if is_elif else self.block(orelse)
        body = self.branch(node, is_tail)
        # This test holds, and stays for the type checker.
        if node.parent is self.evaluator.loop and self.evaluator.is_usage_test(test):
            leaves = bool(body) and body[-1].node.kind in JUMPS
            body = body[:-1] if leaves and body[-1].node.kind is Kind.CONTINUE else body
            text = (opening, *self.header(test, value), indented(body, self.unit))
            self.forget(node)
            return [Line(node, text if body else (), tuple(body), leaves)] if body or leaves else []
        before = dict(self.evaluator.known)
        if orelse and orelse.kind is Kind.IF:
            rest = self.condition(orelse, is_tail, "\nelif ")
        else:
            rest = self.block(orelse, is_tail) if orelse else []
        self.evaluator.known = before
        for part in node.kids[1:]:
            self.forget(part)
        if not body and not rest and is_pure(test):
            return []
        pieces: list[Piece] = [opening, *self.header(test, value), indented(body, self.unit)]
        if len(rest) == 1 and rest[0].pieces[0] == "\nelif ":
            pieces += rest[0].pieces
        elif rest:
            pieces += ["\nelse:", indented(rest, self.unit)]
        return [Line(node, tuple(pieces), (*body, *rest))]

    def header(self, test: Node, value: Value | None) -> Pieces:
        spelled = self.evaluator.spell(value, test) if value else (span(test),)
        comment = _HEADER_COMMENT.match(test.module.text, test.outer_end)
        return Shift(spelled, layout.indent_of(test.parent), ""), ":", comment[1] if comment else ""

    def each_choice(self, node: Node) -> list[Line]:
        jumps = (part for part in node.walk() if part.kind is Kind.BREAK)
        if next(jumps, None) or node.get("orelse") or node["target"].kind is not Kind.NAME:
            raise Refusal("stream-use", node, _NOT_UNROLLED, subject="choices")
        if self.evaluator.kind is ChunkKind.USAGE:
            return []
        if not self.evaluator.bind(node["target"], Shape.CHUNK_CHOICE):
            raise Refusal(
                "stream-use", node, "A chunk's choice is read after its loop.", subject="later"
            )
        lines = self.block(node, is_tail=True)
        if any(part.kind is Kind.CONTINUE for line in lines for part in line.flat()):
            raise Refusal("stream-use", node, _NOT_UNROLLED, subject="choices")
        return lines

    def compound(self, node: Node) -> list[Line]:
        """Keep the statement's clauses, each with its own specialised block."""
        clauses = [
            node,
            *(kid for kid in node.kids if kid.field in ("handlers", "orelse", "finalbody")),
        ]
        pieces: list[Piece] = []
        blocks: list[list[Line]] = []
        iterable = self.head(node) if node.kind is Kind.FOR else None
        if node.kind in (Kind.FOR, Kind.WHILE):
            self.forget(node)
        for clause in clauses:
            head = iterable if iterable and clause is node else self.head(clause)
            blocks.append(self.branch(clause))
            self.forget(clause)
            pieces += [
                _lead(clause),
                Shift(head, layout.indent_of(node), ""),
                indented(blocks[-1], self.unit),
            ]
        is_idle = not any(
            lines
            for clause, lines in zip(clauses, blocks, strict=True)
            if clause.field != "handlers"
        )
        if is_idle and node.kind is Kind.TRY:
            return []
        return [Line(node, tuple(pieces), tuple(line for lines in blocks for line in lines))]

    def head(self, clause: Node) -> Pieces:
        parts = [kid for kid in clause.kids if kid.start < clause["body"].start]
        text = clause.module.text
        colon = text.index(":", parts[-1].outer_end if parts else clause.start)
        pieces: list[Piece] = []
        cursor = clause.start
        for part in parts:
            if value := self.evaluator.fold(part):
                pieces += [Span(cursor, part.outer_start), *self.evaluator.spell(value, part)]
                cursor = part.outer_end
        return *pieces, Span(cursor, colon + 1)


def _is_empty(items: Value, loop: Node) -> bool:
    """`for part in delta.tool_calls or []`, in a chunk that has none."""
    default = loop["iter"].get("right")
    if default is None or not isinstance(items, Code) or items.pieces != (span(default),):
        return False
    return is_empty(default, Kind.LIST, Kind.TUPLE) and not loop.get("orelse")
