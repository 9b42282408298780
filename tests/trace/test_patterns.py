"""A file that a test here rejects is never parsed, so each real spelling must pass."""

import pytest

from migrator.trace.index import patterns
from migrator.trace.index.patterns import WordSearch

CASES = {
    patterns.is_read_from_outside: (
        ["a.X", "a().X", "myself.X", "self.a.X", "(a\n  .X)", "f'{a.X}'", "getattr(\n a, 'X')",
         "super().a.X", "'text'; a.X"],
        ["X", "self.X", "super().X", "patch('a.b.X')", "a.XY", "print('X')"],
    ),
    patterns.is_written_from_outside: (
        ["a.X = 1", "a.X += 1", "a.X: int = 1", "a.X, b = c", "for a.X in b: ..."],
        ["self.X = 1", "a.X == 1", "X = 1", "a.X(b=1)"],
    ),
    patterns.is_defined: (
        ["def X(): ...", "class X: ...", "import X", "import a as X", "X = 1", "\n  X: int",
         "a.X = 1"],
        ["a.X()", "X == 1", "f(X=1)"],
    ),
    patterns.is_base: (
        ["class A(X): ...", "class A(\n  B,\n  a.X,\n): ...", "class A[T](X)", "import X as Y"],
        ["class X: ...", "class A(B):\n  f(X)"],
    ),
    patterns.is_handed_on: (
        ["a = X", "a = b.X", "f(X)", "f(a=X)", "return X", "[X]", "a or X", "{'a': X}",
         "X if a else b", "lambda: X", "lambda a: X", "f(a, X)", "{X}", "yield X", "a and X",
         "{Kind.A: X}", "{1: X}", "import a\nf(a, X)"],
        ["X()", "a = X.b", "a == X", "list[X]", "Mock(spec=X)", "patch.object(X, 'a')", "a: X",
         "f(a, X())", "def f(a: X) -> X: ...", "from a import b, X", "from a import (\n b,\n X)"],
    ),
}  # fmt: skip


@pytest.mark.parametrize(
    ("pattern", "code", "is_found"),
    [
        (pattern, code, codes is found)
        for pattern, (found, passed_over) in CASES.items()
        for codes in (found, passed_over)
        for code in codes
    ],
)
def test_a_spelling(pattern, code, is_found):
    search = WordSearch(lambda path: code.encode())
    assert search.mentioning("X", ["a.py"], pattern) == (["a.py"] if is_found else [])
