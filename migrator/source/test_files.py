"""Which files are tests. What a test passes says nothing about production's settings."""

from __future__ import annotations

import re
from functools import cache

_COLLECTED = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|conftest|tests)\.py$")
_TEST = re.compile(
    r"(^|/)(tests?|testing|[a-z0-9]+[_-]tests)/"
    r"|(^|/)(test_[^/]*|tests\.py|conftest\.py|pytest\.ini|tox\.ini)$"
    r"|[._-]test(ing)?(\.\w+)?$"
)


@cache
def is_test(path: str) -> bool:
    return bool(_TEST.search(path))


def is_test_file(path: str) -> bool:
    """Whether a test runner collects it, and so fills the parameters of its tests."""
    return bool(_COLLECTED.search(path))
