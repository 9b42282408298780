"""Regenerate each fixture's `after/` and expected findings from the current engine.

    python scripts/refresh_fixtures.py [WORD]

WORD limits it to the cases whose TOPIC/CASE holds that word. Read the diff before committing it.
"""

import json
import re
import shutil
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from migrator.rewrite.copies import is_bridge
from tests.engine.cases import CASES, Case
from tests.engine.projects import applied, audited, write_tree

_GENERATED = re.compile(r"^(bridges|findings) = \[.*?\]\n", re.MULTILINE | re.DOTALL)


def _array(key: str, values: list[str]) -> str:
    rows = "".join(f"    {json.dumps(value, ensure_ascii=False)},\n" for value in values)
    return f"{key} = [\n{rows}]\n" if rows else ""


def refresh(case: Case) -> bool:
    """Leaves the case alone, and returns False, if the engine contradicts its `migrates`."""
    with tempfile.TemporaryDirectory() as scratch:
        root = write_tree(Path(scratch), case.before)
        findings = case.findings_in(audited(root, *case.audit_flags))
        after = applied(root, *case.flags)
    if (after != case.before) != bool(case.migrates):
        return False
    shutil.rmtree(case.folder / "after", ignore_errors=True)
    bridges = [path for path in after if is_bridge(after[path]) and path not in case.before]
    if case.migrates:
        write_tree(case.folder / "after", {p: after[p] for p in after if p not in bridges})
    file = case.folder / "case.toml"
    by_hand = _GENERATED.sub("", file.read_text("utf-8"))
    file.write_bytes((by_hand + _array("bridges", bridges) + _array("findings", findings)).encode())
    return True


def main(word: str = "") -> int:
    chosen = [case for case in CASES if word in str(case)]
    contradicted = [case for case in chosen if not refresh(case)]
    for case in contradicted:
        outcome = "leaves it" if case.migrates else "rewrites it"
        print(f"{case}: migrates = {json.dumps(case.migrates)}, but the engine {outcome}")
    print(f"Refreshed {len(chosen) - len(contradicted)} of {len(chosen)} cases.")
    return 1 if contradicted or not chosen else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
