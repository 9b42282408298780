"""IPython's additions to Python: magics, which are hidden from the parser, and `%run`."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from migrator.source.limits import COMMENT, STRING
from migrator.source.paths import closure
from migrator.source.splicing import replaced

_PYTHON_CELL_MAGICS = frozenset({"capture", "prun", "time", "timeit"})
_CELL_MAGIC = re.compile(r"\s*%%(\w*)")

# No Python statement starts like these, so they are tried only where a statement starts.
_MAGIC = re.compile(
    r"""[ \t]*+ (?:
        (?:[\w.,*()\[\] \t]++ = [ \t]*+)? (?P<command>[!%] (?:\\\n|.)*+)
        | (?P<help>\?.* | [\w.*\[\]]++ \?\?? [ \t]*$)
    )""",
    re.VERBOSE | re.MULTILINE,
)
_TOKEN = re.compile(rf"{STRING}|{COMMENT}|\\\n|[()\[\]{{}}\n]")

_DATABRICKS_HEADER = "# Databricks notebook source"
_COMMENTED_CELL = re.compile(r"(?:^# MAGIC\b.*\n?)+", re.MULTILINE)
_COMMENTED_PROSE = re.compile(r"(?:# MAGIC\s*)+%(?:md|sql)\b")

# Saved as `.py`, a notebook has its magics in comments. Databricks lets the path follow below.
_RUN_IN_NOTEBOOK = re.compile(rb"%run\b(\s*.*)")
_RUN_IN_SCRIPT = re.compile(
    rb"""^[ \t]*\#[ \t]*(?:MAGIC[ \t]+)?%run\b((?:\s*\#[ \t]*MAGIC\b)*.*)
    | \brun_line_magic\(\s*["']run["']\s*,(\s*.*)
    | \bmagic\(\s*u?["']%?run\b(.*)""",
    re.MULTILINE | re.VERBOSE,
)


class Mask(NamedTuple):
    start: int  # in the cell's own text
    end: int
    name: str
    call: str  # has as many lines as the magic, so that line numbers hold


def has_python_body(text: str) -> bool:
    magic = _CELL_MAGIC.match(text)
    return magic is None or magic[1] in _PYTHON_CELL_MAGICS


def commented_cells(text: str) -> Iterator[tuple[int, str]]:
    """Databricks saves a cell that starts with a magic as comments, and still runs it."""
    for cell in _COMMENTED_CELL.finditer(text) if text.startswith(_DATABRICKS_HEADER) else ():
        if not _COMMENTED_PROSE.match(cell[0]):
            yield cell.start(), cell[0]


def find_masks(text: str, cell: int) -> list[Mask]:
    stem = f"__magic_{cell}_"
    while stem in text:
        stem += "x"
    masks: list[Mask] = []
    for start, end in _magic_spans(text):
        name = f"{stem}{len(masks)}__"
        line_ends = "\n" * text.count("\n", start, end)
        masks.append(Mask(start, end, name, f"{name}({line_ends})"))
    return masks


def masked(text: str, masks: Sequence[Mask]) -> str:
    return replaced(text, ((mask.start, mask.end, mask.call) for mask in masks))


def _magic_spans(text: str) -> Iterator[tuple[int, int]]:
    position = 0
    while position < len(text):
        if magic := _MAGIC.match(text, position):
            yield magic.span("command" if magic["command"] else "help")
            position = magic.end() + 1
        else:
            position = _statement_end(text, position)


def _statement_end(text: str, start: int) -> int:
    depth = 0
    for token in _TOKEN.finditer(text, start):
        if token[0] == "\n" and depth <= 0:
            return token.end()
        depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
    return len(text)


def find_sharers(code: Mapping[str, bytes]) -> dict[str, frozenset[str]]:
    """For each file, the others that may run in one session with it, and so see its globals."""
    runs = {path: ran for path in code if (ran := set(_run_by(path, code)))}
    readers: dict[str, set[str]] = defaultdict(set)
    for runner in runs:
        session = closure([runner], lambda path: runs.get(path, ()))
        for path in session:
            readers[path] |= session - {path}
    return {path: frozenset(others) for path, others in readers.items()}


def _run_by(runner: str, code: Mapping[str, bytes]) -> Iterator[str]:
    text = code[runner]
    if b"%run" not in text and b"magic(" not in text:
        return
    pattern = _RUN_IN_NOTEBOOK if runner.lower().endswith(".ipynb") else _RUN_IN_SCRIPT
    lines = b"\n".join(match[match.lastindex or 0] for match in pattern.finditer(text))
    arguments = lines.decode(errors="ignore")
    stems = {path: posixpath.splitext(path)[0] for path in code} if arguments else {}
    for word in re.findall(r"[\w./-]+", arguments.replace("\\", "/")):
        word = re.sub(r"\.(py|ipynb)$", "", word)
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(runner), word))
        name = "/" + posixpath.basename(word)
        # With no such file beside it, the session may have changed its folder.
        yield from [path for path, stem in stems.items() if stem == beside] or [
            path for path, stem in stems.items() if f"/{stem}".endswith(name)
        ]
