"""Turns flows into the new bytes of each file."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from migrator.model import FileChange, Patch
from migrator.pipeline.grouping import Group
from migrator.pipeline.requirement_changes import Needs, needs_of, raise_requirements
from migrator.rewrite import coexist, helper_module
from migrator.rewrite.edits import HELPERS, Edit, Insert, Replace, symbols
from migrator.rewrite.files import rewrite
from migrator.rules.planner import Planner
from migrator.trace.index import Index
from migrator.trace.syntax import Module


@dataclass
class Rewritten:
    """Some flows' own files, and what they need of the files that all flows share."""

    files: dict[str, bytes] = field(default_factory=dict)
    helpers: list[tuple[str, str]] = field(default_factory=list)  # a module, and a function
    needs: Needs = field(default_factory=Needs)
    finished: int = 0


def _helpers_by_module(edits: Iterable[Edit]) -> dict[Module, set[str]]:
    wanted = defaultdict(set)
    for edit in edits:
        for symbol in symbols(edit.pieces) if isinstance(edit, Replace | Insert) else ():
            if symbol.module == HELPERS:
                wanted[edit.module].add(symbol.name)
    return wanted


def paths_of(planner: Planner, group: Group) -> tuple[str, ...]:
    edits, index = group.edits, planner.analysis.index
    paths = {edit.module.path for edit in edits}
    paths.update(helper_module.home_for(index, module).path for module in _helpers_by_module(edits))
    return tuple(sorted(paths | needs_of(planner.requirements, group.plans).paths))


def edits_by_module(groups: Iterable[Group]) -> dict[Module, list[Edit]]:
    edits: dict[Module, list[Edit]] = defaultdict(list)
    runs = defaultdict(list)
    for group in groups:
        for edit in group.edits:
            edits[edit.module].append(edit)
        if group.run:
            runs[group.run.first.module].append(group.run)
    for module, its_runs in runs.items():
        edits[module] += coexist.branch(its_runs)
    return edits


def rewrite_flows(planner: Planner, groups: list[Group], switches: list[Module]) -> Rewritten:
    """`switches` are the modules whose old branches go."""
    analysis, edits = planner.analysis, edits_by_module(groups)
    finished = [switch for module in switches for switch in coexist.switches(module)]
    for switch in finished:
        edits[switch.module].append(coexist.finish(switch))
    result = Rewritten(finished=len(finished))
    for module, own in edits.items():
        spellings = {}
        if names := _helpers_by_module(own).get(module):
            home = helper_module.home_for(analysis.index, module)
            result.helpers += [(home.path, name) for name in names]
            spellings[HELPERS] = home.spellings[-1]
        result.files[module.path] = rewrite(analysis.index, module, own, spellings)
    result.needs = needs_of(
        planner.requirements, (plan for group in groups for plan in group.plans)
    )
    return result


def join_patch(index: Index, parts: list[Rewritten]) -> Patch:
    """Add the files that flows have in common: helper modules and requirements."""
    project = index.project
    after = {path: data for part in parts for path, data in part.files.items()}
    helpers = defaultdict(set)
    for path, name in (wanted for part in parts for wanted in part.helpers):
        helpers[path].add(name)
    for path, names in helpers.items():
        after[path] = helper_module.contents(index, path, names)
    raised = raise_requirements(project, [part.needs for part in parts], after)
    after |= raised.files
    before = {p: project.read(p) if (project.root / p).exists() else None for p in after}
    changes = [FileChange(p, before[p], after[p]) for p in sorted(after) if after[p] != before[p]]
    finished = sum(part.finished for part in parts)
    return replace(raised.patch, changes=tuple(changes), finished=finished)
