"""Markdown in which a user's text stays text."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from migrator.report.secrets import masked
from migrator.report.sections import Item, Section
from migrator.report.view import View, counted, listed, printable

_DESCRIPTION_LIMIT = 60_000  # GitHub refuses a description above 65,536 characters
_PLACES = 4


def fitted(blocks: Callable[[int], Iterable[str]], longest: int = 50) -> str:
    """A page that fits a pull request. `blocks` is told how long its lists may be."""
    for items in (longest, 20, 8, 3, 1):
        page = "\n\n".join(blocks(items)) + "\n"
        if len(page) <= _DESCRIPTION_LIMIT:
            break
    return page


def code(text: str) -> str:
    """A code span that no character of `text` can end."""
    text = printable(text)
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def section(view: View, section: Section, longest: int) -> Iterator[str]:
    if section.items:
        yield f"### {section.title}"
        box = "[ ] " * section.is_checklist
        yield bullets((box + item(view, each, longest) for each in section.items), longest)


def item(view: View, item: Item, longest: int) -> str:
    count = f"**{counted(item.calls, 'call')}:** " * bool(item.calls)
    places = listed((code(view.place(place)) for place in item.places), min(longest, _PLACES))
    where = f" ({places})" * bool(places)
    return f"{count}{sentence(item.text)}{where} {sentence(item.step)}".rstrip()


def fenced(lines: Iterable[str]) -> str:
    text = "\n".join(map(printable, lines))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"


def sentence(text: str) -> str:
    """Plain text. What it quotes, and what GitHub would link or notify, goes in code spans."""
    parts = re.split(r"(`[^`]+`|(?<!\S)[^\s`]*(?:@\w|#\d|://|www\.|:\w+:)[^\s`]*)", masked(text))
    escaped = partial(re.sub, r"[][\\`*_<>&~|$]", r"\\\g<0>")
    pieces = (code(p.strip("`")) if n % 2 else escaped(printable(p)) for n, p in enumerate(parts))
    # Two spans that touched would make one longer fence.
    line = "".join(piece or " " for piece in pieces).strip()
    # At the start of a list item, these would begin a heading or another list.
    return re.sub(r"^(#|[-+](?= ))|^(\d+)(?=[.)] )", lambda m: f"{m[2] or ''}\\{m[1] or ''}", line)


def bullets(entries: Iterable[str], longest: int) -> str:
    lines = list(entries)
    if len(lines) > longest:
        lines[longest:] = [f"and {len(lines) - longest:,} more"]
    return "\n".join(f"- {line}" for line in lines)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Only for our own words and numbers: a cell cannot hold all text."""
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
