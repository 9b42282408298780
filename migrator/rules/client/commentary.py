"""Whether a reply's text must be JSON, which commentary before the answer would break."""

from __future__ import annotations

from migrator.rules.shared.attempt import Draft
from migrator.rules.shared.literal_values import setting
from migrator.syntax.kinds import Kind
from migrator.syntax.literals import argument_at, call_of
from migrator.syntax.tree import Node
from migrator.trace.memo import query
from migrator.trace.tracer import Tracer
from migrator.trace.values import OriginKind

_PARSERS = ("loads", "literal_eval", "model_validate_json", "validate_json", "parse_raw")
_MAX_HOPS = 4


def json_reader(draft: Draft) -> Node | None:
    """The format that the call asks for, or the code that parses its text."""
    for entry in draft.request.keywords["response_format"]:
        if not setting(draft.tracer, entry.value).is_always(None):
            return entry.site
    index = draft.analysis.index
    near = index.neighbours(draft.call.node.module.path)
    for name in _PARSERS:
        for module in filter(None, map(index.module, index.mentioning(name, near))):
            for call in filter(None, map(call_of, (*module.dotted(name), *module.named(name)))):
                text = argument_at(call, 0)
                if text and draft.call.node in _text_sources(draft.tracer, text, _MAX_HOPS):
                    return call
    return None


@query(empty=frozenset())
def _text_sources(tracer: Tracer, value: Node, hops: int) -> frozenset[Node]:
    """Through slices, joins and methods such as `strip`. A tool call's arguments are apart."""
    origins = [o for o in tracer.origins(value) if all(s.key != "arguments" for s in o.path)]
    made = [o.node for o in origins if o.kind in (OriginKind.BUILT, OriginKind.RESULT)]
    parts = (part for node in dict.fromkeys(made) for part in _operands(node)) if hops else ()
    return frozenset(made).union(*(_text_sources(tracer, part, hops - 1) for part in parts))


def _operands(node: Node) -> list[Node]:
    if node.kind is not Kind.CALL:
        return node.kids
    receiver = node["func"].all("value")
    return [*receiver, *(argument["value"] for argument in node.all("args"))]
