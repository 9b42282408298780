"""Which call a value comes from, and which part of its result the value is."""

from __future__ import annotations

from migrator.api.results import FIRST, ROWS, Shape
from migrator.rules.shared.finder import ChatCall, Finder
from migrator.syntax.literals import method_name
from migrator.trace.values import Origin, OriginKind, Step, StepKind


def _step_name(step: Step) -> str:
    is_index = step.via is not StepKind.ATTRIBUTE and not isinstance(step.key, str)
    return FIRST if is_index else str(step.key) if step.via is StepKind.ATTRIBUTE else ""


def reply_part(finder: Finder, origin: Origin) -> tuple[ChatCall, Shape | None] | None:
    call = finder.at(origin.node) if origin.kind is OriginKind.RESULT else None
    shape: Shape | None = Shape.RAW if call and call.view else Shape.COMPLETION
    if call is None and origin.kind is OriginKind.RESULT and origin.node.get("func"):
        if method_name(origin.node) != "parse" or origin.node.all("args"):
            return None
        raw = finder.tracer.origins(origin.node["func"]["value"])
        call = finder.at(raw[0].node) if len(raw) == 1 and not raw[0].path else None
    if call is None:
        return None
    for step in origin.path:
        if shape is Shape.COMPLETION and step.via is StepKind.ELEMENT:
            shape = Shape.CHUNK
        else:
            row = ROWS.get((shape, _step_name(step))) if shape else None
            shape = row.gives if row else None
    return call, shape
