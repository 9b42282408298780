"""Other ways to reach Chat Completions. They are found by a line search, and never rewritten."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from migrator.model import Mention, Place
from migrator.source.reading import Source
from migrator.source.splicing import line_starts

SCRIPT_SUFFIXES = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte")

_SCRIPT_CALL = re.compile(
    r"\.\s*completions\s*\.\s*(create|parse|stream|runTools)\b|/chat/completions|createChatCompletion"
)
_PYTHON = {
    "langchain": ("langchain", re.compile(r"\b(Azure)?ChatOpenAI\(")),
    "llamaindex": ("llama_index.llms", re.compile(r"\b(Azure)?OpenAI(Like)?\(")),
    "litellm": ("litellm", re.compile(r"(\blitellm\.|(?<![\w.])(?<!def ))a?completion\(")),
    "http": ("chat/completions", re.compile(r"""["'][^"'\s]*chat/completions""")),
}
_UNREAD_CALL = re.compile(r"chat\s*\.\s*completions\b|ChatCompletion\.a?create")


def in_script(path: str, text: str) -> Iterator[Mention]:
    lines, starts = text.split("\n"), line_starts(text)
    numbers = (bisect_right(starts, match.start()) for match in _SCRIPT_CALL.finditer(text))
    for number in dict.fromkeys(numbers):
        if not (line := lines[number - 1].strip()).startswith(("//", "*", "/*")):
            yield Mention(Place(path, 0, number, line[:200]), "javascript")


def _in_python(text: str) -> Iterator[tuple[int, str]]:
    """The offset and the kind of each mention."""
    for kind, (marker, pattern) in _PYTHON.items():
        for match in pattern.finditer(text) if marker in text else ():
            if "#" not in text[text.rfind("\n", 0, match.start()) + 1 : match.start()]:
                yield match.start(), kind


def may_mention(code: bytes) -> bool:
    is_marked = any(marker.encode() in code for marker, _ in _PYTHON.values())
    return is_marked and any(_in_python(code.decode(errors="replace")))


def in_source(source: Source) -> Iterator[Mention]:
    yield from (Mention(source.place(at), kind) for at, kind in _in_python(source.text))
    yield from (Mention(at, "unread") for at, text in source.unread if _UNREAD_CALL.search(text))
