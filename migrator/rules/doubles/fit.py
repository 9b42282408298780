"""Whether a double, once it is moved, has what one call's new code asks of it."""

from __future__ import annotations

from collections.abc import Iterator

from migrator.api.keywords import KEYWORDS
from migrator.rewrite.edits import Replace, symbols
from migrator.rules.doubles import makers
from migrator.rules.doubles.changes import changing
from migrator.rules.doubles.fields import calls_tools
from migrator.rules.doubles.moves import Fake, Look, Move, Obstacle
from migrator.rules.doubles.things import ELEMENT, step_for
from migrator.rules.shared.attempt import Attempt, Draft, Part, Trait
from migrator.rules.shared.refusals import Refusal
from migrator.syntax.kinds import Kind, Op
from migrator.syntax.literals import arguments, comparison, constant, string
from migrator.syntax.tree import Node

_ROLE, _CONTENT, _TEXT = map(step_for, ("role", "content", "text"))


def misfits(draft: Draft, rewrite: Attempt, moves: list[Move]) -> Iterator[Refusal]:
    fakes = [fake for move in moves for fake in move.fakes if not fake.is_usage]
    for fake in fakes:
        yield from _misfit_reply(rewrite, fake, fakes)
    for look in (look for move in moves for look in move.looks):
        if not _sees_the_same(rewrite, look):
            yield changing(look.at)
    named = {key: node for move in moves for key, node in move.keywords.items()}
    if "store" in named and "store" not in draft.request.keywords and not draft.options.store:
        yield changing(named["store"])
    if Part.KEYWORDS in rewrite.converted:  # the converter leaves them out
        yield from (changing(node) for move in moves for node in move.nones)
    for key, node in named.items():
        others = {*named, *draft.request.keywords.entries} - {key}
        if twin := next((each for each in sorted(others) if _become_one(key, each)), None):
            message = f"The test tells `{key}` from `{twin}`, which become one keyword."
            yield Obstacle.ASSERTION.at(node, message)


def _become_one(key: str, other: str) -> bool:
    rows = [KEYWORDS[name].becomes for name in (key, other) if name in KEYWORDS]
    return len(rows) == 2 and rows[0] == rows[1] != ""


def _misfit_reply(rewrite: Attempt, fake: Fake, fakes: list[Fake]) -> Iterator[Refusal]:
    text = fake.leaves.get("content")
    if text and constant(text) in rewrite.none_vs_empty and not calls_tools(fake.leaves):
        yield Obstacle.IMPOSSIBLE.at(text, 'The test tells `None` from "", and Responses does not.')
    leaves = {k: v for each in fakes if each.replies & fake.replies for k, v in each.leaves.items()}
    pieces = (edit.pieces for edit in rewrite.edits if isinstance(edit, Replace))
    helpers = {symbol.name for each in pieces for symbol in symbols(each)}
    is_replayed = any(replay.is_whole_output for replay in rewrite.replays)
    is_real = all(makers.is_made_by(each.root, makers.SDK_REPLY) for each in fake.replies)
    is_magic = all(makers.is_made_by(each.root, *makers.MAGIC_MOCKS) for each in fake.replies)
    has_calls = "tool_calls" in leaves
    lacks = ""
    if (is_replayed or "assistant_message" in helpers) and not is_real:
        lacks = "the items of its output"
    elif Trait.TOOLS in rewrite.traits and not (has_calls or is_real):
        lacks = "`tool_calls`"
    elif "finish_reason_of" in helpers:
        reason = string(leaves.get("finish_reason"))
        is_called = calls_tools(leaves)
        if not reason:
            lacks = "`finish_reason`"
        elif not (has_calls or is_magic or is_real) or (reason == "tool_calls" and not is_called):
            lacks = "`tool_calls`"
    if lacks.startswith("`"):
        message = f"The fake reply does not set {lacks}, which the new code reads."
        yield Obstacle.INCOMPLETE.at(fake.anchor, message)
    elif lacks:
        yield Obstacle.OUTPUT.at(fake.anchor, f"The new code reads {lacks}, which this fake lacks.")


def _sees_the_same(rewrite: Attempt, look: Look) -> bool:
    is_converted = bool(rewrite.converted & {Part.MESSAGES, Part.KEYWORDS})
    has_parts = Trait.MEDIA in rewrite.traits
    if rewrite.replays or Trait.TOOLS in rewrite.traits:
        # Turns of other shapes join the list, and only ever after its first message.
        return (
            _is_in_first_message(look.at)
            and look.steps[1:2] in ((_ROLE,), (_CONTENT,))
            and (not has_parts)
        )
    if not is_converted and not has_parts:
        return True
    if look.is_count:
        return look.steps != (ELEMENT,)
    if look.steps[1:2] == (_ROLE,) or look.steps[1:4] == (_CONTENT, ELEMENT, _TEXT):
        return True
    is_text = len(look.steps) == 2 and _is_taken_as_text(look.at)
    is_method = len(look.steps) == 3 and not look.steps[2].startswith("[")
    return look.steps[1:2] == (_CONTENT,) and (is_text or is_method or not has_parts)


def _is_in_first_message(node: Node) -> bool:
    message = node.get("value") if node.kind is Kind.SUBSCRIPT else None
    return bool(message and message.kind is Kind.SUBSCRIPT and constant(message["slice"]) == 0)


def _is_taken_as_text(content: Node) -> bool:
    """Whether it is compared with a string, or searched for one."""
    operator, other = comparison(content) or (None, None)
    if content.parent.kind is Kind.ARG:
        return any(string(each) is not None for each in arguments(content.parent.parent)[:2])
    return operator in (Op.EQUAL, Op.IN, Op.NOT_IN) and string(other) is not None
