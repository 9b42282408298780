"""The annotations that describe a result, including those that it does not pass through."""

from __future__ import annotations

from collections.abc import Iterator

from migrator.api.results import Shape
from migrator.api.types import RESULT_TYPES
from migrator.rewrite.edits import Edit, Remove, replace, span
from migrator.rules.result.reading import Reading
from migrator.rules.shared import retyping
from migrator.rules.shared.attempt import Draft
from migrator.rules.shared.provenance import reply_part
from migrator.trace.kinds import Kind
from migrator.trace.scopes import is_target, variable
from migrator.trace.syntax import Node


def plan_annotation(draft: Draft, annotation: Node, shape: Shape) -> bool:
    """False if it names no Chat type."""
    edits = retyping.retype(draft, annotation, RESULT_TYPES)
    draft.edits += edits
    for part in annotation.walk() if edits and shape is Shape.CHOICES else ():
        if part.kind is Kind.SUBSCRIPT and part["slice"].name in ("Choice", "ParsedChoice"):
            draft.edits.append(replace(part, span(part["slice"])))  # the list is gone too
    return bool(edits)


def plan_declarations(draft: Draft, reading: Reading) -> None:
    """`reply: ChatCompletion | None = None` speaks for each later assignment to `reply`."""
    for name, shape in reading.holders.items():
        same = [node for node in name.module.named(name.name) if is_target(node)]
        declared = (node for node in same if node.is_in(Kind.ANN_ASSIGN, "target"))
        for target in (node for node in declared if variable(node) is variable(name)):
            if plan_annotation(draft, target.parent["annotation"], shape):
                _tie_the_others(draft, target)


def plan_chunk_declaration(draft: Draft, target: Node, *, is_gone: bool) -> Iterator[Edit]:
    """`chunk: ChatCompletionChunk`, above the loop that alone sets `chunk`."""
    if variable(target).bindings != [target]:
        return
    for node in target.module.named(target.name):
        if node.is_in(Kind.ANN_ASSIGN, "target") and variable(node) is variable(target):
            retyped = retyping.retype(draft, node.parent["annotation"], RESULT_TYPES)
            yield from [Remove(node.parent)] if retyped and is_gone else retyped


def _tie_the_others(draft: Draft, target: Node) -> None:
    for binding in variable(target).bindings:
        for origin in draft.tracer.bound_value(binding):
            if part := reply_part(draft.finder, origin):
                draft.tie(part[0], target)
