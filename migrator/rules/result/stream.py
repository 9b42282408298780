"""Whatever consumes a stream.

    for chunk in stream:                        for event in stream:
        show(chunk.choices[0].delta.content)        if event.type == "response.output_text.delta":
                                                        show(event.delta)

Chat raises when a stream fails midway, and Responses yields an event, so each form also raises.
https://platform.openai.com/docs/api-reference/responses-streaming
"""

from __future__ import annotations

from typing import Protocol

from migrator.api.methods import REQUESTS
from migrator.api.results import Shape
from migrator.api.streams import EVENT_TYPES, FAILURE_TYPES, ChunkKind
from migrator.rewrite import builders, layout
from migrator.rewrite.edits import (
    Piece,
    Pieces,
    Replace,
    Shift,
    Symbol,
    helper,
    replace,
    span,
    wrap,
)
from migrator.rules.result.finish_reason import Finish
from migrator.rules.result.stream_body import Line, Specialiser, indented
from migrator.rules.result.stream_values import ChunkEvaluator, Const
from migrator.rules.shared import retyping
from migrator.rules.shared.attempt import Draft, Trait
from migrator.rules.shared.finder import ChatCall
from migrator.rules.shared.refusals import Refusal, excerpt
from migrator.rules.shared.request import Request
from migrator.trace.kinds import COMPREHENSIONS, Kind
from migrator.trace.library import library_name
from migrator.trace.literals import constant, is_none, method_name
from migrator.trace.scopes import frame_of, variable
from migrator.trace.syntax import Node
from migrator.trace.values import OriginKind, Use, UseKind


class Reader(Protocol):
    """What a stream's rule asks of the reader that found the stream."""

    draft: Draft

    def producers(self, receiver: Node, shape: Shape) -> list[ChatCall]: ...

    def follow(self, node: Node, shape: Shape) -> None: ...


def plan_consumer(reader: Reader, use: Use) -> bool:
    """False if this use of a result is not the reading of a stream."""
    draft, stream, parent = reader.draft, use.node, use.node.parent
    is_written = use.how is UseKind.PASSED and library_name(draft.tracer, parent.parent).endswith(
        ".write_stream"
    )
    if stream.field != "iter" and not is_written:
        return False
    requests = [draft.analysis.request(call) for call in reader.producers(stream, Shape.COMPLETION)]
    requests = [request for request in requests if request.may_stream]
    if not requests:
        return False
    draft.traits.add(Trait.STREAMED)
    draft.run(_plan_reading, reader, stream, requests, is_written)
    return True


def _plan_reading(
    draft: Draft, reader: Reader, stream: Node, requests: list[Request], is_written: bool
) -> None:
    for origin in draft.tracer.origins(stream):
        if origin.kind is OriginKind.BUILT and not is_none(origin.node):
            message = f"{excerpt(stream)} may also be {excerpt(origin.node)}."
            raise Refusal("mixed-origins", stream, message)
    if is_written:
        why = "Streamlit shows a failed stream as a short answer."
        _use_helper(draft, stream, why, is_async=False)
    elif stream.parent.kind is Kind.FOR:
        _Loop(reader, draft, stream.parent, requests).plan()
    else:
        _plan_comprehension(draft, stream.parent, requests)


def _use_helper(draft: Draft, stream: Node, why: str, is_async: bool) -> None:
    draft.edits.append(wrap(stream, helper("async_text_deltas" if is_async else "text_deltas")))
    draft.require_helpers(stream, why)


def _kinds(requests: list[Request]) -> list[ChunkKind]:
    absent = {
        ChunkKind.USAGE: all(request.sends_usage is False for request in requests),
        ChunkKind.CALL: not any(request.offers_tools for request in requests),
    }
    return [kind for kind in ChunkKind if not absent.get(kind)]


def _chunk_variable(clause: Node, extent: Node) -> Node:
    target = clause["target"]
    if target.kind is not Kind.NAME:
        raise Refusal("stream-use", target, "The chunks are unpacked.")
    for read in variable(target).reads_of(target):
        if not extent.contains(read) or any(part.contains(read) for part in clause.all("orelse")):
            raise Refusal("stream-use", read, "A chunk is read after its loop.")
        if frame_of(read) is not frame_of(target):
            raise Refusal("stream-use", read, "A chunk is read by a function that may run later.")
    return target


def _plan_comprehension(draft: Draft, clause: Node, requests: list[Request]) -> None:
    """Only the text may matter, since a comprehension cannot raise on a failure event."""
    whole = clause.parent
    if (
        whole.kind not in COMPREHENSIONS
        or whole.kind is Kind.DICT_COMP
        or clause.get("inner_for_in")
    ):
        raise Refusal("stream-use", whole, "This comprehension over a stream cannot be rewritten.")
    target, name = _chunk_variable(clause, whole), builders.fresh_name(whole, "text", "piece")
    for kind in _kinds(requests):
        evaluator = ChunkEvaluator(
            whole, kind, "", "", Finish.of(requests), {variable(target): Shape.CHUNK}, text=name
        )
        tests = []
        for test in (condition["test"] for condition in clause.all("ifs")):
            tests.append((test, evaluator.value(test)))
            if evaluator.truth_of(tests[-1][1]) is False:
                break
        else:
            element = evaluator.value(whole["elt"])
            if kind is ChunkKind.TEXT:
                kept = [
                    evaluator.spell(v, test) for test, v in tests if evaluator.truth_of(v) is None
                ]
                spelled = evaluator.spell(element, whole["elt"])
                continue
            if element != Const(""):
                raise Refusal(
                    "stream-use", whole["elt"], "The comprehension keeps more than the text."
                )
        if kind is ChunkKind.TEXT:
            raise Refusal("stream-use", whole["elt"], "The comprehension keeps more than the text.")
    conditions = [piece for test in kept for piece in (" if ", *test)]
    iterable = clause["iter"]
    draft.edits += [replace(whole["elt"], *spelled), replace(target, name)]
    if clause.all("ifs"):
        draft.edits.append(Replace(whole.module, iterable.outer_end, clause.end, tuple(conditions)))
    why = "A comprehension cannot raise when the stream fails."
    _use_helper(draft, iterable, why, is_async=clause.is_async)


class _Loop:
    def __init__(self, reader: Reader, draft: Draft, loop: Node, requests: list[Request]) -> None:
        self.reader, self.draft, self.loop, self.requests = reader, draft, loop, requests
        self.unit = layout.indent_unit(loop)
        self.target = _chunk_variable(loop, loop)
        self.event = "event" if builders.is_free("event", loop) else self.target.name
        self.calls = builders.fresh_name(loop, "call_deltas")
        self.leaves: set[str] = set()

    def plan(self) -> None:
        loop, stream = self.loop, self.loop["iter"]
        resources = (*loop.module.dotted("completions"), *loop.module.dotted("responses"))
        methods = (node for node in resources if node.parent.name in REQUESTS)
        if inner := next((n for n in methods if loop.contains(n) and n.start > stream.end), None):
            raise Refusal("stream-use", inner, "Another call is made for each chunk.")
        if not layout.starts_line(loop):
            raise Refusal("stream-use", loop, "The loop shares its line with other code.")
        bodies = {kind: self.specialise(kind) for kind in _kinds(self.requests)}
        if bodies.get(ChunkKind.USAGE) and not all(
            request.sends_usage for request in self.requests
        ):
            message = "Whether the stream has a usage chunk is decided at run time."
            raise Refusal("stream-use", loop, message)
        self.refuse_counting(bodies[ChunkKind.TEXT])
        before: list[Piece] = []
        bindings = variable(stream).bindings if stream.kind is Kind.NAME else [loop]
        name = stream.name
        narrowed = retyping.as_stream(
            self.draft, stream, self.reader.producers(stream, Shape.COMPLETION)
        )
        if narrowed or any(map(loop.contains, bindings)):  # the failure branches need the stream
            name = builders.fresh_name(loop, "stream", "events")
            value = Shift(narrowed or (span(stream),), layout.indent_of(loop), "")
            before += [f"{name} = ", value, "\n"]
        branches = [
            (self.test(kind), lines)
            for kind, lines in self.branches(bodies).items()
            if kind is not ChunkKind.CALL
        ]
        if "tool_calls" in self.leaves and bodies.get(ChunkKind.CALL):
            started = builders.fresh_name(loop, "started_calls")
            before.append(f"{started} = []\n")
            branches.insert(
                1,
                (
                    (f"{self.calls} := ", helper("tool_call_deltas"), f"({self.event}, {started})"),
                    bodies[ChunkKind.CALL],
                ),
            )
            self.draft.require_helpers(loop, "Tool calls are streamed in pieces.")
        pieces: list[Piece] = []
        for test, lines in (*branches, *self.failures(name)):
            pieces += ["\nelif " if pieces else "\nif ", *test, ":", indented(lines, self.unit)]
        colon = loop.module.text.index(":", stream.outer_end)
        comment = layout.comments(
            loop.module, colon, min(layout.line_end(loop.module, colon), loop["body"].start)
        )
        header = loop.module.text[loop.start : self.target.outer_start] + f"{self.event} in {name}:"
        whole = (
            *before,
            header,
            *(f"  {text}" for text in comment),
            Shift(tuple(pieces), "", self.unit),
        )
        end = layout.line_end(loop.module, loop.all("body")[-1].end)
        self.draft.edits.append(
            Replace(loop.module, loop.start, end, (Shift(whole, "", layout.indent_of(loop)),))
        )

    def test(self, kind: ChunkKind) -> Pieces:
        names = [f'"{name}"' for name in EVENT_TYPES[kind]]
        test = f"== {names[0]}" if len(names) == 1 else f"in ({', '.join(names)})"
        return (layout.quoted(f"{self.event}.type {test}", self.loop),)

    def specialise(self, kind: ChunkKind) -> list[Line]:
        evaluator = ChunkEvaluator(
            self.loop, kind, self.event, self.calls, Finish.of(self.requests)
        )
        lines = Specialiser(evaluator, self.is_only_joined).body()
        self.leaves.update(evaluator.leaves.values())
        for node, name in evaluator.leaves.items():
            if name == "usage" and kind is ChunkKind.USAGE:
                self.reader.follow(node, Shape.USAGE)
        if evaluator.needs_finish_helper:
            message = "`finish_reason` is used as a value, not only compared."
            self.draft.require_helpers(evaluator.needs_finish_helper, message)
        return lines

    def branches(self, bodies: dict[ChunkKind, list[Line]]) -> dict[ChunkKind, list[Line]]:
        """Chunks without text get a branch only where leaving it out would show."""
        finish, usage = bodies[ChunkKind.FINISH], bodies.get(ChunkKind.USAGE, [])
        skips = [node for line in finish for node in line.flat() if node.kind is Kind.CONTINUE]
        if usage and skips:
            raise Refusal("stream-use", skips[0], "This `continue` would now skip the usage too.")
        is_over = bool(finish) and finish[-1].node.kind in (Kind.RETURN, Kind.RAISE, Kind.BREAK)
        found = {
            ChunkKind.TEXT: bodies[ChunkKind.TEXT],
            ChunkKind.FINISH: finish if is_over else finish + usage,
        }
        for kind, leaf in ((ChunkKind.OPENING, "role"), (ChunkKind.REFUSAL, "refusal")):
            remaining = (node for line in bodies[kind] for node in line.flat())
            if leaf in self.leaves or any(map(_leaves_a_mark, remaining)):
                found[kind] = bodies[kind]
        return {kind: lines for kind, lines in found.items() if lines}

    def refuse_counting(self, lines: list[Line]) -> None:
        for node in (node for line in lines for node in line.flat()):
            if node.kind is Kind.AUG_ASSIGN and isinstance(constant(node["value"]), int):
                raise Refusal(
                    "stream-use", node, "The chunks are counted, and their number differs."
                )

    def is_only_joined(self, pieces: Node) -> bool:
        lists = self.draft.tracer.origins(pieces)
        uses = [use for origin in lists for use in self.draft.tracer.uses(origin.node)]
        return all(origin.kind is OriginKind.BUILT for origin in lists) and all(
            use.how in (UseKind.ATTRIBUTE, UseKind.ANNOTATED)
            or (use.how is UseKind.PASSED and method_name(use.node.parent.parent) == "join")
            for use in uses
        )

    def failures(self, stream: str) -> list[tuple[Pieces, list[Line]]]:
        event, loop = self.event, self.loop
        error = builders.fresh_name(loop, "error", "failure")
        request = f", {stream}.response.request, body=None)"
        raising: Pieces = ("\nraise ", Symbol("openai", "APIError"))
        described = layout.quoted(f'({error}.message if {error} else "failed"{request}', loop)
        failed = Line(loop, (f"\n{error} = {event}.response.error", *raising, described))
        broken = Line(loop, (*raising, f"({event}.message{request}"))
        tests = (layout.quoted(f'{event}.type == "{name}"', loop) for name in FAILURE_TYPES)
        return [((test,), [line]) for test, line in zip(tests, (failed, broken), strict=True)]


def _leaves_a_mark(statement: Node) -> bool:
    call = statement.get("value") if statement.kind is Kind.EXPR else None
    return call is not None and call.kind is Kind.CALL and call["func"].name in ("print", "append")
