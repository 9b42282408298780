"""What a set of test files stores on its objects, and where each object is mentioned."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from migrator.rules.doubles import makers
from migrator.rules.doubles.files import Files
from migrator.rules.doubles.patching import Patch, patch_at
from migrator.rules.doubles.things import (
    ALSO,
    ARGS,
    CALL,
    EFFECT,
    ELEMENT,
    KWARGS,
    Store,
    Thing,
    Things,
    step_for,
    subscript_step,
)
from migrator.rules.doubles.values import Values, named
from migrator.syntax.kinds import FUNCTIONS, Kind
from migrator.syntax.literals import arguments, constant, method_name
from migrator.syntax.scopes import is_target
from migrator.syntax.tree import Node
from migrator.trace.shared.access import access_of

_MAX_ROUNDS = 8
_MENTIONS = (Kind.NAME, Kind.ATTRIBUTE, Kind.SUBSCRIPT, Kind.CALL, Kind.IF_EXP, Kind.AWAIT)
_CARRIERS = (
    Kind.ASSIGN, Kind.ANN_ASSIGN, Kind.NAMED_EXPR, Kind.WITH_ITEM, Kind.FOR, Kind.COMP_FOR,
    Kind.RETURN, Kind.YIELD, Kind.LAMBDA, Kind.LIST, Kind.TUPLE, Kind.LIST_COMP, Kind.GENERATOR_EXP,
    Kind.DICT_ELEMENT, Kind.IF_EXP, Kind.BOOLEAN_OPERATION, Kind.AWAIT, Kind.EXPR, Kind.DECORATOR,
    Kind.ATTRIBUTE, Kind.SUBSCRIPT, Kind.PARAM,
)  # fmt: skip


class Heap(Values):
    def __init__(self, sources: Files) -> None:
        super().__init__(sources)
        calls = [node for node in sources.nodes if node.kind is Kind.CALL]
        self.patches = list(filter(None, map(patch_at, calls)))
        self._taken: set[Node] = set()  # the arguments whose way on is known
        for _ in range(_MAX_ROUNDS):
            before = self._size()
            for node in sources.nodes:
                self._learn(node)
            self.forget()
            if self._size() == before:
                break

    def _size(self) -> int:
        return sum(map(len, self.stores.values())) + sum(map(len, self.passed.values()))

    def _store(self, owners: Iterable[Thing], site: Node, step: str, value: Node) -> None:
        self._taken.add(value)
        for owner in owners:
            self.stores[owner][Store(site, step, value)] = None

    def _learn(self, node: Node) -> None:
        parent, own = node.parent, [Thing(node)]
        match node.kind:
            case Kind.ASSIGN | Kind.ANN_ASSIGN if value := node.get("value"):
                for target in node.all("targets") or node.all("target"):
                    self._assign(target, value)
            case Kind.FUNCTION_DEF if parent.kind is Kind.CLASS_DEF:
                self._store([self.instance(parent)], node, node.name, node)
            case Kind.CLASS_DEF if parent.kind is Kind.CLASS_DEF:
                self._store([self.instance(parent)], node, node.name, node)
            case Kind.LIST | Kind.TUPLE if not is_target(node):
                for position, element in enumerate(node.kids):
                    step = step_for(position) if node.kind is Kind.TUPLE else ELEMENT
                    self._store(own, element, step, element)
            case Kind.LIST_COMP | Kind.GENERATOR_EXP:
                self._store(own, node, ELEMENT, node["elt"])
            case Kind.DICT_ELEMENT:
                self._store([Thing(parent)], node, step_for(constant(node["key"])), node["value"])
            case Kind.CALL:
                self._learn_call(node)

    def _assign(self, target: Node, value: Node) -> None:
        if target.kind is Kind.ATTRIBUTE:
            self._store(self.of(target["value"]), target, target.name, value)
        elif target.kind is Kind.SUBSCRIPT:
            self._store(self.of(target["value"]), target, subscript_step(target), value)
        elif target.kind is Kind.NAME and (cls := target.parent.parent).kind is Kind.CLASS_DEF:
            self._store([self.instance(cls)], target, target.name, value)
        elif target.kind is Kind.TUPLE and value.kind is Kind.TUPLE:
            for each, element in zip(target.kids, value.kids, strict=False):
                self._assign(each, element)

    def _learn_call(self, call: Node) -> None:
        patch, given = patch_at(call), arguments(call)
        if patch:
            self._taken.add(patch.target)
            self._store(self.patched_owners(patch), call, patch.name, patch.given or call)
        if patch or self.is_maker(call):
            for argument in call.all("args"):
                if argument.name:
                    self._store([Thing(call)], argument, argument.name, argument["value"])
        elif method_name(call) in ("append", "update") and len(given) == 1:
            step = ELEMENT if method_name(call) == "append" else ALSO
            self._store(self.of(call["func"]["value"]), call, step, given[0])
        else:
            for callee in filter(None, (thing.node for thing in self.of(call["func"]))):
                for function in [callee] if callee.kind in FUNCTIONS else self.initialisers(callee):
                    self._pass(call, function)

    def is_maker(self, call: Node) -> bool:
        known = (*makers.MOCKS, *makers.SDK_PARTS, makers.SDK_REPLY)
        return makers.is_made_by(call, *known) or self.is_namespace(call)

    def patched_owners(self, patch: Patch) -> Things:
        if patch.member:
            return self.of(patch.target)
        root, *path = patch.dotted.split(".")
        return self.at(frozenset([named(root)]), *path[:-1]) if path else frozenset()

    def _pass(self, call: Node, function: Node) -> None:
        params = own_parameters(function)
        positional = (param for param in params if param.field in ("posonly_params", "params"))
        pairs = list(zip(positional, arguments(call), strict=False))
        pairs += [
            (param, argument["value"])
            for argument in call.all("args")
            for param in params
            if argument.name == param.name and not param.star
        ]
        for param, value in pairs:
            self.passed[param][value] = None
            self._taken.add(value)

    def functions_behind(self, methods: Things) -> dict[Node, Thing]:
        """The functions that run when these are called, each with the thing that records it."""
        found = {}
        for method in methods:
            for thing in (method, *self.stored(method, EFFECT)):
                if thing.node and thing.is_a(*FUNCTIONS):
                    found[thing.node] = method
        return found

    def record_arguments(self, methods: Things) -> None:
        """What a fake function is given is the same thing as what a mock would record."""
        for function, method in self.functions_behind(methods).items():
            call = method.child(CALL)
            for param in own_parameters(function):
                given = call.child(ARGS if param.star == "*" else KWARGS)
                self.passed[param][given if param.star else given.child(step_for(param.name))] = (
                    None
                )
        if methods:
            self.forget()
            self.__dict__.pop("mentions", None)

    @cached_property
    def mentions(self) -> dict[Thing, list[Node]]:
        """The expressions that may give each thing."""
        found = defaultdict(list)
        for node in self.files.nodes:
            if node.kind in _MENTIONS and not is_target(node) and not _is_imported(node):
                for thing in self.of(node):
                    found[thing].append(node)
        return dict(found)

    def mentions_of(self, things: Iterable[Thing]) -> list[Node]:
        nodes = {node for thing in things for node in self.mentions.get(thing, ())}
        return sorted(nodes, key=lambda node: node.order)

    def is_carried(self, mention: Node) -> bool:
        """Whether all that happens to a value here is that it goes on to other mentions."""
        parent = mention.parent
        if parent.kind is Kind.ARG:
            is_copied = parent.parent.kind is Kind.CALL and self.of(mention) & self.of(
                parent.parent
            )
            return mention in self._taken or bool(is_copied or access_of(mention))
        is_key = mention.field in ("slice", "key", "test")
        return parent.kind in _CARRIERS and not is_key

    def roots_below(self, things: Things) -> set[Node | str]:
        """The makers of these things, and of all that is stored on them."""
        roots = {thing.root for thing in things}
        while True:
            held = (s for owner, own in self.stores.items() if owner.root in roots for s in own)
            fresh = {each.root for store in list(held) for each in self.of(store.value)} - roots
            if not fresh:
                return roots
            roots |= fresh

    def holders(self, things: Things) -> Iterator[tuple[Thing, Store]]:
        """Each object that one of these is stored on."""
        for owner, stores in list(self.stores.items()):
            yield from ((owner, store) for store in stores if self.of(store.value) & things)


def own_parameters(function: Node) -> list[Node]:
    """Without `self`, and without the `*` that only marks keywords."""
    params = [kid for kid in function.kids if kid.kind is Kind.PARAM and kid.name]
    return params[1:] if params and params[0].name in ("self", "cls", "_self") else params


def _is_imported(node: Node) -> bool:
    return node.statement.kind in (Kind.IMPORT, Kind.IMPORT_FROM, Kind.GLOBAL, Kind.NONLOCAL)
