"""Which bindings of `a` the read in `print(a)` may see, each known by its number."""

import pytest

from migrator.syntax.reaching import completes
from migrator.syntax.scopes import variable

BLOCK = "a = 1\nwith {}:\n    a = 2\nprint(a)"
OWN = (
    "from contextlib import contextmanager\n@contextmanager\ndef own():\n    try:\n        yield\n"
)

CASES = {
    "straight line": ("a = 1\na = 2\nprint(a)\na = 3", "2"),
    "if": ("a = 1\nif b:\n    a = 2\nprint(a)", "12"),
    "elif and else": (
        "a = 1\nif b:\n    a = 2\nelif c:\n    a = 3\nelse:\n    a = 4\nprint(a)",
        "234",
    ),
    "raise": ("a = 1\nif b:\n    a = 2\n    raise c\nprint(a)", "1"),
    "back edge": ("a = 1\nfor b in c:\n    print(a)\n    a = 2", "12"),
    "continue": (
        "a = 1\nfor b in c:\n    print(a)\n    a = 2\n    if b: continue\n    a = 3",
        "123",
    ),
    "break": ("a = 1\nwhile True:\n    a = 2\n    if b: break\n    a = 3\nprint(a)", "2"),
    "else of a loop": ("for b in c:\n    a = 1\n    break\nelse:\n    a = 2\nprint(a)", "12"),
    "handler": ("a = 1\ntry:\n    a = 2\n    a = 3\nexcept b:\n    print(a)", "123"),
    "after a try": ("a = 1\ntry:\n    a = 2\nexcept b:\n    a = 3\nprint(a)", "23"),
    "finally": ("a = 1\ntry:\n    a = 2\nfinally:\n    a = 3\nprint(a)", "3"),
    "match": (
        "a = 1\nmatch b:\n    case 0:\n        a = 2\n    case 1:\n        a = 3\nprint(a)",
        "123",
    ),
    "walrus": ("a = 1\nif (a := 2): ...\nprint(a)", "2"),
    "skipped walrus": ("a = 1\nb or (a := 2)\nprint(a)", "12"),
    "closure": ("a = 1\ndef f():\n    print(a)\na = 2", "12"),
    "global statement": ("def f():\n    global a\n    a = 1\na = 2\nprint(a)", "12"),
    "kept generator": ("a = 1\nb = (print(a) for c in d)\na = 2", "12"),
    "file": (BLOCK.format("open(b)"), "2"),
    "lock": ("import threading\nb = threading.Lock()\n" + BLOCK.format("b"), "2"),
    "unknown manager": (BLOCK.format("b()"), "12"),
    "renamed suppress": ("from contextlib import suppress as b\n" + BLOCK.format("b(c)"), "12"),
    "raises": ("import pytest\n" + BLOCK.format("pytest.raises(b)"), "12"),
    "own manager that cleans up": (f"{OWN}    finally: ...\n" + BLOCK.format("own()"), "2"),
    "own manager that catches": (f"{OWN}    except b: ...\n" + BLOCK.format("own()"), "12"),
}


@pytest.mark.parametrize(("code", "expected"), CASES.values(), ids=CASES)
def test_a_read_sees_exactly_these_bindings(traced, code, expected):
    _, main = traced(code)
    read = main.named("print")[0].parent["args"]["value"]
    seen = variable(read).bindings_at(read)
    assert "".join(binding.parent["value"].text for binding in seen) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("return 1", False),
        ("if a: return 1", True),
        ("while True: a()", False),
        ("with open(a): return 1", False),
        ("with a(): return 1", True),
    ],
)
def test_whether_a_function_may_run_off_its_end(traced, body, expected):
    _, main = traced(f"def f():\n    {body}")
    assert completes(main.named("f")[0]) is expected
