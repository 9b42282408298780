"""What a git revision holds where the work tree differs. Nothing in the repository changes."""

from __future__ import annotations

import os
from pathlib import Path

from migrator.model import FileChange, UsageError
from migrator.source.discovery import git


def changes_back_to(root: Path, revision: str) -> list[FileChange]:
    """An untracked file stays, since the command may need it on both sides."""
    if git(root, "rev-parse", "--git-dir") is None:
        raise UsageError("--against needs git, and a project that is a git repository")
    found = git(root, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    if found is None:
        raise UsageError(f"--against: git knows no revision '{revision}'")
    commit = found.decode().strip()
    names = git(root, "diff-index", "--name-only", "-z", commit, "--") or b""
    changes = []
    for path in os.fsdecode(names).split("\0")[:-1]:
        file = root / path
        if not file.is_symlink() and not file.is_dir():
            now = file.read_bytes() if file.exists() else None
            then = git(root, "cat-file", "--filters", f"{commit}:{path}")
            changes += [FileChange(path, now, then)] * (now != then)
    return changes
