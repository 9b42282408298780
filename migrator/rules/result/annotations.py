"""The annotations that describe a result, including those that it does not pass through.

reply: ChatCompletion | None = None  ->  reply: Response | None = None
"""

from collections.abc import Iterator

from migrator.api.results import RESULT_TYPES, Shape
from migrator.rewrite.edits import Edit, Remove, Replace
from migrator.rules.result.reading import Reading
from migrator.rules.shared import retyping
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import Draft
from migrator.rules.shared.in_place import is_validated
from migrator.syntax.literals import are_alike
from migrator.syntax.scopes import frame_of, variable
from migrator.syntax.tree import Kind, Node
from migrator.trace.origins import union


def plan_annotation(draft: Draft, annotation: Node, shape: Shape) -> bool:
    """False if it names no Chat type."""
    edits = retyping.retype(draft.analysis, annotation, RESULT_TYPES)
    draft.edits += edits
    if edits and is_validated(draft.tracer, annotation) and draft.analysis.survey(_loads_models):
        message = "This model may also be loaded from data that has Chat's form."
        draft.refuse("result-escapes", annotation, message)
    for part in annotation.walk() if edits and shape is Shape.CHOICES else ():
        if part.kind is Kind.SUBSCRIPT and part["slice"].name in ("Choice", "ParsedChoice"):
            draft.edits.append(Replace(part, part["slice"]))  # the list is gone too
    return bool(edits)


def _loads_models(analysis: Analysis) -> bool:
    loaders = (b"model_validate", b"parse_obj", b"parse_raw", b"parse_file", b"TypeAdapter", b"(**")
    return any(map(analysis.containing, loaders))


def plan_declarations(draft: Draft, reading: Reading) -> None:
    """`reply: ChatCompletion | None = None` speaks for each later assignment to `reply`."""
    for holder, shape in reading.holders.items():
        for target in _declarations(holder):
            if plan_annotation(draft, target.parent["annotation"], shape):
                _tie_the_others(draft, holder)


def _declarations(holder: Node) -> list[Node]:
    """The annotated targets of this variable, or of this attribute of `self`."""
    module, owner = holder.module, holder.enclosing(Kind.CLASS_DEF)
    names = [node for node in module.named(holder.name) if node.is_in(Kind.ANN_ASSIGN, "target")]
    if holder.kind is Kind.NAME:
        return [node for node in names if variable(node) is variable(holder)]
    if owner is None or holder["value"].name != "self":
        return []
    own = (node for node in module.dotted(holder.name) if node.is_in(Kind.ANN_ASSIGN, "target"))
    fields = [node for node in own if owner.contains(node) and are_alike(node, holder)]
    return fields + [node for node in names if frame_of(node) is owner]


def plan_chunk_declaration(draft: Draft, target: Node, *, is_gone: bool) -> Iterator[Edit]:
    """`chunk: ChatCompletionChunk`, above the loop that alone sets `chunk`."""
    if variable(target).bindings != [target]:
        return
    for node in _declarations(target):
        retyped = retyping.retype(draft.analysis, node.parent["annotation"], RESULT_TYPES)
        yield from [Remove(node.parent)] if retyped and is_gone else retyped


def _tie_the_others(draft: Draft, holder: Node) -> None:
    """The new annotation is true only if every call that fills the holder moves."""
    if holder.kind is Kind.NAME:
        origins = union(map(draft.tracer.bound_value, variable(holder).bindings))
    else:
        origins = draft.origins(holder)
    for part in filter(None, (draft.finder.reply_part(origin) for origin in origins)):
        draft.tie(part[0], holder)
