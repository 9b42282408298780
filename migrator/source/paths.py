"""What a path says: whether it is a test's, and whether an `--exclude` or `.gitignore` matches it.

pathspec is imported only when there is a pattern, so that a check of named files starts fast.
"""

from __future__ import annotations

import posixpath
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, TypeVar

T = TypeVar("T")

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_COLLECTED = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|conftest|tests)\.py$")
_TEST = re.compile(
    r"(^|/)(tests?|testing|[a-z0-9]+[_-]tests)/"
    r"|(^|/)(test_[^/]*|tests\.py|conftest\.py|pytest\.ini|tox\.ini)$"
    r"|[._-]test(ing)?(\.\w+)?$"
)


@cache
def is_test(path: str) -> bool:
    return bool(_TEST.search(path))


@cache
def is_test_file(path: str) -> bool:
    """Whether a test runner collects it, and so fills the parameters of its tests."""
    return bool(_COLLECTED.search(path))


def excluded_by(globs: Iterable[str]) -> Callable[[str], bool]:
    """Whether a glob matches a file, or a folder that holds it."""
    lines = [_as_ignore_line(glob) for glob in globs if glob]
    return ignore_rules(lines).match_file if lines else lambda path: False


def ignore_rules(lines: Iterable[str]) -> GitIgnoreSpec:
    from pathspec import GitIgnoreSpec
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    patterns: list[GitIgnoreSpecPattern] = []
    # pathspec warns of `[[]`, which is how a glob spells a bracket.
    with warnings.catch_warnings(action="ignore"):
        for line in lines:
            with suppress(ValueError, re.error):  # git passes over a malformed line too
                patterns.append(GitIgnoreSpecPattern(_sparing_the_folder(line)))
    return GitIgnoreSpec(patterns)


def _sparing_the_folder(line: str) -> str:
    """To git, `data/**` is what `data` holds. pathspec would match the folder itself."""
    return line + "/*" if line.endswith("/**") else line


def _as_ignore_line(glob: str) -> str:
    """A glob may start with `./`, and has no comments, negations or escapes."""
    path = posixpath.normpath(glob.replace("\\", "\\\\")).lstrip("/")
    start = "/" if "/" in glob.rstrip("/") else "**/"
    end = "/" if glob.endswith("/") else ""
    return "**" if path == "." else start + path + end


def folders_upward(folder: str) -> Iterator[str]:
    """The folder, then each above it, down to the project's root as an empty string."""
    while folder:
        yield folder
        folder = posixpath.dirname(folder)
    yield ""


def with_parents(folders: Iterable[str]) -> set[str]:
    return closure({"", *folders}, lambda folder: [posixpath.dirname(folder)])


def is_within(path: str, folder: str) -> bool:
    return not folder or f"{path}/".startswith(f"{folder}/")


def closure(start: Iterable[T], step: Callable[[T], Iterable[T]]) -> set[T]:
    """All that any number of steps lead to."""
    found = set(pending := list(start))
    for each in pending:
        pending += (fresh := set(step(each)) - found)
        found |= fresh
    return found
