"""One parsed file, as light nodes with a parent and an exact place. The names follow LibCST's."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from enum import IntEnum, auto
from functools import cache
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Literal

from migrator.model import Place
from migrator.source.reading import Source, python_tree

if TYPE_CHECKING:
    import libcst

# The root's field is empty.
Field = Literal[
    "", "annotation", "args", "asname", "bases", "body", "bound", "cases", "cause", "cls",
    "comparisons", "decorator", "decorators", "default", "elements", "elt", "exc", "expression",
    "finalbody", "for_in", "format_spec", "func", "guard", "handlers", "ifs", "implicit",
    "inner_for_in", "item", "items", "iter", "key", "keywords", "kwds", "kwonly_params", "left",
    "lower", "module", "msg", "name", "names", "orelse", "param", "params", "parts", "pattern",
    "patterns", "posonly_params", "rest", "returns", "right", "slice", "star_arg", "star_kwarg",
    "step", "subject", "target", "targets", "test", "type", "type_parameters", "upper", "value",
]  # fmt: skip

_FACTS = attrgetter(
    *("kind", "field", "name", "operator", "star", "is_async"),
    *("start", "end", "outer_start", "outer_end"),
)
_DOTS = re.compile(r"(?<=\Afrom)[ .]+")


class Kind(IntEnum):
    MODULE = auto()
    ATTRIBUTE = auto()
    CALL = auto()
    ARG = auto()
    SUBSCRIPT = auto()
    SLICE = auto()
    LIST = auto()
    SET = auto()
    TUPLE = auto()
    DICT = auto()
    DICT_ELEMENT = auto()
    STARRED_ELEMENT = auto()
    STARRED_DICT_ELEMENT = auto()
    LIST_COMP = auto()
    SET_COMP = auto()
    DICT_COMP = auto()
    GENERATOR_EXP = auto()
    COMP_FOR = auto()
    COMP_IF = auto()
    BINARY_OPERATION = auto()
    BOOLEAN_OPERATION = auto()
    UNARY_OPERATION = auto()
    COMPARISON = auto()
    IF_EXP = auto()
    NAMED_EXPR = auto()
    AWAIT = auto()
    YIELD = auto()
    FROM = auto()
    LAMBDA = auto()
    PARAM = auto()
    CONCATENATED_STRING = auto()
    FORMATTED_STRING = auto()
    FORMATTED_STRING_EXPRESSION = auto()
    TEMPLATED_STRING = auto()
    TEMPLATED_STRING_EXPRESSION = auto()
    EXPR = auto()
    ASSIGN = auto()
    ANN_ASSIGN = auto()
    AUG_ASSIGN = auto()
    RETURN = auto()
    RAISE = auto()
    ASSERT = auto()
    DEL = auto()
    GLOBAL = auto()
    NONLOCAL = auto()
    IMPORT = auto()
    IMPORT_FROM = auto()
    IMPORT_ALIAS = auto()
    TYPE_ALIAS = auto()
    TYPE_PARAMETERS = auto()
    TYPE_PARAM = auto()
    TYPE_VAR = auto()
    IF = auto()
    ELSE = auto()
    FOR = auto()
    WHILE = auto()
    WITH = auto()
    WITH_ITEM = auto()
    TRY = auto()
    TRY_STAR = auto()
    EXCEPT_HANDLER = auto()
    EXCEPT_STAR_HANDLER = auto()
    FINALLY = auto()
    DECORATOR = auto()
    FUNCTION_DEF = auto()
    CLASS_DEF = auto()
    MATCH = auto()
    MATCH_CASE = auto()
    MATCH_AS = auto()
    MATCH_STAR = auto()
    MATCH_LIST = auto()
    MATCH_TUPLE = auto()
    MATCH_OR = auto()
    MATCH_MAPPING = auto()
    MATCH_MAPPING_ELEMENT = auto()
    MATCH_CLASS = auto()
    MATCH_KEYWORD_ELEMENT = auto()
    NAME = auto()
    SIMPLE_STRING = auto()
    INTEGER = auto()
    FLOAT = auto()
    IMAGINARY = auto()
    FORMATTED_STRING_TEXT = auto()
    TEMPLATED_STRING_TEXT = auto()
    ELLIPSIS = auto()
    PASS = auto()
    BREAK = auto()
    CONTINUE = auto()
    IMPORT_STAR = auto()


class Op(IntEnum):
    ADD = auto()
    BIT_AND = auto()
    BIT_OR = auto()
    BIT_XOR = auto()
    DIVIDE = auto()
    FLOOR_DIVIDE = auto()
    LEFT_SHIFT = auto()
    MATRIX_MULTIPLY = auto()
    MODULO = auto()
    MULTIPLY = auto()
    POWER = auto()
    RIGHT_SHIFT = auto()
    SUBTRACT = auto()
    AND = auto()
    OR = auto()
    BIT_INVERT = auto()
    MINUS = auto()
    NOT = auto()
    PLUS = auto()
    EQUAL = auto()
    GREATER_THAN = auto()
    GREATER_THAN_EQUAL = auto()
    IN = auto()
    IS = auto()
    IS_NOT = auto()
    LESS_THAN = auto()
    LESS_THAN_EQUAL = auto()
    NOT_EQUAL = auto()
    NOT_IN = auto()
    ADD_ASSIGN = auto()
    BIT_AND_ASSIGN = auto()
    BIT_OR_ASSIGN = auto()
    BIT_XOR_ASSIGN = auto()
    DIVIDE_ASSIGN = auto()
    FLOOR_DIVIDE_ASSIGN = auto()
    LEFT_SHIFT_ASSIGN = auto()
    MATRIX_MULTIPLY_ASSIGN = auto()
    MODULO_ASSIGN = auto()
    MULTIPLY_ASSIGN = auto()
    POWER_ASSIGN = auto()
    RIGHT_SHIFT_ASSIGN = auto()
    SUBTRACT_ASSIGN = auto()


FUNCTIONS = (Kind.FUNCTION_DEF, Kind.LAMBDA)
COMPREHENSIONS = (Kind.LIST_COMP, Kind.SET_COMP, Kind.DICT_COMP, Kind.GENERATOR_EXP)
COMPOUND_STATEMENTS = frozenset([
    Kind.IF, Kind.FOR, Kind.WHILE, Kind.WITH, Kind.TRY, Kind.TRY_STAR, Kind.FUNCTION_DEF,
    Kind.CLASS_DEF, Kind.MATCH,
])  # fmt: skip
STATEMENTS = COMPOUND_STATEMENTS | frozenset([
    Kind.EXPR, Kind.ASSIGN, Kind.ANN_ASSIGN, Kind.AUG_ASSIGN, Kind.RETURN, Kind.RAISE, Kind.ASSERT,
    Kind.DEL, Kind.GLOBAL, Kind.NONLOCAL, Kind.IMPORT, Kind.IMPORT_FROM, Kind.TYPE_ALIAS, Kind.PASS,
    Kind.BREAK, Kind.CONTINUE,
])  # fmt: skip


class Node:
    """`start:end` leaves out the node's own parentheses, and `outer_start:outer_end` has them."""

    __slots__ = (
        "end", "field", "is_async", "kids", "kind", "module", "name", "operator", "outer_end",
        "outer_start", "parent", "star", "start",
    )  # fmt: skip
    kind: Kind
    operator: Op | None  # of an operation, or the first of a comparison
    star: str  # of an argument or a parameter
    is_async: bool  # of a function, a `for` or a `with`
    module: Module
    parent: Node  # the root is its own parent
    field: Field  # which field of the parent holds it
    kids: list[Node]
    name: str  # of a name, attribute, keyword, parameter or definition; else empty
    start: int
    end: int
    outer_start: int
    outer_end: int

    def __repr__(self) -> str:
        return f"<{self.kind.name} {self.module.path}:{self.place.line} {self.text[:40]!r}>"

    def __getitem__(self, field: Field) -> Node:
        for kid in self.kids:
            if kid.field == field:
                return kid
        raise KeyError(field)

    def get(self, field: Field) -> Node | None:
        for kid in self.kids:
            if kid.field == field:
                return kid
        return None

    def all(self, field: Field) -> list[Node]:
        return [kid for kid in self.kids if kid.field == field]

    @property
    def text(self) -> str:
        return self.module.text[self.start : self.end]

    @property
    def place(self) -> Place:
        return self.module.place(self.start)

    @property
    def order(self) -> tuple[str, int]:
        return self.module.path, self.start

    @property
    def statement(self) -> Node:
        node = self
        while node.parent is not node and node.kind not in STATEMENTS:
            node = node.parent
        return node

    @property
    def imported(self) -> str:
        """Of an import's alias: the dotted name before any `as`."""
        return self.module.imported[self][0]

    @property
    def is_renamed(self) -> bool:
        return self.module.imported[self][1]

    @property
    def level(self) -> int:
        """Of a `from` import: how many dots it starts with."""
        return len(match[0].replace(" ", "")) if (match := _DOTS.search(self.text)) else 0

    def is_in(self, kind: Kind, field: Field) -> bool:
        return self.field == field and self.parent.kind is kind

    def contains(self, other: Node) -> bool:
        same_file = self.module is other.module
        return same_file and self.start <= other.start and other.end <= self.end

    def ancestors(self) -> Iterator[Node]:
        node = self
        while node.parent is not node:
            node = node.parent
            yield node

    def enclosing(self, *kinds: Kind) -> Node | None:
        return next((node for node in self.ancestors() if node.kind in kinds), None)

    def walk(self, skip: tuple[Kind, ...] = ()) -> Iterator[Node]:
        """This node and all below it in source order, not entering the kinds to skip."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            if node is self or node.kind not in skip:
                pending.extend(reversed(node.kids))


def implicit_none(function: Node) -> Node:
    """The `None` that a function returns without spelling it."""
    found: Node | None = function.module.implicit.get(function)
    if found is None:
        found = function.module.implicit[function] = copy(function)
        found.kind, found.name, found.kids = Kind.NAME, "None", []
        found.parent, found.field = function, "implicit"
    return found


class Module:
    """One parsed file, with its nodes indexed by name."""

    def __init__(self, source: Source, trees: Sequence[libcst.Module] = ()) -> None:
        """With no trees, Python's own parser is tried first, being many times as fast."""
        self.source = source
        self.path = source.path
        self.text = source.text
        self.place = cache(source.place)  # the trails of findings share most of their steps
        self.implicit: dict[Node, Node] = {}
        self.variables: dict[str, Any] = {}  # this and the next are filled on demand by `scopes`
        self.scopes: dict[Node, Node] = {}
        self.twins: dict[Node, libcst.CSTNode] = {}  # this and the next only with `trees`
        self.lines: dict[libcst.CSTNode, libcst.SimpleStatementLine] = {}
        if trees or not self._copy_pythons_tree():
            from migrator.syntax.from_libcst import copy_trees

            self._start_index()
            self.root = copy_trees(trees or [source.take_tree()], self)
            if not trees:  # LibCST's tree is let go of, since it is three times the size
                self.twins, self.lines = {}, {}
        self.root.start, self.root.end = 0, len(self.text)
        for path in (path for statement in self.imports for path in statement.all("module")):
            for part in (part for part in path.walk() if part.kind is Kind.ATTRIBUTE):
                self.attributes[part.name].remove(part)  # it is no attribute of a value

    def _start_index(self) -> None:
        self.names: dict[str, list[Node]] = defaultdict(list)  # uses and bindings alike
        self.attributes: dict[str, list[Node]] = defaultdict(list)
        self.imports: list[Node] = []
        self.strings: list[Node] = []
        self.imported: dict[Node, tuple[str, bool]] = {}

    def _copy_pythons_tree(self) -> bool:
        from migrator.syntax.from_ast import Unfamiliar, copy_tree

        self._start_index()
        if (tree := python_tree(self.text)) is None:
            return False
        try:
            self.root = copy_tree(tree, self)
        except (Unfamiliar, ValueError):  # the second: a name that Python has normalised
            return False
        return True

    def outline(self) -> list[tuple[object, ...]]:
        nodes = (node for statement in self.root.kids for node in statement.walk())
        return list(map(_FACTS, nodes))

    def named(self, name: str) -> list[Node]:
        return self.names.get(name, [])

    def dotted(self, name: str) -> list[Node]:
        return self.attributes.get(name, [])
