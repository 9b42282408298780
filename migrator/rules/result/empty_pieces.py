"""Chat's chunks without text often became `""`. Such a piece may go, if nothing can tell."""

from __future__ import annotations

from dataclasses import dataclass

from migrator.api.packages import TEXT_SINKS
from migrator.api.streams import ChunkKind
from migrator.rules.result.finish_reason import Finish
from migrator.rules.result.stream_body import Specialiser
from migrator.rules.result.stream_values import ChunkEvaluator, Const
from migrator.rules.shared.attempt import Draft
from migrator.syntax.literals import are_alike, arguments, is_pure, keyword, method_name, string
from migrator.syntax.scopes import frame_of
from migrator.syntax.tree import Kind, Node, Op
from migrator.trace.library.lookup import library_name
from migrator.trace.shared import calls
from migrator.trace.values import OriginKind, Use, UseKind

_BLANK = Const("")
_OUTSIDE = (OriginKind.RESULT, OriginKind.UNSEEN)
_FILLING = ("append", "extend", "clear")
_BLIND = (UseKind.ANNOTATED, UseKind.UNSEEN, UseKind.RETURNED)
_NUMBERING = ("next", "anext", "enumerate", "zip", "list", "tuple", "sum", "islice")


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
        tracer, method = self.draft.tracer, method_name(call)
        if call["func"].name == "print":
            return string(keyword(call, "end")) == ""
        if method == "append":
            lists = tracer.origins(call["func"]["value"])
            are_seen = bool(lists) and all(each.kind is OriginKind.BUILT for each in lists)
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
        uses = (use for use in self.draft.tracer.uses(pieces) if not use.path)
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
