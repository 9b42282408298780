"""The expressions whose nodes differ between `ast` and LibCST."""

import ast
from typing import Any

from migrator.source.reading import python_tree
from migrator.syntax.from_ast.cursor import COMMA, OPERATORS, Cursor, Unfamiliar
from migrator.syntax.from_ast.strings import Piece, pieces_of
from migrator.syntax.tree import Field, Kind, Node


class Expressions(Cursor):
    def copy_name(self, tree: Any, node: Node) -> Node:
        self.close(node, self.end_of(tree))
        node.name = self.text[node.start : node.end]
        self.module.names[node.name].append(node)
        return node

    def copy_constant(self, tree: ast.Constant, node: Node) -> Node:
        value = tree.value
        if isinstance(value, str | bytes):
            return self.copy_joinedstr(tree, node)
        if value is None or isinstance(value, bool):
            return self.copy_name(tree, node)
        numbers = {int: Kind.INTEGER, float: Kind.FLOAT, complex: Kind.IMAGINARY}
        node.kind = numbers.get(type(value), Kind.ELLIPSIS)
        return self.close(node, self.end_of(tree))

    def copy_joinedstr(self, tree: Any, node: Node) -> Node:
        return self.piece(pieces_of(self.text, node.start, self.end_of(tree)), node)

    def piece(self, piece: Piece, node: Node) -> Node:
        node.kind = piece.kind
        if piece.code:
            start, end = piece.code
            source = f"({self.text[start:end]},)"
            tree: Any = python_tree(source)
            if tree is None or len(tree.body[0].value.elts) != 1:
                raise Unfamiliar
            inner = Expressions(self.module, source, start - 1)
            inner.cursor = start
            inner.add(tree.body[0].value.elts[0], node, "expression")
        for field, part in piece.parts:
            self.piece(part, self.open(part.kind, node, field, part.start))
        if piece.kind in (Kind.SIMPLE_STRING, Kind.FORMATTED_STRING):
            self.module.strings.append(node)
        return self.close(node, piece.end)

    def copy_attribute(self, tree: ast.Attribute, node: Node) -> Node:
        node.kind, node.name = Kind.ATTRIBUTE, tree.attr
        self.add(tree.value, node, "value")
        self.module.attributes[tree.attr].append(node)
        return self.close(node, self.end_of(tree))

    def copy_call(self, tree: ast.Call, node: Node) -> Node:
        node.kind = Kind.CALL
        self.add(tree.func, node, "func")
        self.seek("(")
        given: list[Any] = [*tree.args, *tree.keywords]
        if tree.args and tree.keywords:
            given.sort(key=self.start_of)
        for each in given:
            self.argument(each, node, "args")
        return self.close(node, self.end_of(tree))

    def argument(self, tree: Any, parent: Node, field: Field) -> None:
        node = self.open(Kind.ARG, parent, field)
        if type(tree) is ast.keyword or type(tree) is ast.Starred:
            node.name = getattr(tree, "arg", None) or ""
            node.star = "*" if type(tree) is ast.Starred else "" if node.name else "**"
            self.cursor = node.start = self.start_of(tree)
            tree = tree.value
        self.add(tree, node, "value")
        self.close(node)

    def copy_subscript(self, tree: ast.Subscript, node: Node) -> Node:
        node.kind, index = Kind.SUBSCRIPT, tree.slice
        self.add(tree.value, node, "value")
        self.seek("[")
        is_bare = isinstance(index, ast.Tuple) and not self.own_parentheses(index)
        keys = index.elts if is_bare and isinstance(index, ast.Tuple) else [index]
        if any(type(key) is ast.Starred for key in keys):
            raise Unfamiliar
        self.each(keys, node, "slice")
        return self.close(node, self.end_of(tree))

    def copy_slice(self, tree: ast.Slice, node: Node) -> Node:
        node.kind = Kind.SLICE
        self.add(tree.lower, node, "lower")
        self.seek(":")
        self.add(tree.upper, node, "upper")
        self.add(tree.step, node, "step")
        return self.close(node)

    def copy_tuple(self, tree: Any, node: Node) -> Node:
        node.kind, node.start = Kind.TUPLE, -1
        self.each(tree.elts, node, "elements")
        if node.kids and (comma := COMMA.match(self.text, self.cursor)):
            self.cursor = comma.end()
        return self.close(node)

    def copy_dict(self, tree: ast.Dict, node: Node) -> Node:
        node.kind = Kind.DICT
        for key, value in zip(tree.keys, tree.values, strict=True):
            if key is None:
                element = self.open(Kind.STARRED_DICT_ELEMENT, node, "elements", self.seek("**"))
            else:
                element = self.open(Kind.DICT_ELEMENT, node, "elements")
                self.add(key, element, "key")
            self.add(value, element, "value")
            self.close(element)
        return self.close(node, self.end_of(tree))

    def clause(self, tree: ast.comprehension, parent: Node, field: Field) -> Node:
        start = self.seek("async" if tree.is_async else "for")
        node = self.open(Kind.COMP_FOR, parent, field, start)
        node.is_async = bool(tree.is_async)
        self.add(tree.target, node, "target")
        self.add(tree.iter, node, "iter")
        for test in tree.ifs:
            condition = self.open(Kind.COMP_IF, node, "ifs", self.seek("if"))
            self.add(test, condition, "test")
            self.close(condition)
        return node

    def clauses(self, tree: Any, node: Node, kind: Kind) -> Node:
        node.kind, nested = kind, [node]
        if kind is Kind.DICT_COMP:
            self.add(tree.key, node, "key")
            self.add(tree.value, node, "value")
        else:
            self.add(tree.elt, node, "elt")
        for clause in tree.generators:
            field: Field = "for_in" if nested[-1] is node else "inner_for_in"
            nested.append(self.clause(clause, nested[-1], field))
        for inner in nested[1:]:
            self.close(inner)
        return self.close(node, -1 if kind is Kind.GENERATOR_EXP else self.end_of(tree))

    def copy_listcomp(self, tree: Any, node: Node) -> Node:
        return self.clauses(tree, node, Kind.LIST_COMP)

    def copy_setcomp(self, tree: Any, node: Node) -> Node:
        return self.clauses(tree, node, Kind.SET_COMP)

    def copy_dictcomp(self, tree: Any, node: Node) -> Node:
        return self.clauses(tree, node, Kind.DICT_COMP)

    def copy_generatorexp(self, tree: Any, node: Node) -> Node:
        node.start = -1
        return self.clauses(tree, node, Kind.GENERATOR_EXP)

    def copy_boolop(self, tree: ast.BoolOp, node: Node) -> Node:
        """`ast` lists the operands, where LibCST nests them to the left."""
        nested = [node]
        for _ in tree.values[2:]:
            nested.append(self.open(Kind.BOOLEAN_OPERATION, nested[-1], "left", node.start))
        self.add(tree.values[0], nested[-1], "left")
        for operation, value in zip(reversed(nested), tree.values[1:], strict=True):
            operation.kind = Kind.BOOLEAN_OPERATION
            operation.operator = OPERATORS[ast.BoolOp, type(tree.op)]
            self.add(value, operation, "right")
            self.close(operation)
        return node

    def copy_compare(self, tree: ast.Compare, node: Node) -> Node:
        node.kind, node.operator = Kind.COMPARISON, OPERATORS[ast.Compare, type(tree.ops[0])]
        return self.plain(tree, node, (("left", "left"), ("comparators", "comparisons")))

    def source_of(self, tree: Any, parent: Node, field: Field) -> None:
        """The `from ...` of a `yield` or a `raise`."""
        if tree is not None:
            node = self.open(Kind.FROM, parent, field, self.seek("from"))
            self.add(tree, node, "item")
            self.close(node)

    def copy_yieldfrom(self, tree: ast.YieldFrom, node: Node) -> Node:
        node.kind = Kind.YIELD
        self.source_of(tree.value, node, "value")
        return self.close(node)

    def copy_lambda(self, tree: ast.Lambda, node: Node) -> Node:
        node.kind = Kind.LAMBDA
        self.parameters(tree.args, node)
        self.add(tree.body, node, "body")
        return self.close(node)

    def parameters(self, tree: ast.arguments, function: Node) -> None:
        positional = [*tree.posonlyargs, *tree.args]
        defaults = [None] * (len(positional) - len(tree.defaults)) + tree.defaults
        for position, (param, default) in enumerate(zip(positional, defaults, strict=True)):
            is_only = position < len(tree.posonlyargs)
            self.parameter(param, default, function, "posonly_params" if is_only else "params")
        self.parameter(tree.vararg, None, function, "star_arg", "*")
        for param, value in zip(tree.kwonlyargs, tree.kw_defaults, strict=True):
            self.parameter(param, value, function, "kwonly_params")
        self.parameter(tree.kwarg, None, function, "star_kwarg", "**")

    def parameter(self, tree: Any, default: Any, owner: Node, field: Field, star: str = "") -> None:
        if tree is None:
            return
        node = self.open(Kind.PARAM, owner, field, self.start_of(tree))
        node.name, node.star, self.cursor = tree.arg, star, node.start + len(tree.arg)
        self.add(tree.annotation, node, "annotation")
        self.add(default, node, "default")
        self.module.names[node.name].append(self.close(node))
