"""The baseline file: how many Chat calls each function may still hold.

Its paths are relative to the project's root, so that it means the same from any folder.
"""

import json
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from migrator.model import Call, Outcome, Plan, UsageError

VERSION = 1

Counts = Counter[tuple[str, str]]  # by path and function


def is_gated(call: Call) -> bool:
    """Whether it fails `check`, unless the baseline has it."""
    if call.was_bridged and call.outcome is Outcome.REWRITTEN:
        return False
    return call.is_edited or call.outcome in (Outcome.NEEDS_YOU, Outcome.LATER)


def count(plan: Plan) -> Counts:
    calls = filter(is_gated, plan.calls)
    return Counter((call.place.path, call.function) for call in calls)


def refreshed(old: Counts, plan: Plan, was_examined: Callable[[str], bool]) -> Counts:
    """Today's counts, and the old ones of the files that this run did not look at."""
    unseen = {key: calls for key, calls in old.items() if not was_examined(key[0])}
    return Counter(unseen) | count(plan)


def dumps(counts: Counts) -> str:
    files: dict[str, dict[str, int]] = {}
    for (path, function), calls in sorted(counts.items()):
        files.setdefault(path, {})[function] = calls
    return json.dumps({"version": VERSION, "calls": files}, indent=2, ensure_ascii=False) + "\n"


def read(file: Path) -> Counts:
    try:
        document = json.loads(file.read_bytes())
    except FileNotFoundError:
        raise UsageError(f"{file}: no such baseline; create it with --update-baseline") from None
    except ValueError as error:
        raise UsageError(f"{file}: not a baseline: {error}") from None
    match document:
        case {"version": int(version)} if version != VERSION:
            raise UsageError(f"{file}: a baseline of version {version}; this one reads {VERSION}")
        case {"version": int(), "calls": dict(files)} if all(map(_are_counts, files.values())):
            return Counter({(path, f): n for path in files for f, n in files[path].items()})
    raise UsageError(f'{file}: not a baseline: expected "version" and "calls" by file and function')


def _are_counts(functions: object) -> bool:
    return isinstance(functions, dict) and all(type(n) is int and n > 0 for n in functions.values())
