"""A helper that only makes the new code shorter is never worth holding a flow for."""

from __future__ import annotations

from migrator.rewrite.copies import HELPERS
from migrator.rewrite.placement import home_for
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import Draft
from migrator.syntax.tree import Module, Node


def may_use_helpers(draft: Draft, at: Node) -> bool:
    return draft.options.helpers and draft.analysis.once(_has_a_place, at.module)


def _has_a_place(analysis: Analysis, module: Module) -> bool:
    return home_for(analysis.index, module, HELPERS) is not None
