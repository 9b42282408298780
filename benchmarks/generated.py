"""Seeded modules of any size, from templates/. They show growth, and flatter otherwise."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from random import Random
from string import Template

_NOUNS = ("ticket", "invoice", "review", "article", "lesson", "recipe", "contract", "listing")
_FIELDS = ("owner", "region", "status", "channel", "language", "team")
_VERBS = ("summarise", "rewrite", "classify", "translate", "critique", "shorten")
_MODELS = ("gpt-4o", "gpt-4o-mini", "gpt-4.1", "gpt-4.1-mini")
# `seed` has no equivalent, so some flows are left, as in a real project.
_PARAMS = (*("temperature=0", "temperature=0.7", "max_tokens=400", "top_p=0.9") * 2, "seed=7")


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


def conversations(calls: int, *, is_shared: bool) -> str:
    """A module whose calls all add to one history, or each to its own."""
    parts = ["from openai import OpenAI\n\nclient = OpenAI()"]
    for number in range(calls):
        history = "history" if is_shared else f"history_{number}"
        start = "" if is_shared and number else f"{history} = []\n\n\n"
        parts.append(start + _fill(_template("turn"), Random(0), n=str(number), history=history))
    return "\n\n\n".join(part.rstrip() for part in parts) + "\n"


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
