"""Edits that rules have in common: keys, attributes, operands and nested dicts."""

from __future__ import annotations

from enum import IntEnum
from itertools import count

from migrator.rewrite import layout
from migrator.rewrite.edits import Edit, Insert, Piece, Pieces, Replace, Shift, Span, replace, span
from migrator.syntax.kinds import Kind, Op
from migrator.syntax.literals import is_pure
from migrator.syntax.scopes import frame_of, visible
from migrator.syntax.tree import Node
from migrator.trace.backward.containers import Entry


class Binds(IntEnum):
    """How tightly an expression holds together."""

    LOOSELY = 0
    OR = 1
    AND = 2
    NOT = 3
    COMPARISON = 4
    TIGHTLY = 5
    ENCLOSED = 6  # only needed: by a place whose parentheses must stay


_OPERATORS: dict[Op | None, Binds] = {
    Op.OR: Binds.OR,
    Op.AND: Binds.AND,
    Op.NOT: Binds.NOT,
}
_ENCLOSED = (Kind.NAMED_EXPR, Kind.GENERATOR_EXP, Kind.TUPLE, Kind.YIELD)
_TIGHT_PARENTS = (
    Kind.ATTRIBUTE,
    Kind.AWAIT,
    Kind.BINARY_OPERATION,
    Kind.COMPARISON,
    Kind.STARRED_DICT_ELEMENT,
    Kind.STARRED_ELEMENT,
    Kind.UNARY_OPERATION,
)


def binding_of(node: Node, bare: bool = False) -> Binds:
    """With `bare`, as if the node had no parentheses of its own."""
    if node.outer_start < node.start and not bare:
        return Binds.TIGHTLY
    if node.kind in (Kind.IF_EXP, Kind.LAMBDA, Kind.NAMED_EXPR, Kind.YIELD, Kind.TUPLE):
        return Binds.LOOSELY
    loose = node.kind in (Kind.COMPARISON, Kind.BINARY_OPERATION, Kind.UNARY_OPERATION, Kind.AWAIT)
    return _OPERATORS.get(node.operator, Binds.COMPARISON if loose else Binds.TIGHTLY)


def binding_needed(node: Node, bare: bool = False) -> Binds:
    parent = node.parent
    if node.outer_start < node.start and not bare:
        return Binds.LOOSELY
    if bare and ("\n" in node.text or node.kind in _ENCLOSED) and node.outer_start < node.start:
        return Binds.ENCLOSED
    if parent.operator in _OPERATORS:
        return _OPERATORS[parent.operator]
    is_operand = node.field == "func" or node.is_in(Kind.SUBSCRIPT, "value")
    if parent.kind in _TIGHT_PARENTS or is_operand:
        return Binds.TIGHTLY
    return Binds.OR if parent.kind in (Kind.IF_EXP, Kind.COMP_IF, Kind.COMP_FOR) else Binds.LOOSELY


def enclose(pieces: Pieces, binds: Binds, needed: Binds) -> Pieces:
    return pieces if binds >= needed else ("(", *pieces, ")")


def substitute(node: Node, binds: Binds, *pieces: Piece) -> Replace:
    """Replace an expression, in parentheses if its place needs them."""
    return replace(node, *enclose(pieces, binds, binding_needed(node)))


def operand(node: Node, needed: Binds = Binds.TIGHTLY) -> Pieces:
    return enclose((Span(node.outer_start, node.outer_end),), binding_of(node), needed)


def joined(separator: str, parts: Pieces) -> Pieces:
    spaced: list[Piece] = []
    for part in parts:
        spaced += [separator, part]
    return tuple(spaced[1:])


def rename_attribute(attribute: Node, name: str) -> Replace:
    return Replace(attribute.module, attribute.end - len(attribute.name), attribute.end, (name,))


def respell(literal: Node, text: str) -> Replace:
    return replace(literal, layout.quoted(f'"{text}"', literal))


def key_node(entry: Entry) -> Node | None:
    """The literal that spells the key, unless it is a keyword."""
    site = entry.site
    if site.kind is Kind.DICT_ELEMENT:
        return site["key"]
    if site.kind is Kind.ARG:
        return None if site.name else site.parent["args"]["value"]
    return site.kids[0]["slice"]


def rename_key(entry: Entry, name: str) -> Replace:
    if literal := key_node(entry):
        return respell(literal, name)
    return rename_keyword(entry.site, name)


def rename_keyword(argument: Node, name: str) -> Replace:
    return Replace(argument.module, argument.start, argument.start + len(argument.name), (name,))


def is_item(entry: Entry) -> bool:
    """Whether the entry sits between brackets, where it can have neighbours."""
    return entry.site.kind is Kind.DICT_ELEMENT or bool(entry.site.name)


def item(beside: Entry, key: str, *value: Piece) -> Pieces:
    """A new entry, spelled like its neighbour."""
    site = beside.site
    if site.kind is Kind.DICT_ELEMENT:
        return layout.quoted(f'"{key}": ', site), *value
    equals = site.module.text[site.start + len(site.name) : beside.value.outer_start]
    return f"{key}{equals if equals == ' = ' else '='}", *value


def add_after(entry: Entry, key: str, *value: Piece) -> Insert:
    return Insert(entry.site.parent, item(entry, key, *value), entry.site)


def moved(node: Node, to: Node) -> Shift:
    """A nested expression, indented for the place of the outer one that it replaces."""
    whole = Span(node.outer_start, node.outer_end)
    return Shift((whole,), layout.indent_of(node), layout.indent_of(to))


def flatten(entry: Entry, *extra: str) -> Edit:
    """Put the entries of a nested dict display, and then some more, in place of its key."""
    site, inner = entry.site, entry.value.kids
    first, last, module = inner[0], inner[-1], site.module
    is_tall = layout.starts_line(first)
    siblings = site.parent.kids
    if is_tall and not layout.starts_line(site) and site is siblings[-1] and len(siblings) > 1:
        indent, start = layout.indent_of(first), siblings[-2].outer_end
        tail = layout.rest_of_line(last)
        if tail and site.parent.end == entry.value.outer_end + 1:
            kept: Pieces = (Span(entry.value.start + 1, last.outer_end), "," * (not tail[1]))
            added = [f"\n{indent}{text}," for text in extra]
            ending = Span(tail.end(), entry.value.end - 1)
            pieces: Pieces = (",", *kept, Span(last.outer_end, tail.end()), *added, ending)
            return Replace(module, start, entry.value.outer_end, pieces)
    indent = layout.indent_of(site)
    if not is_tall and layout.has_own_lines(site) and "\n" not in site.text:
        lines: Pieces = (*map(span, inner), *(layout.quoted(text, site) for text in extra))
        return replace(site, *joined(f",\n{indent}", lines))
    separator = f",\n{indent}" if is_tall else ", "
    entries = Shift((Span(first.outer_start, last.outer_end),), layout.indent_of(first), indent)
    return replace(site, entries, *(separator + layout.quoted(text, site) for text in extra))


def realign(call: Node, start: int, end: int, shorter: str) -> list[Replace]:
    """Arguments that are aligned under the first follow it, when the callee's name shrinks."""
    module, values = call.module, call.all("args")
    hanging = [argument for argument in values if layout.starts_line(argument)]
    opening = layout.line_start(module, start)
    if not hanging or layout.line_start(module, values[0].start) != opening:
        return []
    indent = " " * (values[0].start - opening)
    if layout.indent_of(hanging[0]) != indent:
        return []
    whole = Shift((Span(call.start, call.end),), indent, indent[end - start - len(shorter) :])
    return [replace(call, whole)]


def is_free(name: str, node: Node) -> bool:
    """Whether a new variable of this name, here, would hide or overwrite nothing."""
    frame = frame_of(node)
    seen = any(frame.contains(other) for other in node.module.named(name))
    return not seen and (frame.kind is not Kind.MODULE or not visible(node, name).bindings)


def fresh_name(node: Node, *wishes: str) -> str:
    numbered = (f"{wishes[0]}_{number}" for number in count(2))
    return next(name for group in (wishes, numbered) for name in group if is_free(name, node))


def keeps_order(*values: Node) -> bool:
    """Whether writing these expressions in this order runs their calls as they ran before."""
    starts = [value.start for value in values if not is_pure(value)]
    return starts == sorted(starts)
