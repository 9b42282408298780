"""A flow's blockers as an ordered list of things to do, with each cause once."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from migrator.findings import Status
from migrator.findings.code import options_in
from migrator.model import Finding, Place
from migrator.source.test_files import is_test


@dataclass(frozen=True)
class Cause:
    finding: Finding
    elsewhere: tuple[Place, ...]  # the other lines where the same is found

    @property
    def places(self) -> tuple[Place, ...]:
        return self.finding.place, *self.elsewhere


@dataclass(frozen=True)
class Step:
    """One piece of advice, and all that it settles."""

    causes: tuple[Cause, ...]

    @property
    def first(self) -> Finding:
        return self.causes[0].finding

    @property
    def option(self) -> str:
        """What settles it with no edit. An option with a blank to fill is the last choice."""
        offered = options_in(self.first.advice)
        return min(offered, key=lambda text: text.endswith(("PARAM", "NAME")), default="")


def steps_for(findings: Iterable[Finding]) -> list[Step]:
    """Edits to the program come first, then to its tests, then options, then assumptions."""
    by_advice: defaultdict[tuple[str, str], list[Finding]] = defaultdict(list)
    for finding in sorted(findings, key=lambda found: (_is_in_a_test(found), found)):
        by_advice[finding.code, finding.advice].append(finding)
    steps = [Step(_causes(alike)) for alike in by_advice.values()]
    return sorted(steps, key=lambda step: (step.first.status is Status.REVIEW, bool(step.option)))


def flags_for(steps: Iterable[Step]) -> list[str]:
    """The options of all the steps as words of one command line, with each flag once."""
    values: dict[str, list[str]] = {}
    for step in steps:
        for flag, value in re.findall(r"(--\S+)(?: (?!--)(\S+))?", step.option):
            values.setdefault(flag, []).append(value)
    words = (word for flag in values for word in (flag, ",".join(dict.fromkeys(values[flag]))))
    return [word for word in words if word]


def _causes(findings: list[Finding]) -> tuple[Cause, ...]:
    alike: defaultdict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        alike[finding.subject or finding.message].append(finding)
    return tuple(
        Cause(first, tuple(dict.fromkeys(f.place for f in rest if f.place != first.place)))
        for first, *rest in alike.values()
    )


def _is_in_a_test(finding: Finding) -> bool:
    return bool(is_test(finding.place.path))
