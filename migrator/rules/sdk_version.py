"""Which SDK the new code needs, whether the project can have it, and which names it would lose.

`scripts/removed_names.py` writes the table from the releases themselves.
"""

import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

from packaging.version import Version

from migrator.api import sdk
from migrator.api.models import comments
from migrator.api.results import INPUT_TYPES, RESULT_TYPES
from migrator.rewrite.imports import is_exported
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import Attempt, Draft, Refusal, Trait
from migrator.source.requirements import Install
from migrator.source.upgrade import Upgrade
from migrator.syntax.literals import dotted_name, spells
from migrator.syntax.scopes import variable
from migrator.syntax.tree import Kind, Module, Node

# Attributes of a client that moved, each as a release, an old place and a new one.
MOVED_RESOURCES = [("1.66.0", "beta.vector_stores", "vector_stores")]


def add_floors(draft: Draft, rewrite: Attempt) -> None:
    """The floors that follow from a direct rewrite as a whole, and from no one row."""
    request, method = draft.request, draft.call.method
    if Trait.STREAMED in rewrite.traits:
        draft.floors.add(sdk.STREAM_SDK)
    late = sdk.LATE_KEYWORDS.get(method, {})
    draft.floors.update(version for name, version in late.items() if name in request.keywords)
    for entry in request.keywords["reasoning_effort"]:
        effort = draft.setting(entry.value)
        if effort.others or len(effort.texts) < len(effort.values):
            draft.floors.add(sdk.NESTED_OMISSION_SDK)
    if method == "create":
        return
    if "response_format" in request.keywords and any(comments(name) for name, _ in request.models):
        draft.floors.add(sdk.PARSED_COMMENTARY_SDK)
    if any(replay.is_whole_output for replay in rewrite.replays):
        draft.floors.add(sdk.PARSED_REPLAY_SDK)


def check_sdk(draft: Draft, needed: str) -> None:
    requirements = draft.analysis.requirements
    install = requirements.install_of(draft.call.path)
    upgrade = requirements.upgrade(install, Version(needed))
    if upgrade.is_legacy:
        for each in upgrade.too_old:
            draft.refuse("legacy-sdk", each.place, "The project requires the SDK before 1.0.")
        return
    _check_own_version(draft, upgrade)
    _check_other_packages(draft, upgrade)
    _check_pythons(draft, upgrade)
    for refusal in draft.analysis.once(uses_of_lost_names, install, Version(needed)):
        _check_lost_name(draft, refusal)


def _check_lost_name(draft: Draft, refusal: Refusal) -> None:
    """An import stops nothing if the calls in its file take it away, so this one waits for them."""
    alias = refusal.at
    if not isinstance(alias, Node) or not draft.analysis.once(may_go_with_a_rewrite, alias):
        draft.hold(refusal)
        return
    draft.unless_replaced += [(read, refusal) for read in variable(alias).reads]
    for other in draft.finder.calls_in(alias.module):
        if other is not draft.call:
            draft.tie(other, alias)


def _check_own_version(draft: Draft, upgrade: Upgrade) -> None:
    for move in upgrade.sdk_moves:
        each, version = move.declaration, str(move.version)
        if each.constraint.stops_below(upgrade.needed):
            message = f"The new code needs openai {upgrade.needed} or later."
            if move.version > upgrade.needed:
                message += f" Raised, this becomes {version}."
            draft.refuse("sdk-too-old", each.place, message, subject=version)
        elif each.refresh is None:
            draft.note("sdk-floor-raised", each.place, f"The floor rises to {version}.", version)


def _check_other_packages(draft: Draft, upgrade: Upgrade) -> None:
    """A lock's own tool moves what is in the way, so only what the user wrote counts."""
    for move in upgrade.dependency_moves:
        each = move.declaration
        message = f"openai {upgrade.new} needs {each.package} {move.version} or later."
        if each.is_resolved:
            continue
        if draft.options.upgrade:
            draft.note("pin-raised", each.place, message, each.package)
        else:
            draft.refuse("pin-in-the-way", each.place, message, subject=each.package)
    for each, cap in upgrade.caps:
        if not each.is_resolved:
            message = (
                f"Before {cap.lifted}, {cap.package} needs {cap.capped} below {cap.ceiling}, "
                f"and so cannot be installed beside openai {upgrade.new}."
            )
            draft.refuse("sdk-conflict", each.place, message, subject=cap.package)


def _check_pythons(draft: Draft, upgrade: Upgrade) -> None:
    message = f"openai {upgrade.new} needs Python {upgrade.python} or later."
    for each in upgrade.lost_pythons:
        if each.constraint.stops_below(upgrade.python):
            draft.refuse("sdk-conflict", each.place, message, subject="python")
        elif draft.options.upgrade:
            draft.note("pin-raised", each.place, message, "python")
        else:
            draft.refuse("python-too-old", each.place, message)
    message = f"On Python 3.14, which this admits, Responses needs openai {sdk.PYTHON_3_14_SDK}."
    for each in upgrade.unserved_pythons:
        draft.note("python-needs-newer-sdk", each.place, message)


def uses_of_lost_names(analysis: Analysis, install: Install, needed: Version) -> list[Refusal]:
    """Any file that shares the SDK may break, whether or not it has a call."""
    upgrade, index = analysis.requirements.upgrade(install, needed), analysis.index
    if upgrade.old >= upgrade.new:
        return []
    lost = lost_between(upgrade.old, upgrade.new)
    if upgrade.pin and upgrade.old < Version(sdk.HTTPX2_SDK) <= upgrade.pin:
        lost |= {"httpx"}
    crossed = (r for r in MOVED_RESOURCES if upgrade.old < Version(r[0]) <= upgrade.new)
    moved = {old: new for _, old, new in crossed}
    refusals = []
    for path in analysis.survey(_may_name, lost.union(moved)):
        theirs = analysis.requirements.install_of(path)
        is_shared = theirs == install or not set(theirs.files).isdisjoint(install.files)
        if (module := index.module(path) if is_shared else None) is None:
            continue
        for node, name in _imported_uses(module, lost):
            message = f"openai {upgrade.new} no longer comes with `{name}`."
            refusals.append(Refusal("removed-import", node, message, subject=name))
        for name, new in moved.items():
            owner, _, member = name.partition(".")
            message = f"In openai {upgrade.new}, a client's `.{name}` is `.{new}`."
            sites = (node.place for node in module.dotted(member) if node["value"].name == owner)
            refusals += (Refusal("removed-import", at, message, subject=name) for at in sites)
    return refusals


def _may_name(analysis: Analysis, names: frozenset[str]) -> list[str]:
    """The files worth parsing: they have all the words of one of these dotted names."""
    index, found = analysis.index, set[str]()
    for first, *words in (name.split(".") for name in names):
        if first in ("openai", "httpx"):
            paths = index.importing(first)
        else:
            paths = analysis.containing(".".join([first, *words]).encode())
        for word in reversed(words):
            paths = paths and index.mentioning(word, paths)
        found.update(paths)
    return sorted(found)


def _imported_uses(module: Module, lost: frozenset[str]) -> Iterator[tuple[Node, str]]:
    """Each import of a lost name, and each attribute of an imported module that is one."""
    for statement in module.imports:
        if _has_fallback(statement) or (statement.kind is Kind.IMPORT_FROM and statement.level):
            continue
        prefix = statement.source and f"{statement.source}."
        for alias in statement.all("names"):
            if alias.kind is not Kind.IMPORT_ALIAS:
                continue
            dotted = prefix + alias.imported
            if name := _lost_part(dotted, lost):
                yield alias, name
            elif dotted.partition(".")[0] == "openai":
                bound = dotted if prefix or alias.is_renamed else "openai"
                for node in module.named(alias.name):
                    while node.is_in(Kind.ATTRIBUTE, "value"):
                        node = node.parent
                    if name := _lost_part(bound + dotted_name(node).removeprefix(alias.name), lost):
                        yield node, name


def _lost_part(dotted: str, lost: frozenset[str]) -> str | None:
    while dotted and dotted not in lost:
        dotted = dotted.rpartition(".")[0]
    return dotted or None


def _has_fallback(node: Node) -> bool:
    attempt = node.enclosing(Kind.TRY)
    caught = [handler.get("type") for handler in attempt.all("handlers")] if attempt else []
    return any(each is None or spells(each, "ImportError", "Exception") for each in caught)


def may_go_with_a_rewrite(analysis: Analysis, alias: Node) -> bool:
    """Whether it imports a Chat type that only this file's annotations name."""
    if alias.kind is not Kind.IMPORT_ALIAS or alias.imported not in RESULT_TYPES | INPUT_TYPES:
        return False
    module, found = alias.module, variable(alias)
    in_code = len(found.reads) + len(found.bindings)
    is_only_code = len(re.findall(rf"(?<![\w.]){alias.name}\b", module.text)) == in_code
    is_private = found.bindings == [alias] and not is_exported(analysis.index, module, alias.name)
    is_annotation = all(read.is_under("annotation", "returns") for read in found.reads)
    return is_only_code and is_private and is_annotation and bool(found.reads)


@cache
def lost_between(old: Version, new: Version) -> frozenset[str]:
    """The dotted names, of modules and their members, that going from `old` to `new` takes away."""
    lost: set[str] = set()
    for line in files("migrator.api").joinpath("removed_names.txt").read_text("utf-8").splitlines():
        releases, module, *names = line.split()
        gone, _, back = releases.partition("-")
        if old < Version(gone) <= new and not (back and Version(back) <= new):
            lost.update(f"{module}.{name}" for name in names)
    return frozenset(lost)
