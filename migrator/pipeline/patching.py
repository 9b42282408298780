"""Turns flows into the new bytes of each file, the copied modules included."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from migrator.config import Options
from migrator.model import FileChange, Patch, UsageError
from migrator.pipeline.grouping import Group
from migrator.pipeline.requirement_changes import Needs, needs_of, raise_requirements
from migrator.rewrite import branches, helper_module
from migrator.rewrite.bridge_module import bridge_file
from migrator.rewrite.copies import BRIDGE, HELPERS
from migrator.rewrite.edits import Edit, copied_names
from migrator.rewrite.files import Fault, rewrite
from migrator.rewrite.placement import Home, home_for
from migrator.rules.planner import Planner
from migrator.source.declarations import may_install
from migrator.source.discovery import git
from migrator.source.formatting import Formatter
from migrator.source.project import Project
from migrator.syntax.tree import Module
from migrator.syntax.twins import twins_of
from migrator.trace.index import Index

Files = dict[str, bytes | None]  # by path; None for a file that goes


@dataclass
class Rewritten:
    """Some flows' own files, and what they need of the files that all flows share."""

    files: dict[str, bytes] = field(default_factory=dict)
    copies: list[tuple[str, set[str]]] = field(default_factory=list)  # with the names in use
    needs: Needs = field(default_factory=Needs)
    finished: int = 0


def write_copies(
    index: Index, parts: list[Rewritten], present: list[str], options: Options, after: Files
) -> tuple[Files, list[str]]:
    """The copies' new bytes, and notices. Those that are `present` are brought up to date."""
    names: dict[str, set[str]] = {path: set() for path in present}
    for path, used in (copy for part in parts for copy in part.copies):
        names.setdefault(path, set()).update(used)
    copies: Files = {}
    notices = []
    for path, used in sorted(names.items()):
        if path.endswith(f"{HELPERS}.py"):
            copies[path] = helper_module.contents(index, path, used)
            continue
        bridge = bridge_file(index, path, options.hosts, options.store)
        is_idle = not used and not _is_imported(index, path, present, after)
        copies[path] = None if is_idle and not bridge.is_edited else bridge.data
        unlisted = [host for host in bridge.hosts if host.partition(":")[0] not in options.hosts]
        if is_idle and bridge.is_edited:
            notices.append(f"Delete {path} if you no longer need your edits: nothing imports it.")
        elif bridge.is_behind:
            step = "update it by hand, or undo that and apply again"
            notices.append(f"{path} was edited, so {step}.")
        elif unlisted and not is_idle:
            listed = ", ".join(unlisted)
            notices.append(f"Take {listed} out of `HOSTS` in {path}, or list it under `host`.")
    for path in (path for path in names if path not in index.project.files):
        if git(index.project.root, "check-ignore", "--", path):
            notices.append(f"Run `git add --force {path}`: git ignores it, and the code needs it.")
    return copies, notices


def _is_imported(index: Index, path: str, copies: list[str], after: Files) -> bool:
    """Or named by a build. A file that is seen to import only another copy does not count."""
    project = index.project
    others = (other for other in copies if other != path and other.endswith(f"{BRIDGE}.py"))
    elsewhere = {file for other in others for file in index.importers_of(other)}
    skipped = {*copies, *elsewhere.difference(index.importers_of(path))}
    readers = (p for p in project.files if project.is_code(p) or may_install(posixpath.basename(p)))
    texts = (after.get(p) or project.text(p) for p in readers if p not in skipped)
    return bool(project.closed_code) or any(BRIDGE.encode() in text for text in texts)


def paths_of(planner: Planner, groups: list[Group]) -> tuple[str, ...]:
    edits = [edit for group in groups for edit in group.edits]
    paths = {edit.module.path for edit in edits}
    for module, name in copied_names(edits):
        home = home_for(planner.analysis.index, module, name)
        paths.update(home.paths if home else ())
    plans = [plan for group in groups for plan in group.plans]
    return tuple(sorted(paths | needs_of(planner.requirements, plans).paths))


def homes_of_copies(index: Index, module: Module, edits: list[Edit]) -> dict[str, Home]:
    homes = {name: home_for(index, module, name) for _, name in copied_names(edits)}
    return {name: home for name, home in homes.items() if home}


def edits_by_module(groups: Iterable[Group]) -> dict[Module, list[Edit]]:
    edits: dict[Module, list[Edit]] = defaultdict(list)
    runs = defaultdict(list)
    for group in groups:
        if group.run:
            runs[group.run.first.module].append(group.run)
        for edit in () if group.run else group.edits:
            edits[edit.module].append(edit)
    for module, its_runs in runs.items():
        edits[module] += branches.under_switch(its_runs)
    return edits


def rewrite_flows(planner: Planner, groups: list[Group], switches: list[Module]) -> Rewritten:
    """`switches` are the modules whose old branches go."""
    analysis, edits = planner.analysis, edits_by_module(groups)
    finished = [switch for module in switches for switch in branches.switches(module)]
    for switch in finished:
        edits[switch.module].append(branches.without_switch(switch))
    result = Rewritten(finished=len(finished))
    for module, own in edits.items():
        homes = homes_of_copies(analysis.index, module, own)
        spellings = {name: home.spelling for name, home in homes.items()}
        for (_, name), wanted in copied_names(own).items():
            result.copies += [(path, wanted) for path in homes[name].paths]
        try:
            source = rewrite(analysis.index, twins_of(module), own, spellings)
        except Fault as fault:  # the plan checked its flows together, and these are only some
            message = f"cannot rewrite these flows of {module.path} alone: {fault}"
            raise UsageError(message) from None
        result.files[module.path] = source.data
    result.needs = needs_of(planner.requirements, [p for group in groups for p in group.plans])
    return result


def join_patch(index: Index, parts: list[Rewritten], options: Options, present: list[str]) -> Patch:
    """Add the files that flows have in common: copied modules and requirements."""
    project = index.project
    edited = {path: data for part in parts for path, data in part.files.items()}
    copies, notices = write_copies(index, parts, present, options, {**edited})
    raised, patch = raise_requirements(project, [part.needs for part in parts], edited)
    changes = []
    for path, after in sorted({**edited, **copies, **raised}.items()):
        before = project.read(path) if (project.root / path).exists() else None
        if options.formatter and after and after != before and project.is_code(path):
            after = Formatter.find(options.formatter, project.root).format(path, before, after)
        changes += [FileChange(path, before, after)] * (after != before)
    if any(change.before is None for change in changes) and _has_coverage_gate(project):
        notices.append("Leave the copied module out of coverage, or it counts against your gate.")
    finished = sum(part.finished for part in parts)
    told = (*patch.notices, *notices)
    return replace(patch, changes=tuple(changes), finished=finished, notices=told)


def _has_coverage_gate(project: Project) -> bool:
    paths = {*project.settings_files, ".coveragerc"}
    return any(re.search(rb"fail[-_]under", project.text(path)) for path in paths)
