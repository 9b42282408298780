"""A loop over a stream gets a branch for each kind of chunk that makes it do something.

for chunk in stream:                        for event in stream:
    show(chunk.choices[0].delta.content)        if event.type == "response.output_text.delta":
                                                    show(event.delta)
"""

import re
from collections.abc import Callable, Iterator

from migrator.api.keywords import REQUESTS
from migrator.api.results import EVENT_TYPES, FAILURE_TYPES, ChunkKind, Shape
from migrator.rewrite import builders, edits, layout
from migrator.rules.result.annotations import plan_chunk_declaration
from migrator.rules.result.finish_reason import Finish
from migrator.rules.result.no_ops import EmptyPieces, IdleLines
from migrator.rules.result.producers import producers
from migrator.rules.result.stream_body import Line, Specialiser, as_code
from migrator.rules.result.stream_values import ChunkEvaluator
from migrator.rules.shared import retyping
from migrator.rules.shared.attempt import Draft, may_use_helpers, stream_use
from migrator.rules.shared.request import Request
from migrator.syntax.literals import are_alike, constant, dotted_name, spells
from migrator.syntax.scopes import frame_of, variable
from migrator.syntax.tree import COMPOUND_STATEMENTS, Kind, Node, Op

_SUPPRESSION = re.compile(r"^#\s*(noqa|(type|pyright|ty):\s*ignore|pylint:)[^$]*$")

Follow = Callable[[Node, Shape], None]
Branch = tuple[edits.Code, edits.Code]  # a test of the event, and what runs if it holds

Bodies = dict[ChunkKind, list[Line]]
Branches = dict[tuple[ChunkKind, ...], list[Line]]

_MAX_COPIED_LINES = 6
_READABLE_COPIED_LINES = 2
_ORDER = (ChunkKind.TEXT, ChunkKind.CALL, ChunkKind.OPENING, ChunkKind.REFUSAL, ChunkKind.FINISH)


def chunk_kinds(requests: list[Request]) -> list[ChunkKind]:
    absent = {
        ChunkKind.USAGE: all(request.sends_usage is False for request in requests),
        ChunkKind.CALL: not any(request.offers_tools for request in requests),
    }
    return [kind for kind in ChunkKind if not absent.get(kind)]


def chunk_variable(clause: Node, extent: Node) -> Node:
    target = clause["target"]
    if target.kind is not Kind.NAME:
        raise stream_use(target, "The chunks are unpacked.")
    for read in variable(target).reads_of(target):
        if not extent.contains(read) or any(part.contains(read) for part in clause.all("orelse")):
            raise stream_use(read, "A chunk is read after its loop.", "later")
        if frame_of(read) is not frame_of(target):
            raise stream_use(read, "A chunk is read by a function that may run later.", "later")
    return target


def error_details(draft: Draft) -> Iterator[Node]:
    """Where a handler that may get a failed stream's error reads more than its message."""
    for name in ("body", "type", "code"):
        for module in draft.analysis.files_around(draft.call.path, name, r"(?s)except .*\.WORD\b"):
            for read in (read for read in module.dotted(name) if read["value"].kind is Kind.NAME):
                handlers = (binding.parent for binding in variable(read["value"]).bindings)
                types = (each["type"] for each in handlers if each.kind is Kind.EXCEPT_HANDLER)
                yield from (read for each in types if spells(each, "APIError", "OpenAIError"))


def text_helper(stream: Node) -> edits.Symbol:
    is_async = stream.field == "iter" and stream.parent.is_async
    return edits.helper("async_text_deltas" if is_async else "text_deltas")


class Loop:
    def __init__(self, draft: Draft, loop: Node, requests: list[Request], follow: Follow) -> None:
        self.draft, self.loop, self.requests, self.follow = draft, loop, requests, follow
        self.target = chunk_variable(loop, loop)
        self.event = "event" if builders.is_free("event", loop) else self.target.name
        self.calls = builders.fresh_name(loop, "call_deltas")
        self.leaves: set[str] = set()
        self.before: list[edits.Code] = []  # new statements above the loop
        self.suppression = ""  # a comment that moves there with the call that it covers

    def plan(self) -> None:
        self.check_place()
        bodies = {kind: self.specialise(kind) for kind in chunk_kinds(self.requests)}
        branches = needed(self.draft, self.loop, bodies, self.requests)
        if list(branches) == [(ChunkKind.TEXT,)] and may_use_helpers(self.draft, self.loop):
            self.over_text(bodies[ChunkKind.TEXT])
            self.draft.edits += plan_chunk_declaration(self.draft, self.target, is_gone=True)
        else:
            is_gone = self.event != self.target.name
            self.draft.edits += plan_chunk_declaration(self.draft, self.target, is_gone=is_gone)
            self.over_events([(self.test(k), as_code(lines)) for k, lines in branches.items()])

    def check_place(self) -> None:
        loop = self.loop
        resources = (*loop.module.dotted("completions"), *loop.module.dotted("responses"))
        methods = (node for node in resources if node.parent.name in REQUESTS)
        for inner in methods:
            if loop.contains(inner) and inner.start > loop["iter"].end:
                message = "Another call is made inside the loop over this stream."
                raise stream_use(inner, message, "call")
        if not layout.starts_line(loop):
            raise stream_use(loop, "The loop shares its line with other code.")

    def specialise(self, kind: ChunkKind, text: str = "") -> list[Line]:
        finish = Finish.of(self.requests)
        evaluator = ChunkEvaluator(self.loop, kind, self.event, self.calls, finish, text=text)
        lines = Specialiser(evaluator, EmptyPieces(self.draft).is_silent).body(Shape.CHUNK)
        self.leaves.update(evaluator.leaves.values())
        for node, name in evaluator.leaves.items():
            if name == "usage" and kind is ChunkKind.USAGE:
                self.follow(node, Shape.USAGE)
        if evaluator.needs_finish_helper:
            message = "`finish_reason` is used as a value, not only compared."
            self.draft.require_helpers(evaluator.needs_finish_helper, message)
        return lines

    def over_text(self, lines: list[Line]) -> None:
        """`for text in text_deltas(stream):`, under the owner's name for the text if it has one."""
        loop = self.loop
        name = self.own_name(lines) or builders.fresh_name(loop, "text", "delta", "piece")
        stream = self.stream_name(is_read_later=False)
        body = as_code(self.specialise(ChunkKind.TEXT, name))
        self.write(name, edits.called(text_helper(loop["iter"]), stream), body)

    def own_name(self, lines: list[Line]) -> str | None:
        """A variable that the body only puts the text in, if the loop may set it instead."""
        loop = self.loop
        holder = next((line.holder_of_text for line in lines if line.holder_of_text), None)
        if holder is None or len(lines) == 1 or holder.name == loop["iter"].name:
            return None
        found = variable(holder)
        is_read_after = all(loop.contains(r) and r.start > holder.start for r in found.reads)
        is_set_once = sum(map(loop.contains, found.bindings)) == 1
        is_early_enough = holder is lines[0].holder_of_text or is_read_after
        return holder.name if is_set_once and is_early_enough else None

    def over_events(self, branches: list[Branch]) -> None:
        stream = self.stream_name(is_read_later=True)
        if detail := next(error_details(self.draft), None):
            self.draft.hold(stream_use(detail, "A failed stream's error would lack this.", "error"))
        self.write(self.event, stream, edits.if_chain(*branches, *self.failures(stream)))

    def stream_name(self, is_read_later: bool) -> str:
        """The stream's own name where that will do, or else a new variable's."""
        loop, stream = self.loop, self.loop["iter"]
        calls = producers(self.draft, stream, Shape.COMPLETION)
        narrowed = retyping.as_stream(self.draft, stream, calls)
        bindings = variable(stream).bindings if stream.kind is Kind.NAME else [loop]
        may_change = is_read_later and any(map(loop.contains, bindings))
        if dotted_name(stream) and not narrowed and not may_change:
            return dotted_name(stream)
        name = builders.fresh_name(loop, "stream", "events")
        after = layout.comments(stream, to_line_end=True)[len(layout.comments(stream)) :]
        self.suppression = "".join(f"  {text}" for text in after if _SUPPRESSION.search(text))
        line = f"{name} = $stream{self.suppression}"
        self.before.insert(0, edits.code(line, stream=narrowed or stream))
        return name

    def write(self, target: str, iterable: edits.Code, body: edits.Code) -> None:
        loop = self.loop
        block = edits.SetBody(loop, body, keeps_comment=not self.suppression)
        own = (edits.Replace(self.target, target), edits.Replace(loop["iter"], iterable), block)
        self.draft.edits.append(edits.Replace(loop, (*self.before, edits.Copy(loop, own))))

    def test(self, kinds: tuple[ChunkKind, ...]) -> edits.Code:
        if kinds == (ChunkKind.CALL,):
            return self.test_for_calls()
        names = tuple(f'"{name}"' for kind in kinds for name in EVENT_TYPES[kind])
        test = f"== {names[0]}" if len(names) == 1 else f"in ({', '.join(names)})"
        return f"{self.event}.type {test}"

    def test_for_calls(self) -> edits.Code:
        started = builders.fresh_name(self.loop, "started_calls")
        is_evaluated = frame_of(self.loop).kind is not Kind.FUNCTION_DEF  # which Python 3.8 cannot
        annotation = '"list[int]"' if is_evaluated else "list[int]"
        self.before.append(f"{started}: {annotation} = []")
        self.draft.require_helpers(self.loop, "Tool calls are streamed in pieces.")
        deltas = edits.called(edits.helper("tool_call_deltas"), self.event, started)
        is_read = "tool_calls" in self.leaves
        return edits.code(f"{self.calls} := $deltas", deltas=deltas) if is_read else deltas

    def failures(self, stream: str) -> list[Branch]:
        event, error = self.event, builders.fresh_name(self.loop, "error", "failure")

        def raising(message: str) -> edits.Code:
            given = (message, f"{stream}.response.request", edits.Item("body", "None"))
            return edits.code(
                "raise $error", error=edits.called(edits.Symbol("openai", "APIError"), *given)
            )

        kept = f"{error} = {event}.response.error"
        failed = kept, raising(f'{error}.message if {error} else "failed"')
        tests = (f'{event}.type == "{name}"' for name in FAILURE_TYPES)
        return list(zip(tests, (failed, raising(f"{event}.message")), strict=True))


def needed(draft: Draft, loop: Node, bodies: Bodies, requests: list[Request]) -> Branches:
    """Kinds of chunk that run the same lines share a branch."""
    for node in filter(_counts, _statements(bodies[ChunkKind.TEXT])):
        raise stream_use(node, "The chunks are counted, and their number differs.", "count")
    idle = IdleLines(draft, loop, bodies[ChunkKind.TEXT])
    live = {k: v for k, v in bodies.items() if k is ChunkKind.TEXT or not idle.covers(k, v)}
    usage = live.pop(ChunkKind.USAGE, [])
    if usage and not all(request.sends_usage for request in requests):
        message = "Whether the stream has a usage chunk is decided at run time."
        raise stream_use(usage[0].node, message, "usage")
    if usage:
        live[ChunkKind.FINISH] = _with_usage(bodies[ChunkKind.FINISH], usage)
    shared: dict[tuple[bool, tuple[Line, ...]], list[ChunkKind]] = {}
    for kind in (kind for kind in _ORDER if live.get(kind)):
        shared.setdefault((kind is ChunkKind.CALL, tuple(live[kind])), []).append(kind)
    branches = {tuple(kinds): list(lines) for (_, lines), kinds in shared.items()}
    _check_copies(draft, branches)
    if opening := live.get(ChunkKind.OPENING):
        message = "This also runs for the empty chunk that opens a stream."
        draft.prefer_bridge(opening[0].node, message)
    return branches


def _with_usage(finish: list[Line], usage: list[Line]) -> list[Line]:
    """One event brings what two chunks did."""
    for node in _statements(finish):
        if node.kind is Kind.CONTINUE:
            raise stream_use(node, "This `continue` would now skip the usage too.", "usage")
    is_over = bool(finish) and finish[-1].node.kind in (Kind.RETURN, Kind.RAISE, Kind.BREAK)
    return finish if is_over else finish + usage


def _statements(lines: list[Line]) -> list[Node]:
    return [node for line in lines for node in line.flat()]


def _counts(statement: Node) -> bool:
    value = statement.get("value")
    if value is None:
        return False
    if statement.kind is Kind.AUG_ASSIGN:
        return isinstance(constant(value), int)
    if statement.kind is not Kind.ASSIGN or value.operator not in (Op.ADD, Op.SUBTRACT):
        return False
    is_stepped = any(isinstance(constant(side), int) for side in value.kids)
    return is_stepped and any(are_alike(side, statement.kids[0]) for side in value.kids)


def _check_copies(draft: Draft, branches: Branches) -> None:
    seen: set[Node] = set()
    copies: list[Node] = []
    for lines in branches.values():
        copies += [node for node in _statements(lines) if node in seen]
        seen.update(_statements(lines))
    for node in copies:
        if node.kind in (Kind.FUNCTION_DEF, Kind.CLASS_DEF):
            message = f"`{node.name}` would be defined again for the chunks without text."
            raise stream_use(node, message, "textless")
    # The lines inside a compound statement are counted by themselves.
    opened = COMPOUND_STATEMENTS - {Kind.MATCH}
    size = sum(1 if node.kind in opened else node.text.count("\n") + 1 for node in copies)
    message = f"Chunks without text run this too, so {size} lines of the loop would be copied."
    if size > _MAX_COPIED_LINES:
        raise stream_use(copies[0], message, "textless")
    if size > _READABLE_COPIED_LINES:
        draft.prefer_bridge(copies[0], message)
