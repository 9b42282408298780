"""What rewritten calls need of the files that declare the SDK."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from packaging.version import Version

from migrator.rules.planner import CallPlan
from migrator.source.project import Project
from migrator.source.requirements import Requirements, raise_requirement


@dataclass
class Needs:
    """Plain data, since it may come from another process."""

    versions: list[tuple[str, str]] = field(default_factory=list)  # a file, and a version
    commands: list[str] = field(default_factory=list)

    @property
    def paths(self) -> set[str]:
        return {path for path, _ in self.versions}


@dataclass(frozen=True)
class Raised:
    versions: tuple[tuple[str, str], ...]
    files: dict[str, bytes]
    commands: tuple[str, ...]
    notices: tuple[str, ...] = ()


def needs_of(requirements: Requirements, plans: Iterable[CallPlan]) -> Needs:
    needs = Needs()
    for plan in plans:
        verdict = requirements.assess(plan.call.node.module.path, plan.sdk)
        needs.commands += verdict.lock_commands
        needs.versions += [(path, plan.sdk) for path in verdict.editable]
    return needs


def raise_requirements(project: Project, parts: list[Needs], after: dict[str, bytes]) -> Raised:
    """`after` holds the rewritten files, since a notebook may also install the SDK."""
    versions = (needed for part in parts for needed in part.versions)
    highest = dict(sorted(versions, key=lambda needed: (needed[0], Version(needed[1]))))
    files = {
        path: raise_requirement(path, after.get(path) or project.read(path), version)
        for path, version in highest.items()
    }
    commands = dict.fromkeys(command for part in parts for command in part.commands)
    return Raised(tuple(highest.items()), files, tuple(commands))
