"""What each kind of LibCST node is made of, in source order.

A row needs the node's children, its first token, and its brackets. Commas, colons and inner
keywords are skipped over.
"""

from collections.abc import Callable
from enum import Enum, auto
from typing import Any

import libcst as cst

from migrator.syntax.tree import Kind, Op


class Part(Enum):
    FIELD = auto()  # child nodes
    TOKEN = auto()  # 'text
    NAME = auto()  # =field: an identifier that is not a variable read
    SPELLED = auto()  # $field: a token whose text is in that field
    ASYNC = auto()
    IF = auto()  # `if` or `elif`


_MARKS = {"'": Part.TOKEN, "=": Part.NAME, "$": Part.SPELLED, "?": Part.ASYNC, "!": Part.IF}

_ROWS: dict[type[Any], str] = {
    cst.Module: "body",
    cst.Attribute: "value =attr",
    cst.Call: "func '( args ')",
    cst.Arg: "=keyword value",
    cst.Subscript: "value '[ slice ']",
    cst.Slice: "lower ': upper step",
    cst.List: "'[ elements ']",
    cst.Set: "'{ elements '}",
    cst.Tuple: "elements",
    cst.Dict: "'{ elements '}",
    cst.DictElement: "key value",
    cst.StarredElement: "value",
    cst.StarredDictElement: "value",
    cst.ListComp: "'[ elt for_in ']",
    cst.SetComp: "'{ elt for_in '}",
    cst.DictComp: "'{ key value for_in '}",
    cst.GeneratorExp: "elt for_in",
    cst.CompFor: "?async 'for target iter ifs inner_for_in",
    cst.CompIf: "'if test",
    cst.BinaryOperation: "left right",
    cst.BooleanOperation: "left right",
    cst.UnaryOperation: "expression",
    cst.Comparison: "left comparisons",
    cst.IfExp: "body test orelse",
    cst.NamedExpr: "target value",
    cst.Await: "'await expression",
    cst.Yield: "'yield value",
    cst.From: "'from item",
    cst.Lambda: "'lambda params body",
    cst.Param: "=name annotation default",
    cst.ConcatenatedString: "left right",
    cst.FormattedString: "$start parts $end",
    cst.FormattedStringExpression: "'{ expression format_spec '}",
    cst.TemplatedString: "$start parts $end",
    cst.TemplatedStringExpression: "'{ expression format_spec '}",
    cst.Expr: "value",
    cst.Assign: "targets value",
    cst.AnnAssign: "target annotation value",
    cst.AugAssign: "target value",
    cst.Return: "'return value",
    cst.Raise: "'raise exc cause",
    cst.Assert: "'assert test msg",
    cst.Del: "'del target",
    cst.Global: "'global names",
    cst.Nonlocal: "'nonlocal names",
    cst.Import: "'import names",
    cst.ImportFrom: "'from module 'import lpar names rpar",
    cst.ImportAlias: "",
    cst.TypeAlias: "'type name type_parameters value",
    cst.TypeParameters: "'[ params ']",
    cst.TypeParam: "param default",
    cst.TypeVar: "name bound",
    cst.If: "!if test body orelse",
    cst.Else: "'else body",
    cst.For: "?async 'for target iter body orelse",
    cst.While: "'while test body orelse",
    cst.With: "?async 'with lpar items rpar body",
    cst.WithItem: "item asname",
    cst.Try: "'try body handlers orelse finalbody",
    cst.TryStar: "'try body handlers orelse finalbody",
    cst.ExceptHandler: "'except type name body",
    cst.ExceptStarHandler: "'except type name body",
    cst.Finally: "'finally body",
    cst.Decorator: "'@ decorator",
    cst.FunctionDef: "decorators ?async 'def =name type_parameters '( params ') returns body",
    cst.ClassDef: "decorators 'class =name type_parameters lpar bases keywords rpar body",
    cst.Match: "'match subject cases",
    cst.MatchCase: "'case pattern guard body",
    cst.MatchAs: "pattern name",
    cst.MatchStar: "name",
    cst.MatchList: "patterns",
    cst.MatchTuple: "patterns",
    cst.MatchOr: "patterns",
    cst.MatchMapping: "'{ elements rest '}",
    cst.MatchMappingElement: "key pattern",
    cst.MatchClass: "cls '( patterns kwds ')",
    cst.MatchKeywordElement: "=key pattern",
}

GRAMMAR: dict[type[Any], tuple[tuple[Part, Any], ...]] = {
    kind: tuple(
        (_MARKS[word[0]], word[1:]) if word[0] in _MARKS else (Part.FIELD, word)
        for word in row.split()
    )
    for kind, row in _ROWS.items()
}

# Nodes that are one token. An empty text means the node's `value`.
LEAVES: dict[type[Any], str] = {
    cst.Name: "",
    cst.SimpleString: "",
    cst.Integer: "",
    cst.Float: "",
    cst.Imaginary: "",
    cst.FormattedStringText: "",
    cst.TemplatedStringText: "",
    cst.Ellipsis: "...",
    cst.Pass: "pass",
    cst.Break: "break",
    cst.Continue: "continue",
    cst.ImportStar: "*",
}

# Nodes that only hold punctuation around their children, who take their place.
WRAPPERS: dict[type[Any], tuple[Any, ...]] = {
    cst.SimpleStatementLine: ("body",),
    cst.SimpleStatementSuite: ("body",),
    cst.IndentedBlock: ("body",),
    cst.AssignTarget: ("target",),
    cst.Annotation: ("annotation",),
    cst.AsName: ("name",),
    cst.NameItem: ("name",),
    cst.Element: ("value",),
    cst.SubscriptElement: ("slice",),
    cst.Index: ("value",),
    cst.ComparisonTarget: ("comparator",),
    cst.TypeVarTuple: ("name",),
    cst.ParamSpec: ("name",),
    cst.MatchValue: ("value",),
    cst.MatchSingleton: ("value",),
    cst.MatchSequenceElement: ("value",),
    cst.MatchOrElement: ("pattern",),
    cst.Parameters: ("posonly_params", "params", "star_arg", "kwonly_params", "star_kwarg"),
}

# Nodes that mean nothing by themselves. Any other node with no row is an error.
MARKERS = (cst.ParamStar,)


def _libcst_class(name: str) -> type[Any]:
    found: type[Any] = getattr(cst, name.title().replace("_", ""))
    return found


KINDS = {_libcst_class(kind.name): kind for kind in Kind}
OPERATORS = {_libcst_class(operator.name): operator for operator in Op}

_UNARY = {cst.Not: "not", cst.Minus: "-", cst.Plus: "+", cst.BitInvert: "~"}

# A prefix is found backward from its operand, since the same sign may also be a binary operator.
PREFIXES: dict[type[Any], Callable[[Any], str]] = {
    cst.UnaryOperation: lambda tree: _UNARY[type(tree.operator)],
    cst.StarredElement: lambda tree: "*",
    cst.StarredDictElement: lambda tree: "**",
    cst.Arg: lambda tree: tree.star,
}
