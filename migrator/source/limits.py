"""What is too large to parse, and a stack deep enough for everything else.

LibCST's parser recurses in native code, where an overflow kills the process, so these limits
are tested on the text.
"""

import re
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from migrator.model import Unreadable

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
MAX_DEPTH = 1_000  # operators, adjacent strings, `elif` branches, and steps such as `.x` and `()`

_STACK_BYTES = 128 * 1024 * 1024
_RECURSION_LIMIT = 10_000
_FRAME_SLOTS = 1 << 17

_NOT_CODE = re.compile(f"({STRING}|{COMMENT})")
_FORMAT_PREFIX = re.compile(r"(?<!\w)(?:[ft]r?|r[ft])\Z", re.IGNORECASE)
_TOKEN = re.compile(
    r"""(?P<open>[(\[{]) | (?P<close>[)\]}]) | (?P<comma>[,;]) | (?P<line>(?<!\\)\n)
    | (?P<branch>^[ \t\f]*+(?:el)?if\b)
    | [."+*/%@&|^~-] | << | >> | \b(?:and|or|not|else|for|await)\b | \blambda\b[^:=()\[\]{}]*+""",
    re.VERBOSE | re.MULTILINE,
)


def refuse_binary(data: bytes) -> None:
    """A search for `openai` finds nothing in UTF-16, so such a file would pass as clean."""
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise Unreadable("it is UTF-16, which Python cannot run; save it as UTF-8")
    if b"\0" in data:
        raise Unreadable("it has NUL bytes, so it is UTF-16 or not text; save it as UTF-8")


def check_size(code: bytes) -> None:
    remedy = "split it, or exclude it"
    if len(code) > MAX_BYTES:
        raise Unreadable(f"it has {len(code):,} bytes of code, over the limit of 1 MB; {remedy}")
    if (lines := len(code.splitlines())) > MAX_LINES:
        raise Unreadable(f"it has {lines:,} lines, over the limit of {MAX_LINES:,}; {remedy}")


@dataclass
class _Level:
    """The expression being read within one pair of brackets."""

    links: int = 0
    inner: int = 0  # the depth of its deepest bracketed part
    depth: int = 0  # that of the deepest expression so far within these brackets


def check_shape(text: str) -> None:
    """Refuses code that nests or chains too far. The count errs upward."""
    code, levels, branches = _skeleton(_NOT_CODE.split(text)), [_Level()], Counter[str]()
    for token in _TOKEN.finditer(code):
        kind, level = token.lastgroup, levels[-1]
        if kind == "comma" or (kind == "line" and len(levels) == 1):
            level.links = level.inner = 0
        elif kind == "close" and len(levels) > 1:
            levels.pop()
            levels[-1].inner = max(levels[-1].inner, level.depth)
        elif kind == "branch":
            indent = token[0].removesuffix("if").removesuffix("el")
            branches[indent] = branches[indent] + 1 if "el" in token[0] else 0
            level.links += branches[indent]
        elif kind != "line":
            level.links += 1
            levels += [_Level()] if kind == "open" else []
        level = levels[-1]
        level.depth = max(level.depth, level.links + level.inner)
        if level.depth > MAX_DEPTH or len(levels) > MAX_NESTING + 1:
            line = code.count("\n", 0, token.start()) + 1
            excess = f"more than {MAX_NESTING} brackets or {MAX_DEPTH:,} operators and steps deep"
            raise Unreadable(f"line {line} is {excess}; break it up, or exclude the file")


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
