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

from tests.engine.cases import CASES, Case
from tests.engine.projects import applied, audited, write_tree

_FINDINGS = re.compile(r"^findings = \[.*?\]\n", re.MULTILINE | re.DOTALL)


def refresh(case: Case) -> bool:
    """Leaves the case alone, and returns False, if the engine contradicts its `migrates`."""
    with tempfile.TemporaryDirectory() as scratch:
        root = write_tree(Path(scratch), case.before)
        findings = case.findings_in(audited(root, *case.audit_flags))
        after = applied(root, *case.flags)
    if (after != case.before) != bool(case.migrates):
        return False
    shutil.rmtree(case.folder / "after", ignore_errors=True)
    if case.migrates:
        write_tree(case.folder / "after", after)
    file = case.folder / "case.toml"
    rows = "".join(f"    {json.dumps(finding, ensure_ascii=False)},\n" for finding in findings)
    by_hand = _FINDINGS.sub("", file.read_text("utf-8"))
    file.write_bytes((by_hand + (f"findings = [\n{rows}]\n" if rows else "")).encode())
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
