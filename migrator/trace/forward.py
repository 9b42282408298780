"""The forward query: every place that a value, or a container that holds it, is used."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from migrator.trace import calls, classes, names
from migrator.trace.containers import MAX_PATH, insertions, stored_step
from migrator.trace.contexts import use_in_context
from migrator.trace.edges import consumer, follow, subscript_step
from migrator.trace.kinds import FUNCTIONS, Kind
from migrator.trace.library import library_name
from migrator.trace.scopes import frame_of, is_target, variable_in
from migrator.trace.syntax import Node
from migrator.trace.values import ELEMENT, KEY, Edge, OriginKind, Path, StepKind, Use, UseKind, Uses

if TYPE_CHECKING:
    from migrator.trace.tracer import Tracer

State = tuple[Node, Path]
_MAX_SHAPES = 6  # places within one expression; recursive code makes endless ones
_BINDERS = (Kind.PARAM, Kind.FUNCTION_DEF, Kind.CLASS_DEF, Kind.IMPORT_ALIAS)


class Walk:
    """One forward search.

    With `copies`, a copy of the value counts as the value. With `stop`, the search ends at each
    bare occurrence for which that gives true.
    """

    def __init__(
        self, tracer: Tracer, *, copies: bool = False, stop: Callable[[Node], bool] | None = None
    ) -> None:
        self.tracer = tracer
        self.copies = copies
        self.stop = stop
        self.found: dict[Use, None] = {}
        self.came_from: dict[State, State | None] = {}
        self.visits: Counter[Node] = Counter()
        self.pending: deque[State] = deque()
        self.current: State | None = None
        self.follows_code = False

    def run(self, start: Node, path: Path = ()) -> Uses:
        self.follows_code = start.kind in FUNCTIONS
        self.reach(start, path)
        while self.pending:
            self.tracer.spend()
            self.current = node, path = self.pending.popleft()
            if node.kind in _BINDERS:
                self.bind(node, path)
            elif self.stop and not path and self.stop(node):
                self.report(UseKind.STOPPED, node, path)
            else:
                self.carry(node, path)
        return tuple(self.found)

    def reach(self, node: Node, path: Path) -> None:
        if (node, path) in self.came_from:
            return
        self.visits[node] += 1
        if len(path) > MAX_PATH or (path and self.visits[node] > _MAX_SHAPES):
            self.report(UseKind.ESCAPED, node, path[:1])
        else:
            self.came_from[node, path] = self.current
            self.pending.append((node, path))

    def report(self, how: UseKind, node: Node, path: Path, note: str = "") -> None:
        if Use(how, node, path, note) in self.found:
            return
        trail: list[Node] = []
        state = self.current if how in _TRACED else None
        while state:
            trail.append(state[0])
            state = self.came_from[state]
        self.found[Use(how, node, path, note, tuple(reversed(trail)))] = None

    def spread(self, readers: Iterable[Node | Use], path: Path) -> None:
        for reader in readers:
            if isinstance(reader, Use):
                self.report(reader.how, reader.node, path, reader.note)
            else:
                self.reach(reader, path)

    def carry(self, node: Node, path: Path) -> None:
        """Go on from an expression to whatever takes its value."""
        parent = node.parent
        if parent.kind is Kind.NAMED_EXPR:
            self.store(parent["target"], path)
        if self.along_edges(node, path):
            return
        match parent.kind:
            case Kind.ASSIGN | Kind.ANN_ASSIGN if node.field == "value":
                for target in parent.all("targets") or parent.all("target"):
                    self.store(target, path)
            case Kind.FOR | Kind.COMP_FOR:
                self.unpack(node, path, [parent["target"]])
            case Kind.WITH_ITEM:
                for target in parent.all("asname"):
                    self.store(target, path[len(names.entered(self.tracer, node)) :])
            case Kind.SUBSCRIPT if is_target(parent):
                self.insert(parent["value"], (KEY, *path))
            case Kind.SUBSCRIPT if node.field == "slice" and subscript_step(parent):
                self.report(UseKind.LOOKED_UP, node, path)
            case Kind.PARAM if node.field == "default":
                self.reach(parent, path)
            case Kind.RETURN | Kind.LAMBDA:
                self.leave(frame_of(node), path)
            case Kind.YIELD:
                self.leave(frame_of(node), (ELEMENT, *path))
            case Kind.FROM if path and parent.parent.kind is Kind.YIELD:
                self.leave(frame_of(node), path)
            case Kind.ARG if parent.parent.kind is Kind.CALL:
                self.pass_on(parent, path)
            case _ if node.kind is Kind.AUG_ASSIGN:
                self.store(node["target"], path)
            case _:
                self.observe(node, path)

    def observe(self, node: Node, path: Path) -> None:
        if how := use_in_context(self.tracer, node):
            self.report(how, node, path)

    def along_edges(self, node: Node, path: Path) -> bool:
        taker = consumer(node)
        if taker.kind is Kind.SUBSCRIPT and node.field == "value":
            is_slice = subscript_step(taker) is None
            if is_slice or not path or is_target(taker):
                self.report(UseKind.SLICED if is_slice else UseKind.SUBSCRIPTED, node, path)
            if is_target(taker) and not taker.is_in(Kind.AUG_ASSIGN, "target"):
                return True
        own = self.tracer.edges_from(taker, node)
        if own and taker.kind is Kind.BOOLEAN_OPERATION and node.field == "left":
            self.report(UseKind.TESTED, node, path)
        if own and taker.kind is Kind.CALL and library_name(self.tracer, taker) == "typing.cast":
            self.report(UseKind.ANNOTATED, taker["args"]["value"], path)
        if own and taker.kind is Kind.DICT_COMP and own[0].taken and len(path) == 1:
            self.report(UseKind.NONE_TESTED, taker, path)  # each entry is
        is_method = node.parent.kind is Kind.ATTRIBUTE and taker.kind is not Kind.DICT_COMP
        crossed = [self.cross(edge, taker, path) for edge in own]
        if own and not any(crossed) and not is_method and taker.kind is not Kind.SUBSCRIPT:
            self.read_through(own[0], taker, path)
        if own and is_method and any(edge.taken for edge in own):
            self.report(UseKind.ATTRIBUTE, node, path)
        stores_too = taker.kind is Kind.AUG_ASSIGN and node.field == "value"
        if stores_too:
            self.insert(taker["target"], path)
        return bool(own) and not (node.parent.kind is Kind.ARG and any(insertions(taker)))

    def cross(self, edge: Edge, taker: Node, path: Path) -> bool:
        moved = follow(edge, path)
        if moved is not None:
            self.reach(taker, moved)
        return moved is not None

    def read_through(self, edge: Edge, taker: Node, path: Path) -> None:
        """The edge looks inside the value, or at the keys around it."""
        if path and edge.taken[0].via is StepKind.COPY:
            return
        is_copy = edge.taken == edge.given and not path
        if is_copy and self.copies:
            self.reach(taker, path)
        if not path or path[0].via is StepKind.ENTRY:
            self.report(UseKind.COPIED if is_copy else UseKind.ITERATED, edge.source, path)

    def unpack(self, node: Node, path: Path, targets: list[Node]) -> None:
        if not path or path[0].via is StepKind.ENTRY:
            self.report(UseKind.ITERATED, node, path)
            return
        for target in targets:
            if target.kind is Kind.STARRED_ELEMENT:
                self.store(target["value"], (ELEMENT, *path[1:]))
            elif (
                target.field != "elements"
                or path[0].key in (None, names.unpacking_step(target).key)
                or names.unpacking_step(target).key is None
            ):
                self.store(target, path[1:])

    def store(self, target: Node, path: Path) -> None:
        if target.is_in(Kind.ANN_ASSIGN, "target"):
            self.report(UseKind.ANNOTATED, target.parent["annotation"], path)
        match target.kind:
            case Kind.NAME:
                self.bind(target, path)
            case Kind.TUPLE | Kind.LIST:
                self.unpack(target, path, target.kids)
            case Kind.SUBSCRIPT if subscript_step(target) is None:
                self.insert(target["value"], path)
            case Kind.SUBSCRIPT:
                self.insert(target["value"], (stored_step(target), *path))
            case _:
                self.store_attribute(target, path)

    def bind(self, binding: Node, path: Path) -> None:
        if binding.kind is Kind.PARAM and binding.get("annotation"):
            self.report(UseKind.ANNOTATED, binding["annotation"], path)
        self.spread(names.readers(self.tracer, binding), path)
        self.spread(classes.member_readers(self.tracer, binding), path)

    def store_attribute(self, target: Node, path: Path) -> None:
        tracer = self.tracer
        for owner in tracer.origins(target["value"]):
            file = tracer.index.file_of(owner.name) if owner.kind is OriginKind.MODULE else None
            module = tracer.index.module(file) if file else None
            if owner.kind in classes.OBJECTS:
                self.spread(classes.attribute_readers(tracer, owner, target.name), path)
                self.spread(classes.whole_object_readers(tracer, owner, target.name), path)
            elif module and (found := variable_in(module.root, target.name)):
                self.spread([*found.reads, *names.global_readers(tracer, found, target)], path)
            elif owner.node.name != "None":
                self.report(
                    UseKind.ESCAPED, target, path, "it is stored on an object from elsewhere"
                )

    def insert(self, container: Node, path: Path) -> None:
        """Go on from everything that the container may be."""
        for origin in self.tracer.origins(container):
            if origin.kind is OriginKind.BUILT and not origin.path:
                if origin.node.kind is not Kind.NAME:
                    self.reach(origin.node, path)
            else:
                self.report(
                    UseKind.ESCAPED, container, path, "it is put in a container from elsewhere"
                )

    def leave(self, function: Node, path: Path) -> None:
        if function.kind not in FUNCTIONS:
            return
        if function.get("returns"):
            self.report(UseKind.ANNOTATED, function["returns"], path)
        if classes.is_property(function):
            self.spread(classes.member_readers(self.tracer, function), path)
            return
        for caller in calls.callers(self.tracer, function):
            if isinstance(caller, Use):
                self.spread([caller], path)
            else:
                self.reach(caller.call, (ELEMENT, *path) if caller.mapped else path)

    def pass_on(self, argument: Node, path: Path) -> None:
        tracer, call, value = self.tracer, argument.parent, argument["value"]
        name = library_name(tracer, call)
        if value is calls.callee_and_arguments(tracer, call)[0]:
            if name == "functools.partial":
                self.reach(call, path)
            else:
                self.report(UseKind.CALLED, value, path)
            return
        inserted = [edge for edge in insertions(call) if edge.source is value and name]
        for edge in inserted:
            if (moved := follow(edge, path)) is not None:
                self.insert(call["func"]["value"], moved)
            elif not path:
                self.report(UseKind.COPIED, value, path)
                if self.copies:
                    self.insert(call["func"]["value"], path)
        if not inserted:
            self.enter(call, value, path)

    def enter(self, call: Node, value: Node, path: Path) -> None:
        for invocation in calls.invocations(self.tracer, call):
            callee = invocation.callee
            if callee.kind is OriginKind.UNREADABLE:
                self.report(UseKind.UNREADABLE, value, path, callee.name)
            elif callee.kind not in (OriginKind.FUNCTION, OriginKind.METHOD):
                self.observe(value, path)
                # A field may be dumped, so it still escapes. All instances share its readers, so
                # a function there would be given the arguments of every other.
                if callee.node.kind is Kind.CLASS_DEF and not self.follows_code:
                    self.spread(classes.field_readers(self.tracer, callee.node, value.parent), path)
            else:
                for param, edge in calls.bind(invocation):
                    if edge.source is value and not self.cross(edge, param, path) and not path:
                        self.read_through(edge, param, path)


_TRACED = (
    UseKind.PASSED,
    UseKind.ESCAPED,
    UseKind.RETURNED,
    UseKind.UNSEEN,
    UseKind.SHOWN,
    UseKind.ATTRIBUTE,
)
