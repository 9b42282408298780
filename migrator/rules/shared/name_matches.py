"""Chat-shaped code at the far end of a route that no trace sees.

A result may arrive at a read through a computed `getattr`, and a message that is put in a session
may come back out of it. A match of names can block, so such code holds the flow.
"""

from __future__ import annotations

from collections.abc import Iterator

from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import Draft
from migrator.rules.shared.provenance import reply_part
from migrator.rules.shared.request import Fields, fields_of
from migrator.trace.kinds import Kind
from migrator.trace.literals import string
from migrator.trace.scopes import is_target
from migrator.trace.syntax import Module, Node
from migrator.trace.values import Origin, OriginKind, UseKind

_READ = r"\.\s*WORD\s*\[\s*0\s*\]\s*\.\s*(message|delta|finish_reason)"


def stray_read(analysis: Analysis, path: str) -> Node | None:
    return next(_stray_reads(analysis, path), None)


def _stray_reads(analysis: Analysis, path: str) -> Iterator[Node]:
    index = analysis.index
    for other in index.mentioning("choices", index.neighbours(path), _READ):
        module = index.module(other)
        for read in module.dotted("choices") if module else ():
            is_indexed = read.is_in(Kind.SUBSCRIPT, "value") and read.parent.parent.name != "text"
            if is_indexed and not any(map(is_target, read.ancestors())):
                origins = analysis.tracer.origins(read["value"])
                if not origins or any(_is_hidden(analysis, origin) for origin in origins):
                    yield read


def stray_dicts(draft: Draft, hidden: Origin, key: str) -> Iterator[tuple[Node, Fields]]:
    """The dicts with this key that go out of sight near the call, or near an untraced input."""
    for module in dict.fromkeys([draft.call.node.module, hidden.node.module]):
        yield from draft.analysis.once(_escaping_dicts, module, key)


def _escaping_dicts(analysis: Analysis, module: Module, key: str) -> list[tuple[Node, Fields]]:
    tracer, found = analysis.tracer, []
    for label in module.strings:
        if label.is_in(Kind.DICT_ELEMENT, "key") and string(label) == key:
            display = label.parent.parent
            if any(use.how is UseKind.ESCAPED for use in tracer.uses(display)):
                found.append((display, fields_of(tracer, Origin(OriginKind.BUILT, display))))
    return found


def _is_hidden(analysis: Analysis, origin: Origin) -> bool:
    """A named library's result is not the project's own, and nor is a method's of its objects."""
    if origin.kind is not OriginKind.RESULT:
        return origin.kind is OriginKind.UNKNOWN
    if origin.name or reply_part(analysis.finder, origin):
        return False
    function = origin.node.get("func")
    return function is not None and function.kind is not Kind.ATTRIBUTE
