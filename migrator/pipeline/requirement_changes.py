"""What rewritten calls need of the files that declare the SDK, and what is left to the user."""

import posixpath
import shlex
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from packaging.version import Version

from migrator.model import Patch, SettingChange
from migrator.rules.planner import CallPlan
from migrator.source.declarations import raised, with_setting
from migrator.source.locks import Refresh
from migrator.source.project import Project
from migrator.source.requirements import Install, Requirements
from migrator.source.upgrade import SDK, Upgrade

_STORED_DUMPS = "Renew any saved or compared dump of a reply: a newer SDK dumps more fields."


@dataclass
class Needs:
    """Plain data, since it may come from another process."""

    versions: set[tuple[str, str]] = field(default_factory=set)  # a code file, and its SDK
    paths: set[str] = field(default_factory=set)  # the files that are edited for them
    settings: set[SettingChange] = field(default_factory=set)


def needs_of(requirements: Requirements, plans: list[CallPlan]) -> Needs:
    settings = {change for plan in plans for change in plan.attempt.settings}
    versions = {(plan.call.path, plan.sdk) for plan in plans}
    moves = (move for path, sdk in versions for move in requirements.assess(path, sdk).edits)
    paths = {each.place.path for each in settings} | {move.declaration.place.path for move in moves}
    return Needs(versions, paths, settings)


def raise_requirements(
    project: Project, parts: list[Needs], after: dict[str, bytes]
) -> tuple[dict[str, bytes], Patch]:
    """`after` holds the rewritten files, since a notebook may also install the SDK.

    Of the patch, only the fields about requirements are filled.
    """
    upgrades = _upgrades(Requirements(project), parts)
    moves = sorted((move for each in upgrades for move in each.edits), key=lambda m: m.version)
    files: dict[str, bytes] = {}
    versions = {}
    for move in moves:
        path = move.declaration.place.path
        data = files.get(path) or after.get(path) or project.read(path)
        files[path] = raised(path, data, move.change)
        versions[path, move.change.package] = move.version
    for change in sorted({change for part in parts for change in part.settings}):
        path = change.place.path
        files[path] = with_setting(files.get(path) or project.read(path), change)
    rows = sorted(versions.items())
    unensured = [each.needed for each in upgrades if not each.is_ensured]
    return files, Patch(
        raised=tuple((path, str(version)) for (path, name), version in rows if name == SDK),
        also_raised=tuple((path, f"{name} {to}") for (path, name), to in rows if name != SDK),
        lock_commands=tuple(dict.fromkeys(line for each in upgrades for line in _commands(each))),
        by_hand=tuple(dict.fromkeys(line for each in upgrades for line in _by_hand(each))),
        notices=(_STORED_DUMPS,) * any(_may_keep_dumps(project, each) for each in upgrades),
        sdk_needed=str(max(unensured)) if unensured else "",
    )


def _may_keep_dumps(project: Project, upgrade: Upgrade) -> bool:
    paths = filter(project.is_code, project.files) if upgrade.pin else ()
    return any(b"model_dump" in (code := project.text(p)) and b"completions" in code for p in paths)


def _upgrades(requirements: Requirements, parts: list[Needs]) -> list[Upgrade]:
    """One for each set of files that share an SDK, to the highest version that any needs."""
    needed: dict[Install, list[Version]] = defaultdict(list)
    for path, version in sorted(pair for part in parts for pair in part.versions):
        needed[requirements.install_of(path)].append(Version(version))
    return [requirements.upgrade(install, max(each)) for install, each in needed.items()]


def _unedited(upgrade: Upgrade) -> Iterator[tuple[str, Refresh, list[tuple[str, str]]]]:
    """Each file that is never edited, with the constraints that it must come to meet."""
    sdk = f"=={upgrade.pin}" if upgrade.pin else f">={upgrade.needed}"
    moving = [(move.declaration, sdk) for move in upgrade.sdk_moves]
    others = [(move.declaration, f">={move.version}") for move in upgrade.dependency_moves]
    others += [(each, f">={cap.lifted}") for each, cap in upgrade.caps]
    locks = {each.place.path: each.refresh for each in upgrade.declared(SDK)}
    locks |= {each.place.path: each.refresh for each, _ in others}
    for path, refresh in locks.items():
        wanted = {each.package: to for each, to in moving + others if each.place.path == path}
        if refresh:
            yield path, refresh, list(({SDK: sdk} | wanted).items()) if wanted else []


def _commands(upgrade: Upgrade) -> Iterator[str]:
    edited = {posixpath.basename(move.declaration.place.path) for move in upgrade.edits}
    for path, refresh, wanted in _unedited(upgrade):
        if wanted and refresh.upgrade:
            yield _run_beside(path, refresh.command(wanted))
        elif refresh.manifest in edited:
            yield _run_beside(path, refresh.restate)


def _by_hand(upgrade: Upgrade) -> Iterator[str]:
    for path, refresh, wanted in _unedited(upgrade):
        if wanted and not refresh.upgrade:
            requirements = " and ".join(name + constraint for name, constraint in wanted)
            yield f"Require {requirements} in {path}, with any hash or URL that goes with it."
    yield from upgrade.breaks
    for each in upgrade.lost_pythons:
        yield f"Require Python {upgrade.python} or later in {each.place.path}."


def _run_beside(path: str, command: str) -> str:
    folder = posixpath.dirname(path)
    # A compiled file's header may give its paths from the root already.
    if not folder or f"{folder}/" in command:
        return command
    return f"cd {shlex.quote(folder)} && {command}"
