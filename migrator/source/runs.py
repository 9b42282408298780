"""Files that share their globals, because one runs the other with `%run`."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

# Saved as `.py`, a notebook has its magics in comments. Databricks lets the path follow below.
_RUN_IN_NOTEBOOK = re.compile(rb"%run\b(\s*.*)")
_RUN_IN_SCRIPT = re.compile(
    rb"""^[ \t]*\#[ \t]*(?:MAGIC[ \t]+)?%run\b((?:\s*\#[ \t]*MAGIC\b)*.*)
    | \brun_line_magic\(\s*["']run["']\s*,(\s*.*)
    | \bmagic\(\s*u?["']%?run\b(.*)""",
    re.MULTILINE | re.VERBOSE,
)


def find_sharers(code: Mapping[str, bytes]) -> dict[str, frozenset[str]]:
    """For each file, the others that may run in one session with it, and so see its globals."""
    runs = {path: ran for path in code if (ran := set(_run_by(path, code)))}
    readers: dict[str, set[str]] = defaultdict(set)
    for runner in runs:
        session = _session(runner, runs)
        for path in session:
            readers[path] |= session - {path}
    return {path: frozenset(others) for path, others in readers.items()}


def _run_by(runner: str, code: Mapping[str, bytes]) -> Iterator[str]:
    text = code[runner]
    if b"%run" not in text and b"magic(" not in text:
        return
    pattern = _RUN_IN_NOTEBOOK if runner.lower().endswith(".ipynb") else _RUN_IN_SCRIPT
    lines = b"\n".join(match[match.lastindex or 0] for match in pattern.finditer(text))
    arguments = lines.decode(errors="ignore")
    stems = {path: posixpath.splitext(path)[0] for path in code} if arguments else {}
    for word in re.findall(r"[\w./-]+", arguments.replace("\\", "/")):
        word = re.sub(r"\.(py|ipynb)$", "", word)
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(runner), word))
        name = "/" + posixpath.basename(word)
        # With no such file beside it, the session may have changed its folder.
        yield from [path for path, stem in stems.items() if stem == beside] or [
            path for path, stem in stems.items() if f"/{stem}".endswith(name)
        ]


def _session(runner: str, runs: Mapping[str, set[str]]) -> set[str]:
    found, pending = {runner}, [runner]
    while pending:
        fresh = runs.get(pending.pop(), set()) - found
        found |= fresh
        pending += fresh
    return found
