"""Whether the new code means the same in the place where it is written."""

from __future__ import annotations

import re
from collections.abc import Iterator

from migrator.rewrite import layout
from migrator.rewrite.edits import Edit, Pieces, Replace, Shift, copied_names, extent
from migrator.rewrite.placement import Home, home_for
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import Draft
from migrator.rules.shared.refusals import Refusal
from migrator.syntax.kinds import Kind
from migrator.syntax.scopes import is_target, scope_of
from migrator.syntax.tree import Module, Node

_BUILT_IN = re.compile(r"(?<![\w.])(any|bool|int|list|next)(?:\(|$)")


def check_edits(draft: Draft, edits: list[Edit]) -> None:
    _check_f_strings(draft, edits)
    _check_built_ins(draft, edits)
    _check_imports(draft, edits)
    _check_quotes(draft, edits)


def _check_quotes(draft: Draft, edits: list[Edit]) -> None:
    """Before Python 3.12, a field of an f-string cannot hold a quote that is open around it."""
    for edit in (edit for edit in edits if isinstance(edit, Replace)):
        if not layout.in_string(edit.module, edit.start):
            continue
        around = [s for s in edit.module.strings if s.start < edit.start and edit.end < s.end]
        taken = {layout.closing_quote(node) for node in around}
        if any(quote in text for text in _texts(edit.pieces) for quote in taken):
            message = "The new code needs a quote that this f-string cannot hold."
            draft.refuse(Refusal("faulty-rewrite", around[-1], message))


def _texts(pieces: Pieces) -> Iterator[str]:
    for piece in pieces:
        if isinstance(piece, Shift):
            yield from _texts(piece.pieces)
        elif isinstance(piece, str):
            yield piece


def _check_imports(draft: Draft, edits: list[Edit]) -> None:
    for module, name in copied_names(edits):
        if draft.analysis.once(home_of, module, name) is None:
            message = (
                f"No place for {name}.py is importable in every way that {module.path} is run."
            )
            draft.refuse(Refusal("no-place-for-module", draft.call.node, message, subject=name))


def home_of(analysis: Analysis, module: Module, name: str) -> Home | None:
    return home_for(analysis.index, module, name)


def _check_built_ins(draft: Draft, edits: list[Edit]) -> None:
    for edit in (edit for edit in edits if isinstance(edit, Replace)):
        for name in (name for text in _texts(edit.pieces) for name in _BUILT_IN.findall(text)):
            for node in edit.module.named(name):
                scope = scope_of(node)
                is_around = (
                    scope.start <= edit.start < scope.end and scope.kind is not Kind.CLASS_DEF
                )
                if is_around and (node.kind is not Kind.NAME or is_target(node)):
                    message = f"The new code needs the built-in `{name}`, which this hides."
                    draft.refuse(Refusal("unsupported-read", node, message))


def _check_f_strings(draft: Draft, edits: list[Edit]) -> None:
    """`f"{value=}"` prints its own source."""
    for edit in edits:
        start, end = extent(edit)
        if not layout.in_string(edit.module, start):
            continue
        strings = (node for node in edit.module.strings if node.start < start and end < node.end)
        for part in (
            part for node in strings for part in node.kids if part.start < start < part.end
        ):
            if part.kind is Kind.FORMATTED_STRING_EXPRESSION and _is_self_documenting(part):
                draft.refuse(
                    Refusal("printed-object", part, "This f-string prints the code that changes.")
                )


def _is_self_documenting(field: Node) -> bool:
    return field.module.text[field["expression"].outer_end : field.end].lstrip().startswith("=")
