"""What each expression in a set of test files may be, given what is stored on their objects.

The tracer takes a mock for one opaque value. Here a mock has every attribute, answers with its
`return_value`, and can be put in place by a patch or handed over by a fixture.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from migrator.rules.doubles import files, makers
from migrator.rules.doubles.files import Files
from migrator.rules.doubles.patching import injecting, patch_at
from migrator.rules.doubles.things import (
    ALSO,
    EFFECT,
    ELEMENT,
    RETURN,
    Store,
    Thing,
    Things,
    finds,
    step_for,
    subscript_step,
)
from migrator.syntax.kinds import FUNCTIONS, Kind
from migrator.syntax.literals import VARIES, arguments, constant, method_name
from migrator.syntax.scopes import frame_of
from migrator.syntax.tree import Node
from migrator.trace.shared.access import Form, access_at
from migrator.trace.shared.names import assigned

SEQUENCES = (Kind.LIST, Kind.TUPLE, Kind.LIST_COMP, Kind.GENERATOR_EXP)
_COPIERS = ("list", "tuple", "iter", "dict", "copy", "deepcopy", "enter_context", "enterContext")
_PASSING = (Kind.IF_EXP, Kind.BOOLEAN_OPERATION, Kind.AWAIT, Kind.NAMED_EXPR)


def union(groups: Iterable[Iterable[Thing]]) -> Things:
    return frozenset(thing for group in groups for thing in group)


class Values:
    def __init__(self, sources: Files) -> None:
        self.files = sources
        self.stores: dict[Thing, dict[Store, None]] = defaultdict(dict)
        self.passed: dict[Node, dict[Node | Thing, None]] = defaultdict(dict)  # to each parameter
        self._known: dict[Node, Things] = {}
        self._returned: dict[Node, Things] = {}

    def forget(self) -> None:
        """To be called when more has been stored or passed."""
        self._known.clear()
        self._returned.clear()

    def of(self, node: Node) -> Things:
        if node not in self._known:
            self._known[node] = frozenset()  # a value that depends on itself adds nothing
            self._known[node] = self._evaluate(node)
        return self._known[node]

    def _evaluate(self, node: Node) -> Things:
        match node.kind:
            case Kind.NAME if constant(node) is VARIES:
                found = union(map(self.bound, self.files.bindings(node)))
                return found or frozenset([Thing(node.name)])
            case Kind.ATTRIBUTE:
                return self.at(self.of(node["value"]), node.name)
            case Kind.SUBSCRIPT if node["slice"].kind is Kind.SLICE:
                return self.of(node["value"])
            case Kind.SUBSCRIPT:
                return self.at(self.of(node["value"]), subscript_step(node))
            case Kind.CALL:
                return self._result(node)
            case kind if kind in _PASSING:
                return union(self.of(k) for k in node.kids if k.field not in ("test", "target"))
        return frozenset([Thing(node)])

    def bound(self, binding: Node) -> Things:
        if binding.kind is Kind.PARAM:
            return self._parameter(binding)
        if binding.kind is Kind.IMPORT_ALIAS:
            return frozenset([named(_imported_name(binding))])
        source = assigned(binding) if binding.kind is Kind.NAME else None
        if source is None:
            return frozenset([Thing(binding)])
        return self.at(self.of(source.source), *(step_for(step.key) for step in source.taken))

    def _parameter(self, param: Node) -> Things:
        function = param.parent
        if param.name in ("self", "cls") and function.parent.kind is Kind.CLASS_DEF:
            return frozenset([self.instance(function.parent)])
        if patch := injecting(param):
            return frozenset([Thing(patch)])
        given = [*self.passed.get(param, ()), *param.all("default")]
        found = union(self.of(each) if isinstance(each, Node) else [each] for each in given)
        if files.is_test_function(function) or files.is_fixture(function):
            found |= union(map(self.returned, self.files.fixtures_named(param.name, function)))
        return found or frozenset([Thing(param)])

    def instance(self, cls: Node) -> Thing:
        """One thing stands for a class, for its instances, and for those of its subclasses."""
        return Thing(self.files.lineage(cls)[-1])

    def at(self, things: Things, *steps: str) -> Things:
        for step in steps:
            things = union(self._field(thing, step) for thing in things)
        return things

    def _field(self, thing: Thing, step: str) -> Iterator[Thing]:
        if thing.node and thing.is_a(Kind.CLASS_DEF):
            thing = self.instance(thing.node)
        for store in self.stores.get(thing, ()):
            if finds(step, store.step):
                yield from self.of(store.value)
            elif store.step == ALSO and step not in ("update", "clear"):
                yield from (other.child(step) for other in self.of(store.value))
        node = thing.node
        if node and node.kind is Kind.MODULE:
            yield from union(map(self.bound, files.members_of(node, step)))
        elif node is None or (node.kind in (Kind.PARAM, Kind.CALL) and not self.is_namespace(node)):
            yield thing.child(step)

    def is_namespace(self, node: Node) -> bool:
        """Whether it makes an object that has its keywords as attributes, and no others."""
        if node.kind is not Kind.CALL:
            return False
        callees = (thing.node for thing in self.of(node["func"]) if thing.node)
        code = (f for c in callees for f in ([c] if c.kind in FUNCTIONS else self.initialisers(c)))
        return makers.maker(node) in makers.NAMESPACES or any(map(makers.only_keeps_keywords, code))

    def initialisers(self, cls: Node) -> list[Node]:
        lineage = self.files.lineage(cls) if cls.kind is Kind.CLASS_DEF else []
        return next(filter(None, (files.members_of(each, "__init__") for each in lineage)), [])

    def _result(self, call: Node) -> Things:
        function, given = call["func"], arguments(call)
        if patch := patch_at(call):
            return self.of(patch.given) if patch.given else frozenset([Thing(call)])
        if (access := access_at(call)) and access.form is not Form.HASATTR:
            step = step_for(access.name) if access.is_by_key else access.name
            return self.at(self.of(access.owner), step)
        if method_name(call) == "start" and not given:
            return self.of(function["value"])
        if function.name in _COPIERS and len(given) == 1:
            return self.of(given[0])
        if function.name == "next" and given:
            return self.at(self.of(given[0]), ELEMENT)
        if method_name(call) == "pop":
            return self.at(self.of(function["value"]), step_for(constant(given[0]) if given else 0))
        if self.is_namespace(call):
            return frozenset([Thing(call)])
        callees = frozenset(filter(self.is_understood, self.of(function)))
        answers = self.answers(callees)
        return answers if answers and callees == self.of(function) else answers | {Thing(call)}

    def is_understood(self, callee: Thing) -> bool:
        """Whether it is a mock, or code of the tests."""
        root = callee.root
        if callee.is_a(*FUNCTIONS, Kind.CLASS_DEF):
            return True
        is_patch = isinstance(root, Node) and root.kind is Kind.CALL and patch_at(root)
        return bool(is_patch) or makers.is_made_by(root, *makers.MOCKS)

    def answers(self, callees: Things) -> Things:
        """What these give, or raise, when they are called."""
        found: list[Iterable[Thing]] = []
        for callee in callees:
            if callee.node and callee.is_a(*FUNCTIONS):
                found.append(self.returned(callee.node))
            elif callee.node and callee.is_a(Kind.CLASS_DEF):
                found.append([self.instance(callee.node)])
            else:
                found.append(self._field(callee, RETURN))
                found += map(self.outcomes, self.stored(callee, EFFECT))
        return union(found)

    def outcomes(self, effect: Thing) -> Things:
        if effect.node and effect.is_a(*FUNCTIONS):
            return self.returned(effect.node)
        alone = frozenset([effect])
        return self.at(alone, ELEMENT) if effect.is_a(*SEQUENCES) else alone

    def stored(self, owner: Thing, step: str) -> Things:
        return union(self.of(s.value) for s in self.stores.get(owner, ()) if s.step == step)

    def returned(self, function: Node) -> Things:
        if function not in self._returned:
            self._returned[function] = frozenset()
            self._returned[function] = union(map(self.of, exits(function)))
        return self._returned[function]


def exits(function: Node) -> list[Node]:
    """What a function returns, or yields as a fixture or a context manager."""
    if function.kind is Kind.LAMBDA:
        return [function["body"]]
    is_entered = {"fixture", "contextmanager", "asynccontextmanager"}
    kinds = [Kind.RETURN]
    if is_entered.intersection(files.decorator_names(function)):
        kinds.append(Kind.YIELD)
    own = (node for node in function.walk() if node.kind in kinds and frame_of(node) is function)
    return [value for node in own for value in node.all("value")]


def named(dotted: str) -> Thing:
    root, *path = dotted.split(".")
    return Thing(root, tuple(path))


def _imported_name(alias: Node) -> str:
    if alias.parent.kind is Kind.IMPORT:
        return alias.imported if alias.is_renamed else alias.name
    return f"{files.source_of(alias.parent)}.{alias.imported}".strip(".")
