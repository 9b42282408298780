"""The statements whose nodes differ between `ast` and LibCST."""

import ast
from typing import Any

from migrator.syntax.from_ast.cursor import Unfamiliar
from migrator.syntax.from_ast.expressions import Expressions
from migrator.syntax.tree import Field, Kind, Node


class Statements(Expressions):
    def copy_raise(self, tree: ast.Raise, node: Node) -> Node:
        node.kind = Kind.RAISE
        self.add(tree.exc, node, "exc")
        self.source_of(tree.cause, node, "cause")
        return self.close(node, self.end_of(tree))

    def copy_delete(self, tree: ast.Delete, node: Node) -> Node:
        node.kind, end = Kind.DEL, self.end_of(tree)
        if len(tree.targets) == 1 and self.text[end - 1] != ",":
            self.add(tree.targets[0], node, "target")
        else:
            self.copy_tuple(ast.Tuple(tree.targets), self.open(Kind.TUPLE, node, "target"))
        return self.close(node, end)

    def copy_global(self, tree: Any, node: Node) -> Node:
        node.kind = Kind.GLOBAL if type(tree) is ast.Global else Kind.NONLOCAL
        self.cursor += len(node.kind.name)
        for name in tree.names:
            self.name(name, node, "names")
        return self.close(node)

    copy_nonlocal = copy_global

    def copy_import(self, tree: Any, node: Node) -> Node:
        node.kind = Kind.IMPORT if type(tree) is ast.Import else Kind.IMPORT_FROM
        if dotted := getattr(tree, "module", None):
            self.cursor += len("from")
            self.dotted(dotted.split("."), node, "module")
        for alias in tree.names:
            kind = Kind.IMPORT_STAR if alias.name == "*" else Kind.IMPORT_ALIAS
            name = self.close(
                self.open(kind, node, "names", self.start_of(alias)), self.end_of(alias)
            )
            if kind is Kind.IMPORT_ALIAS:
                name.name = alias.asname or alias.name.partition(".")[0]
                self.module.names[name.name].append(name)
                self.module.imported[name] = alias.name, bool(alias.asname)
        self.module.imports.append(node)
        return self.close(node, self.end_of(tree))

    copy_importfrom = copy_import

    def dotted(self, words: list[str], parent: Node, field: Field) -> None:
        if len(words) == 1:
            self.name(words[0], parent, field)
            return
        node = self.open(Kind.ATTRIBUTE, parent, field)
        self.dotted(words[:-1], node, "value")
        node.name = words[-1]
        self.seek(node.name)
        self.module.attributes[node.name].append(self.close(node))

    def block(self, body: list[Any], parent: Node, field: Field, kind: Kind, word: str) -> None:
        if body:
            node = self.open(kind, parent, field, self.seek(word))
            self.each(body, node, "body")
            self.close(node)

    def copy_if(self, tree: ast.If, node: Node) -> Node:
        node.kind = Kind.IF
        self.add(tree.test, node, "test")
        self.each(tree.body, node, "body")
        if tree.orelse and self.text.startswith("elif", self.start_of(tree.orelse[0])):
            if type(tree.orelse[0]) is not ast.If:
                raise Unfamiliar
            self.add(tree.orelse[0], node, "orelse")
        else:
            self.block(tree.orelse, node, "orelse", Kind.ELSE, "else")
        return self.close(node)

    def copy_for(self, tree: Any, node: Node) -> Node:
        node.kind = Kind.WHILE if type(tree) is ast.While else Kind.FOR
        node.is_async = type(tree) is ast.AsyncFor
        for field in ("target", "iter", "test"):
            self.add(getattr(tree, field, None), node, field)
        self.each(tree.body, node, "body")
        self.block(tree.orelse, node, "orelse", Kind.ELSE, "else")
        return self.close(node)

    copy_asyncfor = copy_while = copy_for

    def copy_with(self, tree: Any, node: Node) -> Node:
        node.kind, node.is_async = Kind.WITH, type(tree) is ast.AsyncWith
        first = tree.items[0].context_expr
        opened = self.count("(", self.cursor, self.start_of(first))
        is_alone = len(tree.items) == 1 and tree.items[0].optional_vars is None
        is_enclosed = opened > self.closers_after(first)
        if is_alone and opened and not is_enclosed:
            raise Unfamiliar  # the parentheses may be the statement's or the expression's
        if is_enclosed:
            self.seek("(")
        for each in tree.items:
            item = self.open(Kind.WITH_ITEM, node, "items")
            self.add(each.context_expr, item, "item")
            self.add(each.optional_vars, item, "asname")
            self.close(item)
        self.each(tree.body, node, "body")
        return self.close(node)

    copy_asyncwith = copy_with

    def copy_try(self, tree: ast.Try, node: Node) -> Node:
        node.kind = Kind.TRY
        self.each(tree.body, node, "body")
        for each in tree.handlers:
            handler = self.open(Kind.EXCEPT_HANDLER, node, "handlers", self.seek("except"))
            self.add(each.type, handler, "type")
            if each.name:
                self.seek("as")
                self.name(each.name, handler, "name")
            self.each(each.body, handler, "body")
            self.close(handler)
        self.block(tree.orelse, node, "orelse", Kind.ELSE, "else")
        self.block(tree.finalbody, node, "finalbody", Kind.FINALLY, "finally")
        return self.close(node)

    def copy_functiondef(self, tree: Any, node: Node) -> Node:
        if getattr(tree, "type_params", None):
            raise Unfamiliar
        is_class, keyword = type(tree) is ast.ClassDef, node.start
        node.kind, node.name = Kind.CLASS_DEF if is_class else Kind.FUNCTION_DEF, tree.name
        node.is_async = type(tree) is ast.AsyncFunctionDef
        for each in tree.decorator_list:
            decorator = self.open(Kind.DECORATOR, node, "decorators", self.seek("@"))
            self.add(each, decorator, "decorator")
            self.close(decorator)
        node.start, self.cursor = node.kids[0].start if node.kids else keyword, keyword
        if is_class:
            self.class_arguments(tree, node)
        else:
            self.seek("(")
            self.parameters(tree.args, node)
            self.seek(")")
            self.add(tree.returns, node, "returns")
        self.each(tree.body, node, "body")
        self.module.names[node.name].append(node)
        return self.close(node)

    copy_asyncfunctiondef = copy_classdef = copy_functiondef

    def class_arguments(self, tree: ast.ClassDef, node: Node) -> None:
        if any(type(base) is ast.Starred for base in tree.bases):
            raise Unfamiliar
        if tree.bases or tree.keywords:
            self.seek("(")
        for base in tree.bases:
            self.argument(base, node, "bases")
        for keyword in tree.keywords:
            self.argument(keyword, node, "keywords")
