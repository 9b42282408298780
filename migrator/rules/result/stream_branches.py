"""Which kinds of chunk need a branch. One is left out only if its chunks changed nothing."""

from __future__ import annotations

from migrator.api.streams import ChunkKind
from migrator.rules.result.idle_lines import IdleLines
from migrator.rules.result.stream_body import Line
from migrator.rules.shared.attempt import Draft
from migrator.rules.shared.refusals import Refusal
from migrator.rules.shared.request import Request
from migrator.syntax.kinds import COMPOUND_STATEMENTS, Kind, Op
from migrator.syntax.literals import are_alike, constant
from migrator.syntax.tree import Node

Bodies = dict[ChunkKind, list[Line]]
Branches = dict[tuple[ChunkKind, ...], list[Line]]

_MAX_COPIED_LINES = 6
_READABLE_COPIED_LINES = 2
_ORDER = (ChunkKind.TEXT, ChunkKind.CALL, ChunkKind.OPENING, ChunkKind.REFUSAL, ChunkKind.FINISH)


def needed(draft: Draft, loop: Node, bodies: Bodies, requests: list[Request]) -> Branches:
    """Kinds of chunk that run the same lines share a branch."""
    _refuse_counting(bodies[ChunkKind.TEXT])
    idle = IdleLines(draft, loop, bodies[ChunkKind.TEXT])
    live = {k: v for k, v in bodies.items() if k is ChunkKind.TEXT or not idle.covers(k, v)}
    usage = live.pop(ChunkKind.USAGE, [])
    if usage and not all(request.sends_usage for request in requests):
        message = "Whether the stream has a usage chunk is decided at run time."
        raise Refusal("stream-use", usage[0].node, message, subject="usage")
    if usage:
        live[ChunkKind.FINISH] = _with_usage(bodies[ChunkKind.FINISH], usage)
    shared: dict[tuple[bool, tuple[Line, ...]], list[ChunkKind]] = {}
    for kind in (kind for kind in _ORDER if live.get(kind)):
        shared.setdefault((kind is ChunkKind.CALL, tuple(live[kind])), []).append(kind)
    branches = {tuple(kinds): list(lines) for (_, lines), kinds in shared.items()}
    _check_copies(draft, branches)
    if opening := live.get(ChunkKind.OPENING):
        draft.prefer_bridge(
            opening[0].node, "This also runs for the empty chunk that opens a stream."
        )
    return branches


def _with_usage(finish: list[Line], usage: list[Line]) -> list[Line]:
    """One event brings what two chunks did."""
    for node in _statements(finish):
        if node.kind is Kind.CONTINUE:
            message = "This `continue` would now skip the usage too."
            raise Refusal("stream-use", node, message, subject="usage")
    is_over = bool(finish) and finish[-1].node.kind in (Kind.RETURN, Kind.RAISE, Kind.BREAK)
    return finish if is_over else finish + usage


def _statements(lines: list[Line]) -> list[Node]:
    return [node for line in lines for node in line.flat()]


def _refuse_counting(lines: list[Line]) -> None:
    for node in filter(_counts, _statements(lines)):
        message = "The chunks are counted, and their number differs."
        raise Refusal("stream-use", node, message, subject="count")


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
            raise Refusal("stream-use", node, message, subject="textless")
    size = sum(map(_height, copies))
    message = f"Chunks without text run this too, so {size} lines of the loop would be copied."
    if size > _MAX_COPIED_LINES:
        raise Refusal("stream-use", copies[0], message, subject="textless")
    if size > _READABLE_COPIED_LINES:
        draft.prefer_bridge(copies[0], message)


def _height(statement: Node) -> int:
    """The lines inside a compound statement are counted by themselves."""
    is_opened = statement.kind in COMPOUND_STATEMENTS and statement.kind is not Kind.MATCH
    return 1 if is_opened else statement.text.count("\n") + 1
