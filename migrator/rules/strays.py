"""Chat-shaped reads of values whose source is hidden.

A result that leaves its function may arrive at one by a route that no trace sees, such as a
computed `getattr`. A match of names can block, so such a read holds the flow.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import libcst as cst

from migrator.rules.shapes import reply_part
from migrator.trace.scopes import is_target
from migrator.trace.syntax import Node
from migrator.trace.values import Is, Origin

if TYPE_CHECKING:
    from migrator.rules.analysis import Analysis

_READ = r"\.\s*WORD\s*\[\s*0\s*\]\s*\.\s*(message|delta|finish_reason)"


def stray_reads(analysis: Analysis, path: str) -> Iterator[Node]:
    index = analysis.index
    for other in index.mentioning("choices", index.neighbours(path), _READ):
        module = index.module(other)
        for read in module.dotted("choices") if module else ():
            is_indexed = read.is_in(cst.Subscript, "value") and read.parent.parent.name != "text"
            if is_indexed and not any(map(is_target, read.ancestors())):
                origins = analysis.tracer.origins(read["value"])
                if not origins or any(_is_hidden(analysis, origin) for origin in origins):
                    yield read


def _is_hidden(analysis: Analysis, origin: Origin) -> bool:
    """A named library's result is not the project's own, and nor is a method's of its objects."""
    if origin.kind is not Is.RESULT:
        return origin.kind is Is.UNKNOWN
    if origin.name or reply_part(analysis.finder, origin):
        return False
    function = origin.node.get("func")
    return function is not None and function.kind is not cst.Attribute
