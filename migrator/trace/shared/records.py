"""Classes with a constructor made from their fields: dataclasses, models and named tuples."""

from collections.abc import Iterator
from dataclasses import dataclass

from migrator.syntax.literals import spells
from migrator.syntax.scopes import is_target
from migrator.syntax.tree import Kind, Node, Op
from migrator.trace.library.effects import Given
from migrator.trace.memo import query
from migrator.trace.origins import Origin, OriginKind, Origins, union, unknown
from migrator.trace.shared import calls, classes, instances
from migrator.trace.steps import ELEMENT, Edge, Step, StepKind, entry
from migrator.trace.tracer import Tracer
from migrator.trace.uses import TESTS, UNPACKING, Use, UseKind, Uses

_TUPLES = ("typing.NamedTuple", "typing_extensions.NamedTuple")
_MODELS = ("pydantic.BaseModel", "pydantic.main.BaseModel", "pydantic.v1.BaseModel")
_HOOKS = (
    "validator", "root_validator", "field_validator", "model_validator", "field_serializer",
    "model_serializer",
)  # fmt: skip
_CONVERTING = ("InitVar", "BeforeValidator", "AfterValidator", "PlainValidator", "WrapValidator")
_SHIFTING = ("ClassVar", "KW_ONLY", "kw_only", "init")  # the positions of later fields
_IDENTITY = (Op.IS, Op.IS_NOT)
_BLIND = (*TESTS, UseKind.CALLED)
_LEAVING = (
    UseKind.PASSED, UseKind.SHOWN, UseKind.RETURNED, UseKind.ESCAPED, UseKind.UNSEEN,
    UseKind.UNREADABLE, UseKind.DUMPED,
)  # fmt: skip


@dataclass(frozen=True)
class Record:
    """A class that is no record has no fields."""

    fields: tuple[Node, ...] = ()  # the declarations, in the constructor's order
    is_understood: bool = False  # else code outside the project, or a validator, fills it
    is_ordered: bool = False  # each field has the position of its declaration
    is_tuple: bool = False
    is_parsed: bool = False  # a framework can make one from outside data

    @property
    def names(self) -> list[str]:
        return [field["target"].name for field in self.fields]

    def filled_by(self, given: tuple[Given, ...]) -> Iterator[tuple[str, Edge]]:
        """Each field with an edge from an argument that may fill it."""
        is_exact = self.is_ordered
        for position, each in enumerate(given):
            is_exact = is_exact and not each.star and not each.name
            if each.star == "**":
                yield from ((name, Edge(each.value, (entry(name),))) for name in self.names)
            elif each.name:
                yield each.name, Edge(each.value)
            else:
                taken = (*each.taken, ELEMENT) if each.star else each.taken
                filled = self.names[position : position + 1] if is_exact else self.names
                yield from ((name, Edge(each.value, taken)) for name in filled)


def generates_init(tracer: Tracer, cls: Node) -> bool:
    """Whether a decorator gives this very class a constructor."""
    makers = union(tracer.origins(each["decorator"]) for each in cls.all("decorators"))
    return any(maker.name in instances.RECORD_MAKERS for maker in makers)


@query(empty=Record())
def record_of(tracer: Tracer, cls: Node) -> Record:
    ancestors = classes.lineage(tracer, cls)
    body = [statement for ancestor in reversed(ancestors) for statement in ancestor.all("body")]
    fields = tuple({s["target"].name: s for s in body if s.kind is Kind.ANN_ASSIGN}.values())
    decorators = [decorator for ancestor in ancestors for decorator in ancestor.decorators]
    outside = {base.name for base in classes.foreign_bases(tracer, cls)} if fields else set()
    if not fields or not (decorators or outside):
        return Record()
    makers = {maker.name for each in decorators for maker in tracer.origins(each)}
    is_known = makers <= set(instances.RECORD_MAKERS) and outside <= {*_TUPLES, *_MODELS}
    has_hooks = any(s.name == "__init__" or classes.is_decorated(s, *_HOOKS) for s in body)
    has_hooks = has_hooks or any(spells(each["annotation"], *_CONVERTING) for each in fields)
    is_plain = bool(outside) or all(generates_init(tracer, each) for each in ancestors)
    return Record(
        fields,
        is_understood=is_known and not has_hooks,
        is_ordered=is_plain and not any(spells(n, *_SHIFTING) for n in [*fields, *decorators]),
        is_tuple=not outside.isdisjoint(_TUPLES),
        is_parsed=not outside.isdisjoint(_MODELS),
    )


def is_coerced(tracer: Tracer, record: Record, field: Node) -> bool:
    """Whether the model reads what it is given into another class of the project."""
    named = (n for n in field["annotation"].walk() if n.kind in (Kind.NAME, Kind.ATTRIBUTE))
    kinds = (origin.kind for part in named for origin in tracer.origins(part))
    return record.is_parsed and OriginKind.CLASS in kinds


def field_value(tracer: Tracer, value: Origin, name: str) -> Origins:
    """What the generated constructor may put in this attribute."""
    found: list[Origins] = []
    for cls in classes.possible_classes(tracer, value):
        record = record_of(tracer, cls)
        if name not in record.names:
            continue
        made = calls.constructions(tracer, cls)
        for invocation in (each for each in made if not isinstance(each, Use)):
            edges = (edge for field, edge in record.filled_by(invocation.given) if field == name)
            found += [tracer.select(tracer.origins(e.source), *e.taken) for e in edges]
        is_hidden = record.is_parsed or not made or any(isinstance(each, Use) for each in made)
        if not record.is_understood or (is_hidden and value.kind is OriginKind.SOME_INSTANCE):
            declared = record.fields[record.names.index(name)]
            found += [classes.annotated(tracer, declared), unknown(declared["target"])]
    return union(found)


def element(tracer: Tracer, value: Origin, step: Step) -> Origins:
    """What unpacking or indexing an instance gives."""
    record = record_of(tracer, value.node) if value.kind is OriginKind.INSTANCE else Record()
    if not record.is_tuple:
        return unknown(value.node)
    held = enumerate(record.names)
    names = (name for position, name in held if step.finds(Step(StepKind.ELEMENT, position)))
    return union(tracer.select((value,), Step(StepKind.ATTRIBUTE, name)) for name in names)


@query()
def field_dumps(tracer: Tracer, cls: Node) -> Uses:
    """The uses of a record, or of what holds it, that see its fields without naming them."""
    record, found = record_of(tracer, cls), []
    for use in instances.whole_uses(tracer, cls):
        is_identified = use.how is UseKind.COMPARED and use.node.parent.operator in _IDENTITY
        if use.how in _BLIND or is_identified or _names_an_attribute(tracer, cls, use):
            continue
        if use.path or use.how in _LEAVING or (record.is_tuple and use.how in UNPACKING):
            found.append(use)
        else:
            dump = Use(UseKind.DUMPED, use.node, use.path, f"a `{cls.name}` is read whole")
            found.append(dump.by_way_of(use.trail))
    return tuple(found)


def _names_an_attribute(tracer: Tracer, cls: Node, use: Use) -> bool:
    read = use.node.parent
    if use.how is not UseKind.ATTRIBUTE or use.path:
        return False
    if read.kind is not Kind.ATTRIBUTE or read.name == "__class__":
        return True
    family = classes.family(tracer, Origin(OriginKind.SOME_INSTANCE, cls))
    is_member = any(classes.members(tracer, each, read.name) for each in family)
    is_written = any(map(is_target, cls.module.dotted(read.name)))
    return is_member or is_written or read.name in record_of(tracer, cls).names
