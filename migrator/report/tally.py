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
        """That of its findings if they agree, since it may name their subject."""
        advice = {finding.advice for finding in self.findings}
        return advice.pop() if len(advice) == 1 else CODES[self.code].advice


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
