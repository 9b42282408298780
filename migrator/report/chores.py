"""What a patch leaves for the user to do, in the words that every report of it uses."""

from __future__ import annotations

import shlex
from collections.abc import Iterable

from migrator.model import Finding, Flow, Patch, Place
from migrator.report.view import MOVE_FIRST, View, notes

_TOLD_BY_THE_PATCH = ("sdk-floor-raised", "pin-raised")
_LINES_TO_CHANGE = ("azure-version-left", "python-needs-newer-sdk", "model-shutdown")


def raised(patch: Patch) -> list[tuple[str, str]]:
    """Each file of requirements with a package and its new version."""
    return [*((path, f"openai {version}") for path, version in patch.raised), *patch.also_raised]


def commands(patch: Patch) -> list[tuple[str, str]]:
    """Each command to run, with what it does."""
    rows = [(command, "updates the SDK's version") for command in patch.lock_commands]
    if patch.sdk_needed:
        install = shlex.join(["pip", "install", f"openai>={patch.sdk_needed}"])
        rows.append((install, "gets the SDK that the new code needs"))
    return rows


def lines_to_change(moved: Iterable[Flow]) -> list[Finding]:
    """The notes of moved flows that each name a line which is still to be changed."""
    return sorted({note for flow in moved for note in notes(flow) if note.code in _LINES_TO_CHANGE})


def remarks(flow: Flow) -> list[Finding]:
    """The notes of a moved flow that ask for nothing, and that the move has not settled."""
    told = (*_TOLD_BY_THE_PATCH, *_LINES_TO_CHANGE, *MOVE_FIRST)
    return [note for note in notes(flow) if note.code not in told]


def next_step(note: Finding) -> str:
    """A note's advice is to move the call first, which has now been done."""
    return "Choose a newer model." if note.code in MOVE_FIRST else note.advice


def places_after(view: View, patch: Patch, places: Iterable[Place]) -> list[str]:
    """The plan's line numbers no longer hold in a file that the patch changes."""
    changed = {change.path for change in patch.changes}
    named = (view.path(p.path) if p.path in changed else view.place(p) for p in sorted(places))
    return list(dict.fromkeys(named))


def notices(patch: Patch) -> list[str]:
    return [*patch.by_hand, *patch.notices]
