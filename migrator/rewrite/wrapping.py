"""Wraps the lines that a rewrite grew past the owner's limit, as a formatter would."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from itertools import takewhile

from migrator.rewrite import layout
from migrator.rewrite.edits import Replace
from migrator.rewrite.render import Renderer, Splice
from migrator.source.reading import Source, python_tree
from migrator.source.splicing import line_starts
from migrator.syntax.kinds import COMPREHENSIONS, Kind, Op
from migrator.syntax.tree import Module, Node

_USUAL_LIMITS = (88, 100, 120)
_BRACKETED = (Kind.CALL, Kind.DICT, Kind.LIST, Kind.LIST_COMP)
_ROUNDS = 4
_OPENING = "if 1:\n"  # lets an indented statement parse alone


def line_limit(old: Module) -> int | None:
    """The limit that the owner seems to keep. None if they keep none."""
    longest = max(map(len, old.text.split("\n")))
    return next((limit for limit in _USUAL_LIMITS if longest <= limit), None)


def wrap_long_lines(source: Source, limit: int, unit: str) -> list[Splice]:
    """Only the statements around long lines are parsed again."""
    lines, starts = source.text.split("\n"), line_starts(source.text)
    long = [number for number, line in enumerate(lines, 1) if len(line) > limit]
    tree = python_tree(source.text) if long else None
    if tree is None:
        spans = [source.block(starts[number - 1]) for number in long]
    else:
        code = (number for number in long if not lines[number - 1].lstrip().startswith("#"))
        around = filter(None, (_statement_at(tree, lines, number) for number in code))
        spans = [(starts[a - 1], starts[b - 1] + len(lines[b - 1])) for a, b in around]
    found: list[Splice] = []
    for start, end in sorted(set(spans), key=lambda span: (span[0], -span[1])):
        if not found or start >= found[-1][1]:
            found.append((start, end, _wrapped(source.text[start:end], limit, unit)))
    return [piece for splice in found for piece in _trimmed(source.text, *splice)]


def _statement_at(tree: ast.AST, lines: list[str], number: int) -> tuple[int, int] | None:
    """The first and last line of the smallest statement there that can stand alone."""
    found, pending = None, [tree]
    while pending:
        for node in ast.iter_child_nodes(pending.pop()):
            if isinstance(node, ast.excepthandler | ast.match_case):
                pending.append(node)
            elif isinstance(node, ast.stmt):
                first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
                if first <= number <= (last := node.end_lineno or first):
                    head = lines[node.lineno - 1]
                    is_alone = not head[: node.col_offset].strip()
                    is_clause = head.lstrip().startswith("elif")
                    found = (first, last) if is_alone and not is_clause else found
                    pending.append(node)
    return found


def _wrapped(statement: str, limit: int, unit: str) -> str:
    opening = _OPENING if statement[:1] in " \t" else ""
    text = opening + statement
    for _ in range(_ROUNDS):
        if all(len(line) <= limit for line in text.split("\n")):
            break
        module = Module(Source("", b"", text))
        for start, end, new in reversed(
            Renderer(module, list(_wrap(module, limit, unit)), {}).splices()
        ):
            text = text[:start] + new + text[end:]
        if text == module.text:
            break
    return text[len(opening) :]


def _trimmed(text: str, start: int, end: int, new: str) -> Iterator[Splice]:
    """What stays at either end is left out, so that it keeps its own bytes."""
    old = text[start:end]
    if old != new:
        head = _in_common(old, new)
        tail = _in_common(old[head:][::-1], new[head:][::-1])
        yield start + head, end - tail, new[head : len(new) - tail]


def _in_common(one: str, other: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, one, other)))


def _wrap(module: Module, limit: int, unit: str) -> Iterator[Replace]:
    """Open one pair of brackets on each line that is too long."""
    start = 0
    for line in module.text.split("\n"):
        end = start + len(line)
        if len(line) > limit and not layout.in_string(module, start):
            if items := _items_on_line(module.root, start, end):
                yield _one_to_a_line(items)
            elif candidates := list(_outermost_on_line(module.root, start, end)):
                yield _opened(max(candidates, key=lambda node: len(node.text)), limit, unit)
        start = end + 1


def _parts(node: Node) -> list[Node]:
    if node.kind is Kind.CALL and [a["value"].kind for a in node.all("args")] == [
        Kind.GENERATOR_EXP
    ]:
        inner = node["args"]["value"]
        return _parts(inner) if inner.outer_start == inner.start else node.all("args")
    return [kid for kid in node.kids if kid.field != "func"]


def _opener(node: Node) -> int:
    if node.kind is Kind.CALL:
        return node.module.text.index("(", node["func"].outer_end)
    return node.start


def _outermost_on_line(node: Node, start: int, end: int) -> Iterator[Node]:
    for kid in node.kids:
        if kid.end <= start or kid.start >= end or kid.kind is Kind.FORMATTED_STRING:
            continue
        fits = start <= kid.start and kid.end <= end
        is_whole = kid.field in ("test", "value") and kid.parent is kid.statement
        is_condition = kid.kind is Kind.BOOLEAN_OPERATION and is_whole
        if fits and kid.kind is Kind.IMPORT_FROM and "(" not in kid.text:
            yield kid
        elif fits and (is_condition or (kid.kind in _BRACKETED and _parts(kid))):
            if not (layout.starts_line(kid.parent) and _shares_line(kid.parent, end)):
                yield kid
        else:
            yield from _outermost_on_line(kid, start, end)


def _shares_line(item: Node, end: int) -> bool:
    return item.kind is Kind.ARG and item is not item.parent.kids[-1] and _next(item).start < end


def _next(item: Node) -> Node:
    return item.parent.kids[item.parent.kids.index(item) + 1]


def _items_on_line(root: Node, start: int, end: int) -> list[Node]:
    node = root
    while inner := next((k for k in node.kids if k.start < start and end <= k.end), None):
        node = inner
    parts = _parts(node) if node.kind in (Kind.CALL, Kind.DICT, Kind.LIST) else []
    on_line = [part for part in parts if start <= part.outer_start and part.outer_end <= end]
    is_whole = on_line == parts and len(parts) > 1 and layout.starts_line(parts[0])
    return parts if is_whole else []


def _one_to_a_line(items: list[Node]) -> Replace:
    separator = f",\n{layout.indent_of(items[0])}"
    text = separator.join(item.module.text[item.outer_start : item.outer_end] for item in items)
    tail = layout.rest_of_line(items[-1])
    comma = "," if tail and not tail[1] else ""
    return Replace(items[0].module, items[0].outer_start, items[-1].outer_end, (text + comma,))


def _opened(node: Node, limit: int, unit: str) -> Replace:
    module, outer = node.module, layout.indent_of(node)
    inner = outer + unit
    if node.kind is Kind.IMPORT_FROM:
        names = node.all("names")
        listed = "".join(f"\n{inner}{name.text}," for name in names)
        return Replace(module, names[0].start, node.end, (f"({listed}\n{outer})",))
    if node.kind is Kind.BOOLEAN_OPERATION:
        parts, start, end = _operands(node), node.outer_start, node.outer_end
        joint, brackets, whole = " or " if node.operator is Op.OR else " and ", "()", node.text
        lines = [
            joint[1:] * bool(n) + module.text[p.outer_start : p.outer_end]
            for n, p in enumerate(parts)
        ]
    else:
        parts, start, end = _parts(node), _opener(node), node.end
        brackets = module.text[start] + module.text[end - 1]
        whole = module.text[start + 1 : end - 1].strip()
        is_comprehension = parts[0].parent.kind in COMPREHENSIONS
        lines = _clauses(parts) if is_comprehension else [f"{_whole(part)}," for part in parts]
    is_short = len(inner + whole) <= limit and node.kind not in (Kind.DICT, Kind.LIST)
    body = "".join(f"\n{inner}{line}" for line in ([whole] if is_short else lines))
    return Replace(module, start, end, (f"{brackets[0]}{body}\n{outer}{brackets[1]}",))


def _whole(node: Node) -> str:
    return node.module.text[node.outer_start : node.outer_end]


def _operands(node: Node) -> list[Node]:
    left = node["left"]
    is_chain = left.operator is node.operator and left.outer_start == left.start
    return [*(_operands(left) if is_chain else [left]), node["right"]]


def _clauses(parts: list[Node]) -> list[str]:
    lines = [_whole(parts[0])]
    clause: Node | None = parts[-1]
    while clause:
        lines.append(clause.module.text[clause.start : clause["iter"].outer_end])
        lines += [test.text for test in clause.all("ifs")]
        clause = clause.get("inner_for_in")
    return lines
