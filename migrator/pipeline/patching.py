"""Turns flows into the new bytes of each file."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from packaging.version import Version

from migrator.model import FileChange, Patch
from migrator.pipeline.grouping import Group
from migrator.rewrite import coexist, helper_module
from migrator.rewrite.edits import HELPERS, Edit, Insert, Replace, symbols
from migrator.rewrite.files import rewrite
from migrator.rules.analysis import Analysis
from migrator.source.requirements import raise_requirement
from migrator.trace.syntax import Module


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


def build_patch(analysis: Analysis, groups: list[Group], switches: list[Module]) -> Patch:
    """`switches` are the modules whose old branches go."""
    edits: dict[Module, list[Edit]] = defaultdict(list)
    runs = defaultdict(list)
    for group in groups:
        for edit in group.edits:
            edits[edit.module].append(edit)
        if group.run:
            runs[group.run.first.module].append(group.run)
    for module, own in runs.items():
        edits[module] += coexist.branch(own)
    finished = [switch for module in switches for switch in coexist.switches(module)]
    for switch in finished:
        edits[switch.module].append(coexist.finish(switch))
    after = _rewritten(analysis, edits)
    raised, commands = _raise_requirements(analysis, groups, after)
    project = analysis.index.project
    before = {
        path: project.read(path) if (project.root / path).exists() else None for path in after
    }
    changes = [
        FileChange(path, before[path], after[path])
        for path in sorted(after)
        if after[path] != before[path]
    ]
    return Patch(tuple(changes), raised, commands, len(finished))


def _rewritten(analysis: Analysis, edits: dict[Module, list[Edit]]) -> dict[str, bytes]:
    after, wanted = {}, defaultdict[str, set[str]](set)
    for module, own in edits.items():
        spellings: tuple[str, ...] = ()
        if names := _helpers_by_module(own).get(module):
            home = helper_module.home_for(analysis.index, module)
            wanted[home.path] |= names
            spellings = home.spellings
        after[module.path] = rewrite(module, own, spellings)
    for path, names in wanted.items():
        after[path] = helper_module.contents(analysis.index, path, names)
    return after


def _raise_requirements(
    analysis: Analysis, groups: list[Group], after: dict[str, bytes]
) -> tuple[tuple[tuple[str, str], ...], tuple[str, ...]]:
    needed: dict[str, str] = {}
    commands: dict[str, None] = {}
    for draft in (draft for group in groups for draft in group.drafts):
        verdict = analysis.requirements.assess(draft.call.node.module.path, draft.sdk)
        commands.update(dict.fromkeys(verdict.lock_commands))
        for path in verdict.editable:
            needed[path] = max(needed.get(path, draft.sdk), draft.sdk, key=Version)
    for path, version in needed.items():
        after[path] = raise_requirement(
            path, after.get(path) or analysis.index.project.read(path), version
        )
    return tuple(sorted(needed.items())), tuple(commands)
