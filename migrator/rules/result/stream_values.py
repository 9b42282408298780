"""Constant folding: the value of an expression over a Chat chunk, for one kind of chunk."""

from collections.abc import Callable
from dataclasses import dataclass, field

from migrator.api import results
from migrator.api.results import Change, ChunkKind, FromEvent, Shape
from migrator.rewrite.edits import Code, Copy, Edit, Replace, called, code, helper
from migrator.rules.result.finish_reason import Finish, compared_with
from migrator.rules.result.guards import COMPARE
from migrator.rules.shared.attempt import excerpt, stream_use
from migrator.syntax import literals
from migrator.syntax.literals import VARIES
from migrator.syntax.scopes import Variable, frame_of, is_target, variable
from migrator.syntax.tree import Kind, Node, Op

TEXT_METHODS: dict[tuple[str, int], Callable[..., object]] = {  # by name and count of arguments
    **{(name, 0): getattr(str, name) for name in ("strip", "lstrip", "rstrip", "lower", "upper")},
    ("startswith", 1): str.startswith,
    ("endswith", 1): str.endswith,
    ("replace", 2): str.replace,
}
_OPERATIONS = (Kind.ATTRIBUTE, Kind.BINARY_OPERATION, Kind.AUG_ASSIGN, Kind.STARRED_ELEMENT)
_FINAL = (ChunkKind.FINISH, ChunkKind.USAGE)


@dataclass(frozen=True)
class Const:
    value: object
    name: str = field(default="", compare=False)  # a variable that holds it in the new code too


@dataclass(frozen=True)
class Expression:
    code: Code
    is_set: bool = False  # never `None`


Value = Shape | Const | Expression


def compare(operator: Op | None, left: object, right: object) -> Const | None:
    if operator in (Op.IN, Op.NOT_IN) and isinstance(left, str) and isinstance(right, str):
        return Const((left in right) == (operator is Op.IN))
    is_equality = operator in (Op.EQUAL, Op.NOT_EQUAL, Op.IS, Op.IS_NOT)
    are_numbers = isinstance(left, int) and isinstance(right, int)
    if operator in COMPARE and (is_equality or are_numbers):
        return Const(COMPARE[operator](left, right))
    return None


def raises_on_none(operand: Node) -> bool:
    parent = operand.parent
    is_searched = parent.operator in (Op.IN, Op.NOT_IN) and operand.field != "left"
    is_needed = parent.kind is Kind.ARG and parent.parent.kids[0].name in ("len", "write")
    is_opened = operand.field == "iter" or operand.is_in(Kind.SUBSCRIPT, "value")
    return parent.kind in _OPERATIONS or is_searched or is_needed or is_opened


_NOTHING = Const(None)


@dataclass
class ChunkEvaluator:
    """Folds expressions. An answer of `None` means that the chunk plays no part."""

    loop: Node
    kind: ChunkKind
    event: str
    calls: str  # the variable that holds a tool call's pieces
    finish: Finish
    known: dict[Variable, Value] = field(default_factory=dict)
    elided: set[Node] = field(default_factory=set)  # bindings that are not written out
    leaves: dict[Node, str] = field(default_factory=dict)
    needs_finish_helper: Node | None = None
    text: str = ""  # the variable that holds the text, where there is no event

    @property
    def text_value(self) -> Expression:
        return Expression(self.text or f"{self.event}.delta", is_set=True)

    def fold(self, node: Node) -> Value | None:
        match node.kind:
            case Kind.NAME:
                return self.name(node)
            case Kind.ATTRIBUTE if isinstance(owner := self.fold(node["value"]), Shape):
                return self.step(node, owner, node.name)
            case Kind.SUBSCRIPT if self.fold(node["value"]) is Shape.CHUNK_CHOICES:
                if self.kind is ChunkKind.USAGE or literals.constant(node["slice"]) not in (0, -1):
                    raise stream_use(node, f"{excerpt(node)} may not exist in a chunk.", "choices")
                return self.step(node, Shape.CHUNK_CHOICES, results.FIRST)
            case Kind.CALL if found := self.builtin(node) or self.text_method(node):
                return found
            case Kind.BOOLEAN_OPERATION:
                return self.boolean(node)
            case Kind.UNARY_OPERATION if node.operator is Op.NOT:
                outcome = self.truth(node["expression"])
                return self.rebuild(node) if outcome is None else Const(not outcome)
            case Kind.COMPARISON if found := self.comparison(node):
                return found
            case Kind.IF_EXP if (outcome := self.truth(node["test"])) is not None:
                return self.value(node["body" if outcome else "orelse"])
            case Kind.NAMED_EXPR:
                return self.walrus(node)
        return self.rebuild(node)

    def value(self, node: Node) -> Value:
        literal = literals.constant(node)
        return self.fold(node) or (Expression(node) if literal is VARIES else Const(literal))

    def name(self, node: Node) -> Value | None:
        if is_target(node) or node.name in ("None", "True", "False"):
            return None
        found = variable(node)
        if found in self.known:
            return self.known[found]
        if self.elided.intersection(found.bindings_at(node)):
            message = f"`{node.name}` may be left over from an earlier chunk."
            raise stream_use(node, message, "later")
        return None

    def step(self, node: Node, owner: Shape, name: str) -> Value:
        row = results.ROWS.get((owner, name))
        if is_target(node):
            raise stream_use(node, "The chunk is changed.", "forwarded")
        if (owner, name) in results.CHUNK_FIELDS:
            self.leaves[node] = name
            value = results.CHUNK_FIELDS[owner, name].get(self.kind)
            if not isinstance(value, FromEvent):
                return value if isinstance(value, Shape) else Const(value)
            spelled = value.template.replace("$event", self.event).replace("$calls", self.calls)
            return Expression(self.text or spelled, is_set=value.is_set)
        if row and row.gives and row.change is Change.VANISH:
            return row.gives
        if owner is Shape.CHUNK and name in results.FINAL_FIELDS and self.kind in _FINAL:
            return Expression(f"{self.event}.response.{name}")
        raise stream_use(node, f"A Responses event has no `{name}` for each chunk.", "field")

    def builtin(self, call: Node) -> Value | None:
        function, values = call.callee, literals.arguments(call)
        if call.method or function not in ("len", "getattr", "hasattr", "isinstance"):
            return None
        subject = self.fold(values[0]) if values else None
        name = literals.string(values[1]) if len(values) > 1 else None
        if function == "len" and subject is Shape.CHUNK_CHOICES:
            return Const(int(self.kind is not ChunkKind.USAGE))
        if function == "len" and isinstance(subject, Const) and isinstance(subject.value, str):
            return Const(len(subject.value))
        if function == "isinstance" and isinstance(subject, Const) and values[-1].name == "str":
            return Const(isinstance(subject.value, str))
        if not isinstance(subject, Shape) or not name:
            return None
        is_there = (subject, name) in results.CHUNK_FIELDS or (subject, name) in results.ROWS
        if function == "hasattr" and is_there:
            return Const(True)
        return self.step(call, subject, name)

    def text_method(self, call: Node) -> Const | None:
        """Such as `"".strip()`."""
        given = [literals.string(argument["value"]) for argument in call.all("args")]
        method = TEXT_METHODS.get((call.method, len(given)))
        if method is None or None in given or self.fold(call.receiver) != Const(""):
            return None
        return Const(method("", *given))

    def is_usage_test(self, test: Node) -> bool:
        """`chunk.usage`, alone or against `None`, in the chunk that has it."""
        is_against_none = test.operator is Op.IS_NOT and literals.is_none(test.kids[-1])
        subject = test["left"] if is_against_none else test
        return self.kind is ChunkKind.USAGE and self.leaves.get(subject) == "usage"

    def truth(self, node: Node) -> bool | None:
        return self.truth_of(self.fold(node))

    def truth_of(self, value: Value | None) -> bool | None:
        if isinstance(value, Shape):
            return value is not Shape.CHUNK_CHOICES or self.kind is not ChunkKind.USAGE
        if isinstance(value, Expression) and value.code == self.calls:
            return True
        return bool(value.value) if isinstance(value, Const) else None

    def boolean(self, node: Node) -> Value | None:
        left, right, is_and = node["left"], node["right"], node.operator is Op.AND
        first = self.fold(left)
        outcome = self.truth_of(first)
        if outcome is not None:
            return self.value(right) if outcome is is_and else first
        is_set = isinstance(first, Expression) and first.is_set
        if is_set and not is_and and literals.string(right) == "":
            return first
        second = self.truth(right)
        if second is is_and and literals.is_condition(node):
            return self.value(left)
        if second is (not is_and) and literals.is_condition(node) and literals.is_pure(left):
            return Const(second)
        return self.rebuild(node)

    def comparison(self, node: Node) -> Value | None:
        if len(node.kids) != 2 or not any(map(self.fold, node.kids)):
            return None
        left, right = map(self.value, node.kids)
        operator = node.operator
        for kid, value in zip(node.kids, (left, right), strict=True):
            if not (found := compared_with(kid)):
                continue
            if value is Shape.FINISH:
                test = self.finish.test(*found)
                if isinstance(test, bool):
                    return Const(test)
                return Expression(code(test, response=f"{self.event}.response"))
            if isinstance(value, Const) and operator in (Op.IN, Op.NOT_IN):
                listed = [literals.constant(option) for option in node.kids[1].kids]
                return Const((value.value in listed) != found[1])
        if isinstance(left, Const) and isinstance(right, Const):
            return compare(operator, left.value, right.value)
        is_set = isinstance(left, Shape) or (isinstance(left, Expression) and left.is_set)
        if is_set and right == _NOTHING and operator in COMPARE:
            return Const(operator in (Op.IS_NOT, Op.NOT_EQUAL))
        if left is Shape.CHUNK_CHOICES and literals.is_empty(node.kids[1], Kind.LIST):
            return Const((self.kind is ChunkKind.USAGE) == (operator is Op.EQUAL))
        return None

    def walrus(self, node: Node) -> Value | None:
        value = self.fold(node["value"])
        if value is not None and self.bind(node["target"], value):
            return value
        return self.rebuild(node)

    def bind(self, target: Node, value: Value | None) -> bool:
        """Remember a variable's value. True if the binding need not be written out."""
        found = variable(target)
        self.known.pop(found, None)
        if is_set_elsewhere(target):
            return False
        if isinstance(value, Expression) and value.code != self.calls:
            if value.is_set:
                self.known[found] = Expression(target.name, is_set=True)
            return False
        is_local = all(
            self.loop.contains(read)
            and found.bindings_at(read) == [target]
            and frame_of(read) is frame_of(target)
            for read in found.reads_of(target)
        )
        if value is not None and (is_local or isinstance(value, Const)):
            self.known[found] = value
        if value is not None and is_local:
            self.elided.add(target)
        return value is not None and is_local

    def rebuild(self, node: Node) -> Expression | None:
        """The node itself, with each part that involves the chunk replaced."""
        edits = tuple(edit for kid in node.kids for edit in self.edits(kid, self.fold(kid)))
        return Expression(Copy(node, edits)) if edits else None

    def edits(self, node: Node, value: Value | None) -> tuple[Edit, ...]:
        """Those that put a folded value in a node's place."""
        new = node if value is None else self.spell(value, node)
        if isinstance(new, Copy) and new.node is node:
            return new.edits
        return () if new is node else (Replace(node, new),)

    def spell(self, value: Value, at: Node) -> Code:
        if value is Shape.FINISH:
            self.needs_finish_helper = at
            return called(helper("finish_reason_of"), f"{self.event}.response")
        if isinstance(value, Shape):
            if not literals.is_condition(at):
                message = f"The {value.value} is forwarded, stored or printed."
                raise stream_use(at, message, "forwarded")
            value = Const(self.truth_of(value))
        if isinstance(value, Const):
            if value.value is None and raises_on_none(at):
                message = f"{excerpt(at)} is `None` in some chunks, and this line then raises."
                raise stream_use(at, message, "textless")
            text = value.name or repr(value.value)
            is_plain = text[0] == "'" and not {"'", '"'} & set(text[1:-1])
            return f'"{text[1:-1]}"' if is_plain else text
        return value.code


def is_set_elsewhere(target: Node) -> bool:
    """Through `global` or `nonlocal`, by a function that the loop may call."""
    return any(frame_of(binding) is not frame_of(target) for binding in variable(target).bindings)
