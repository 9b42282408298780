"""What a patch leaves for the user to do, in the words that every report of it uses."""

from __future__ import annotations

import shlex

from migrator.model import Patch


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


def notices(patch: Patch) -> list[str]:
    return [*patch.by_hand, *patch.notices]
