"""A Python file or a notebook as one text, and the two parsers."""

from __future__ import annotations

import ast
import warnings
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from importlib.util import decode_source
from io import BytesIO
from itertools import accumulate, pairwise
from tokenize import detect_encoding
from typing import TYPE_CHECKING, NamedTuple

from migrator.model import Place, Unreadable
from migrator.source import limits, magics, notebooks
from migrator.source.limits import refuse_binary
from migrator.source.splicing import EncodedFile, Replacement, line_starts

if TYPE_CHECKING:
    import libcst


class Source:
    """Offsets count characters of `text`, which has no BOM and ends its lines with `\\n`."""

    displays = False  # whether the last expression of a block is shown to the user

    def __init__(self, path: str, data: bytes, text: str) -> None:
        self.path = path
        self.data = data
        self.text = text
        self.importable = path.lower().endswith((".py", ".pyw"))
        self.unread: list[tuple[Place, str]] = []  # code that is not in `text`
        self._starts = [0, len(text)]  # of each block, and then the end

    @property
    def encoding(self) -> str:
        return detect_encoding(BytesIO(self.data).readline)[0]

    def place(self, offset: int) -> Place:
        index = self._line_index(offset)
        return Place(self.path, 0, index + 1, self._lines[index].strip())

    @property
    def blocks(self) -> list[tuple[int, int]]:
        return list(pairwise(self._starts))

    def block(self, offset: int) -> tuple[int, int]:
        """The span of the cell at `offset`, or of the whole text."""
        index = self._block_index(offset)
        return self._starts[index], self._starts[index + 1]

    def splice(self, replacements: Sequence[Replacement]) -> bytes:
        """The whole new file. Replacements are sorted, apart, and each within one block."""
        return EncodedFile(self.text, self.data, self.encoding).splice(replacements)

    def _block_index(self, offset: int) -> int:
        return min(bisect_right(self._starts, offset), len(self._starts) - 1) - 1

    def _line_index(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset) - 1

    @cached_property
    def _line_starts(self) -> list[int]:
        return line_starts(self.text)

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")


class _PythonCell(NamedTuple):
    number: int
    lines: list[str]  # as the user wrote them
    masks: list[magics.Mask]
    code: str


class _Notebook(Source):
    displays = True

    def __init__(self, path: str, data: bytes, cells: list[_PythonCell]) -> None:
        super().__init__(path, data, "".join(cell.code for cell in cells))
        self._cells = cells
        self._starts = list(accumulate((len(cell.code) for cell in cells), initial=0))

    def place(self, offset: int) -> Place:
        if not self._cells:
            return Place(self.path, 1, 1)
        index = self._block_index(offset)
        cell = self._cells[index]
        line = self._line_index(offset) - self._line_index(self._starts[index])
        return Place(self.path, cell.number, line + 1, cell.lines[line].strip())

    def splice(self, replacements: Sequence[Replacement]) -> bytes:
        by_cell: defaultdict[int, list[Replacement]] = defaultdict(list)
        for start, end, new in replacements:
            index = self._block_index(start)
            by_cell[index].append((start - self._starts[index], end - self._starts[index], new))
        edits = {
            self._cells[index].number: notebooks.CellEdit(within, self._cells[index].masks)
            for index, within in by_cell.items()
        }
        return notebooks.splice(self.data, edits)


def read_source(path: str, data: bytes) -> Source:
    refuse_binary(data)
    if notebooks.is_notebook(path):
        return _read_notebook(path, data)
    limits.check_size(data)
    try:
        # The decoder holds back a final CR, in case an LF follows.
        text = decode_source(data + b"\n" if data.endswith(b"\r") else data)
    except (SyntaxError, UnicodeError, LookupError) as error:
        raise Unreadable(f"Python cannot decode it ({error}); save it as UTF-8") from None
    source = Source(path, data, text)
    source.unread = [(source.place(at), cell) for at, cell in magics.commented_cells(text)]
    return source


def may_have_cells(path: str, code: bytes) -> bool:
    """Whether some of the file may run, and not be plain Python."""
    return notebooks.is_notebook(path) or b"# MAGIC" in code


def compiles(source: Source) -> bool:
    """Stricter than parsing, but false for syntax newer than the running Python."""
    return _compile_error(source.text) is None


def python_tree(text: str) -> ast.Module | None:
    """Python's own parser is ten times as fast, but knows only its own version's syntax."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _read_notebook(path: str, data: bytes) -> Source:
    cells = notebooks.code_cells(data)
    limits.check_size("".join(cell.text for cell in cells).encode())
    pythons = list(map(_as_python, cells))
    source = _Notebook(path, data, list(filter(None, pythons)))
    for cell, python in zip(cells, pythons, strict=True):
        for start, end in [(m.start, m.end) for m in python.masks] if python else [(0, None)]:
            line = cell.text.count("\n", 0, start)
            place = Place(path, cell.number, line + 1, cell.text.split("\n")[line].strip())
            source.unread.append((place, cell.text[start:end]))
    return source


def _as_python(cell: notebooks.Cell) -> _PythonCell | None:
    if not (cell.in_python_kernel and magics.has_python_body(cell.text)):
        return None
    masks = magics.find_masks(cell.text, cell.number)
    code = magics.masked(cell.text, masks)
    is_python = python_tree(code) or parses(code)
    return _PythonCell(cell.number, cell.text.split("\n"), masks, code) if is_python else None


def parses(text: str) -> bool:
    try:
        parse(text)
    except Unreadable:
        return False
    return True


def parse(text: str) -> libcst.Module:
    import libcst  # slow to import, and a file that is only traced never needs it

    limits.check_shape(text)
    try:
        return libcst.parse_module(text)
    except RecursionError:
        raise Unreadable("it nests too deeply to parse; break it up, or exclude it") from None
    except Exception as error:  # LibCST also raises its logic and validation errors on input
        raise Unreadable(_parse_failure(error, text)) from None


def _parse_failure(error: Exception, text: str) -> str:
    """LibCST's line is often wrong, and it rejects some valid code, so Python has the last word."""
    import libcst

    verdict = _compile_error(text)
    if isinstance(verdict, SyntaxError) and not isinstance(error, libcst.CSTLogicError):
        return f"syntax error at line {verdict.lineno} ({verdict.msg}); fix it, or exclude the file"
    line = error.raw_line if isinstance(error, libcst.ParserSyntaxError) else 1
    where = f" near line {line}" if line > 1 else ""
    return f"unsupported syntax{where}; write it another way, or exclude the file"


def _compile_error(text: str) -> Exception | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(text, "<source>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return error
    return None
