"""Which files spell a word in a given way. A trace asks this thousands of times."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import starmap

# A regular expression with `WORD` in it, or a test of the bytes before and after the word.
Spelling = str | Callable[[bytes, bytes], bool]

_CONTEXT = 200
# In any other pattern, only the whole word counts.
_PART_OF_A_WORD = re.compile(r"WORD(\w|\\w)|(?<!\\)\wWORD")
_NOT_IN_A_NAME = bytes(byte for byte in range(256) if not re.match(rb"\w", bytes([byte])))
_AS_SPACES = bytes.maketrans(_NOT_IN_A_NAME, b" " * len(_NOT_IN_A_NAME))


class WordSearch:
    def __init__(self, code: Callable[[str], bytes]) -> None:
        self._code = code
        self._listed: set[str] = set()
        self._files_by_word: dict[bytes, list[str]] = defaultdict(list)
        self._answers: dict[tuple[str, Spelling], dict[str, bool]] = defaultdict(dict)

    def mentioning(
        self, word: str, paths: Iterable[str], pattern: Spelling = r"\bWORD\b"
    ) -> list[str]:
        """The files in which the word stands as in the pattern."""
        if not word.isascii():  # its bytes depend on each file's encoding
            return sorted(path for path in paths if not self._code(path).isascii())
        needle, answers = word.encode(), self._answers[word, pattern]
        is_part = isinstance(pattern, str) and _PART_OF_A_WORD.search(pattern)
        is_whole = word.isidentifier() and not is_part
        possible = self._with_word(needle, frozenset(paths)) if is_whole else frozenset(paths)
        for path in possible.difference(answers):
            code = self._code(path)
            answers[path] = (
                _stands(needle, pattern, code)
                if isinstance(pattern, str)
                else any(starmap(pattern, _surroundings(needle, code)))
            )
        return sorted(filter(answers.__getitem__, possible))

    def _with_word(self, word: bytes, paths: frozenset[str]) -> frozenset[str]:
        for path in paths - self._listed:
            self._listed.add(path)
            for each in set(self._code(path).translate(_AS_SPACES).split()):
                self._files_by_word[each].append(path)
        return paths.intersection(self._files_by_word.get(word, ()))


def _surroundings(word: bytes, code: bytes) -> Iterator[tuple[bytes, bytes]]:
    at = code.find(word)
    while at >= 0:
        end = at + len(word)
        if _is_whole(code, at, end):
            yield code[max(0, at - _CONTEXT) : at], code[end : end + _CONTEXT]
        at = code.find(word, end)


def _stands(word: bytes, pattern: str, code: bytes) -> bool:
    """A regular expression is slow over a whole file, so it sees only the text around the word."""
    at, searched = code.find(word), 0
    is_part = at >= 0 and bool(_PART_OF_A_WORD.search(pattern))
    while at >= 0:
        end = at + len(word)
        if end + _CONTEXT // 2 > searched and (is_part or _is_whole(code, at, end)):
            searched = end + _CONTEXT
            if _matches(word, pattern, code[max(0, at - _CONTEXT) : searched]):
                return True
        at = code.find(word, end)
    return False


def _is_whole(code: bytes, start: int, end: int) -> bool:
    return not (code[start - 1 : start] + code[end : end + 1]).strip(_NOT_IN_A_NAME)


def _matches(word: bytes, pattern: str, text: bytes) -> bool:
    """Compiling a pattern for each word takes longer than putting `WORD` in the text."""
    if word in pattern.encode():
        return bool(_compiled(pattern, word).search(text))
    return bool(_compiled(pattern, b"WORD").search(text.replace(word, b"WORD")))


@cache
def _compiled(pattern: str, word: bytes) -> re.Pattern[bytes]:
    return re.compile(pattern.encode().replace(b"WORD", word))
