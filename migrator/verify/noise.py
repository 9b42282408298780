"""Tells what varies from run to run from what the migration changed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import pairwise, zip_longest

# Two runs can agree on these by chance, and an edit moves line numbers, so they are never compared.
_VOLATILE = re.compile(
    r"\b\d+\.\d+s \(\d+:\d\d:\d\d\)|^={3,}(?= )|(?<= )={3,}$"  # pytest pads its time to a width
    r"|\b\d+\.\d+ ?(?:s|ms|secs?|seconds|it/s)\b|\b\d+ ?ms\b"
    r"|\b\d\d:\d\d:\d\d(?:[.,]\d+)?|\b0x[0-9a-f]{6,}|(?<=\.py:)\d+|(?<=\.py\", line )\d+"
)
_WORD = r"[\w.:+-]+"
# Blocks that quote or measure the code, by their first line and the lines that continue them.
_ABOUT_THE_CODE = [
    (re.compile(first), re.compile(rest))
    for first, rest in (
        (r"[ +|]*(Exception Group )?Traceback \(most recent call last\):", r" "),
        (r"╭─+ Traceback \(most recent call last\)", r"[│╰]"),
        (r"Name +Stmts +Miss ", r"-+$|.* [\d.]+%"),  # coverage's table
        (r"nbclient\.exceptions\.CellExecutionError: ", r""),
    )
]
_WARNING = re.compile(r"\.py:\d+: \w*Warning: ")  # the line after it quotes the code


@dataclass(frozen=True)
class Line:
    steady: str  # without what is volatile
    text: str = field(compare=False)
    number: int = field(compare=False)


def steady(text: str) -> str:
    return _VOLATILE.sub("#", text)


def lines(output: str) -> list[Line]:
    """Leaves out what is about the code, which is meant to differ."""
    kept = []
    block: re.Pattern[str] | None = None
    for number, (above, text) in enumerate(pairwise(["", *output.split("\n")]), 1):
        if not (block and block.match(text)):
            block = next((rest for first, rest in _ABOUT_THE_CODE if first.match(text)), None)
        is_quoted = text.startswith("  ") and _WARNING.search(above)
        if not block and not is_quoted:
            kept.append(Line(steady(text), text, number))
    return kept


def shared_start(first: Sequence[str], second: Sequence[str]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(first), len(second)))


def explains(old: str, again: str, new: str) -> bool:
    """Whether `new` departs from `old` only in the words where a second old run did."""
    first, second = re.split(f"({_WORD})", old), re.split(f"({_WORD})", again)
    if len(first) == len(second):
        pieces = [
            re.escape(a) if a == b else _WORD if index % 2 else r"\W*"
            for index, (a, b) in enumerate(zip(first, second, strict=True))
        ]
        return re.fullmatch("".join(pieces), new) is not None
    start = shared_start(first, second)
    end = shared_start(first[start:][::-1], second[start:][::-1])
    head, tail = "".join(first[:start]), "".join(first[len(first) - end :])
    return new.startswith(head) and new.endswith(tail)


def changes(
    old: Sequence[Line], new: Sequence[Line]
) -> Iterator[tuple[int, Line | None, Line | None]]:
    """Each pair of lines that differ, with its index in `old`. None stands for a missing line."""
    # The matcher would pair a line that became empty with some other empty line.
    whole = [("replace", 0, len(old), 0, len(new))]
    blocks = whole if len(old) == len(new) else SequenceMatcher(None, old, new).get_opcodes()
    for tag, start, end, new_start, new_end in blocks:
        if tag != "equal":
            pairs = zip_longest(old[start:end], new[new_start:new_end])
            for index, (before, after) in enumerate(pairs, start):
                if before != after:
                    yield min(index, end), before, after


def real_changes(
    old: Sequence[Line], again: Sequence[Line], new: Sequence[Line]
) -> Iterator[tuple[Line | None, Line | None]]:
    """The changes from `old` to `new` that those from `old` to `again` do not account for."""
    varied: dict[int, Line] = {}
    unsteady: set[int] = set()  # where whole lines come and go
    for index, before, after in changes(old, again):
        if before and after:
            varied[index] = after
        else:
            unsteady.add(index)
    for index, before, after in changes(old, new):
        if before and after:
            noisy = index in varied and explains(before.steady, varied[index].steady, after.steady)
            noisy = noisy or (index in unsteady and before not in again)
        else:
            noisy = index in unsteady
        if not noisy:
            yield before, after
