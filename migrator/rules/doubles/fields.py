"""The fields of a Response that stand for the leaves of a fake's choice."""

from __future__ import annotations

from migrator.api.finish_reasons import CUT_OFF, FINISH_REASONS
from migrator.api.results import Shape, renamed
from migrator.rewrite import layout
from migrator.rewrite.edits import Edit, Piece, Pieces, Shift, Symbol, replace, span
from migrator.rules.doubles.choices import Leaves, unfit
from migrator.rules.doubles.moves import Moves
from migrator.syntax.kinds import Kind
from migrator.syntax.literals import constant, is_empty, is_none, string
from migrator.syntax.tree import Node

Fields = dict[str, Pieces]
RESPONSE = Symbol("openai.types.responses", "Response")
CREATED_AT = "created_at"
_MESSAGE = renamed(Shape.MESSAGE)
_USAGE = renamed(Shape.USAGE)
_TEXT = _MESSAGE["content"]
NEW_FIELDS = (*_MESSAGE.values(), "output", "status", "incomplete_details")
_MESSAGE_OPENING = (
    '[{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": '
)
_IGNORED = ("index", "role", "logprobs")
_UNSET = ("refusal", "function_call", "reasoning", "reasoning_content", "annotations", "audio")


def is_nothing(value: Node) -> bool:
    return is_none(value) or is_empty(value, Kind.LIST)


def calls_tools(leaves: Leaves) -> bool:
    return "tool_calls" in leaves and not is_nothing(leaves["tool_calls"])


def fields_for(leaves: Leaves, at: Node, moves: Moves) -> Fields:
    fields: Fields = {}
    for name, value in leaves.items():
        if name == "content" and is_none(value) and not calls_tools(leaves):
            fields[_TEXT] = (layout.quoted('""', at),)
        elif name in _MESSAGE:
            fields[_MESSAGE[name]] = _moved(value, at, moves)
        elif name == "finish_reason":
            fields |= _status(value, calls_tools(leaves), at)
        elif name == "tool_calls":
            fields["output"] = ("[]",) if is_nothing(value) else _moved(value, at, moves)
        elif name == "refusal" and is_nothing(value):
            fields.setdefault("output", ("[]",))
        elif name not in _IGNORED and not (name in _UNSET and is_nothing(value)):
            raise unfit(value)
    return fields


def _moved(value: Node, at: Node, moves: Moves) -> Pieces:
    kept = span(value) if at.contains(value) else moves.copy_of(value)
    return (Shift((kept,), layout.indent_of(value), layout.indent_of(at)),)


def _status(value: Node, is_called: bool, at: Node) -> Fields:
    reason = string(value) or ""
    if reason not in FINISH_REASONS or (reason == "stop" and is_called):
        raise unfit(value)
    if reason not in CUT_OFF:
        return {"status": (layout.quoted('"completed"', at),), "incomplete_details": ("None",)}
    details = layout.quoted(f'(reason="{CUT_OFF[reason]}")', at)
    return {
        "status": (layout.quoted('"incomplete"', at),),
        "incomplete_details": (Symbol("types", "SimpleNamespace"), details),
    }


def real_response(root: Node, leaves: Leaves, moves: Moves) -> Edit:
    """An SDK object, built without validation since a Response has many required fields."""
    if calls_tools(leaves):
        raise unfit(leaves["tool_calls"])
    fields = fields_for(leaves, root, moves)
    text = fields.pop(_TEXT, ('""',))
    fields["output"] = (layout.quoted(_MESSAGE_OPENING, root), *text, "}]}]")
    for argument in root.all("args"):
        value = argument["value"]
        if argument.name in ("id", "model", "created"):
            fields[argument.name.replace("created", CREATED_AT)] = (value.text,)
        elif argument.name == "usage":
            fields["usage"] = _usage_display(value)
        elif argument.name not in ("choices", "object", "system_fingerprint"):
            raise unfit(argument)
    outer = layout.indent_of(root)
    inner = outer + layout.indent_unit(root)
    lines: list[Piece] = []
    for name, pieces in fields.items():
        lines += [f"\n{inner}{name}=", *pieces, ","]
    return replace(root, RESPONSE, ".model_construct(", *lines, f"\n{outer})")


def _usage_display(usage: Node) -> Pieces:
    counts = usage.all("args") if usage.kind is Kind.CALL else []
    if not counts or not all(c.name and isinstance(constant(c["value"]), int) for c in counts):
        raise unfit(usage)
    entries = (f'"{_USAGE.get(count.name, count.name)}": {count["value"].text}' for count in counts)
    return (layout.quoted("{" + ", ".join(entries) + "}", usage),)
