"""A call whose keywords are converted at run time. Those that stay the same stay in the call.

create(model=m, messages=h, **extra)
->  create(model=m, **to_responses_keywords(messages=h, **extra))
"""

from __future__ import annotations

from itertools import takewhile

from migrator.api.keywords import Conversion, having
from migrator.rewrite import builders, layout
from migrator.rewrite.edits import Piece, Pieces, Replace, Shift, Span, helper, span
from migrator.syntax.literals import is_pure
from migrator.syntax.tree import Node

_UNCHANGED = having(Conversion.SAME) - {"store"}  # the converter gives `store` its default


def through_converter(call: Node, *, store: bool, keeps_layout: bool) -> Replace:
    """With `keeps_layout`, other edits lie among the arguments, so their text is kept whole."""
    start, arguments = call["func"].outer_end, call.all("args")
    outside = _unchanged(arguments)
    if keeps_layout or not outside or layout.comments(call.module, start, call.end):
        return Replace(call.module, start, call.end, _whole(call, store))
    inside: list[Piece] = ["True"] if store else []
    inside += [span(argument) for argument in arguments if argument not in outside]
    converter = ("**", helper("to_responses_keywords"), "(")
    if not layout.starts_line(arguments[0]):
        kept = builders.joined(", ", tuple(map(span, outside)))
        pieces = ("(", *kept, ", ", *converter, *builders.joined(", ", tuple(inside)), "))")
        return Replace(call.module, start, call.end, pieces)
    outer, indent = layout.indent_at(call.module, start), layout.indent_of(arguments[0])
    converted: Pieces = builders.joined(", ", tuple(inside))
    if len(inside) > 2 or any("\n" in each.text for each in arguments if each not in outside):
        lines = tuple(piece for each in inside for piece in (f"\n{indent}", each, ","))
        converted = (Shift(lines, outer, indent), f"\n{indent}")
    kept = tuple(piece for each in outside for piece in (f"\n{indent}", span(each), ","))
    pieces = ("(", *kept, f"\n{indent}", *converter, *converted, f"),\n{outer})")
    return Replace(call.module, start, call.end, pieces)


def _unchanged(arguments: list[Node]) -> list[Node]:
    """They move to the front, so past the first others they must have no effect."""
    leading = list(takewhile(lambda argument: argument.name in _UNCHANGED, arguments))
    rest = arguments[len(leading) :]
    is_movable = all(map(is_pure, rest))
    found = leading + [each for each in rest if is_movable and each.name in _UNCHANGED]
    return found if len(found) < len(arguments) else []


def _whole(call: Node, store: bool) -> Pieces:
    first = call["args"]
    start = call.module.text.index("(", call["func"].outer_end) + 1
    below = f"\n{layout.indent_of(first)}" if layout.starts_line(first) else ""
    default = ""
    if store:
        default = f"{below}True," if below else "True, "
    converted: Pieces = ("**", helper("to_responses_keywords"), "(", default, Span(start, call.end))
    if below:
        outer = layout.indent_at(call.module, start)
        converted = (below, Shift(converted, outer, layout.indent_of(first)), f"\n{outer}")
    return "(", *converted, ")"
