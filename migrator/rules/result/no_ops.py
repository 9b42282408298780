"""Which statements of a stream's loop do nothing for a chunk without text, and so may be skipped.

Such a chunk needs no branch if it only repeats what the last piece of text did, such as a flush.
"""

from __future__ import annotations

from dataclasses import dataclass

from migrator.api.packages import TEXT_SINKS
from migrator.api.results import ChunkKind
from migrator.rules.result.finish_reason import Finish
from migrator.rules.result.stream_body import Line, Specialiser
from migrator.rules.result.stream_values import ChunkEvaluator, Const
from migrator.rules.shared.attempt import Draft
from migrator.syntax.literals import are_alike, arguments, constant, is_pure, keyword, string
from migrator.syntax.scopes import bindings_of, frame_of, is_target, variable
from migrator.syntax.tree import Kind, Node, Op
from migrator.trace.library.rows import library_name
from migrator.trace.origins import OriginKind
from migrator.trace.shared import calls
from migrator.trace.uses import Use, UseKind

_LEAVING = (Kind.RETURN, Kind.RAISE, Kind.BREAK)
_QUESTIONS = ("len", "startswith", "endswith", "strip", "rstrip", "is_set", "is_disconnected")
# To do one of these again changes nothing.
_REPEATABLE = ("time.sleep", "asyncio.sleep", "sys.stdout.flush", ".flush")
_REDRAW = ".markdown"  # of a placeholder of Streamlit's

_BLANK = Const("")
_OUTSIDE = (OriginKind.RESULT, OriginKind.UNSEEN)
_FILLING = ("append", "extend", "clear")
_BLIND = (UseKind.ANNOTATED, UseKind.UNSEEN, UseKind.RETURNED)
_NUMBERING = ("next", "anext", "enumerate", "zip", "list", "tuple", "sum", "islice")


@dataclass
class IdleLines:
    draft: Draft
    loop: Node
    text: list[Line]

    def covers(self, kind: ChunkKind, lines: list[Line]) -> bool:
        is_last = kind in (ChunkKind.FINISH, ChunkKind.USAGE)
        return all(
            self.is_dead_store(line.node)
            or self.is_done_already(line)
            or (self.only_breaks(line) if is_last else self.is_done_next(line))
            for line in lines
        )

    def is_dead_store(self, node: Node) -> bool:
        """To a variable that each pass through the body sets before reading it."""
        if node.kind is not Kind.ASSIGN or not is_pure(node):
            return False
        if [target.kind for target in node.all("targets")] != [Kind.NAME]:
            return False
        found, loop = variable(node.kids[0]), self.loop
        first = next(binding for binding in found.bindings if loop.contains(binding)).statement
        is_set_first = all(loop.contains(r) and r.start > first.end for r in found.reads)
        return first.parent is loop and is_set_first

    def only_breaks(self, line: Line) -> bool:
        """The stream is over anyway."""
        steps = line.flat()
        tests = (node["test"] for node in steps if node.kind is Kind.IF)
        is_plain = all(node.kind in (Kind.IF, Kind.BREAK) for node in steps)
        return is_plain and all(map(_only_asks, tests)) and not self.loop.get("orelse")

    def is_done_next(self, line: Line) -> bool:
        """A test for leaving the loop, which the next chunk makes before it does anything."""
        return line in self.text and all(map(_leaves, self.text[: self.text.index(line) + 1]))

    def is_done_already(self, line: Line) -> bool:
        """The last piece of text ran it, and nothing has changed since."""
        steps = (node for each in self.text for node in each.flat())
        if line not in self.text or any(node.kind is Kind.CONTINUE for node in steps):
            return False
        later = self.text[self.text.index(line) + 1 :]
        if not all(_leaves(each) or self.is_repeatable(each.node) for each in later):
            return False
        return self.is_repeatable(line.node) or self.waits_for_more_text(line)

    def is_repeatable(self, statement: Node) -> bool:
        value = statement["value"] if statement.kind is Kind.EXPR else statement
        call = value["expression"] if value.kind is Kind.AWAIT else value
        if call.kind is not Kind.CALL or not all(map(is_pure, call.all("args"))):
            return False
        name = library_name(self.draft.tracer, call)
        drawn = call.module.named(call.receiver.name) if name == _REDRAW else []
        earlier = (each for each in drawn if each.start < self.loop.start)
        # A reply without text would leave on screen what was drawn before the loop.
        return name in (*_REPEATABLE, _REDRAW) and all(map(is_target, earlier))

    def waits_for_more_text(self, line: Line) -> bool:
        """A test of the text so far, which fails before the first piece and after each pass."""
        node = line.node
        if node.kind not in (Kind.IF, Kind.WHILE) or node.get("orelse") or not line.inner:
            return False
        if not _only_asks(node["test"]) or not self.fails_when_blank(node["test"]):
            return False
        if node.kind is Kind.WHILE:
            return all(step.kind is not Kind.BREAK for step in line.flat())
        return _leaves(line) or _empties(line.inner[-1].node, node["test"])

    def fails_when_blank(self, test: Node) -> bool:
        if test.kind is Kind.BOOLEAN_OPERATION:
            outcomes = map(self.fails_when_blank, test.kids)
            return all(outcomes) if test.operator is Op.OR else any(outcomes)
        if test.method in ("startswith", "endswith"):
            return self.starts_blank(test.receiver)
        if test.kind is not Kind.COMPARISON or len(test.kids) != 2:
            return False
        left, right = test.kids
        if test.operator is Op.IN:
            return bool(string(left)) and self.starts_blank(right)
        is_length = left.callee == "len"
        limit = constant(right)
        is_positive = isinstance(limit, int) and limit > 0
        is_above = test.operator in (Op.GREATER_THAN, *[Op.GREATER_THAN_EQUAL] * is_positive)
        return is_length and is_above and all(map(self.starts_blank, arguments(left)))

    def starts_blank(self, name: Node) -> bool:
        """Whether the statement that last set it, in the loop's own block, gave it `""`."""
        bindings = bindings_of(name)
        earlier = [binding for binding in bindings if binding.start < self.loop.start]
        last = max(earlier, key=lambda binding: binding.start, default=None)
        if last is None or string(last.parent.get("value")) != "":
            return False
        loops = (n for n in self.loop.ancestors() if n.is_loop)
        is_fresh = all(outer.contains(last) for outer in loops)
        return is_fresh and last.statement.parent.contains(self.loop)


def _only_asks(test: Node) -> bool:
    calls = (node for node in test.walk() if node.kind is Kind.CALL)
    binds = any(node.kind in (Kind.NAMED_EXPR, Kind.YIELD) for node in test.walk())
    return not binds and all(call.callee in _QUESTIONS for call in calls)


def _leaves(line: Line) -> bool:
    node = line.node
    if node.kind is not Kind.IF or node.get("orelse") or not line.inner:
        return False
    return line.inner[-1].node.kind in _LEAVING and _only_asks(node["test"])


def _empties(statement: Node, test: Node) -> bool:
    """`buffer = ""`, under a test of nothing but `buffer`."""
    if statement.kind is not Kind.ASSIGN or string(statement["value"]) != "":
        return False
    names = (node for node in test.walk() if node.kind is Kind.NAME and node.field != "func")
    return {node.name for node in names} == {statement.kids[0].name}


@dataclass(frozen=True)
class EmptyPieces:
    draft: Draft
    depth: int = 3  # of generators that hand pieces on

    def is_silent(self, statement: Node, evaluator: ChunkEvaluator) -> bool:
        """Whether the statement only passes on an empty text."""
        value = statement.get("value")
        if value is None:
            return False
        if statement.kind is Kind.AUG_ASSIGN:
            is_added = statement.operator is Op.ADD_ASSIGN and is_pure(statement["target"])
            return is_added and evaluator.fold(value) == _BLANK
        if statement.kind is Kind.ASSIGN and value.operator is Op.ADD:
            is_added = len(statement.kids) == 2 and are_alike(value["left"], statement.kids[0])
            return is_added and evaluator.fold(value["right"]) == _BLANK
        if statement.kind is not Kind.EXPR:
            return False
        if value.kind is Kind.YIELD:
            is_blank = bool(value.kids) and evaluator.fold(value["value"]) == _BLANK
            return is_blank and not self._show_in_yields(frame_of(value))
        call = value["expression"] if value.kind is Kind.AWAIT else value
        given = arguments(call) if call.kind is Kind.CALL else []
        return len(given) == 1 and evaluator.fold(given[0]) == _BLANK and self._ignores_it(call)

    def _ignores_it(self, call: Node) -> bool:
        tracer, method = self.draft.tracer, call.method
        if call.callee == "print":
            return string(keyword(call, "end")) == ""
        if method == "append":
            lists = tracer.origins(call.receiver)
            are_seen = bool(lists) and all(each.is_built for each in lists)
            return are_seen and not any(self.show_in(each.node) for each in lists)
        return method in TEXT_SINKS and all(
            callee.kind in _OUTSIDE or library_name(tracer, call)
            for callee in tracer.origins(call["func"])
        )

    def _show_in_yields(self, generator: Node) -> bool:
        callers = calls.callers(self.draft.tracer, generator)
        seen = (caller.call for caller in callers if not isinstance(caller, Use))
        return any(self.show_in(call, is_lazy=True) for call in seen)

    def show_in(self, pieces: Node, is_lazy: bool = False) -> bool:
        """Whether anything can tell that this list or generator has lost its empty pieces."""
        is_lazy = is_lazy or pieces.kind is Kind.GENERATOR_EXP
        uses = (use for use in self.draft.uses(pieces) if not use.path)
        return not self.depth or any(self._tells(use, is_lazy) for use in uses)

    def _tells(self, use: Use, is_lazy: bool) -> bool:
        node, parent = use.node, use.node.parent
        if node.field == "iter" and use.how is not UseKind.ANNOTATED:
            return self._deeper._show_in_loop(parent)
        if parent.kind is Kind.ARG and parent.parent.kind is Kind.CALL:
            function = parent.parent["func"]
            if function.name == "join" and function.kind is Kind.ATTRIBUTE:
                return string(function["value"]) != ""
            return not is_lazy or function.name in _NUMBERING or use.how is not UseKind.PASSED
        if use.how is UseKind.ATTRIBUTE:
            return parent.name not in (*_FILLING, "close", "aclose")
        if parent.kind is Kind.FROM and parent.parent.kind is Kind.YIELD:
            return self._deeper._show_in_yields(frame_of(node))
        return use.how not in _BLIND

    @property
    def _deeper(self) -> EmptyPieces:
        return EmptyPieces(self.draft, self.depth - 1)

    def _show_in_loop(self, loop: Node) -> bool:
        target = loop["target"]
        if target.kind is not Kind.NAME:
            return True
        if loop.kind is Kind.COMP_FOR:
            is_filtered = any(are_alike(each["test"], target) for each in loop.all("ifs"))
            element = loop.parent.get("elt")
            is_copy = element is not None and are_alike(element, target)
            return not is_filtered and (not is_copy or self.show_in(loop.parent))
        evaluator = ChunkEvaluator(loop, ChunkKind.OPENING, "", "", Finish(offers_tools=False))
        return bool(Specialiser(evaluator, self.is_silent).body(_BLANK))
