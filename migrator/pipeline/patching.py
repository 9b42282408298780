"""Turns flows into the new bytes of each file."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from packaging.version import Version

from migrator.model import FileChange, Patch
from migrator.pipeline.grouping import Group
from migrator.rewrite import coexist, helper_module
from migrator.rewrite.edits import HELPERS, Edit, Insert, Replace, symbols
from migrator.rewrite.files import rewrite
from migrator.rules.analysis import Analysis
from migrator.source.requirements import raise_requirement
from migrator.trace.index import Index
from migrator.trace.syntax import Module


@dataclass
class Rewritten:
    """Some flows' own files, and what they need of the files that all flows share."""

    files: dict[str, bytes] = field(default_factory=dict)
    helpers: list[tuple[str, str]] = field(default_factory=list)  # a module, and a function
    requirements: list[tuple[str, str]] = field(default_factory=list)  # a file, and a version
    commands: list[str] = field(default_factory=list)
    finished: int = 0


def _helpers_by_module(edits: Iterable[Edit]) -> dict[Module, set[str]]:
    wanted = defaultdict(set)
    for edit in edits:
        for symbol in symbols(edit.pieces) if isinstance(edit, Replace | Insert) else ():
            if symbol.module == HELPERS:
                wanted[edit.module].add(symbol.name)
    return wanted


def paths_of(analysis: Analysis, group: Group) -> tuple[str, ...]:
    edits = group.edits
    paths = {edit.module.path for edit in edits}
    paths.update(helper_module.home_for(analysis.index, m).path for m in _helpers_by_module(edits))
    for draft in group.drafts:
        paths.update(analysis.requirements.assess(draft.call.node.module.path, draft.sdk).editable)
    return tuple(sorted(paths))


def rewrite_flows(analysis: Analysis, groups: list[Group], switches: list[Module]) -> Rewritten:
    """`switches` are the modules whose old branches go."""
    edits: dict[Module, list[Edit]] = defaultdict(list)
    runs = defaultdict(list)
    for group in groups:
        for edit in group.edits:
            edits[edit.module].append(edit)
        if group.run:
            runs[group.run.first.module].append(group.run)
    for module, its_runs in runs.items():
        edits[module] += coexist.branch(its_runs)
    finished = [switch for module in switches for switch in coexist.switches(module)]
    for switch in finished:
        edits[switch.module].append(coexist.finish(switch))
    result = Rewritten(finished=len(finished))
    for module, own in edits.items():
        spellings: tuple[str, ...] = ()
        if names := _helpers_by_module(own).get(module):
            home = helper_module.home_for(analysis.index, module)
            result.helpers += [(home.path, name) for name in names]
            spellings = home.spellings
        result.files[module.path] = rewrite(module, own, spellings)
    for draft in (draft for group in groups for draft in group.drafts):
        verdict = analysis.requirements.assess(draft.call.node.module.path, draft.sdk)
        result.commands += verdict.lock_commands
        result.requirements += [(path, draft.sdk) for path in verdict.editable]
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
    versions = (needed for part in parts for needed in part.requirements)
    raised = dict(sorted(versions, key=lambda needed: (needed[0], Version(needed[1]))))
    for path, version in raised.items():
        after[path] = raise_requirement(path, after.get(path) or project.read(path), version)
    before = {p: project.read(p) if (project.root / p).exists() else None for p in after}
    changes = [FileChange(p, before[p], after[p]) for p in sorted(after) if after[p] != before[p]]
    commands = dict.fromkeys(command for part in parts for command in part.commands)
    finished = sum(part.finished for part in parts)
    return Patch(tuple(changes), tuple(raised.items()), tuple(commands), finished)
