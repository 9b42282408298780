"""The forward query: every place that a value, or a container that holds it, is used."""

from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass

from migrator.syntax.scopes import frame_of, is_target
from migrator.syntax.tree import FUNCTIONS, Kind, Node
from migrator.trace.forward import handover, storage
from migrator.trace.forward.contexts import use_in_context
from migrator.trace.library.rows import library_name
from migrator.trace.memo import query
from migrator.trace.origins import Origin
from migrator.trace.shared import injection
from migrator.trace.shared.edges import consumer, edges_from, follow, subscript_step
from migrator.trace.steps import ANY_CLASS, ELEMENT, KEY, MAX_PATH, Classes, Edge, Path, StepKind
from migrator.trace.tracer import Tracer
from migrator.trace.uses import Use, UseKind, Uses

State = tuple[Node, Path, Classes]
_MAX_SHAPES = 6  # places within one expression; recursive code makes endless ones
_BUSY = 60  # mentions of a container in one file
_BINDERS = (Kind.PARAM, Kind.FUNCTION_DEF, Kind.CLASS_DEF, Kind.IMPORT_ALIAS)
_TRACED = (
    UseKind.PASSED, UseKind.ESCAPED, UseKind.RETURNED, UseKind.UNSEEN, UseKind.SHOWN,
    UseKind.ATTRIBUTE, UseKind.DUMPED,
)  # fmt: skip


@dataclass(frozen=True)
class Search:
    uses: Uses = ()
    shared: tuple[tuple[Node, Path], ...] = ()  # the containers at which it stopped

    def __eq__(self, other: object) -> bool:
        """The order may differ between the rounds of a cycle."""
        found = {*self.uses, *self.shared}
        return isinstance(other, Search) and found == {*other.uses, *other.shared}


@dataclass(eq=False)
class Walk:
    """One forward search. `storage` takes it through assignments, and `handover` through calls.

    With `copies`, a copy of the value counts as the value. With `stop`, the search ends at each
    bare occurrence for which that gives true.
    """

    tracer: Tracer
    copies: bool = False
    stop: Callable[[Node], bool] | None = None
    enters_objects: bool = True

    def __post_init__(self) -> None:
        self.found: dict[Use, None] = {}
        self.seen: set[State] = set()
        self.shapes: dict[Node, set[Path]] = defaultdict(set)
        self.pending: deque[tuple[State, tuple[Node, ...]]] = deque()
        self.trail: tuple[Node, ...] = ()  # to the current node
        self.start: Node | None = None
        self.classes = ANY_CLASS  # of `self`, at the current node
        self.follows_function = False
        self.follows_class = False
        self.shared: dict[tuple[Node, Path], None] | None = None

    def run(self, start: Node, path: Path = ()) -> Uses:
        self.start = start
        self.follows_function = start.kind in FUNCTIONS
        self.follows_class = start.kind is Kind.CLASS_DEF
        self.reach(start, path)
        while self.pending:
            self.tracer.spend()
            (node, path, self.classes), self.trail = self.pending.popleft()
            if node.kind in _BINDERS:
                storage.bind(self, node, path)
            elif self.stop and not path and self.stop(node):
                self.report(UseKind.STOPPED, node, path)
            else:
                self.carry(node, path)
        return tuple(self.found)

    def join(self, container: Origin, path: Path, spelled: Node) -> None:
        """Go on from a container that the value is put into."""
        module, is_data = spelled.module, not (self.follows_function or self.follows_class)
        is_busy = len(module.named(spelled.name)) + len(module.dotted(spelled.name)) > _BUSY
        is_plain = is_data and not container.classes and len(path) < 3
        if self.shared is not None and is_busy and is_plain and container.node is not self.start:
            self.shared[container.node, path] = None
        else:
            self.reach(container.node, path, container.classes)

    def reach(self, node: Node, path: Path, classes: Classes = ANY_CLASS) -> None:
        if (node, path, classes) in self.seen or (node, path, ANY_CLASS) in self.seen:
            return
        shapes = self.shapes[node]
        if len(path) > MAX_PATH or (path and path not in shapes and len(shapes) >= _MAX_SHAPES):
            self.report(UseKind.ESCAPED, node, path[:1])
        else:
            shapes.add(path)
            self.seen.add((node, path, classes))
            self.pending.append(((node, path, classes), (*self.trail, node)))

    def report(self, how: UseKind, node: Node, path: Path, note: str = "") -> None:
        if (how, node, path, note) not in self.found:
            self.found[use := Use(how, node, path, note)] = None
            if how in _TRACED:
                use.trail = self.trail

    def carry(self, node: Node, path: Path) -> None:
        """Go on from an expression to whatever takes its value."""
        parent = node.parent
        if parent.kind is Kind.NAMED_EXPR:
            storage.store(self, parent["target"], path)
        is_carried = self.along_edges(node, path)
        if parent.kind is Kind.ARG and parent.parent.kind is Kind.CALL:
            handover.pass_on(self, parent, path, is_carried)
        elif not is_carried:
            self.into_statement(node, path)

    def into_statement(self, node: Node, path: Path) -> None:
        parent = node.parent
        match parent.kind:
            case Kind.ASSIGN | Kind.ANN_ASSIGN if node.field == "value":
                for target in parent.targets:
                    storage.store(self, target, path)
            case Kind.FOR | Kind.COMP_FOR:
                storage.unpack(self, node, path, [parent["target"]])
            case Kind.WITH_ITEM:
                for target in parent.all("asname"):
                    storage.enter_block(self, node, target, path)
            case Kind.SUBSCRIPT if is_target(parent):
                storage.insert(self, parent["value"], (KEY, *path))
            case Kind.SUBSCRIPT if injection.is_annotated(parent) and node.kind is Kind.CALL:
                self.reach(parent, (injection.DEPENDENCY, *path))
            case Kind.SUBSCRIPT if node.field == "slice" and subscript_step(parent):
                self.report(UseKind.LOOKED_UP, node, path)
            case Kind.PARAM if node.field == "default":
                self.reach(parent, path)
            case Kind.PARAM if path[:1] == (injection.DEPENDENCY,):
                self.reach(parent, path[1:])
            case Kind.RETURN | Kind.LAMBDA:
                handover.leave(self, frame_of(node), node, path)
            case Kind.YIELD:
                handover.leave(self, frame_of(node), node, (ELEMENT, *path))
            case Kind.FROM if path and parent.parent.kind is Kind.YIELD:
                handover.leave(self, frame_of(node), node, path)
            case Kind.ATTRIBUTE if parent.is_in(Kind.CALL, "func"):
                self.observe(node, path)
                handover.lend(self, parent.parent, node, path)
            case _ if node.kind is Kind.AUG_ASSIGN:
                storage.store(self, node["target"], path)
            case _:
                self.observe(node, path)

    def observe(self, node: Node, path: Path) -> None:
        if how := use_in_context(self.tracer, node):
            self.report(how, node, path)

    def along_edges(self, node: Node, path: Path) -> bool:
        taker = consumer(node)
        if taker.kind is Kind.SUBSCRIPT and node.field == "value":
            is_slice = subscript_step(taker) is None
            if self.follows_class and not path:  # `Generic[T]` stands for its class
                self.reach(taker, path, self.classes)
            if is_slice or not path or is_target(taker):
                self.report(UseKind.SLICED if is_slice else UseKind.SUBSCRIPTED, node, path)
            if is_target(taker) and not taker.is_in(Kind.AUG_ASSIGN, "target"):
                return True
        own = edges_from(self.tracer, taker, node)
        if not own:
            return False
        if taker.kind is Kind.BOOLEAN_OPERATION and node.field == "left":
            self.report(UseKind.TESTED, node, path)
        if taker.kind is Kind.CALL and library_name(self.tracer, taker) == "typing.cast":
            self.report(UseKind.ANNOTATED, taker["args"]["value"], path)
        if taker.kind is Kind.DICT_COMP and own[0].taken and len(path) == 1:
            self.report(UseKind.NONE_TESTED, taker, path)  # each entry is
        is_method = node.parent.kind is Kind.ATTRIBUTE and taker.kind is not Kind.DICT_COMP
        crossed = [self.cross(edge, taker, path, self.classes) for edge in own]
        if not any(crossed) and not is_method and taker.kind is not Kind.SUBSCRIPT:
            self.read_through(own[0], taker, path)
        if is_method and any(edge.taken for edge in own):
            self.report(UseKind.ATTRIBUTE, node, path)
        if taker.kind is Kind.AUG_ASSIGN and node.field == "value":
            storage.insert(self, taker["target"], path)
        return True

    def cross(self, edge: Edge, taker: Node, path: Path, classes: Classes) -> bool:
        moved = follow(edge, path)
        if moved is not None:
            self.reach(taker, moved, classes)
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


@query(empty=Search())
def uses_to_shared(tracer: Tracer, start: Node, path: Path) -> Search:
    """It stops at each container that many values enter, so that one search of it serves all."""
    walk = Walk(tracer)
    walk.shared = {}
    return Search(walk.run(start, path), tuple(walk.shared))
