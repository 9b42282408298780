"""The part of the project's plan that lies within one file."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from migrator import config, pipeline
from migrator.model import Call, Flow, Plan
from migrator.source.project import Project

_NAMELESS = "stdin.py"


def migrate(filename: str | None, code: bytes) -> tuple[bytes | None, list[str]]:
    """The new code if there is any, and a warning for each call that is left."""
    file = Path(filename or _NAMELESS).resolve()
    folder = _starting_folder(file)
    root = Project.find(folder).root
    path = file.relative_to(root).as_posix()
    options = config.load(root, folder, {})
    only = tuple(place for place in options.only if place.path == path)
    if options.only and not only:
        return None, []
    project = Project(root, overlay={path: code})
    plan = pipeline.plan(folder, [file], replace(options, only=only), project=project)
    warnings = [f"skipped {skipped.path}: {skipped.reason}" for skipped in plan.skipped]
    chosen = []
    for flow in plan.flows:
        if flow.rewrites and (others := _other_files(plan, flow, path)):
            cause = f"it also needs an edit in {', '.join(others)}; run `migrator apply`"
            warnings += [_left(call, cause) for call in flow.calls]
            continue
        if flow.rewrites:
            chosen.append(flow)
        left = (c for c in flow.calls if c not in flow.rewritten_calls and not c.was_bridged)
        warnings += [_left(call, _cause(flow)) for call in left]
    if not chosen:
        return None, warnings
    if filename is None:
        warnings.append("the code has no file name, so no other file was searched for its callers")
    changes = plan.patch(chosen).changes
    return next(change.after for change in changes if change.path == path), warnings


def _starting_folder(file: Path) -> Path:
    """Where `migrator apply` would be run to reach this file."""
    cwd = Path.cwd().resolve()
    own_root = Project.find(file.parent).root
    is_other_repository = (own_root / ".git").exists() and not cwd.is_relative_to(own_root)
    return cwd if file.is_relative_to(cwd) and not is_other_repository else file.parent


def _other_files(plan: Plan, flow: Flow, path: str) -> list[str]:
    # Planned with those files, the flow might be direct, so the bridge must not take it here.
    if outside := {f.place.path for f in flow.blockers if f.code == "outside-paths"} - {path}:
        return sorted(outside)
    if set(flow.paths) <= {path}:
        return []
    # The converters or the bridge may be there already.
    return [change.path for change in plan.patch([flow]).changes if change.path != path]


def _cause(flow: Flow) -> str:
    if not flow.blockers:
        return "`only` or `max-complexity` leaves it for later"
    finding = flow.blockers[0]
    if finding.code == "outside-paths":
        return f"it also needs an edit in {finding.place.path}; run `migrator apply`"
    return f"{finding.code} at {finding.place.path}:{finding.place.line}: {finding.message}"


def _left(call: Call, cause: str) -> str:
    return f"{call.place.path}:{call.place.line} stays on Chat: {cause}"
