"""Both parsers give the same nodes, in the places that Python's own tree has."""

import ast
import sysconfig
from itertools import accumulate
from pathlib import Path

import libcst as cst
import pytest

from migrator.model import Unreadable
from migrator.source.reading import read_source
from migrator.syntax import twins
from migrator.syntax.tree import Kind, Module
from migrator.syntax.twins import Twins

KINDS = {
    ast.Assign: Kind.ASSIGN,
    ast.Attribute: Kind.ATTRIBUTE,
    ast.Await: Kind.AWAIT,
    ast.BinOp: Kind.BINARY_OPERATION,
    ast.Call: Kind.CALL,
    ast.Compare: Kind.COMPARISON,
    ast.Dict: Kind.DICT,
    ast.IfExp: Kind.IF_EXP,
    ast.Lambda: Kind.LAMBDA,
    ast.List: Kind.LIST,
    ast.ListComp: Kind.LIST_COMP,
    ast.Name: Kind.NAME,
    ast.Raise: Kind.RAISE,
    ast.Return: Kind.RETURN,
    ast.Subscript: Kind.SUBSCRIPT,
    ast.UnaryOp: Kind.UNARY_OPERATION,
}
EXACT = {*KINDS.values(), Kind.SIMPLE_STRING, Kind.FORMATTED_STRING, Kind.IMPORT}
AWKWARD = """\
größe = ( (a) ).b [ (c) : ] ( * (d), ** e , )  # a ( in a comment
x = (  # ) and another
    - - 1 - -y
    if not(f) in g else lambda *, h=(1,): h
)
i = "#" ; j = {**k, '}': [l for l in (m) if(l)]}
for_ = in_ \\
    . if_ ( for_ = if_ )
async def n():
    with (o as p, q as r): return(await(s))
match t:
    case {"u": [v, *w], **x} | X(1, y=z) if z: raise(v)from(w)
    case (None, a.b as c, *_): pass
"""


def by_libcst(source):
    module = Module(source)
    module._copy_libcsts_tree()
    return module


def facts(module):
    """A node that only LibCST has may start at its keyword, or at its first child."""
    nodes = list(module.root.walk())
    exact = [node for node in nodes if node.kind in EXACT and node.field != "module"]
    return (
        [(n.kind, n.field, n.name, n.operator, n.star, n.is_async, n.parent.kind) for n in nodes],
        [(node.start, node.end) for node in exact],
        {name: len(nodes) for name, nodes in module.names.items()},
        {name: sorted(node.end for node in each) for name, each in module.attributes.items()},
        sorted(node.start for node in module.strings),
        list(module.imported.values()),
    )


def outside_f_strings(tree):
    """Before Python 3.12, `ast` has no exact places inside an f-string."""
    pending = [tree]
    while pending:
        node = pending.pop()
        if not isinstance(node, ast.JoinedStr):
            yield node
            pending.extend(ast.iter_child_nodes(node))


def misplaced(data):
    module = by_libcst(read_source("sample.py", data))
    lines = module.text.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]

    def offset(line, column):
        return starts[line - 1] + len(lines[line - 1].encode()[:column].decode())

    expected = {
        (KINDS[type(n)], offset(n.lineno, n.col_offset), offset(n.end_lineno, n.end_col_offset))
        for n in outside_f_strings(ast.parse(module.text))
        if type(n) in KINDS
    }
    assert expected
    found = {(node.kind, node.start, node.end) for node in module.root.walk()}
    return sorted((start, module.text[start:end]) for _, start, end in expected - found)


@pytest.mark.parametrize("name", ["dataclasses", "asyncio/tasks", "json/encoder", "traceback"])
def test_spans_in_the_standard_library(name):
    assert misplaced(Path(sysconfig.get_path("stdlib"), f"{name}.py").read_bytes()) == []


def test_spans_in_awkward_code():
    assert misplaced(AWKWARD.encode()) == []


STRINGS = """\
a = f"{b!r:>{width}} {{c}} {d = } { (e) } {g['h']}" 'i' rf"\\d{j}"  # ( and "
k = ("l"  # a comment with a "
     f\'\'\'{m
     }\'\'\')
n[o, (p, q), r:s, ::t], (u), v, = (), (w,), ((x) for y in (z) if (a) async for b in c), (yield)
with (d as e, f): del g, (h)
class I(J, metaclass=(K)):
    @(decorate)
    async def l(self, m=(1), /, *n: (int), o: "p" = 2, **q) -> (r):
        global s, t
        try: yield from (u and v and (w or x))
        except (Y, Z) as error: raise
        else: from . a . b import (c as d, e,)
        finally: pass
"""


def libraries():
    names = ["argparse", "asyncio/tasks", "json/encoder", "logging/config"]
    return [Path(sysconfig.get_path("stdlib"), f"{name}.py").read_text("utf-8") for name in names]


@pytest.mark.parametrize("text", [AWKWARD, STRINGS, *libraries()], ids=len)
def test_pythons_parser_gives_the_nodes_that_libcst_gives(text):
    module = Module(read_source("sample.py", text.encode()))
    assert module._copy_pythons_tree()
    assert facts(module) == facts(by_libcst(module.source))


@pytest.mark.parametrize("text", ["a[*b]\n", "type A = int\n", "def f[T](a: T): pass\n"])
def test_rare_and_new_syntax_goes_to_libcst(text):
    module = Module(read_source("sample.py", text.encode()))
    assert len(Twins(module).nodes) == len(list(module.root.walk())) - 1
    assert not module._copy_pythons_tree()


def test_new_syntax_in_a_file_that_libcst_prints_otherwise_is_refused():
    with pytest.raises(Unreadable, match="format the file"):
        Module(read_source("sample.py", b"type A = int\ntry: a\nexcept (A, B) : pass\n"))


def test_a_node_with_no_row_is_an_error(monkeypatch):
    monkeypatch.setattr(twins, "_WRAPPERS", twins._WRAPPERS - {cst.Element})
    with pytest.raises(Unreadable, match="Element"):
        by_libcst(read_source("sample.py", b"[a]\n"))


def test_the_path_of_an_import_is_no_attribute():
    module = Module(read_source("sample.py", b"from a.choices.b import c\nc.choices\n"))
    assert [node.text for node in module.dotted("choices")] == ["c.choices"]
