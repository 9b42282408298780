"""What is too large to parse, and a stack deep enough for everything else.

LibCST's parser recurses in native code, where an overflow kills the process, so these limits
are tested on the text.
"""

import re
import sys
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from migrator.source.errors import Unreadable

# An unclosed string ends with its line, or with the text, so that no match ever backtracks.
STRING = "|".join(
    [
        *(rf"{q * 3}(?:[^{q}\\]++|\\[\s\S]|{q}(?!{q * 2}))*+(?:{q * 3})?" for q in "\"'"),
        *(rf"{q}(?:[^{q}\\\n]++|\\[\s\S])*+{q}?" for q in "\"'"),
    ]
)
COMMENT = r"\#[^\n]*"

T = TypeVar("T")

MAX_LINES = 20_000
MAX_BYTES = 1_000_000
MAX_NESTING = 200
MAX_CHAIN = 500  # operators, adjacent strings, `elif` branches, or steps such as `.x` and `()`
MAX_HEIGHT = 1_000  # chains within chains, added up

_STACK_BYTES = 128 * 1024 * 1024
_RECURSION_LIMIT = 10_000
_FRAME_SLOTS = 1 << 17

_NOT_CODE = re.compile(f"({STRING}|{COMMENT})")
_FORMAT_PREFIX = re.compile(r"(?<!\w)(?:[ft]r?|r[ft])\Z", re.IGNORECASE)
_ROUND_BRACKETS = bytes.maketrans(b"[]{}", b"()()")
_OPEN, _CLOSE, _BACKSLASH = b"()\\"
_TOKEN = re.compile(
    r"""(?P<open>[(\[{]) | (?P<close>[)\]}]) | (?P<comma>[,;]) | (?P<step>\.) | (?P<string>")
    | (?P<operator>\*\*|//|<<|>>|[-+*/%@&|^~] | \b(?:and|or|not|else|for|await)\b
        | \blambda\b[^:=()\[\]{}]*+)
    | (?P<gap>[<>=:] | \b(?:if|in|is)\b)""",
    re.VERBOSE,
)
_LINKS = (*'."+-*/%@&|^~<>', "and", "or", "not", "else", "await", "lambda")
_BRANCH = re.compile(r"^([ \t\f]*+)(if|elif)\b", re.MULTILINE)


def check_size(code: bytes) -> None:
    remedy = "split it, or exclude it"
    if len(code) > MAX_BYTES:
        raise Unreadable(f"it has {len(code):,} bytes of code, over the limit of 1 MB; {remedy}")
    if (lines := len(code.splitlines())) > MAX_LINES:
        raise Unreadable(f"it has {lines:,} lines, over the limit of {MAX_LINES:,}; {remedy}")


def check_shape(text: str, cell: int = 0) -> None:
    """Refuses code that nests or chains too far."""
    parts = _NOT_CODE.split(text)
    code = _skeleton(parts)
    if found := next(_excesses(code), None):
        line, excess = found
        where = f"cell {cell}, line {line}" if cell else f"line {line}"
        raise Unreadable(f"{where} has {excess}; break it up, or exclude the file")


def _skeleton(parts: list[str]) -> str:
    """The code with no comments, each string as one `"`, and every line in its place."""
    for index in range(1, len(parts), 2):
        part = parts[index]
        if part[0] == "#":
            parts[index] = ""
            continue
        parts[index] = '"' + "\\\n" * part.count("\n")
        if len(part) > 2 * MAX_NESTING and _FORMAT_PREFIX.search(parts[index - 1][-3:]):
            parts[index] += f"({','.join(_fields(part))})"
    return "".join(parts)


def _fields(string: str) -> Iterator[str]:
    """The code within an f-string, on one line."""
    depth = start = 0
    for braces in re.finditer(r"\{+|\}+", string):
        count = len(braces[0])
        if braces[0][0] == "}":
            if 0 < depth <= count:
                yield string[start : braces.start() + depth].replace("\n", " ")
            depth = max(depth - count, 0)
        elif depth or count % 2:  # in the literal text, a pair is an escaped brace
            start = start if depth else braces.start()
            depth += count
    if depth:
        yield string[start:].replace("\n", " ")


def _excesses(code: str) -> Iterator[tuple[int, str]]:
    lines = code.split("\n")
    for first, last in _long_statements(code):
        statement = "\n".join(lines[first : last + 1])
        if _may_exceed(statement) and (excess := _expression_excess(statement)):
            yield first + 1, excess
    if code.count("elif") > MAX_CHAIN:
        branches: dict[str, int] = {}
        for branch in _BRANCH.finditer(code):
            indent, keyword = branch.groups()
            branches[indent] = branches.get(indent, 0) + 1 if keyword == "elif" else 0
            if branches[indent] > MAX_CHAIN:
                line = code.count("\n", 0, branch.start()) + 1
                yield line, f"a chain of more than {MAX_CHAIN} elif branches"


def _long_statements(code: str) -> Iterator[tuple[int, int]]:
    """The first and last line of each statement that is long enough to pass a limit."""
    lines = code.encode().translate(_ROUND_BRACKETS, b" \t").split(b"\n")
    first = size = depth = 0
    for number, line in enumerate(lines):
        size += len(line)
        if _OPEN in line or _CLOSE in line:
            depth += line.count(_OPEN) - line.count(_CLOSE)
        if depth <= 0 and _BACKSLASH not in line:
            if size > 2 * MAX_NESTING:
                yield first, number
            first, size, depth = number + 1, 0, 0
    if size:
        yield first, len(lines)


def _may_exceed(statement: str) -> bool:
    """An overestimate by counting, which spares nearly every statement a reading by token."""
    brackets = sum(map(statement.count, "([{"))
    return brackets > MAX_NESTING or brackets + sum(map(statement.count, _LINKS)) > MAX_CHAIN


@dataclass(slots=True)
class _Level:
    """The expression being read within one pair of brackets."""

    operators: int = 0
    steps: int = 0
    strings: int = 0
    inner: int = 0  # the height of its tallest bracketed part
    height: int = 0  # that of the tallest expression so far within these brackets


def _expression_excess(statement: str) -> str | None:
    levels = [level := _Level()]
    for token in _TOKEN.finditer(statement):
        kind = token.lastgroup
        if kind == "open":
            level.steps += 1
            levels.append(level := _Level())
            if len(levels) > MAX_NESTING + 1:
                return f"brackets nested more than {MAX_NESTING} deep"
            continue
        if kind == "close" and len(levels) > 1:
            closed, level = levels.pop(), levels[-1]
            level.inner = max(level.inner, closed.height)
        elif kind == "comma":
            level.operators = level.steps = level.strings = level.inner = 0
            continue
        elif kind == "step":
            level.steps += 1
        elif kind == "string":
            level.strings += 1
        else:
            level.operators += kind == "operator"
            level.steps = level.strings = 0
        if excess := _chain_excess(level):
            return excess
    return None


def _chain_excess(level: _Level) -> str | None:
    height = level.operators + max(level.steps, level.strings) + level.inner
    level.height = max(level.height, height)
    if height <= MAX_CHAIN:
        return None
    if level.operators > MAX_CHAIN:
        return f"more than {MAX_CHAIN} operators in one expression"
    if level.strings > MAX_CHAIN:
        return f"more than {MAX_CHAIN} adjacent strings"
    if level.steps > MAX_CHAIN:
        return f"a chain of more than {MAX_CHAIN // 2} method calls or {MAX_CHAIN} steps"
    if height > MAX_HEIGHT:
        return f"an expression more than {MAX_HEIGHT:,} levels deep"
    return None


def with_deep_stack(function: Callable[[], T]) -> T:
    """Calls `function` on a stack that holds any tree within the limits."""
    results: list[T] = []
    errors: list[BaseException] = []
    finished = threading.Event()

    def run() -> None:
        try:
            results.append(function())
        except BaseException as error:
            errors.append(error)
        finally:
            finished.set()

    # CPython maps and unmaps a small block whenever a call crosses the end of the last one.
    # One huge frame makes it take a block with room for all the frames above it.
    run.__code__ = run.__code__.replace(co_stacksize=_FRAME_SLOTS)
    usual_limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(usual_limit, _RECURSION_LIMIT))
    usual_stack = threading.stack_size(_STACK_BYTES)
    try:
        # A daemon, so that Ctrl-C ends the process without waiting for it.
        threading.Thread(target=run, daemon=True).start()
    finally:
        threading.stack_size(usual_stack)
    # Not every platform interrupts a wait that has no timeout.
    while not finished.wait(0.1):
        pass
    sys.setrecursionlimit(usual_limit)
    if errors:
        raise errors[0]
    return results[0]
