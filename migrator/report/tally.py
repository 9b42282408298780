"""Findings of many flows, gathered by code."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from migrator.findings import CODES, Status
from migrator.model import Finding, Flow


@dataclass
class Tally:
    code: str
    calls: int = 0
    findings: set[Finding] = field(default_factory=set)

    @property
    def by_place(self) -> list[Finding]:
        """The first finding at each place."""
        return sorted({f.place: f for f in sorted(self.findings, reverse=True)}.values())

    @property
    def status(self) -> Status:
        return CODES[self.code].status

    @property
    def advice(self) -> str:
        """It names the findings' subject only if they have one between them."""
        rule, subjects = CODES[self.code], sorted({finding.subject for finding in self.findings})
        if len(subjects) == 1:
            return rule.advice_on(subjects[0])
        return " Or: ".join(dict.fromkeys(rule.by_subject.get(s, rule.advice) for s in subjects))


def by_code(flows: Iterable[Flow], select: Callable[[Flow], Iterable[Finding]]) -> list[Tally]:
    """Tally the findings that `select` picks from each flow. The code with most calls is first."""
    tallies: dict[str, Tally] = {}
    for flow in flows:
        findings = list(select(flow))
        for code in {finding.code for finding in findings}:
            tallies.setdefault(code, Tally(code)).calls += len(flow.calls)
        for finding in findings:
            tallies[finding.code].findings.add(finding)
    return sorted(tallies.values(), key=lambda tally: (-tally.calls, tally.code))
