import signal
import sys
import threading

import libcst
import pytest

from migrator.model import Unreadable
from migrator.source.limits import check_shape, with_deep_stack
from migrator.source.reading import parse, read_source
from migrator.syntax.tree import Module
from tests.source.support import notebook

# Each shape by its size, and the largest that is taken.
SHAPES = {
    "dicts": (lambda n: "x = " + "{1:\n" * n + "1" + "}" * n, 200),
    "calls": (lambda n: "f(" * n + ")" * n, 200),
    "sum": (lambda n: "x = a.b" + " + a.b" * n, 499),
    "or": (lambda n: "x = a == 1" + " \\\n or a == 1" * n, 1_000),
    "conditional": (lambda n: "x = " + "a if b else " * n + "c", 1_000),
    "lambda": (lambda n: "x = " + "lambda a, b: " * n + "c", 1_000),
    "elif": (lambda n: "if a: b\n" + "elif a:\n  if b: c\n" * n, 1_000),
    "methods": (lambda n: "x = a" + ".b()" * n, 500),
    "strings": (lambda n: "x = (\n" + "  'a (' # b\n" * n + ")", 999),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_code_at_a_limit_can_be_parsed_and_walked(shape):
    build, limit = SHAPES[shape]
    code = build(limit) + "\n"

    def round_trip():
        return parse(code).visit(libcst.CSTTransformer()).code

    assert with_deep_stack(round_trip) == code


@pytest.mark.parametrize("shape", SHAPES)
def test_code_past_a_limit_is_refused(shape):
    build, limit = SHAPES[shape]
    with pytest.raises(Unreadable, match="deep; break it up"):
        parse(build(limit + 1))


@pytest.mark.parametrize(
    "code",
    [
        "x = " + "[" * 120_000 + "]" * 120_000,
        "x = " + "(" * 120_000,
        "x = " + "-" * 200_000 + "1",
        "x = f'{" + "(" * 100_000 + ")" * 100_000 + "}'",
        "x = f'{a" + "+a" * 200_000 + "}'",
        "x = " + "(" * 100 + "a" + ("+a" * 400 + ")") * 100,
    ],
    ids=["nested", "unclosed", "unary", "nested in f-string", "sum in f-string", "compound"],
)
def test_what_would_overflow_the_parser_is_refused_first(code):
    with pytest.raises(Unreadable, match="line 4 is more than"):
        with_deep_stack(lambda: Module(read_source("a.py", f"'''\n'''\n# a\n{code}".encode())))


def test_wide_code_and_long_text_are_within_the_limits():
    code = "".join(
        [
            "x = [" + "{'a': -1.5, 'b': f(c + d)},\n" * 600 + "]\n",
            "x = '''" + "((( a + b. " * 600 + "'''\n",
            "x = f'''" + "((( {{ {a.b} + c. " * 600 + "'''\n",
            "# " + "(" * 600 + "\n",
            "if a: b\nelif c: d\n" * 600,
        ]
    )
    assert check_shape(code) is None


@pytest.mark.parametrize(
    ("data", "words"), [(b"a\n" * 20_001, "20,001 lines"), (b"#" * 1_000_001, "1 MB")], ids=len
)
def test_size(data, words):
    with pytest.raises(Unreadable, match=words):
        read_source("a.py", data)


def test_a_notebook_is_measured_by_its_code():
    assert read_source("n.ipynb", notebook("md:" + "a\n" * 200_000, "b")).text == "b\n"
    [(place, _)] = read_source("n.ipynb", notebook("a", "[" * 300 + "]" * 300)).unread
    assert place.cell == 2


def test_deep_stack_passes_on_errors_and_restores_the_limit():
    limit = sys.getrecursionlimit()
    with pytest.raises(ZeroDivisionError):
        with_deep_stack(lambda: 1 / 0)
    assert sys.getrecursionlimit() == limit


def test_ctrl_c_does_not_wait_for_the_work():
    limit = sys.getrecursionlimit()
    release, finished = threading.Event(), threading.Event()

    def work():
        signal.raise_signal(signal.SIGINT)
        release.wait(30)
        finished.set()

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            with_deep_stack(work)
        assert not finished.is_set()
    finally:
        release.set()
        signal.signal(signal.SIGINT, handler)
        sys.setrecursionlimit(limit)
