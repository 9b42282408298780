"""Replacing parts of a text in the bytes that store it, and no other byte."""

import codecs
import re
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from migrator.model import Unreadable

Replacement = tuple[int, int, str]

_LINE = re.compile(r".*\n|.+")


def line_starts(text: str, base: int = 0) -> list[int]:
    return list(accumulate([len(line) + 1 for line in text.split("\n")[:-1]], initial=base))


def replaced(text: str, replacements: Iterable[Replacement]) -> str:
    for start, end, new in reversed(list(replacements)):
        text = text[:start] + new + text[end:]
    return text


class Spelling(ABC):
    """How a file stores a text whose lines end in `\\n`."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.starts = line_starts(text)

    @abstractmethod
    def stored(self, start: int, end: int) -> bytes:
        """The file's own bytes for a span of the text."""

    @abstractmethod
    def spell(self, text: str) -> bytes:
        """The bytes for new text that has no line end."""

    def line_end(self, offset: int) -> bytes:
        """That of the line at `offset`, or of the line above a last line that has none."""
        if len(self.starts) == 1:
            return b"\n"
        end = self.starts[min(bisect_right(self.starts, offset), len(self.starts) - 1)]
        return self.stored(end - 1, end)

    def splice(self, replacements: Sequence[Replacement]) -> bytes:
        pieces = []
        done = 0
        for start, end, new in replacements:
            if not done <= start <= end <= len(self.text):
                raise ValueError(f"replacement {start}:{end} is out of order or out of range")
            pieces.append(self.stored(done, start))
            pieces.extend(self._respell(start, end, new))
            done = end
        pieces.append(self.stored(done, len(self.text)))
        return b"".join(_keep_lines_apart(pieces))

    def _respell(self, start: int, end: int, new: str) -> Iterator[bytes]:
        """A line that the new text repeats keeps its bytes."""
        old_lines = list(_LINE.finditer(self.text, start, end))
        unused: defaultdict[str, deque[int]] = defaultdict(deque)
        for old in old_lines:
            unused[old[0].removesuffix("\n")].append(old.start())
        for index, line in enumerate(_LINE.findall(new)):
            content = line.removesuffix("\n")
            if unused[content]:
                at = unused[content].popleft()
                yield self.stored(at, at + len(content))
            else:
                at = old_lines[min(index, len(old_lines) - 1)].start() if old_lines else start
                yield self.spell(content)
            if line != content:
                yield self.line_end(at)


def _keep_lines_apart(pieces: list[bytes]) -> Iterator[bytes]:
    """A lone CR and the LF of the next line would read as one line end."""
    previous = b""
    for piece in filter(None, pieces):
        if previous.endswith(b"\r") and piece.startswith(b"\n"):
            yield b"\n"
        yield piece
        previous = piece


def without_final_newline(text: str, replacements: Sequence[Replacement]) -> list[Replacement]:
    """The same replacements, changed so that their result does not end its last line."""
    head = list(replacements)
    end = len(text)
    while head and head[-1][1] == end:
        start, _, new = head.pop()
        if new:
            return [*head, (start, len(text), new.removesuffix("\n"))]
        end = start
    return [*head, (end - text.endswith("\n", 0, end), len(text), "")]


class EncodedFile(Spelling):
    """A Python file. Decoding and encoding again would change characters that have two codes."""

    def __init__(self, text: str, data: bytes, encoding: str) -> None:
        super().__init__(text)
        self._bom = codecs.BOM_UTF8 if encoding == "utf-8-sig" else b""
        self._encoding = encoding.removesuffix("-sig")
        self._data = data.removeprefix(self._bom)
        self._lines = [*self._data.splitlines(keepends=True), b""]
        self._byte_starts = list(accumulate(map(len, self._lines), initial=0))
        self._columns: dict[int, Sequence[int]] = {}

    def stored(self, start: int, end: int) -> bytes:
        return self._data[self._byte_offset(start) : self._byte_offset(end)]

    def spell(self, text: str) -> bytes:
        try:
            return text.encode(self._encoding)
        except UnicodeEncodeError as error:
            character = ascii(error.object[error.start])
            reason = f"the new code needs {character}, which {self._encoding} lacks"
            raise Unreadable(f"{reason}; save the file as UTF-8") from None

    def splice(self, replacements: Sequence[Replacement]) -> bytes:
        if self.text and not self.text.endswith("\n"):
            replacements = without_final_newline(self.text, replacements)
        return self._bom + super().splice(replacements)

    def _byte_offset(self, offset: int) -> int:
        line = bisect_right(self.starts, offset) - 1
        if line not in self._columns:
            self._columns[line] = self._byte_columns(self._lines[line])
        return self._byte_starts[line] + self._columns[line][offset - self.starts[line]]

    def _byte_columns(self, line: bytes) -> Sequence[int]:
        if len(line.decode(self._encoding)) == len(line):
            return range(len(line) + 1)
        decoder = codecs.getincrementaldecoder(self._encoding)()
        columns = [0]
        for end in range(1, len(line) + 1):
            columns += [end] * len(decoder.decode(line[end - 1 : end], final=end == len(line)))
        return columns
