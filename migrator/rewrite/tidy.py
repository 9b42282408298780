"""Tidies after a rewrite: drops the imports that it orphaned, and wraps the lines that it grew."""

from __future__ import annotations

import re
from collections.abc import Iterator

import libcst as cst

from migrator.rewrite import layout
from migrator.rewrite.edits import Edit, Remove, Replace
from migrator.trace.syntax import COMPREHENSIONS, Module, Node

_USUAL_LIMITS = (88, 100, 120)
_BRACKETED = (cst.Call, cst.Dict, cst.List, cst.ListComp)


def orphans(old: Module, new_text: str) -> set[str]:
    """Imported names that were used, and are now named by their import alone."""
    names = {alias.name for statement in old.imports for alias in statement.all("names")}
    fewer = (name for name in names if name and new_text.count(name) < old.text.count(name))
    return {name for name in fewer if _uses(name, new_text, old) <= 0 < _uses(name, old.text, old)}


def _uses(name: str, text: str, old: Module) -> int:
    word = re.compile(rf"(?<![\w.]){name}\b")
    in_imports = sum(len(word.findall(statement.text)) for statement in old.imports)
    code = "\n".join(line for line in text.split("\n") if not line.lstrip().startswith("#"))
    return len(word.findall(code)) - in_imports


def drop_imports(module: Module, names: set[str]) -> Iterator[Edit]:
    for statement in module.imports:
        aliases = statement.all("names")
        gone = [alias for alias in aliases if alias.name in names]
        yield from map(Remove, [statement] if gone == aliases else gone)


def line_limit(old: Module) -> int | None:
    """The limit that the owner seems to keep. None if they keep none."""
    longest = max(map(len, old.text.split("\n")))
    return next((limit for limit in _USUAL_LIMITS if longest <= limit), None)


def is_too_wide(text: str, limit: int | None) -> bool:
    return limit is not None and any(len(line) > limit for line in text.split("\n"))


def wrap_lines(module: Module, limit: int) -> Iterator[Edit]:
    """Open one pair of brackets on each line that is too long."""
    start = 0
    for line in module.text.split("\n"):
        end = start + len(line)
        if len(line) > limit and not layout.in_string(module, start):
            if items := _items_on_line(module.root, start, end):
                yield _one_to_a_line(items)
            elif candidates := list(_outermost_on_line(module.root, start, end)):
                yield _opened(max(candidates, key=lambda node: len(node.text)), limit)
        start = end + 1


def _parts(node: Node) -> list[Node]:
    if node.kind is cst.Call and [a["value"].kind for a in node.all("args")] == [cst.GeneratorExp]:
        inner = node["args"]["value"]
        return _parts(inner) if inner.outer_start == inner.start else node.all("args")
    return [kid for kid in node.kids if kid.field != "func"]


def _opener(node: Node) -> int:
    if node.kind is cst.Call:
        return node.module.text.index("(", node["func"].outer_end)
    return node.start


def _outermost_on_line(node: Node, start: int, end: int) -> Iterator[Node]:
    for kid in node.kids:
        if kid.end <= start or kid.start >= end or kid.kind is cst.FormattedString:
            continue
        fits = start <= kid.start and kid.end <= end
        is_whole = kid.field in ("test", "value") and kid.parent is kid.statement
        is_condition = kid.kind is cst.BooleanOperation and is_whole
        if fits and kid.kind is cst.ImportFrom and "(" not in kid.text:
            yield kid
        elif fits and (is_condition or (kid.kind in _BRACKETED and _parts(kid))):
            if not (layout.starts_line(kid.parent) and _shares_line(kid.parent, end)):
                yield kid
        else:
            yield from _outermost_on_line(kid, start, end)


def _shares_line(item: Node, end: int) -> bool:
    return item.kind is cst.Arg and item is not item.parent.kids[-1] and _next(item).start < end


def _next(item: Node) -> Node:
    return item.parent.kids[item.parent.kids.index(item) + 1]


def _items_on_line(root: Node, start: int, end: int) -> list[Node]:
    node = root
    while inner := next((k for k in node.kids if k.start < start and end <= k.end), None):
        node = inner
    parts = _parts(node) if node.kind in (cst.Call, cst.Dict, cst.List) else []
    on_line = [part for part in parts if start <= part.outer_start and part.outer_end <= end]
    is_whole = on_line == parts and len(parts) > 1 and layout.starts_line(parts[0])
    return parts if is_whole else []


def _one_to_a_line(items: list[Node]) -> Replace:
    separator = f",\n{layout.indent_of(items[0])}"
    text = separator.join(item.module.text[item.outer_start : item.outer_end] for item in items)
    tail = layout.rest_of_line(items[-1])
    comma = "," if tail and not tail[1] else ""
    return Replace(items[0].module, items[0].outer_start, items[-1].outer_end, (text + comma,))


def _opened(node: Node, limit: int) -> Replace:
    module, outer = node.module, layout.indent_of(node)
    inner = outer + layout.indent_unit(node)
    if node.kind is cst.ImportFrom:
        names = node.all("names")
        listed = "".join(f"\n{inner}{name.text}," for name in names)
        return Replace(module, names[0].start, node.end, (f"({listed}\n{outer})",))
    if node.kind is cst.BooleanOperation:
        parts, start, end = _operands(node), node.outer_start, node.outer_end
        joint, brackets, whole = " or " if node.operator is cst.Or else " and ", "()", node.text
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
    is_short = len(inner + whole) <= limit and node.kind not in (cst.Dict, cst.List)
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
