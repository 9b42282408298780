"""Where a class is constructed, and where its instances go as a whole."""

from collections.abc import Iterator
from itertools import filterfalse

from migrator.source.paths import is_test_file
from migrator.syntax.literals import argument_at, call_of, keyword
from migrator.syntax.tree import Kind, Node
from migrator.trace.library.rows import library_name
from migrator.trace.memo import query
from migrator.trace.origins import Origin, OriginKind, Origins, union, unknown
from migrator.trace.shared import classes, holders, reflection
from migrator.trace.tracer import Tracer
from migrator.trace.uses import Use, UseKind, Uses

RECORD_MAKERS = (
    "dataclasses.dataclass", "pydantic.dataclasses.dataclass", "attr.define", "attr.frozen",
    "attr.mutable", "attrs.define", "attrs.frozen", "attrs.mutable",
)  # fmt: skip
_INERT = (
    *RECORD_MAKERS, "abc.ABCMeta", "functools.total_ordering", "typing.final",
    "typing.runtime_checkable",
)  # fmt: skip
_CLASS_MAKERS = ("type", "types.new_class", "pydantic.create_model", "dataclasses.make_dataclass")
_DOTTED = r"""["'][\w.]+[.:]WORD["']"""
_PICKLERS = ("pickle", "dill", "cloudpickle", "jsonpickle", "joblib")


@query()
def class_uses(tracer: Tracer, cls: Node) -> Uses:
    """The uses of a class under any name: its own, `cls`, `type(self)` or a decorator's."""
    found = [use for alias in (cls, *_aliases(tracer, cls)) for use in tracer.uses(alias)]
    # A test that hands a class to `patch` or `Mock` does not have it constructed.
    mocked = {u for u in found if u.how is UseKind.PASSED and is_test_file(u.node.module.path)}
    found = [use for use in found if use not in mocked]
    hidden = [use.node for use in found if _is_inherited_factory(tracer, cls, use)]
    hidden += [*_takers(tracer, cls), *_listings(tracer, cls)]
    # A string may name it, in a project that imports by computed names.
    naming = tracer.index.plugin_loaders and tracer.index.near(cls.module.path, cls.name, _DOTTED)
    hidden += [] if all(map(is_test_file, naming or ())) else [cls]
    return (*found, *(Use(UseKind.ESCAPED, node) for node in hidden))


def _aliases(tracer: Tracer, cls: Node) -> Iterator[Node]:
    ancestors = classes.lineage(tracer, cls)
    for ancestor in ancestors:
        methods = (method for method in ancestor.all("body") if classes.takes_class(method))
        yield from filter(None, map(classes.self_of, methods))
    yield from reflection.class_reads(tracer, Origin(OriginKind.INSTANCE, cls))


def _is_inherited_factory(tracer: Tracer, cls: Node, use: Use) -> bool:
    """Such as `Model.model_validate(...)`, from a base outside the project."""
    read = use.node.parent
    is_called = use.how is UseKind.ATTRIBUTE and not use.path and call_of(read) is not None
    is_foreign = is_called and not classes.members(tracer, cls, read.name)
    return is_foreign and bool(classes.foreign_bases(tracer, cls))


def _takers(tracer: Tracer, cls: Node) -> Iterator[Node]:
    """The decorators and metaclasses that get the class, and may construct it."""
    takers = cls.decorators
    for ancestor in classes.lineage(tracer, cls):
        takers += [each["value"] for each in ancestor.all("keywords") if each.name == "metaclass"]
    for taker in takers:
        if not all(origin.name in _INERT for origin in tracer.origins(taker)):
            yield taker


def _listings(tracer: Tracer, cls: Node) -> Iterator[Node]:
    """Each `__subclasses__` of an ancestor."""
    index = tracer.index
    ancestors = [Origin(OriginKind.CLASS, each) for each in classes.lineage(tracer, cls)[1:]]
    near = index.neighbours(cls.module.path) if ancestors else ()
    for module in tracer.modules(index.mentioning("__subclasses__", near)):
        for listing in module.dotted("__subclasses__"):
            if any(holders.may_be(tracer, listing["value"], each) for each in ancestors):
                yield listing


@query()
def rewriters(tracer: Tracer, value: Origin) -> tuple[Node, ...]:
    """The code that gives a class attributes which its body does not show."""
    takers = (taker for cls in classes.family(tracer, value) for taker in _takers(tracer, cls))
    rewriting = (taker for taker in takers if reflection.rewritten_by(tracer, taker))
    return (*rewriting, *_computed_subclasses(tracer, value))


def _computed_subclasses(tracer: Tracer, value: Origin) -> Iterator[Node]:
    if value.kind is not OriginKind.SOME_INSTANCE:
        return
    for cls in classes.possible_classes(tracer, value):
        for use in classes.base_uses(tracer, cls):
            call = use.node.taker
            if call and len(call.kids) > 2 and library_name(tracer, call) in _CLASS_MAKERS:
                yield call


@query()
def instance_uses(tracer: Tracer, cls: Node) -> Uses:
    """The uses of whole instances, from where they are made and from `self`."""
    made = (use.node for use in class_uses(tracer, cls) if use.how is UseKind.CALLED)
    starts = [call for node in made if (call := node.enclosing(Kind.CALL))]
    for ancestor in classes.lineage(tracer, cls):
        methods = (method for method in ancestor.all("body") if not classes.takes_class(method))
        starts += filter(None, map(classes.self_of, methods))
    return tuple(dict.fromkeys(use for node in starts for use in tracer.uses(node, copies=True)))


def whole_uses(tracer: Tracer, cls: Node) -> Uses:
    """As `instance_uses`, but an object that goes everywhere is given up early."""
    lost = (Use(UseKind.DUMPED, cls, note=f"a `{cls.name}` travels too far to follow"),)
    return tracer.side_query(lambda side: instance_uses(side, cls), lost)


@query()
def dumps(tracer: Tracer, value: Origin) -> Uses:
    """Where a serialiser reads all the attributes of an ordinary object."""
    index, near = tracer.index, holders.surroundings(tracer, value)
    is_pickled = any(index.mentioning(word, near, r"\bWORD\.dump") for word in _PICKLERS)
    if not is_pickled and not index.mentioning("dump", near, r"WORDs?\(.*(default|cls)=(?!str)"):
        return ()
    note = f"a `{value.node.name}` is dumped whole"
    return tuple(
        Use(UseKind.DUMPED, use.node, note=use.note or note)
        for cls in classes.sharing_classes(tracer, value)
        for use in whole_uses(tracer, cls)
        if use.how is UseKind.DUMPED or _is_serialised(tracer, use)
    )


def _is_serialised(tracer: Tracer, use: Use) -> bool:
    if use.how is not UseKind.PASSED:
        return False
    call = use.node.parent.parent
    package = library_name(tracer, call).partition(".")[0]
    encoder = keyword(call, "default") or keyword(call, "cls")
    return package in _PICKLERS or (package == "json" and bool(encoder and encoder.name != "str"))


def callable_uses(tracer: Tracer, function: Node) -> Uses:
    """The uses of whatever runs this function when it is called."""
    owner, direct = classes.owner_of(function), tracer.uses(function)
    if owner is None or not (function.name.startswith("__") and function.name.endswith("__")):
        return direct
    heirs = classes.descendants(tracer, owner)
    running = [cls for cls in heirs if function in classes.members(tracer, cls, function.name)]
    if function.name == "__init__":
        return direct + tuple(use for cls in running for use in class_uses(tracer, cls))
    if function.name == "__call__":
        return direct + tuple(use for cls in running for use in instance_uses(tracer, cls))
    return (Use(UseKind.ESCAPED, function),)


def borrowed_receivers(tracer: Tracer, method: Node) -> Origins:
    """What else `self` may be, where the method is taken from its class as a plain function."""
    index, owner = tracer.index, method.parent
    if classes.takes_class(method) or method.name.startswith("__") or not owner.name.isascii():
        return ()
    paths = index.users_mentioning(method.module.path, method.name, rf"\b{owner.name}\.WORD\b")
    found: list[Origins] = []
    for module in tracer.modules(filterfalse(is_test_file, paths)):
        for read in (n for n in module.dotted(method.name) if n["value"].name == owner.name):
            given = argument_at(call, 0) if (call := call_of(read)) else None
            if given and not classes.is_self(given):
                found.append(tracer.origins(given))
            elif read.field == "value" and classes.owner_of(read):
                found.append(unknown(read))
    return union(found)


def overrides_foreign(tracer: Tracer, method: Node) -> bool:
    """Whether the source shows that a base outside the project has this method, and may call it."""
    owner = classes.owner_of(method)
    if owner is None or method.name == "__init__":
        return False
    upward = (node for node in method.module.dotted(method.name) if method.contains(node))
    calls_up = any(n["value"].kind is Kind.CALL and classes.is_self(n["value"]) for n in upward)
    is_override = calls_up or classes.is_decorated(method, "override")
    is_own = is_override and classes.members(tracer, owner, method.name, after=owner)
    return is_override and not is_own and bool(classes.foreign_bases(tracer, owner))
