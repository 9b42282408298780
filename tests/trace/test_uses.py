"""The forward query, asked about the call `start()`. A `*` marks a use of what holds the value."""

import pytest

from migrator.trace.forward.search import uses_to_shared
from migrator.trace.uses import UseKind

RECORD = "from dataclasses import *\n@dataclass\nclass A:\n    a: object\n    b: int = 0\n"
PLAIN = "class A: ...\nb = A()\nb.a = start()\n"

CASES = {
    "a dropped value": ("start()", ""),
    "a rebound name": ("a = start()\na = 1\na.x", ""),
    "the back edge of a loop": ("a = 1\nwhile input():\n    a.x\n    a = start()", "ATTRIBUTE"),
    "tests": ("a = start()\nif a: a is None, a == 1", "COMPARED NONE_TESTED TESTED"),
    "observers": ("a = start()\nlen(a)\nisinstance(a, int)", "COUNTED TYPE_TESTED"),
    "text on a screen": ("print(f'{start()}')", "SHOWN"),
    "text in a file": ("print(start(), file=open('a'))", "PASSED"),
    "an operator": ("start() @ 1", "ESCAPED"),
    "a function from outside": ("import b\nb.f([start()])", "PASSED*"),
    "another key": ("d = {'a': start(), 'b': 1}\nd['b'].x", ""),
    "another position": ("_, b = start(), 1\nb.x", ""),
    "a return": ("def f():\n    return start()\nf().x", "ATTRIBUTE"),
    "a return to no caller": ("def f():\n    return start()", "UNSEEN"),
    "a return to a framework": (
        "import b\n@b.route\ndef f():\n    return start()",
        "RETURNED",
    ),
    "another file": ("a = start()\n--- b.py\nfrom main import a\na[0]", "SUBSCRIPTED"),
    "a skipped file": ("a = start()\n--- b.py\nfrom main import a\n)", "UNREADABLE"),
    "a key function": ("sorted([start()], key=lambda a: a.x)", "ATTRIBUTE"),
    "a key function from outside": ("import b\nsorted([start()], key=b.f)", "PASSED*"),
    "a key that is compared": ("max([1], key=lambda a: start())", "COMPARED"),
    "a filter": ("for a in filter(lambda b: b[0], [start()]): a.x", "ATTRIBUTE SUBSCRIPTED"),
    "a field": (f"{RECORD}A(start()).a.x", "ANNOTATED ATTRIBUTE"),
    "another field": (f"{RECORD}A(start()).b.x", "ANNOTATED"),
    "a record that is printed": (f"{RECORD}print([A(start())])", "ANNOTATED SHOWN*"),
    "a record that is compared": (f"{RECORD}A(start()) == 1", "ANNOTATED DUMPED*"),
    "a model that is dumped": (
        "import pydantic\nclass A(pydantic.BaseModel):\n    a: object\nA(a=start()).model_dump()",
        "ANNOTATED DUMPED*",
    ),
    "a named tuple": (
        "import typing\nclass A(typing.NamedTuple):\n    a: int\n    b: object\n"
        "c, d = A(1, start())\nc[0], d.x",
        "ANNOTATED ATTRIBUTE",
    ),
    "an object that is printed": (f"{PLAIN}print(b)", ""),
    "an object that is pickled": (f"import pickle\n{PLAIN}pickle.dumps([b])", "DUMPED*"),
    "vars in another file": (f"{PLAIN}--- c.py\nfrom main import b\nvars(b)['a'].x", "ATTRIBUTE"),
    "a computed getattr": (f"{PLAIN}getattr(b, input()).x", "ATTRIBUTE"),
    "a computed getattr that is called": (f"{PLAIN}getattr(b, input())()", ""),
    "a class pattern": (f"{PLAIN}match b:\n    case A(a=c): ...", "ESCAPED"),
    "attrgetter": (f"import operator\n{PLAIN}operator.attrgetter('a.x')", "ESCAPED"),
    "an object from elsewhere": ("import b\nb.c.a = start()", "ESCAPED"),
    "a sibling's caller": (
        "class Base:\n    def get(self):\n        return self.make()\n"
        "class Home(Base):\n    def make(self):\n        return start()\n"
        "class Away(Base):\n    def make(self):\n        return 1\n"
        "Home().get().x, Away().get()[0]",
        "ATTRIBUTE",
    ),
    "a wrapper that reads the result": (
        "def wrap(f):\n    def inner():\n        a = f()\n        a[0]\n        return a\n"
        "    return inner\n@wrap\ndef g():\n    return start()\ng().x",
        "ATTRIBUTE SUBSCRIPTED",
    ),
    "a wrapper that logs the arguments": (
        "def wrap(f):\n    def inner(*args):\n        print(args)\n        return f(*args)\n"
        "    return inner\n@wrap\ndef g(a):\n    a.x\ng(start())",
        "ATTRIBUTE SHOWN*",
    ),
    "a dependency": (
        "from typing import Annotated\nfrom fastapi import Depends\ndef one():\n    yield start()\n"
        "def route(a: Annotated[int, Depends(one)]):\n    a.x",
        "ANNOTATED ATTRIBUTE",
    ),
}


def start_of(main):
    return main.named("start")[0].parent


@pytest.mark.parametrize(("code", "expected"), CASES.values(), ids=CASES)
def test_exactly_these_uses_are_found(traced, code, expected):
    tracer, main = traced(code)
    found = {use.how.name + ("*" if use.path else "") for use in tracer.uses(start_of(main))}
    assert sorted(found) == expected.split()


def test_a_copy_counts_only_when_asked(traced):
    tracer, main = traced("list(start()).x")
    assert [use.how for use in tracer.uses(start_of(main))] == [UseKind.COPIED]
    assert UseKind.ATTRIBUTE in [use.how for use in tracer.uses(start_of(main), copies=True)]


def test_a_search_ends_where_it_is_told_to(traced):
    tracer, main = traced("a = start()\nb = a\nb.x")
    (use,) = tracer.uses_until(start_of(main), lambda node: node.name == "a")
    assert (use.how, use.node.place.line) == (UseKind.STOPPED, 2)


def test_an_escape_has_the_trail_that_led_to_it(traced):
    tracer, main = traced("import c\na = start()\nb = a\nc.f(b)")
    (use,) = tracer.uses(start_of(main))
    assert [node.place.line for node in use.trail] == [2, 3, 4]


def test_endless_nesting_ends_in_an_escape(traced):
    tracer, main = traced("a = start()\nwhile input():\n    a = [a]")
    assert UseKind.ESCAPED in [use.how for use in tracer.uses(start_of(main))]


def test_a_much_used_container_is_searched_once_and_gives_the_same(traced):
    filler = "history.append(1)\n" * 70
    tracer, main = traced(
        f"history = []\n{filler}a = {{0: 1}}\nhistory.append(a)\nhistory[0][0] = 2\nprint(a[0])"
    )
    display = main.named("a")[0].parent["value"]
    assert uses_to_shared(tracer, display, ()).shared
    assert set(tracer.uses(display)) == set(tracer.uses_until(display, lambda node: False))
    held = tracer.origins(main.named("print")[0].parent["args"]["value"])
    assert {origin.node.text for origin in held} == {"1", "2"}
