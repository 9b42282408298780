"""Write docs/findings.md from the finding codes and their explanations."""

from __future__ import annotations

from pathlib import Path

from migrator.findings import CODES, Status

PAGE = Path(__file__).resolve().parent.parent / "docs" / "findings.md"

_INTRODUCTION = """\
<!-- Made by scripts/findings_page.py from the files in migrator/findings/. Edit those. -->

# Findings

A finding has a stable code, a place, a sentence and a next step. A flow's status is that of its
worst finding. `migrator explain CODE` prints an entry of this page.
"""
_SECTIONS = {
    Status.REVIEW: (
        "Review",
        "The behaviour stays the same if the assumption holds. `apply` rewrites the flow with "
        "`--accept CODE` or `--accept all`.",
    ),
    Status.MANUAL: (
        "Manual",
        "`apply` makes no direct rewrite. The next step is an option, or an edit that keeps the "
        "code on Chat and lets `apply` move it. `--bridge` takes most such calls as they stand.",
    ),
    Status.KEEP: ("Keep", "The call should stay on Chat. `apply` leaves it, and `check` passes."),
    Status.READY: ("Notes", "A note holds nothing. It marks a known difference, or an option."),
}


def page() -> str:
    index, blocks = ["| Kind | Codes |", "|---|---|"], []
    for status, (title, meaning) in _SECTIONS.items():
        codes = sorted(code for code, rule in CODES.items() if rule.status is status)
        index.append(f"| {title} | {', '.join(f'[`{code}`](#{code})' for code in codes)} |")
        blocks.append(f"## {title}\n\n{meaning}\n")
        for code in codes:
            by_name = "`--accept all` leaves this out.\n\n" if CODES[code].by_name_only else ""
            blocks.append(f"### {code}\n\n{by_name}{CODES[code].markdown()}")
    return "\n".join([_INTRODUCTION, "\n".join(index) + "\n", *blocks])


if __name__ == "__main__":
    PAGE.write_bytes(page().encode())
