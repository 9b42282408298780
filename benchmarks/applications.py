"""Code with calls: seeded application modules, filled in from templates/."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from itertools import count
from pathlib import Path
from random import Random
from string import Template

_NOUNS = ("ticket", "invoice", "review", "article", "lesson", "recipe", "contract", "listing")
_FIELDS = ("owner", "region", "status", "channel", "language", "team")
_VERBS = ("summarise", "rewrite", "classify", "translate", "critique", "shorten")
_MODELS = ("gpt-4o", "gpt-4o-mini", "gpt-4.1", "gpt-4.1-mini")
# `seed` has no equivalent, so some flows are left, as in a real project.
_PARAMS = (*("temperature=0", "temperature=0.7", "max_tokens=400", "top_p=0.9") * 2, "seed=7")
_WITH_CALLS = ("plain", "wrapper", "conversation", "streamed", "tools", "structured")
_WITHOUT_CALLS = ("settings", "prompts", "reports", "main")


def packages(lines: int) -> Iterator[tuple[str, str]]:
    """Paths and texts of whole packages, until the modules with calls come to about `lines`."""
    for number in count(1):
        random = Random(number)
        noun = random.choice(_NOUNS)
        package = f"{noun}s_{number}"
        names = {"package": package, "noun": noun, "Noun": noun.title()}
        names["verb"] = random.choice(_VERBS)
        yield f"{package}/__init__.py", ""
        for module in (*_WITH_CALLS, *_WITHOUT_CALLS):
            chores = _chores(random, random.randint(20, 140)) if module in _WITH_CALLS else ""
            text = _fill(_template(module), random, chores=chores, **names)
            lines -= text.count("\n") if module in _WITH_CALLS else 0
            yield f"{package}/{module}.py", text
        if lines <= 0:
            return


def chores(lines: int) -> str:
    """A module that does not mention the API."""
    return _chores(Random(0), lines).lstrip()


def long_file(lines: int) -> str:
    """A module with one call, however long it is."""
    start = many_calls(1)
    return start + _chores(Random(0), lines - start.count("\n"))


def many_calls(calls: int) -> str:
    """A module whose calls share a client and a prompt, each in a function of its own."""
    random = Random(0)
    start, *functions = _template("calls").split("\n\n\n")
    filled = (_fill(functions[n % len(functions)], random, n=str(n)) for n in range(calls))
    return "\n\n\n".join(part.rstrip() for part in (start, *filled)) + "\n"


def _chores(random: Random, lines: int) -> str:
    """Ordinary functions and classes, which are most of any module with a call."""
    kinds = _template("chores").split("\n\n\n")
    parts: list[str] = []
    while lines > 0:
        parts.append(f"\n\n{_fill(random.choice(kinds), random, n=str(len(parts))).rstrip()}\n")
        lines -= parts[-1].count("\n")
    return "".join(parts)


def _fill(template: str, random: Random, **names: str) -> str:
    noun = random.choice(_NOUNS)
    drawn = {
        "noun": noun,
        "Noun": noun.title(),
        "verb": random.choice(_VERBS),
        "field": random.choice(_FIELDS),
        "model": random.choice(_MODELS),
        "param": random.choice(_PARAMS),
        "limit": str(random.randint(3, 90)),
    }
    return Template(template).substitute(drawn | names).rstrip() + "\n"


@cache
def _template(name: str) -> str:
    return (Path(__file__).with_name("templates") / f"{name}.txt").read_text("utf-8")
