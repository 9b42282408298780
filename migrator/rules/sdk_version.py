"""Which SDK the new code needs, and whether the project can have it."""

from __future__ import annotations

from packaging.version import Version

from migrator.api import sdk
from migrator.api.models import comments
from migrator.rules.shared.attempt import Attempt, Draft, Trait
from migrator.rules.shared.literal_values import setting
from migrator.rules.shared.lost_names import may_go_with_a_rewrite, uses_of_lost_names
from migrator.rules.shared.refusals import Refusal
from migrator.source.requirements import Requirements
from migrator.source.upgrade import Upgrade
from migrator.syntax.scopes import variable
from migrator.syntax.tree import Node


def add_floors(draft: Draft, rewrite: Attempt) -> None:
    """The floors that follow from a direct rewrite as a whole, and from no one row."""
    request, method = draft.request, draft.call.method
    if Trait.STREAMED in rewrite.traits:
        draft.floors.add(sdk.STREAM_SDK)
    late = sdk.LATE_KEYWORDS.get(method, {})
    draft.floors.update(version for name, version in late.items() if name in request.keywords)
    for entry in request.keywords["reasoning_effort"]:
        effort = setting(draft.tracer, entry.value)
        if effort.others or len(effort.texts) < len(effort.values):
            draft.floors.add(sdk.NESTED_OMISSION_SDK)
    if method == "create":
        return
    if "response_format" in request.keywords and any(comments(name) for name, _ in request.models):
        draft.floors.add(sdk.PARSED_COMMENTARY_SDK)
    if any(replay.is_whole_output for replay in rewrite.replays):
        draft.floors.add(sdk.PARSED_REPLAY_SDK)


def check_sdk(draft: Draft, requirements: Requirements, needed: str) -> None:
    install = requirements.install_of(draft.call.node.module.path)
    upgrade = requirements.upgrade(install, Version(needed))
    if upgrade.is_legacy:
        for each in upgrade.too_old:
            message = "The project requires the SDK before 1.0."
            draft.refuse("legacy-sdk", each.place, message)
        return
    _check_own_version(draft, upgrade)
    _check_other_packages(draft, upgrade)
    _check_pythons(draft, upgrade)
    for refusal in draft.analysis.once(uses_of_lost_names, requirements, install, Version(needed)):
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
