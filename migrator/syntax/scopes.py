"""Which variable a name means, worked out one name at a time."""

from dataclasses import dataclass, field
from functools import cached_property

from migrator.syntax.reaching import reaching_definitions
from migrator.syntax.tree import COMPREHENSIONS, FUNCTIONS, Kind, Module, Node, remembered

_TARGET_FIELDS = ("target", "targets", "asname", "rest")
_UNPACKING = (Kind.TUPLE, Kind.LIST, Kind.STARRED_ELEMENT)
_DECLARATIONS = (Kind.GLOBAL, Kind.NONLOCAL)


@dataclass(eq=False)
class Variable:
    name: str
    scope: Node
    bindings: list[Node] = field(default_factory=list)
    reads: list[Node] = field(default_factory=list)

    @property
    def is_global(self) -> bool:
        return self.scope.kind is Kind.MODULE

    @cached_property
    def _reaching(self) -> dict[Node, list[Node]]:
        """Bindings and reads in other scopes run at times unknown, so they meet all others."""
        is_simple = len(self.bindings) < 2 and self.scope.kind is not Kind.CLASS_DEF
        if is_simple or self.scope.kind in (*COMPREHENSIONS, Kind.LAMBDA):
            return {}
        near = [node for node in self.bindings if frame_of(node) is self.scope]
        far = set(self.bindings) - set(near)
        reads = [n for n in self.reads if frame_of(n) is self.scope and not _is_lazy(n)]
        found = reaching_definitions(self.scope, near, reads)
        return {read: sorted([*seen, *far], key=lambda n: n.start) for read, seen in found.items()}

    @cached_property
    def _reached(self) -> dict[Node, list[Node]]:
        reached: dict[Node, list[Node]] = {binding: [] for binding in self.bindings}
        for read in self.reads:
            for binding in self.bindings_at(read):
                reached[binding].append(read)
        return reached

    def bindings_at(self, read: Node) -> list[Node]:
        return self._reaching.get(read, self.bindings)

    def reads_of(self, binding: Node) -> list[Node]:
        return self._reached.get(binding, [])


def _is_lazy(read: Node) -> bool:
    """Whether a generator that is kept for later reads it."""
    scope = scope_of(read)
    return scope.kind is Kind.GENERATOR_EXP and scope.parent.kind is not Kind.ARG


def is_target(node: Node) -> bool:
    """Whether a name, attribute or subscript is written or deleted here, rather than read."""
    while node.parent.kind in _UNPACKING:
        node = node.parent
    return node.field in _TARGET_FIELDS or node.field == "name"


def is_in_target(node: Node) -> bool:
    """As `a.b` is in `a.b[0].c = 1`."""
    return any(map(is_target, (node, *node.ancestors())))


def is_read(node: Node) -> bool:
    return not is_target(node) or node.parent.kind is Kind.AUG_ASSIGN


def scope_of(node: Node) -> Node:
    """The scope in which a node is evaluated, or for a definition, bound."""
    scopes = node.module.scopes
    if node not in scopes:
        scopes[node] = _find_scope(node)
    return scopes[node]


def _find_scope(node: Node) -> Node:
    if node.kind is Kind.PARAM:
        return node.parent
    leaves_comprehensions = node.is_in(Kind.NAMED_EXPR, "target")
    inner, child = node, node
    for parent in node.ancestors():
        if parent.kind in FUNCTIONS or parent.kind is Kind.CLASS_DEF:
            if child.field == "body":
                return parent
        elif parent.kind in COMPREHENSIONS and not leaves_comprehensions:
            first_iterable = child.field == "for_in" and inner.field == "iter"
            if not first_iterable:
                return parent
        inner, child = child, parent
    return child


def frame_of(node: Node) -> Node:
    """The function, class or module whose statements run this node."""
    scope = scope_of(node)
    return frame_of(scope) if scope.kind in COMPREHENSIONS else scope


def qualified_name(node: Node) -> str:
    owners = (n.name for n in node.ancestors() if n.kind in (Kind.FUNCTION_DEF, Kind.CLASS_DEF))
    return ".".join(reversed(list(owners))) or "<module>"


class _Name:
    """All the variables of one name in one module."""

    def __init__(self, module: Module, name: str) -> None:
        self.of_node: dict[Node, Variable] = {}
        self.of_scope = {module.root: Variable(name, module.root)}
        nodes = [(node, scope_of(node)) for node in module.named(name)]
        self._declared = {s: n.parent.kind for n, s in nodes if n.parent.kind in _DECLARATIONS}
        for node, scope in nodes:
            if scope not in self._declared and (node.kind is not Kind.NAME or is_target(node)):
                self.of_scope.setdefault(scope, Variable(name, scope))
        for node, scope in nodes:
            self.of_node[node] = found = self.visible_in(scope)
            written = node.kind is not Kind.NAME or is_target(node)
            if written and _gives_a_value(node):
                found.bindings.append(node)
            if node.kind is Kind.NAME and is_read(node) and node.parent.kind not in _DECLARATIONS:
                found.reads.append(node)

    def visible_in(self, scope: Node, is_innermost: bool = True) -> Variable:
        if scope in self.of_scope and (is_innermost or scope.kind is not Kind.CLASS_DEF):
            return self.of_scope[scope]
        is_global = self._declared.get(scope) is Kind.GLOBAL
        return self.visible_in(scope.module.root if is_global else scope_of(scope), False)


def _gives_a_value(target: Node) -> bool:
    if target.is_in(Kind.ANN_ASSIGN, "target"):
        return target.parent.get("value") is not None
    return target.statement.kind is not Kind.DEL


_lookup = remembered(_Name)


def variable(node: Node) -> Variable:
    """The variable that a name reads, or that a name, parameter or definition binds."""
    return _lookup(node.module, node.name).of_node[node]


def variable_in(scope: Node, name: str) -> Variable | None:
    """The scope's own variable of that name, if it binds one."""
    found = _lookup(scope.module, name).of_scope.get(scope)
    return found if found and found.bindings else None


def visible(node: Node, name: str) -> Variable:
    """What that name would mean if it were written at this node."""
    return _lookup(node.module, name).visible_in(scope_of(node))


def spellings_of(module: Module, name: str) -> list[Node]:
    """Each name and attribute that may mean a definition of this name, through `as` too."""
    aliases = [each.name for each in module.imported if each.imported == name != each.name]
    return [node for each in (name, *aliases) for node in module.named(each)] + module.dotted(name)


def bindings_of(node: Node) -> list[Node]:
    """All those of its variable, if it is a name."""
    return variable(node).bindings if node.kind is Kind.NAME else []


def sole_binding(read: Node) -> Node | None:
    bindings = variable(read).bindings_at(read) if read.kind is Kind.NAME else []
    return bindings[0] if len(bindings) == 1 else None


def calls_named(module: Module, *names: str) -> list[Node]:
    functions = (node for name in names for node in spellings_of(module, name))
    return [node.parent for node in functions if node.is_in(Kind.CALL, "func")]
