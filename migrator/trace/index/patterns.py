"""Which files spell a word in a given way, and so are worth parsing. Each test errs to a match.

A test gets the bytes before and after one occurrence.
"""

import re
import string
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import starmap

_DOTTED = (string.ascii_letters + string.digits + "_.").encode()
_GETATTR = re.compile(rb"""getattr\([^()]*["']\Z""")
_ASSIGNED = re.compile(rb"\s*((:[^=\n]*|[,)][^=(\n]*|[-+|*])?=(?!=)|in\b|:)")
_CLASS = re.compile(rb"\bclass\s+\w+\s*[(\[]")
_RENAMED = re.compile(rb"\s+as\b")
_CHOSEN = re.compile(rb"\s+if\b")
_DEFINED = re.compile(rb"[ \t]*([:,]|=(?!=))")
_KEY = re.compile(rb"""(["')]|\blambda\b[^:]*|[{,]\s*([\w.]+\.\w+|[\dA-Z]\w*)):\Z""")
_IMPORTED = re.compile(rb"\bimport(\s*\([\w\s,]*|[\w ,]*)\Z")
_GIVING = (b"return", b"yield", b"else", b"or", b"and", b"=", b"(", b"[", b"{", b",")
_NOT_GIVING = (b"==", b"!=", b"spec=", b"patch.object(", b"for")

# A regular expression with `WORD` in it, or a test of the bytes before and after the word.
Spelling = str | Callable[[bytes, bytes], bool]

_CONTEXT = 200
# In any other pattern, only the whole word counts.
_PART_OF_A_WORD = re.compile(r"WORD(\w|\\w)|(?<!\\)\wWORD")
_NOT_IN_A_NAME = bytes(byte for byte in range(256) if not re.match(rb"\w", bytes([byte])))
_AS_SPACES = bytes.maketrans(_NOT_IN_A_NAME, b" " * len(_NOT_IN_A_NAME))


def is_read_from_outside(before: bytes, after: bytes) -> bool:
    """As an attribute. A dotted name straight after a quote is text, such as a patch's target."""
    if before.endswith((b'"', b"'")):
        return after[:1] == before[-1:] and bool(_GETATTR.search(before))
    is_text = before.endswith(b".") and before.rstrip(_DOTTED).endswith((b'"', b"'"))
    return _is_attribute(before) and not is_text and not before.endswith(b"super().")


def is_written_from_outside(before: bytes, after: bytes) -> bool:
    return _is_attribute(before) and bool(_ASSIGNED.match(after))


def _is_attribute(before: bytes) -> bool:
    """Outside the files of a class's family, `self` is an instance of some other class."""
    owner = before.rstrip()
    return owner.endswith(b".") and _last_word(owner[:-1]) != b"self"


def is_function(before: bytes, after: bytes) -> bool:
    return _last_word(before.rstrip()) == b"def"


def is_defined(before: bytes, after: bytes) -> bool:
    if _last_word(before.rstrip()) in (b"def", b"class", b"import", b"as"):
        return True
    is_target = before.endswith(b".") or before.rstrip(b" \t")[-1:] in (b"\n", b"")
    return is_target and bool(_DEFINED.match(after))


def is_base(before: bytes, after: bytes) -> bool:
    """Or it is renamed, and may be one under its new name."""
    statement = before.rpartition(b":")[2]
    return bool(_RENAMED.match(after) or (b"class" in statement and _CLASS.search(statement)))


def is_handed_on(before: bytes, after: bytes) -> bool:
    """As a value. Not where it is imported, called, compared or mocked, or is an annotation."""
    if is_base(before, after) or _CHOSEN.match(after):
        return True
    lead = _lead(before, after)
    if lead.endswith(b":") and _KEY.search(lead):
        return True
    is_generic = lead.endswith(b"[") and bool(_last_word(lead[:-1]))
    is_given = lead.endswith(_GIVING) and not lead.endswith(_NOT_GIVING) and not is_generic
    return is_given and not (b"import" in lead and _IMPORTED.search(lead))


def _lead(before: bytes, after: bytes) -> bytes:
    """What stands before a whole dotted name; nothing if that name goes on, or is called."""
    return b"" if after.startswith((b"(", b".")) else before.rstrip(_DOTTED).rstrip()


def _last_word(text: bytes) -> bytes:
    return text[len(text.rstrip(_DOTTED[:-1])) :]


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
        if is_whole and pattern == r"\bWORD\b":
            return sorted(possible)
        for path in possible.difference(answers):
            code = self._code(path)
            if isinstance(pattern, str):
                answers[path] = _stands(needle, pattern, code)
            else:
                answers[path] = any(starmap(pattern, _surroundings(needle, code)))
        return sorted(filter(answers.__getitem__, possible))

    def _with_word(self, word: bytes, paths: frozenset[str]) -> frozenset[str]:
        for path in paths - self._listed:
            self._listed.add(path)
            words = set(self._code(path).translate(_AS_SPACES).split())
            for files in map(self._files_by_word.__getitem__, words):
                files.append(path)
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
