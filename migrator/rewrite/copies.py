"""Finds the copies of the bridge in a project, from their bytes. It does not import LibCST."""

from __future__ import annotations

import posixpath

from migrator.source.errors import Unreadable
from migrator.source.project import Project

BRIDGE = "responses_bridge"


def is_bridge(data: bytes) -> bool:
    """Whether a file is a copy, edited or not. Its own use of Chat is no call of the project's."""
    return b"\ndef via_responses(" in data


def bridge_copies(project: Project) -> list[str]:
    named = (path for path in project.files if posixpath.basename(path) == f"{BRIDGE}.py")
    return [path for path in named if holds_bridge(project, path)]


def holds_bridge(project: Project, path: str) -> bool:
    try:
        return is_bridge(project.read(path))
    except Unreadable:
        return False
