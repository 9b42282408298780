"""Copies Python's own tree into the nodes that `twins` outlines, in a fraction of the time."""

import ast
import re
from collections.abc import Iterable
from functools import cache
from typing import Any, cast

from migrator.source.reading import python_tree
from migrator.source.splicing import line_starts
from migrator.syntax.strings import Piece, Unfamiliar, is_one_literal, pieces_of
from migrator.syntax.tree import Field, Kind, Module, Node, Op

# The attributes that hold a node's children, in source order. `a:b` gives one another field.
# A node with more to it also has a `copy_*` method, which runs after its row.
_ROWS: dict[tuple[type[ast.AST], ...], tuple[Kind, str]] = {
    (ast.Expr,): (Kind.EXPR, "value"),
    (ast.Assign,): (Kind.ASSIGN, "targets value"),
    (ast.AnnAssign,): (Kind.ANN_ASSIGN, "target annotation value"),
    (ast.AugAssign,): (Kind.AUG_ASSIGN, "target value"),
    (ast.Return,): (Kind.RETURN, "value"),
    (ast.Raise,): (Kind.RAISE, "exc"),
    (ast.Assert,): (Kind.ASSERT, "test msg"),
    (ast.Delete,): (Kind.DEL, ""),
    (ast.Global,): (Kind.GLOBAL, ""),
    (ast.Nonlocal,): (Kind.NONLOCAL, ""),
    (ast.Import,): (Kind.IMPORT, ""),
    (ast.ImportFrom,): (Kind.IMPORT_FROM, ""),
    (ast.Pass,): (Kind.PASS, ""),
    (ast.Break,): (Kind.BREAK, ""),
    (ast.Continue,): (Kind.CONTINUE, ""),
    (ast.If,): (Kind.IF, "test body"),
    (ast.For, ast.AsyncFor): (Kind.FOR, "target iter body"),
    (ast.While,): (Kind.WHILE, "test body"),
    (ast.With, ast.AsyncWith): (Kind.WITH, ""),
    (ast.Try,): (Kind.TRY, "body handlers"),
    (ast.ExceptHandler,): (Kind.EXCEPT_HANDLER, "type"),
    (ast.FunctionDef, ast.AsyncFunctionDef): (Kind.FUNCTION_DEF, ""),
    (ast.ClassDef,): (Kind.CLASS_DEF, ""),
    (ast.Name, ast.Constant): (Kind.NAME, ""),
    (ast.JoinedStr,): (Kind.FORMATTED_STRING, ""),
    (ast.Attribute,): (Kind.ATTRIBUTE, "value"),
    (ast.Call,): (Kind.CALL, "func"),
    (ast.Subscript,): (Kind.SUBSCRIPT, "value"),
    (ast.Slice,): (Kind.SLICE, "lower upper step"),
    (ast.List,): (Kind.LIST, "elts:elements"),
    (ast.Set,): (Kind.SET, "elts:elements"),
    (ast.Tuple,): (Kind.TUPLE, "elts:elements"),
    (ast.Dict,): (Kind.DICT, ""),
    (ast.Starred,): (Kind.STARRED_ELEMENT, "value"),
    (ast.ListComp,): (Kind.LIST_COMP, "elt"),
    (ast.SetComp,): (Kind.SET_COMP, "elt"),
    (ast.DictComp,): (Kind.DICT_COMP, "key value"),
    (ast.GeneratorExp,): (Kind.GENERATOR_EXP, "elt"),
    (ast.BinOp,): (Kind.BINARY_OPERATION, "left right"),
    (ast.BoolOp,): (Kind.BOOLEAN_OPERATION, ""),
    (ast.UnaryOp,): (Kind.UNARY_OPERATION, "operand:expression"),
    (ast.Compare,): (Kind.COMPARISON, "left comparators:comparisons"),
    (ast.IfExp,): (Kind.IF_EXP, "body test orelse"),
    (ast.NamedExpr,): (Kind.NAMED_EXPR, "target value"),
    (ast.Await,): (Kind.AWAIT, "value:expression"),
    (ast.Yield,): (Kind.YIELD, "value"),
    (ast.YieldFrom,): (Kind.YIELD, ""),
    (ast.Lambda,): (Kind.LAMBDA, ""),
    (ast.Match,): (Kind.MATCH, "subject"),
    (ast.MatchSequence, ast.MatchOr): (Kind.OTHER, "patterns"),
    (ast.MatchAs, ast.MatchStar): (Kind.OTHER, ""),
    (ast.MatchMapping,): (Kind.OTHER, ""),
    (ast.MatchClass,): (Kind.OTHER, "cls patterns"),
    (ast.MatchSingleton,): (Kind.NAME, ""),
}
_NUMBERS = {int: Kind.INTEGER, float: Kind.FLOAT, complex: Kind.IMAGINARY}
_operator = cache(Op)
_CLAUSE = re.compile(r"^[ \t\f]*(else|finally)\b", re.MULTILINE)


def copy_tree(tree: ast.Module, module: Module) -> None:
    """Raises `Unfamiliar` for rare syntax, such as type parameters. LibCST parses that file."""
    _Copier(module, module.text).add(tree.body, module.root, "body")


class _Copier:
    def __init__(self, module: Module, source: str, base: int = 0) -> None:
        """`source` is the text that was parsed, which starts at `base` in the file."""
        self.module, self.text = module, module.text
        self.starts = [base, *line_starts(source, base)]
        lines = () if source.isascii() else enumerate(source.split("\n"), 1)
        self.wide = {number: line.encode() for number, line in lines if not line.isascii()}

    def span(self, tree: Any) -> tuple[int, int]:
        first, start, last, end = tree.lineno, tree.col_offset, tree.end_lineno, tree.end_col_offset
        if first in self.wide:  # `ast` counts bytes
            start = len(self.wide[first][:start].decode())
        if last in self.wide:
            end = len(self.wide[last][:end].decode())
        return self.starts[first] + start, self.starts[last] + end

    def add(self, trees: Any, parent: Node, field: Field) -> None:
        """One tree, a list of them, or None."""
        starts, wide = self.starts, self.wide
        for tree in trees if type(trees) is list else (trees,) if trees else ():
            if (row := _COPIES.get(type(tree))) is None:
                if type(tree) is not ast.MatchValue:
                    raise Unfamiliar
                self.add(tree.value, parent, field)
                continue
            kind, fields, finish = row
            first, last = tree.lineno, tree.end_lineno
            start, end = starts[first] + tree.col_offset, starts[last] + tree.end_col_offset
            if wide and (first in wide or last in wide):
                start, end = self.span(tree)
            node = parent.grow(kind, field, start, end)
            for attribute, its_field in fields:
                self.add(getattr(tree, attribute), node, its_field)
            if finish:
                finish(self, tree, node)

    def group(self, kind: Kind, parent: Node, field: Field, **children: Any) -> Node:
        """A node that has no place in Python's tree. It spans its children."""
        node = parent.grow(kind, field)
        for its_field, trees in children.items():
            self.add(trees, node, cast(Field, its_field))
        return node.fitted()

    def word(self, name: str, parent: Node, field: Field, start: int) -> None:
        node = parent.grow(Kind.NAME, field, start, start + len(name), name)
        self.module.names[name].append(node)

    def copy_name(self, tree: ast.Name, node: Node) -> None:
        node.name = tree.id
        self.module.names[node.name].append(node)

    def copy_constant(self, tree: Any, node: Node) -> None:
        if type(tree.value) in (str, bytes):
            if not is_one_literal(self.text, node.start, node.end):
                return self.copy_joinedstr(tree, node)
            node.kind = Kind.SIMPLE_STRING
            self.module.strings.append(node)
        elif tree.value is None or isinstance(tree.value, bool):
            node.name = str(tree.value)
            self.module.names[node.name].append(node)
        else:
            node.kind = _NUMBERS.get(type(tree.value), Kind.ELLIPSIS)

    copy_matchsingleton = copy_constant

    def copy_joinedstr(self, tree: Any, node: Node) -> None:
        self.piece(pieces_of(self.text, node.start, node.end), node)

    def piece(self, piece: Piece, node: Node) -> None:
        node.kind = piece.kind
        code = self.text[slice(*piece.code)] if piece.code else ""
        if piece.code and code.isidentifier():  # most are, and a parse is slow
            self.word(code, node, "expression", piece.code[0])
        elif piece.code:
            start, source = piece.code[0], f"({code},)"
            tree: Any = python_tree(source)
            if tree is None or len(tree.body[0].value.elts) != 1:
                raise Unfamiliar
            _Copier(self.module, source, start - 1).add(tree.body[0].value.elts, node, "expression")
        for field, part in piece.parts:
            self.piece(part, node.grow(part.kind, field, part.start, part.end))
        if piece.kind in (Kind.SIMPLE_STRING, Kind.FORMATTED_STRING):
            self.module.strings.append(node)

    def copy_attribute(self, tree: ast.Attribute, node: Node) -> None:
        node.name = tree.attr
        self.module.attributes[tree.attr].append(node)

    def copy_call(self, tree: ast.Call, node: Node) -> None:
        if given := tree.args + tree.keywords:
            may_mix = tree.keywords and tree.args and type(tree.args[-1]) is ast.Starred
            self.arguments(sorted(given, key=self.span) if may_mix else given, node, "args")

    def arguments(self, trees: Iterable[Any], parent: Node, field: Field) -> None:
        for tree in trees:
            node = parent.grow(Kind.ARG, field)
            if type(tree) is ast.keyword or type(tree) is ast.Starred:
                node.start, node.end = self.span(tree)
                node.name = getattr(tree, "arg", None) or ""
                node.star = "*" if type(tree) is ast.Starred else "" if node.name else "**"
                self.add(tree.value, node, "value")
            else:
                self.add(tree, node, "value")
                node.fitted()

    def copy_subscript(self, tree: ast.Subscript, node: Node) -> None:
        """Each member of a tuple is a key of its own, since `ast` does not show parentheses."""
        if type(tree.slice) is ast.Starred:
            raise Unfamiliar
        keys = tree.slice.elts if isinstance(tree.slice, ast.Tuple) else []
        for key in keys:
            self.copy_subscript(ast.Subscript(tree.value, key), node)
        self.add(None if keys else tree.slice, node, "slice")

    def copy_tuple(self, tree: ast.Tuple, node: Node) -> None:
        """Like any other node, it leaves out its own parentheses."""
        if node.kids:
            node.fitted()

    def copy_dict(self, tree: ast.Dict, node: Node) -> None:
        for key, value in zip(tree.keys, tree.values, strict=True):
            kind = Kind.DICT_ELEMENT if key else Kind.STARRED_DICT_ELEMENT
            element = self.group(kind, node, "elements", key=key, value=value)
            if not key:
                element.start = self.text.rindex("**", node.start, element.start)

    def copy_listcomp(self, tree: Any, node: Node) -> None:
        nested = [node]
        for each in tree.generators:
            field: Field = "for_in" if nested[-1] is node else "inner_for_in"
            outer = nested[-1]
            clause = self.group(Kind.COMP_FOR, outer, field, target=each.target, iter=each.iter)
            clause.is_async = bool(each.is_async)
            for test in each.ifs:
                self.group(Kind.COMP_IF, clause, "ifs", test=test)
            nested.append(clause)
        for each in reversed(nested if node.kind is Kind.GENERATOR_EXP else nested[1:]):
            each.fitted()

    copy_setcomp = copy_dictcomp = copy_generatorexp = copy_listcomp

    def copy_binop(self, tree: Any, node: Node) -> None:
        sign = tree.ops[0] if type(tree) is ast.Compare else tree.op
        node.operator = _operator(type(sign).__name__ + "Assign" * (type(tree) is ast.AugAssign))

    copy_unaryop = copy_compare = copy_augassign = copy_binop

    def copy_boolop(self, tree: ast.BoolOp, node: Node) -> None:
        """`ast` lists the operands, where LibCST nests them to the left."""
        nested = [node]
        for value in reversed(tree.values[1:-1]):
            nested.append(nested[-1].grow(node.kind, "left", node.start, self.span(value)[1]))
        self.add(tree.values[0], nested[-1], "left")
        for operation, value in zip(reversed(nested), tree.values[1:], strict=True):
            self.copy_binop(tree, operation)
            self.add(value, operation, "right")

    def copy_yieldfrom(self, tree: ast.YieldFrom, node: Node) -> None:
        self.group(Kind.FROM, node, "value", item=tree.value)

    def copy_raise(self, tree: ast.Raise, node: Node) -> None:
        if tree.cause:
            self.group(Kind.FROM, node, "cause", item=tree.cause)

    def copy_delete(self, tree: ast.Delete, node: Node) -> None:
        if len(tree.targets) == 1 and self.text[node.end - 1] != ",":
            self.add(tree.targets, node, "target")
        else:
            self.group(Kind.TUPLE, node, "target", elements=tree.targets)

    def copy_global(self, tree: Any, node: Node) -> None:
        for name in tree.names:
            after = node.kids[-1].end if node.kids else node.start + len(node.kind.name)
            self.word(name, node, "names", self.text.index(name, after))

    copy_nonlocal = copy_global

    def copy_import(self, tree: Any, node: Node) -> None:
        if dotted := getattr(tree, "module", None):
            node.grow(Kind.NAME, "module", node.start, node.start, dotted)
        for alias in tree.names:
            name = node.grow(Kind.IMPORT_STAR, "names", *self.span(alias))
            if alias.name != "*":
                self.module.note_import(name, alias.name, alias.asname)
        self.module.imports.append(node)

    copy_importfrom = copy_import

    def copy_for(self, tree: Any, node: Node) -> None:
        """And the last clauses of the other compound statements."""
        node.is_async = type(tree) is ast.AsyncFor
        clauses: dict[Field, Kind] = {"orelse": Kind.ELSE, "finalbody": Kind.FINALLY}
        for field, kind in clauses.items():
            if not (body := getattr(tree, field, None)):
                continue
            if word := _CLAUSE.search(self.text, node.kids[-1].end, self.span(body[0])[0]):
                self.group(kind, node, field, body=body).start = word.start(1)
            else:  # an `elif`
                self.add(body, node, field)

    copy_asyncfor = copy_while = copy_if = copy_try = copy_for

    def copy_with(self, tree: Any, node: Node) -> None:
        node.is_async = type(tree) is ast.AsyncWith
        for each in tree.items:
            manager, target = each.context_expr, each.optional_vars
            self.group(Kind.WITH_ITEM, node, "items", item=manager, asname=target)
        self.add(tree.body, node, "body")

    copy_asyncwith = copy_with

    def copy_excepthandler(self, tree: ast.ExceptHandler, node: Node) -> None:
        if tree.name:
            after = self.text.index("as", node.kids[0].end) + len("as")
            self.word(tree.name, node, "name", self.text.index(tree.name, after))
        self.add(tree.body, node, "body")

    def copy_functiondef(self, tree: Any, node: Node) -> None:
        if getattr(tree, "type_params", None):
            raise Unfamiliar
        node.name, node.is_async = tree.name, type(tree) is ast.AsyncFunctionDef
        for each in tree.decorator_list:
            decorator = self.group(Kind.DECORATOR, node, "decorators", decorator=each)
            decorator.start = self.text.rindex("@", 0, decorator.start)
            node.start = node.kids[0].start
        if type(tree) is ast.ClassDef:
            self.arguments(tree.bases, node, "bases")
            self.arguments(tree.keywords, node, "keywords")
            self.add(tree.body, node, "body")
        else:
            self.copy_lambda(tree, node)
        self.module.names[node.name].append(node)

    copy_asyncfunctiondef = copy_classdef = copy_functiondef

    def copy_lambda(self, tree: Any, node: Node) -> None:
        declared: ast.arguments = tree.args
        positional = [*declared.posonlyargs, *declared.args]
        defaults = [None] * (len(positional) - len(declared.defaults)) + declared.defaults
        for position, (param, default) in enumerate(zip(positional, defaults, strict=True)):
            is_only = position < len(declared.posonlyargs)
            self.parameter(param, default, node, "posonly_params" if is_only else "params")
        self.parameter(declared.vararg, None, node, "star_arg", "*")
        for param, value in zip(declared.kwonlyargs, declared.kw_defaults, strict=True):
            self.parameter(param, value, node, "kwonly_params")
        self.parameter(declared.kwarg, None, node, "star_kwarg", "**")
        self.add(getattr(tree, "returns", None), node, "returns")
        self.add(tree.body, node, "body")

    def parameter(self, tree: Any, default: Any, owner: Node, field: Field, star: str = "") -> None:
        if tree is None:
            return
        node = owner.grow(Kind.PARAM, field, *self.span(tree), tree.arg)
        self.add(tree.annotation, node, "annotation")
        self.add(default, node, "default")
        node.star, node.end = star, node.kids[-1].end if default else node.end
        self.module.names[node.name].append(node)

    def copy_match(self, tree: ast.Match, node: Node) -> None:
        for case in tree.cases:
            self.group(Kind.MATCH_CASE, node, "cases", **vars(case))

    def copy_matchas(self, tree: Any, node: Node) -> None:
        self.add(getattr(tree, "pattern", None), node, "pattern")
        if tree.name:
            self.word(tree.name, node, "name", self.text.rindex(tree.name, node.start, node.end))

    copy_matchstar = copy_matchas

    def copy_matchmapping(self, tree: ast.MatchMapping, node: Node) -> None:
        for pair in zip(tree.keys, tree.patterns, strict=True):
            self.add(list(pair), node, "elements")
        if tree.rest:
            self.word(tree.rest, node, "rest", self.text.rindex(tree.rest, node.start, node.end))

    def copy_matchclass(self, tree: ast.MatchClass, node: Node) -> None:
        for name, pattern in zip(tree.kwd_attrs, tree.kwd_patterns, strict=True):
            self.group(Kind.MATCH_KEYWORD_ELEMENT, node, "kwds", pattern=pattern).name = name


_COPIES: dict[type[ast.AST], tuple[Kind, list[tuple[str, Any]], Any]] = {
    each: (
        kind,
        [(word.partition(":")[0], word.rpartition(":")[2]) for word in row.split()],
        getattr(_Copier, f"copy_{each.__name__.lower()}", None),
    )
    for classes, (kind, row) in _ROWS.items()
    for each in classes
}
