"""The places that `trace.syntax` gives its nodes, against those of Python's own parser."""

import ast
import sysconfig
from itertools import accumulate
from pathlib import Path

import pytest

from migrator.source.reading import read_source
from migrator.trace.kinds import Kind
from migrator.trace.syntax import Module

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
    ast.keyword: Kind.ARG,
}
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
    case {"u": [v, *w]} | X(y=z): raise(v)from(w)
"""


def outside_f_strings(tree):
    """Before Python 3.12, `ast` has no exact places inside an f-string."""
    pending = [tree]
    while pending:
        node = pending.pop()
        if not isinstance(node, ast.JoinedStr):
            yield node
            pending.extend(ast.iter_child_nodes(node))


def misplaced(data):
    module = Module(read_source("sample.py", data))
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
