"""The backward query, asked about what `main.py` prints. `?` is any opaque origin."""

import subprocess
import sys
from pathlib import Path

import pytest

import migrator.trace
from migrator.trace.backward import containers
from migrator.trace.origins import OriginKind
from migrator.trace.steps import Entry

BOT = "class Bot:\n    stop = 1\n    def show(self):\n        print(self.stop)\nbot = Bot()\n"
DATA = "from dataclasses import *\n@dataclass\nclass Bot:\n    name: str\n    stop: int = 1\n"
SHOWN = "    def show(self):\n        print(self.stop)\n"
WRAPPED = "def wrap(f):\n    def inner(*args, **kwargs):\n{}\n    return inner\n@wrap\n"
SIBLINGS = """
class Base:
    def __init__(self, value):
        self.value = value
    def twice(self):
        return [self.part()]
class Away(Base):
    def part(self):
        return 3
class Home(Base):
    def part(self):
        return 4
    def show(self):
        print({})
Home(1), Away(2)
"""

FOLLOWED = {
    "a later binding hides an earlier one": ("a = 1\na = 2\nprint(a)", "2"),
    "both sides of a conditional": ("print(1 if input() else 2)", "1 2"),
    "a tuple keeps its positions": ("a, b = 1, 2\nprint(b)", "2"),
    "a list through an alias": ("a = [1]\nb = a\nb.append(2)\nprint(a[0])", "1 2"),
    "a dict by key": ("d = {'a': 1, 'b': 2}\nd.update(a=3)\nprint(d.get('a', 4))", "1 3 4"),
    "the keys of a dict": ("print([*{'a': 1}][0])", "'a'"),
    "a dict made from a dict": ("print(dict({'a': 1})['a'])", "1"),
    "a default only where it is used": ("def f(a=1):\n    print(a)\nf(2)", "2"),
    "recursion": ("def f(n):\n    return f(n) if n else 1\nprint(f(2))", "1"),
    "a key function": ("sorted([1], key=lambda a: print(a))", "1"),
    "a key function of a method": ("a = [1]\na.sort(key=lambda b: print(b))", "1"),
    "the greatest element": ("print(max([1, 2], key=str, default=3))", "1 2 3"),
    "a thread's arguments": (
        "import threading\ndef f(a, b):\n    print(b)\nthreading.Thread(target=f, args=(1, 2))",
        "2",
    ),
    "a list that is only read": ("import json\na = [1]\njson.dumps([a])\nprint(a[0])", "1"),
    "a default dict": (
        "from collections import defaultdict\nd = defaultdict(list)\n"
        "d[0].append(1)\nprint(d[0][0])",
        "1",
    ),
    "what `__enter__` gives": (
        "class A:\n    def __enter__(self):\n        return 1\nwith A() as a:\n    print(a)",
        "1",
    ),
    "a sibling's attribute": (SIBLINGS.format("self.value"), "1"),
    "a sibling's override": (SIBLINGS.format("self.twice()[0]"), "4"),
    "a generic base": (
        "from typing import Generic\nclass Bot(Generic[int]):\n    stop = 1\n"
        f"{SHOWN}class Short(Bot[str]):\n    stop = 2",
        "1 2",
    ),
    "a computed base": (f"{BOT}def f():\n    return Bot\nclass B(f()):\n    stop = 2", "1 2"),
    "a copy": (f"import copy\n{BOT}copy.copy(bot).stop = 2", "1 2"),
    "a literal setattr": (f"{BOT}setattr(bot, 'stop', 2)\nsetattr(bot, 'other', 3)", "1 2"),
    "setattr of other names": (f"{BOT}for k in ('a', 'b'):\n    setattr(bot, k, 2)", "1"),
    "setattr of a dict's items": (
        f"{BOT}for k, v in {{'stop': 2, 'a': 3}}.items():\n    setattr(bot, k, v)",
        "1 2",
    ),
    "setattr on another object": (f"{BOT}class B: ...\nsetattr(B(), input(), 2)", "1"),
    "patch.object": (f"from mock import patch\n{BOT}patch.object(bot, 'stop', 2)", "1 2"),
    "vars": (f"{BOT}vars(bot).update(stop=2)", "1 2"),
    "a shadowed property": (
        "from functools import cached_property\nclass A:\n    @cached_property\n"
        "    def a(self):\n        return 1\nb = A()\nb.a = 2\nprint(b.a)",
        "1 2",
    ),
    "a setter": (
        "class A:\n    @property\n    def a(self):\n        return self.b\n"
        "    @a.setter\n    def a(self, c):\n        self.b = c\nd = A()\nd.a = 1\nprint(d.a)",
        "1",
    ),
    "a field by position": (f"{DATA}print(Bot('a', 2).stop)", "1 2"),
    "a replaced field": (f"{DATA}{SHOWN}replace(Bot('a'), stop=2)", "1 2"),
    "a field through type()": (f"{DATA}{SHOWN}type(Bot('a'))('b', 2)", "1 2"),
    "a field's factory": (
        "from dataclasses import *\ndef f():\n    return 1\n@dataclass\nclass A:\n"
        "    a: int = field(default_factory=f)\nprint(A().a)",
        "1",
    ),
    "a named tuple": (
        "from typing import NamedTuple\nclass A(NamedTuple):\n    a: int\n    b: int\n"
        "_, b = A(1, 2)\nprint(b)",
        "2",
    ),
    "an inherited factory": (
        "class A:\n    @classmethod\n    def make(cls):\n        return cls(2)\n"
        "class B(A):\n    def __init__(self, a):\n        print(a)\nB(1), B.make()",
        "1 2",
    ),
    "a namespace": ("import types\na = types.SimpleNamespace(b=1)\na.b = 2\nprint(a.b)", "1 2"),
    "a star import": ("A = 1\nfrom local import *\nprint(A)\n--- local.py\nA = 2", "1 2"),
    "a star import that comes first": ("from b import *\nA = 1\nprint(A)\n--- b.py\nA = 2", "1"),
    "exec with its own namespace": ("A = 1\nexec(input(), globals(), {})\nprint(A)", "1"),
    "globals": ("A = 1\nglobals()['A'] = 2\nprint(A)", "1 2"),
    "a wrapper's fallback": (
        WRAPPED.format("        return 2 if args else 3") + "def f():\n    return 1\nprint(f())",
        "1 2 3",
    ),
    "a wrapper that only looks": (
        WRAPPED.format("        len(args)\n        return f(*args, **kwargs)")
        + "def f(a):\n    print(a)\nf(1)",
        "1",
    ),
    "a retry hook that sees no result": (
        "import tenacity\n@tenacity.retry(after=lambda state: state.attempt_number)\n"
        "def f():\n    return 1\nprint(f())",
        "1",
    ),
    "an annotated dependency": (
        "from typing import Annotated\nfrom fastapi import Depends\ndef one():\n    yield 1\n"
        "One = Annotated[int, Depends(one)]\ndef route(a: One):\n    print(a)",
        "1",
    ),
    "a fixture": (
        "def f(a):\n    print(a)\n--- test_f.py\nfrom main import f\n"
        "def test_f(pair):\n    f(pair[1])\n"
        "--- conftest.py\nimport pytest\n@pytest.fixture(name='pair')\ndef make():\n    yield 1, 2",
        "2",
    ),
}

NOT_UNDERSTOOD = {
    "an overloaded operator": "print(input() @ 1)",
    "a negated value": "print(-input())",
    "a function that nothing calls": "def f(a=1):\n    print(a)",
    "a caller found by name": "class A:\n    def go(self, a):\n        print(a)\ninput().go(1)",
    "an abstract method": "class A:\n    def f(self): ...\nprint(A().f())",
    "a method taken as a value": "a = [1]\nadd = a.append\nprint(a[0])",
    "a method with no row": "a = [1]\n{0: a}.popitem()\nprint(a[0])",
    "a function with no row": "import bisect\na = [1]\nbisect.insort(a, 2)\nprint(a[0])",
    "a list inside what is handed out": "import b\na = [1]\nb.f(messages={0: a})\nprint(a[0])",
    "a list in an error": "a = [1]\nif input():\n    raise ValueError(a)\nprint(a[0])",
    "a spread argument of a row": "a = [1]\na.append(*input())\nprint(a[0])",
    "an annotation": f"import b\n{BOT}def f(c: Bot):\n    print(c.stop)\nb.run(f)",
    "a computed setattr": f"{BOT}setattr(bot, input(), 2)",
    "setattr as a value": f"from functools import partial\n{BOT}partial(setattr, bot)",
    "setattr in another file": (
        f"from b import load as fill\n{BOT}fill([bot])\n"
        "--- b.py\ndef load(all):\n    for one in all:\n        one.__dict__.update(input())"
    ),
    "a class made at run time": f"{BOT}type('B', (Bot,), input())",
    "a class decorator": (
        f"{BOT}def f(c):\n    setattr(c, input(), 2)\n    return c\n@f\nclass B(Bot): ..."
    ),
    "a borrowed method": f"{BOT}class B:\n    show = Bot.show",
    "a descriptor": "class D:\n    def __get__(*a): ...\nclass A:\n    a = D()\nprint(A().a)",
    "a record that is handed out": f"import b\n{DATA}{SHOWN}Bot('a')\nb.parse(Bot)",
    "a listed subclass": (
        "class A: ...\nclass B(A):\n    def __init__(self, a):\n        print(a)\n"
        "B(1), A.__subclasses__()"
    ),
    "settings from the environment": (
        "from pydantic_settings import BaseSettings\nclass A(BaseSettings):\n    a: int = 1\n"
        "print(A().a)"
    ),
    "an override of a foreign method": (
        "import b\nclass A(b.Base):\n    def run(self, a):\n        print(a)\n"
        "        super().run(a)\nA().run(1)"
    ),
    "an option that is sometimes reset": "import b\na = b.Options()\na.stop = 1\nprint(a.stop)",
    "a star import from outside": "A = 1\nfrom local import *\nprint(A)",
    "exec in the globals": "A = 1\ndef f():\n    exec(input(), globals())\nprint(A)",
    "exec": "A = 1\nexec(input())\nprint(A)",
    "a global that a class body rebinds": "a = 1\nclass A:\n    print(a)\n    a = 2",
    "a wrapper that adds a keyword": (
        WRAPPED.format("        kwargs['a'] = 2\n        return f(*args, **kwargs)")
        + "def f(a=1):\n    print(a)\nf()"
    ),
    "a retry hook that sees the result": (
        "import tenacity\n@tenacity.retry(retry=tenacity.retry_if_result(bool))\n"
        "def f():\n    return 1\nprint(f())"
    ),
}


def printed(traced, code):
    tracer, main = traced(code)
    return tracer, tracer.origins(main.named("print")[-1].parent["args"]["value"])


@pytest.mark.parametrize(("code", "expected"), FOLLOWED.values(), ids=FOLLOWED)
def test_exactly_these_values_arrive(traced, code, expected):
    _, origins = printed(traced, code)
    found = {origin.node.text if origin.kind is OriginKind.BUILT else "?" for origin in origins}
    assert sorted(found) == expected.split()


@pytest.mark.parametrize("code", NOT_UNDERSTOOD.values(), ids=NOT_UNDERSTOOD)
def test_what_is_not_understood_is_opaque(traced, code):
    assert any(origin.is_opaque for origin in printed(traced, code)[1])


@pytest.mark.parametrize(
    ("statements", "keys"),
    [
        ("d.pop('a', None)", "b"),
        ("del d['a']", "b"),
        ("if 'a' in d:\n    d.pop('a')", "b"),
        ("if input():\n    d.pop('a')", "ab"),
        ("input() or d.pop('a')", "ab"),
        ("d['a'] = d.pop('a')", "ab"),
    ],
)
def test_a_key_is_gone_only_if_it_is_removed_on_every_way(traced, statements, keys):
    tracer, (mapping,) = printed(traced, f"d = {{'a': 1, 'b': 2}}\n{statements}\nprint(d)")
    found = containers.entries(tracer, mapping)
    assert all(isinstance(entry, Entry) for entry in found)
    assert {entry.key for entry in found} == set(keys)


def test_a_client_on_a_frameworks_object_is_what_the_project_put_there(traced):
    code = "import openai, web\napp = web.App()\napp.state.llm = openai.OpenAI()\n"
    _, origins = printed(traced, f"{code}print(app.state.llm)")
    assert [origin.name for origin in origins] == ["openai.OpenAI"]


def test_a_constructor_does_not_hide_the_arguments_of_its_partial(traced):
    code = "import functools, openai\nprint(functools.partial(openai.OpenAI, base_url='x')())"
    assert [origin.name for origin in printed(traced, code)[1]] == [""]


def test_the_modules_can_be_imported_in_any_order():
    names = [path.stem for path in Path(migrator.trace.__file__).parent.glob("[a-z]*.py")]
    script = (
        "import importlib, sys\nfor name in sys.argv[1:]:\n"
        "    for loaded in [each for each in sys.modules if each.startswith('migrator.trace')]:\n"
        "        del sys.modules[loaded]\n"
        "    importlib.import_module(f'migrator.trace.{name}')"
    )
    done = subprocess.run([sys.executable, "-c", script, *names], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
