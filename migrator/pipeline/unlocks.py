"""How many more calls each further option would rewrite."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from migrator.api.keywords import DROPPABLE
from migrator.findings import CODES, Status
from migrator.pipeline.grouping import Group, Grouper
from migrator.rules.shared.finder import ChatCall


def count_unlocks(grouper: Grouper, calls: list[ChatCall], groups: list[Group]) -> Counter[str]:
    options, listed = grouper.options, set(calls)
    everything = replace(options, accept=options.accept | {"all"})
    counts: Counter[str] = Counter()
    rewritten: set[ChatCall] = set()
    for group in groups:
        members = [plan.call for plan in group.plans if plan.call in listed]
        blockers = group.blockers(options)
        codes = {finding.code for finding in blockers}
        rewritten.update(members if not codes else ())
        if len(codes) == 1 and CODES[code := next(iter(codes))].status is Status.REVIEW:
            counts[f"--accept {code}"] += len(members)
        if codes and not group.blockers(everything):
            counts["--accept all"] += len(members)
        keys = {finding.subject for finding in blockers if finding.code == "no-equivalent"}
        if codes == {"no-equivalent"} and len(keys) == 1 and keys <= DROPPABLE - {"n"}:
            counts[f"--drop {keys.pop()}"] += len(members)
    for group in () if options.helpers else grouper.with_helpers().groups(calls):
        gained = sum(plan.call in listed and plan.call not in rewritten for plan in group.plans)
        if not group.blockers(options):
            counts["--helpers"] += gained
        if not group.blockers(everything):
            counts["--helpers --accept all"] += gained
    return +counts
