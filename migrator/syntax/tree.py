"""One parsed file, as light nodes with a parent and an exact place. The names follow LibCST's."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from copy import copy
from enum import Enum, EnumType, IntEnum, auto
from functools import cache
from typing import Any, Literal, ParamSpec, TypeVar

from migrator.model import Place
from migrator.source.reading import Source, parse, python_tree

# In the order in which they stand in any node that has them. The root's field is empty.
Field = Literal[
    "", "decorators", "decorator", "type", "name", "type_parameters", "bases", "posonly_params",
    "params", "star_arg", "kwonly_params", "star_kwarg", "returns", "module", "names", "func",
    "args", "keywords", "subject", "cls", "patterns", "kwds", "elements", "rest", "elt", "key",
    "pattern", "guard", "targets", "target", "param", "annotation", "bound", "default", "iter",
    "left", "right", "comparisons", "comparator", "value", "slice", "lower", "upper", "step",
    "expression", "parts", "format_spec", "items", "item", "asname", "exc", "cause", "test", "msg",
    "ifs", "for_in", "inner_for_in", "cases", "body", "handlers", "orelse", "finalbody", "implicit",
]  # fmt: skip

P = ParamSpec("P")
T = TypeVar("T")
_NO_KIDS: list[Node] = []  # shared, since half of all nodes are leaves
_DOTS = re.compile(r"(?<=\Afrom)[ .]+")


def quick_members(members: type[T]) -> type[T]:
    """Python 3.11 gives enums a `__getattr__`, which makes each read four times as slow.

    What is left of the class can be read and iterated, but not called or indexed.
    """
    setattr(members, "__class__", type("Members", (type,), {"__iter__": EnumType.__iter__}))  # noqa: B010
    return members


@quick_members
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
    MATCH_KEYWORD_ELEMENT = auto()
    NAME = auto()
    SIMPLE_STRING = auto()
    INTEGER = auto()
    FLOAT = auto()
    IMAGINARY = auto()
    FORMATTED_STRING_TEXT = auto()
    ELLIPSIS = auto()
    PASS = auto()
    BREAK = auto()
    CONTINUE = auto()
    IMPORT_STAR = auto()
    OTHER = auto()  # a pattern, a type parameter or a t-string: only the names in it count


class Op(Enum):
    """The operators that rules ask about. The values are their names in `ast`."""

    ADD = "Add"
    SUBTRACT = "Sub"
    MULTIPLY = "Mult"
    MODULO = "Mod"
    BIT_OR = "BitOr"
    AND = "And"
    OR = "Or"
    NOT = "Not"
    MINUS = "USub"
    EQUAL = "Eq"
    NOT_EQUAL = "NotEq"
    GREATER_THAN = "Gt"
    GREATER_THAN_EQUAL = "GtE"
    LESS_THAN = "Lt"
    LESS_THAN_EQUAL = "LtE"
    IN = "In"
    NOT_IN = "NotIn"
    IS = "Is"
    IS_NOT = "IsNot"
    ADD_ASSIGN = "AddAssign"
    MULTIPLY_ASSIGN = "MultAssign"
    BIT_OR_ASSIGN = "BitOrAssign"
    OTHER = ""

    @classmethod
    def _missing_(cls, value: object) -> Op:
        return cls.OTHER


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
    """`start:end` leaves out the node's own parentheses."""

    __slots__ = (
        "end", "field", "is_async", "kids", "kind", "module", "name", "operator", "parent", "star",
        "start",
    )  # fmt: skip

    kind: Kind
    start: int
    end: int
    parent: Node  # the root is its own parent
    field: Field  # which field of the parent holds it
    name: str  # of a name, attribute, keyword, parameter or definition; else empty
    module: Module
    kids: list[Node]
    operator: Op | None  # of an operation, or the first of a comparison
    star: str  # of an argument or a parameter
    is_async: bool  # of a function, a `for` or a `with`

    def grow(self, kind: Kind, field: Field, start: int = 0, end: int = 0, name: str = "") -> Node:
        """A new last child. A call of `__init__` would take twice as long."""
        node = Node()
        node.kind, node.start, node.end = kind, start, end
        node.parent, node.field, node.name = self, field, name
        node.module, node.kids = self.module, _NO_KIDS
        node.operator, node.star, node.is_async = None, "", False
        if self.kids:
            self.kids.append(node)
        else:
            self.kids = [node]
        return node

    def fitted(self) -> Node:
        """With the span of its children."""
        self.start, self.end = self.kids[0].start, self.kids[-1].end
        return self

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
    def callee(self) -> str:
        """Of a call, the last name of what it calls; else empty."""
        return self.kids[0].name if self.kind is Kind.CALL else ""

    @property
    def method(self) -> str:
        """The same, but only for the call of an attribute."""
        return self.callee if self.kids and self.kids[0].kind is Kind.ATTRIBUTE else ""

    @property
    def receiver(self) -> Node:
        """Of a method's call."""
        return self["func"]["value"]

    @property
    def awaited(self) -> Node:
        return self.parent if self.parent.kind is Kind.AWAIT else self

    @property
    def is_assignment(self) -> bool:
        return self.kind in (Kind.ASSIGN, Kind.ANN_ASSIGN)

    @property
    def is_loop(self) -> bool:
        return self.kind in (Kind.FOR, Kind.WHILE)

    @property
    def parameters(self) -> list[Node]:
        return [kid for kid in self.kids if kid.kind is Kind.PARAM]

    @property
    def decorators(self) -> list[Node]:
        return [each["decorator"] for each in self.all("decorators")]

    @property
    def taker(self) -> Node | None:
        """The call that has this expression as an argument."""
        return self.parent.parent if self.parent.is_in(Kind.CALL, "args") else None

    @property
    def passed_to(self) -> str:
        """The last name of that call's callee."""
        return self.parent.parent.callee if self.taker else ""

    @property
    def targets(self) -> list[Node]:
        return self.all("targets") or self.all("target")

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

    @property
    def source(self) -> str:
        """Of a `from` import: the dotted name after those dots."""
        return "".join(kid.name for kid in self.all("module"))

    def is_in(self, kind: Kind, field: Field) -> bool:
        return self.field == field and self.parent.kind is kind

    def is_under(self, *fields: Field) -> bool:
        return any(node.field in fields for node in (self, *self.ancestors()))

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


class Module:
    """One parsed file, with its nodes indexed by name."""

    def __init__(self, source: Source) -> None:
        """Python's own parser is tried first, being many times as fast."""
        self.source = source
        self.path = source.path
        self.text = source.text
        self.place = cache(source.place)  # the trails of findings share most of their steps
        self.scopes: dict[Node, Node] = {}  # filled on demand by `scope_of`
        self.memo: dict[Hashable, Any] = {}
        if not self._copy_pythons_tree():
            self._copy_libcsts_tree()

    def _start_afresh(self) -> None:
        ground = Node()
        ground.module, ground.kids = self, []
        self.root = ground.grow(Kind.MODULE, "", 0, len(self.text))
        self.root.parent = self.root
        self.names: dict[str, list[Node]] = defaultdict(list)  # uses and bindings alike
        self.attributes: dict[str, list[Node]] = defaultdict(list)
        self.imports: list[Node] = []
        self.strings: list[Node] = []
        self.imported: dict[Node, tuple[str, bool]] = {}

    def _copy_pythons_tree(self) -> bool:
        from migrator.syntax.from_ast import copy_tree

        self._start_afresh()
        if (tree := python_tree(self.text)) is None:
            return False
        try:
            copy_tree(tree, self)
        except ValueError:  # unfamiliar syntax, or a name that Python has normalised
            return False
        return True

    def _copy_libcsts_tree(self) -> None:
        from migrator.syntax.twins import copy_tree

        self._start_afresh()
        copy_tree(parse(self.text), self)

    def dismantle(self) -> None:
        """Without its cycles a tree is freed at once, which is far quicker than a collection."""
        nodes = [self.root]
        for node in nodes:
            nodes += node.kids
            node.kids = _NO_KIDS
        vars(self).clear()

    def note_import(self, alias: Node, dotted: str, new_name: str | None) -> None:
        """An import binds one name. The words of its path are no variables."""
        alias.kind, alias.name = Kind.IMPORT_ALIAS, new_name or dotted.partition(".")[0]
        self.names[alias.name].append(alias)
        self.imported[alias] = dotted, bool(new_name)

    def named(self, name: str) -> list[Node]:
        return self.names.get(name, [])

    def dotted(self, name: str) -> list[Node]:
        return self.attributes.get(name, [])

    def spelled(self, *names: str) -> list[Node]:
        return [node for name in names for node in self.named(name) + self.dotted(name)]


def remembered(function: Callable[P, T]) -> Callable[P, T]:
    """A cache that goes when the tree does. The first argument is a module, or one of its nodes."""

    def ask(*args: P.args, **kwargs: P.kwargs) -> T:
        owner: Any = args[0]
        memo, key = getattr(owner, "module", owner).memo, (function, *args)
        if key not in memo:
            memo[key] = function(*args, **kwargs)
        answer: T = memo[key]
        return answer

    return ask


@remembered
def implicit_none(function: Node) -> Node:
    """The `None` that a function returns without spelling it."""
    found = copy(function)
    found.kind, found.name, found.kids = Kind.NAME, "None", []
    found.parent, found.field = function, "implicit"
    return found
