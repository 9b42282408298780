"""Finds the copies of the bridge in a project, from their bytes. It does not import LibCST."""

import posixpath

from migrator.source.project import Project

BRIDGE, HELPERS = "responses_bridge", "responses_helpers"


def is_bridge(data: bytes) -> bool:
    """Whether a file is a copy, edited or not. Its own use of Chat is no call of the project's."""
    return b"\ndef via_responses(" in data


def bridge_copies(project: Project) -> list[str]:
    named = (path for path in project.files if posixpath.basename(path) == f"{BRIDGE}.py")
    return [path for path in named if is_bridge(project.text(path))]


def is_copy(path: str, data: bytes) -> bool:
    name = posixpath.basename(path)
    is_converters = name == f"{HELPERS}.py" and b"migrator added this module" in data
    return is_converters or (name == f"{BRIDGE}.py" and is_bridge(data))
