"""Where the attributes of one object are written and read, by their name."""

import posixpath
import re
import sys
from collections.abc import Iterator

from migrator.syntax.literals import string
from migrator.syntax.scopes import calls_named, is_read, is_target
from migrator.syntax.tree import Kind, Module, Node, remembered
from migrator.trace.index import patterns
from migrator.trace.index.patterns import Spelling
from migrator.trace.index.resolver import stem_of
from migrator.trace.library.effects import as_spelled
from migrator.trace.memo import query
from migrator.trace.origins import Origin, OriginKind
from migrator.trace.shared import calls, classes
from migrator.trace.shared.classes import OBJECTS
from migrator.trace.steps import ANY_CLASS, Classes, Edge, Path
from migrator.trace.tracer import Tracer
from migrator.trace.uses import Site, Use, UseKind

NAMESPACE = "types.SimpleNamespace"
_COMPUTED_MODULES = {
    "modules": r"\bWORD(\[|\.get\()",
    "import_module": r"WORD\(",
    "__import__": r"WORD\(",
}
_NAMING = {
    "attrgetter": r"WORD\(",
    "methodcaller": r"WORD\(",
    "case": r"\n\s+WORD [\w.]+\(.*=",
    "format": r"\{\w*\.\w.*\.WORD\(",
}


def homes(tracer: Tracer, holder: Origin) -> set[str]:
    """The files that define a holder."""
    definitions = classes.family(tracer, holder) if holder.kind in OBJECTS else (holder.node,)
    return {node.module.path for node in definitions}


def surroundings(tracer: Tracer, holder: Origin) -> frozenset[str]:
    """The files that a holder can be handed to."""
    return _around(tracer, frozenset(homes(tracer, holder)))


@query(empty=frozenset())
def _around(tracer: Tracer, paths: frozenset[str]) -> frozenset[str]:
    return frozenset[str]().union(*map(tracer.index.neighbours, paths))


def overlap(tracer: Tracer, one: Origin, other: Origin) -> bool:
    """Whether what is stored on one may be read from the other."""
    if one.kind in OBJECTS and other.kind in OBJECTS:
        return classes.share_a_class(tracer, one, other)
    if one.kind is not other.kind or one.path != other.path:
        return False
    if one.kind in (OriginKind.IMPORTED, OriginKind.MODULE):
        return (one.name, one.file) == (other.name, other.file)
    return one.node is other.node


@query(empty=False)
def may_be(tracer: Tracer, owner: Node, holder: Origin, path: Path = ()) -> bool:
    """Whether an expression anywhere in the project, or its part at a path, may be the holder.

    One that cannot be traced counts in the files that name the holder's class.
    """
    if owner.kind is Kind.MODULE:
        return holder.kind is OriginKind.MODULE and holder.node is owner
    owners = tracer.local_origins(owner, path)
    if any(overlap(tracer, holder, origin) for origin in owners):
        return True
    is_passed = holder.kind is not OriginKind.MODULE or _is_handed_on(tracer, holder.node.module)
    for param in (each for each in owners if is_passed and each.node.kind is Kind.PARAM):
        given = _given_near(tracer, param.node, frozenset(homes(tracer, holder)))
        if any(may_be(tracer, e.source, holder, (*e.taken, *param.path)[:2]) for e in given):
            return True
    if holder.kind is OriginKind.MODULE:
        return any(map(is_computed_module, owners))
    if holder.kind not in OBJECTS or not any(map(_may_be_handed_back, owners)):
        return False
    return any(owner.module.named(cls.name) for cls in classes.family(tracer, holder))


@query(empty=False)
def _is_handed_on(tracer: Tracer, module: Module) -> bool:
    """Whether a file that knows this module may treat it, or any computed one, as a value."""
    index = tracer.index
    knowing, name = index.dependents(module.path), posixpath.basename(stem_of(module.path))
    spellings: dict[str, Spelling] = {name: patterns.is_handed_on, **_COMPUTED_MODULES}
    return any(index.mentioning(word, knowing, form) for word, form in spellings.items() if word)


@query()
def _given_near(tracer: Tracer, param: Node, homes: frozenset[str]) -> tuple[Edge, ...]:
    """What the files that know a holder may pass to a parameter, going by its function's name."""
    index, function = tracer.index, param.parent
    name = function.parent.name if function.name == "__init__" else function.name
    knowing = frozenset([param.module.path]).union(*map(index.dependents, homes))
    paths = index.mentioning(name, knowing, r"\bWORD(\(| as )") if name else []
    modules = tracer.modules(paths)
    return tuple(edge for module in modules for edge in _given_in(tracer, param, name, module))


@query()
def _given_in(tracer: Tracer, param: Node, name: str, module: Module) -> tuple[Edge, ...]:
    kind = OriginKind.METHOD if classes.takes_self(param.parent) else OriginKind.FUNCTION
    guesses = (
        calls.Invocation(call, Origin(kind, param.parent), as_spelled(call.all("args")))
        for call in calls_named(module, name)
    )
    return tuple(edge for guess in guesses for filled, edge in guess.bound if filled is param)


def _may_be_handed_back(origin: Origin) -> bool:
    """By a registry or a framework. What `argparse` parses is its own."""
    call = origin.node
    is_parsed = call.method.startswith("parse_")
    return may_be_ours(origin) and not is_parsed and call.kind is not Kind.PARAM


def is_computed_module(origin: Origin) -> bool:
    makers = ("sys.modules", "sys.modules.get", "importlib.import_module", "__import__")
    return origin.is_result and origin.name in makers


def may_be_ours(origin: Origin) -> bool:
    """What another package's class constructs is not an instance of one in the project."""
    if origin.is_built:  # no built-in container has attributes to set
        return origin.node.kind in (Kind.CALL, Kind.BINARY_OPERATION)
    if origin.kind is OriginKind.IMPORTED:  # such as `current_app.llm` and `st.session_state.bot`
        package, *names = origin.name.split(".")
        is_inside = len(names) + len(origin.path) > 1 and "".join(names).islower()
        return is_inside and package not in (*sys.stdlib_module_names, "openai")
    return origin.is_opaque and not (is_constructed(origin) and not origin.path)


def is_constructed(origin: Origin) -> bool:
    return origin.is_result and origin.name.rpartition(".")[2][:1].isupper()


def writes(tracer: Tracer, holder: Origin, name: str) -> Iterator[Site | Use]:
    return _sites(tracer, holder, name, written=True)


@query()
def reads(tracer: Tracer, holder: Origin, name: str) -> tuple[Site | Use, ...]:
    return tuple(_sites(tracer, holder, name, written=False))


def _sites(tracer: Tracer, holder: Origin, name: str, written: bool) -> Iterator[Site | Use]:
    index, own = tracer.index, homes(tracer, holder)
    pattern = patterns.is_written_from_outside if written else patterns.is_read_from_outside
    others = index.mentioning(name, surroundings(tracer, holder), pattern)
    modules = tracer.modules(sorted(own.union(others)))
    for path in filter(index.skipped.__contains__, others):
        if any(path in index.dependents(home) | index.dependencies(home) for home in own):
            yield Use(UseKind.UNREADABLE, holder.node, note=path)
    for module in modules:
        for node, owner in _named_sites(tracer, module, name, written):
            if site := _site(tracer, holder, node, owner):
                yield site


@query()
def _named_sites(
    tracer: Tracer, module: Module, name: str, written: bool
) -> tuple[tuple[Node, Node], ...]:
    is_wanted = is_target if written else is_read
    return tuple(site for site in tracer.attribute_sites(module, name) if is_wanted(site[0]))


def _site(tracer: Tracer, holder: Origin, node: Node, owner: Node) -> Site | None:
    if holder.kind not in OBJECTS and holder.name != NAMESPACE:  # its attributes stay opaque
        return Site(node, True) if may_be(tracer, owner, holder) else None
    owners = tracer.origins(owner)
    if any(overlap(tracer, holder, origin) for origin in owners):
        return Site(node, True, classes_at(tracer, holder, owner))
    return Site(node, False) if any(map(may_be_ours, owners)) and holder.kind in OBJECTS else None


def named_reads(tracer: Tracer, holder: Origin, name: str) -> Iterator[Use]:
    """Reads that name the attribute in a pattern or a string, and do not show whose it is."""
    index = tracer.index
    paths = index.mentioning(name, _naming_files(tracer, surroundings(tracer, holder)))
    for module in tracer.modules(paths):
        for node in (node for named, node in _named_in(module) if named == name):
            yield Use(UseKind.ESCAPED, node, note=f"`{name}` is read by its name")


@query()
def _naming_files(tracer: Tracer, near: frozenset[str]) -> tuple[str, ...]:
    found = (tracer.index.mentioning(word, near, form) for word, form in _NAMING.items())
    return tuple(dict.fromkeys(path for paths in found for path in paths))


@remembered
def _named_in(module: Module) -> tuple[tuple[str, Node], ...]:
    return tuple((name, node) for node in module.root.walk() for name in _names(node))


def _names(node: Node) -> list[str]:
    parent = node.parent
    if node.kind is Kind.MATCH_KEYWORD_ELEMENT:
        return [node.name]
    if node.kind is not Kind.SIMPLE_STRING:
        return []
    if node.passed_to in ("attrgetter", "methodcaller"):
        return (string(node) or "").split(".")
    fields = re.findall(r"\{\w*\.([\w.]+)", node.text) if parent.name == "format" else []
    return [name for field in fields for name in field.split(".")]


def classes_at(tracer: Tracer, holder: Origin, owner: Node) -> Classes:
    """The classes that `self` has where this expression is the holder."""
    if holder.kind not in OBJECTS or not classes.is_self(owner):
        return ANY_CLASS
    return classes.narrowed(tracer, owner, frozenset(classes.sharing_classes(tracer, holder)))
