"""Renders the flows that nothing holds, and holds each whose new text has a fault."""

from __future__ import annotations

from collections import defaultdict

from migrator.pipeline.grouping import Group
from migrator.pipeline.patching import edits_by_module
from migrator.rewrite.files import Fault, spliced
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.refusals import Refusal
from migrator.trace.syntax import Module


def hold_faulty(analysis: Analysis, groups: list[Group]) -> None:
    editors: dict[Module, list[Group]] = defaultdict(list)
    for group in groups:
        for module in dict.fromkeys(edit.module for edit in group.edits):
            editors[module].append(group)
    held: set[Group] = set()
    for module, its_groups in editors.items():
        # A file is rendered once, and flow by flow only to find the one at fault.
        if _fault(analysis, module, its_groups) is None:
            continue
        sound: list[Group] = []
        for group in (group for group in its_groups if group not in held):
            if refusal := _fault(analysis, module, [*sound, group]):
                group.refuse(refusal)
                held.add(group)
            else:
                sound.append(group)


def _fault(analysis: Analysis, module: Module, groups: list[Group]) -> Refusal | None:
    try:
        spliced(analysis.index, module, edits_by_module(groups)[module], {})
    except Fault as fault:
        message = f"The rewrite of {module.path} is not offered: {fault}."
        return Refusal("faulty-rewrite", groups[-1].plans[0].call.node, message)
    return None
