"""The converters and the bridge, as files of the user's project."""

from __future__ import annotations

import posixpath
from dataclasses import dataclass

from migrator.config import Options
from migrator.rewrite import helper_module
from migrator.rewrite.bridge_module import bridge_file
from migrator.rewrite.copies import BRIDGE, HELPERS
from migrator.source.declarations import may_install
from migrator.source.discovery import git
from migrator.trace.index import Index

Files = dict[str, bytes | None]  # by path; None for a file that goes


@dataclass(frozen=True)
class Import:
    """Some names that a rewritten file takes from a copied module."""

    path: str
    names: frozenset[str]


def write_copies(
    index: Index, wanted: list[Import], present: list[str], options: Options, after: Files
) -> tuple[Files, list[str]]:
    """The copies' new bytes, and notices. Those that are `present` are brought up to date."""
    names: dict[str, set[str]] = {path: set() for path in present}
    for each in wanted:
        names.setdefault(each.path, set()).update(each.names)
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
            notices.append(
                f"{path} was edited, so update it by hand, or undo that and apply again."
            )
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
    elsewhere = {file for other in copies if other != path for file in index.importers_of(other)}
    skipped = {*copies, *elsewhere.difference(index.importers_of(path))}
    readers = (p for p in project.files if project.is_code(p) or may_install(posixpath.basename(p)))
    texts = (after.get(p) or project.text(p) for p in readers if p not in skipped)
    return bool(project.closed_code) or any(BRIDGE.encode() in text for text in texts)
