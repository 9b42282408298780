"""Whether the new code means the same in the place where it is written."""

from __future__ import annotations

import re

from migrator.rewrite import layout
from migrator.rewrite.edits import Edit, Template, copied_names, written
from migrator.rewrite.placement import Home, home_for
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import Draft
from migrator.rules.shared.refusals import Refusal
from migrator.syntax.kinds import Kind
from migrator.syntax.scopes import visible
from migrator.syntax.tree import Module, Node

_BUILT_IN = re.compile(r"(?<![\w.$])(any|bool|int|list|next)(?:\(|$)")


def check_edits(draft: Draft, edits: list[Edit]) -> None:
    _check_imports(draft, edits)
    for edit in edits:
        sources = [part.source if isinstance(part, Template) else part for part in written(edit)]
        new_code = [source for source in sources if isinstance(source, str)]
        _check_built_ins(draft, edit.node, new_code)
        _check_f_strings(draft, edit.node, new_code)


def _check_imports(draft: Draft, edits: list[Edit]) -> None:
    for module, name in copied_names(edits):
        if draft.analysis.once(home_of, module, name) is None:
            message = (
                f"No place for {name}.py is importable in every way that {module.path} is run."
            )
            draft.refuse(Refusal("no-place-for-module", draft.call.node, message, subject=name))


def home_of(analysis: Analysis, module: Module, name: str) -> Home | None:
    return home_for(analysis.index, module, name)


def _check_built_ins(draft: Draft, at: Node, new_code: list[str]) -> None:
    for name in (name for source in new_code for name in _BUILT_IN.findall(source)):
        for binding in visible(at, name).bindings[:1]:
            message = f"The new code needs the built-in `{name}`, which this hides."
            draft.refuse(Refusal("unsupported-read", binding, message))


def _check_f_strings(draft: Draft, at: Node, new_code: list[str]) -> None:
    fields = [node for node in at.ancestors() if node.kind is Kind.FORMATTED_STRING_EXPRESSION]
    for field in filter(layout.prints_its_source, fields):
        draft.refuse(
            Refusal("printed-object", field, "This f-string prints the code that changes.")
        )
    # Before Python 3.12, a field cannot hold a quote that is open around it.
    taken = {layout.closing_quote(field.parent) for field in fields if field.field == "parts"}
    if layout.quote_at(at) in taken and any('"' in source for source in new_code):
        message = "The new code needs a quote that this f-string cannot hold."
        draft.refuse(Refusal("faulty-rewrite", fields[0].parent, message))
