"""How the owner lays out code: indentation, quotes, lines and comments."""

import re

from migrator.syntax.tree import Kind, Module, Node, remembered

_F_STRINGS = (Kind.FORMATTED_STRING,)
_QUOTED = (Kind.SIMPLE_STRING, *_F_STRINGS)
_REST_OF_LINE = re.compile(r"[ \t]*,?[ \t]*(#.*)?(\n|\Z)")
_COMMENT = re.compile(r"#.*")
_OPENING, _CLOSING = re.compile(r"\((\s|#.*\n)*+\Z"), re.compile(r"(\s|#.*)*+\)")
_LONGEST_GAP = 1_000


@remembered
def _string_spans(module: Module) -> list[tuple[int, int]]:
    outermost: list[tuple[int, int]] = []
    for start, end in sorted((node.start, node.end) for node in module.strings):
        if not outermost or start >= outermost[-1][1]:
            outermost.append((start, end))
    return outermost


@remembered
def _without_strings(module: Module) -> str:
    """The text with its strings blanked, so that a line end or a `#` in one counts for nothing."""
    parts, cursor = [], 0
    for start, end in _string_spans(module):
        parts += [module.text[cursor:start], '"' * (end - start)]
        cursor = end
    return "".join([*parts, module.text[cursor:]])


def comments(node: Node, *, to_line_end: bool = False) -> list[str]:
    text = _without_strings(node.module)
    end = (text + "\n").index("\n", node.end) if to_line_end else node.end
    return [comment.rstrip() for comment in _COMMENT.findall(text, node.start, end)]


def outer(node: Node) -> tuple[int, int]:
    """Its span with its own parentheses, which those of a call around it are not."""
    text, start, end = _without_strings(node.module), node.start, node.end
    call = node.enclosing(Kind.CALL)
    limit = call.end - 1 if call else len(text)
    while closing := _CLOSING.match(text, end, limit):
        if not (opening := _OPENING.search(text, max(start - _LONGEST_GAP, 0), start)):
            break
        start, end = opening.start(), closing.end()
    return start, end


def _before(node: Node, bare: bool = False) -> str:
    """What stands on the node's line ahead of it, or with `bare` ahead of it in its parentheses."""
    text, start = _without_strings(node.module), node.start if bare else outer(node)[0]
    return text[text.rfind("\n", 0, start) + 1 : start].lstrip("\f")


def indent_of(node: Node, *, bare: bool = False) -> str:
    return _before(node, bare).removesuffix(_before(node, bare).lstrip(" \t"))


def starts_line(node: Node) -> bool:
    return not _before(node).strip()


def has_own_lines(node: Node) -> bool:
    return starts_line(node) and bool(_REST_OF_LINE.match(node.module.text, node.end))


def stands_apart(node: Node) -> bool:
    """False where its parentheses part it from a keyword, as in `if(a or b):`."""
    text, (start, end) = node.module.text, outer(node)
    sides = text[start - 1] + text[end : end + 1]
    return not any(map(str.isalnum, sides))


def is_aligned(call: Node) -> bool:
    """Whether the arguments on later lines stand under the first, which follows the bracket."""
    first, *rest = call.all("args")
    hanging = next(filter(starts_line, rest), None)
    is_under = hanging is not None and _before(hanging) == " " * len(_before(first))
    return is_under and not starts_line(first)


def quote_at(node: Node) -> str:
    """The quote to write here: the owner's, but not that of an f-string around the node."""
    taken = {closing_quote(outer) for outer in node.ancestors() if outer.kind in _F_STRINGS}
    nearby = (part for part in node.walk(skip=_F_STRINGS) if part.kind in _QUOTED)
    own = next(nearby, None)
    usual = own.text[-1] if own else _usual_quote(node.module)
    return ("'" if usual == '"' else '"') if usual in taken else usual


@remembered
def _usual_quote(module: Module) -> str:
    spans = _string_spans(module)
    return "'" if 2 * sum(module.text[end - 1] == "'" for _, end in spans) > len(spans) else '"'


def closing_quote(string: Node) -> str:
    literal = string.text
    return literal[-3:] if literal[-3:] == literal[-1] * 3 else literal[-1]


def prints_its_source(field: Node) -> bool:
    """As in `f"{value=}"`."""
    return field.module.text[outer(field["expression"])[1] : field.end].lstrip().startswith("=")
