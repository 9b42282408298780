"""Adds imports to a run of import statements, where an import sorter would put them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from migrator.rewrite import layout
from migrator.rewrite.edits import Replace
from migrator.rewrite.import_order import ImportOrder, Line
from migrator.syntax.kinds import Kind
from migrator.syntax.literals import dotted_name
from migrator.syntax.tree import Node

_IMPORTS = (Kind.IMPORT, Kind.IMPORT_FROM)
_BLANK_LINE = re.compile(r"\n[ \t]*(?=\n)")
_LATE_IMPORT_MARK = re.compile(r"#\s*noqa:\s*E402\s*$")

Block = tuple[Node, ...]


def source_of(statement: Node) -> str:
    module = statement.get("module")
    return "." * statement.level + (dotted_name(module) if module else "")


def package_of(statement: Node) -> str:
    """Empty for a relative import."""
    return line_of(statement).source.partition(" ")[0].partition(".")[0]


def line_of(statement: Node) -> Line:
    names = [" ".join(alias.text.split()) for alias in statement.all("names")]
    if statement.kind is Kind.IMPORT:
        return Line(names[0])
    return Line(source_of(statement), tuple(names) or ("*",))


def block_of(statement: Node) -> Block:
    """The statements that a sorter would sort together with this one."""
    blocks: list[list[Node]] = [[]]
    for sibling in statement.parent.all(statement.field):
        is_import = sibling.kind in _IMPORTS and layout.has_own_lines(sibling)
        if not is_import or (blocks[-1] and _are_parted(blocks[-1][-1], sibling)):
            blocks.append([])
        if is_import:
            blocks[-1].append(sibling)
    return next((tuple(block) for block in blocks if statement in block), ())


def _are_parted(above: Node, below: Node) -> bool:
    source = above.module.source
    is_other_cell = source.block(above.start) != source.block(below.start)
    return is_other_cell or bool(re.search(r"\n[ \t]*# isort:", _between(above, below)))


def _between(above: Node, below: Node) -> str:
    return above.module.text[above.end : below.start]


def statements(order: ImportOrder, lines: list[Line]) -> list[Line]:
    """One statement for each module, or for each name where the sorter wants that."""
    found: list[Line] = []
    for line in sorted(set(lines), key=order.key):
        same = (n for n, other in enumerate(found) if _can_join(order, other, line))
        if (at := next(same, None)) is None:
            found.append(line)
        else:
            found[at] = Line(line.source, found[at].members + line.members)
    return found


def _can_join(order: ImportOrder, one: Line, other: Line) -> bool:
    members = one.members + other.members
    if one.source != other.source or not (one.members and other.members) or "*" in members:
        return False
    has_alias = any(" as " in member for member in members)
    return not order.has("force-single-line") and (order.has("combine-as-imports") or not has_alias)


def render(order: ImportOrder, lines: list[Line], indent: str, mark: str = "") -> str:
    """From the start of the first statement to the end of the last."""
    text = _statement(order, lines[0], indent, mark)
    for above, below in pairwise(lines):
        gap = "\n" * (1 + order.blank_lines(above, below))
        text += gap + indent + _statement(order, below, indent, mark)
    return text


def _statement(order: ImportOrder, line: Line, indent: str, mark: str = "") -> str:
    if not line.members:
        return f"import {line.source}{mark}"
    head = f"from {line.source} import "
    flat = head + ", ".join(line.members)
    if len(indent + flat) <= order.number("line-length", 88):
        return flat + mark
    unit = "\t" if "\t" in indent else "    "
    members = "".join(f"{indent}{unit}{member},\n" for member in line.members)
    return f"{head}({mark}\n{members}{indent})"


def add_to(block: Block, order: ImportOrder, lines: list[Line]) -> Iterator[Replace]:
    present = [line_of(node) for node in block]
    gaps: dict[int, list[Line]] = {}
    is_sorted = _is_sorted(block, present, order)
    for line in statements(order, [line for line in lines if not _is_among(line, present)]):
        same = (n for n, old in zip(block, present, strict=True) if _can_join(order, old, line))
        if statement := next(same, None):
            yield from _extend(statement, order, line.members)
        else:
            gaps.setdefault(_position(present, order, line, is_sorted), []).append(line)
    for position, new in gaps.items():
        yield from _insert(block, order, position, new, is_sorted)


def _is_among(line: Line, present: list[Line]) -> bool:
    same = (old for old in present if old.source == line.source)
    return any(
        set(line.members) <= set(old.members) if line.members else old == line for old in same
    )


def _is_sorted(block: Block, lines: list[Line], order: ImportOrder) -> bool:
    for (above, one), (below, other) in pairwise(zip(block, lines, strict=True)):
        between = _between(above, below)
        # A sorter keeps a blank line above a comment.
        blanks, wanted = len(_BLANK_LINE.findall(between)), order.blank_lines(one, other)
        is_spaced = blanks == wanted or (blanks > wanted and "#" in between.partition("\n")[2])
        if not is_spaced or order.key(one) > order.key(other):
            return False
    return True


def _position(present: list[Line], order: ImportOrder, line: Line, is_sorted: bool) -> int:
    """How many of the block's statements stay above the new one."""
    peers = list(range(len(present)))
    if not is_sorted:
        package = line.source.partition(".")[0]
        if order.is_own(line) or not package:
            return len(present)
        kin = [n for n in peers if present[n].source.partition(".")[0] == package]
        alike = [n for n in peers if order.section(present[n]) == order.section(line)]
        peers = kin or alike or peers
    earlier = [n for n in peers if order.key(present[n]) <= order.key(line)]
    return earlier[-1] + 1 if earlier else peers[0]


def _insert(
    block: Block, order: ImportOrder, position: int, lines: list[Line], is_sorted: bool
) -> Iterator[Replace]:
    """Each new line keeps to the neighbour of its own section, so the old blank line stays put."""
    module, indent = block[0].module, layout.indent_of(block[0])
    above = block[position - 1] if position else None
    below = block[position] if position < len(block) else None
    tail = layout.rest_of_line(above or block[0])
    mark = "  # noqa: E402" if tail and _LATE_IMPORT_MARK.search(tail[0]) else ""
    lower: list[Line] = []
    if below and above is None:
        lower = lines
    elif below and above and is_sorted and order.blank_lines(line_of(above), line_of(below)):
        lower = [line for line in lines if not order.blank_lines(line, line_of(below))]
    upper = [line for line in lines if line not in lower]
    if above and upper:
        blanks = order.blank_lines(line_of(above), upper[0])
        if not is_sorted and (below or order.section(line_of(above)) != "third-party"):
            blanks = 0
        at = layout.line_end(module, above.end)
        text = "\n" * (1 + blanks) + indent + render(order, upper, indent, mark)
        yield Replace(module, at, at, (text,))
    if below and lower:
        blanks = order.blank_lines(lower[-1], line_of(below)) if is_sorted else 0
        text = render(order, lower, indent, mark) + "\n" * (1 + blanks) + indent
        yield Replace(module, below.start, below.start, (text,))


def _extend(statement: Node, order: ImportOrder, members: tuple[str, ...]) -> Iterator[Replace]:
    module, aliases, indent = statement.module, statement.all("names"), layout.indent_of(statement)
    old = line_of(statement)
    fitted = len(indent + statement.text) <= order.number("line-length", 88)
    if "\n" not in statement.text and fitted:
        whole = list(old.members)
        for member in members:
            later = (
                n for n, m in enumerate(whole) if order.member_key(m) > order.member_key(member)
            )
            whole.insert(next(later, len(whole)), member)
        text = _statement(order, Line(old.source, tuple(whole)), indent)
        if "\n" in text:
            yield Replace(module, statement.start, statement.end, (text,))
            return
    for member in members:
        after = (a for a in aliases if order.member_key(a.text) > order.member_key(member))
        following = next(after, None)
        neighbour = following or aliases[-1]
        gap = f",\n{layout.indent_of(neighbour)}" if layout.starts_line(neighbour) else ", "
        at = neighbour.start if following else neighbour.end
        yield Replace(module, at, at, (member + gap if following else gap + member,))
