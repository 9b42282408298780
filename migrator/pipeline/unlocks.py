"""How many more calls each further option would rewrite."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from migrator.api.keywords import DROPPABLE
from migrator.findings import CODES, Status
from migrator.model import Finding, Strategy
from migrator.pipeline.grouping import Group, Grouper
from migrator.pipeline.strategies import estimate, strategies_in
from migrator.rules.shared.finder import ChatCall


def count_unlocks(
    grouper: Grouper, calls: list[ChatCall], groups: list[Group]
) -> tuple[Counter[str], Counter[Strategy]]:
    """By option; and each strategy's calls under the options that `init` offers."""
    options, listed = grouper.options, set(calls)
    everything = replace(options, accept=options.accept | {"all"})
    counts: Counter[str] = Counter()
    waiting: set[ChatCall] = set()
    for group in groups:
        strategies = strategies_in(group, options)
        left = {c for c in listed & strategies.keys() if strategies[c] is Strategy.NONE}
        waiting |= left
        for option in _sufficient(group.blockers(options)):
            counts[option] += len(left)
        if not group.blockers(everything):
            counts["--accept all"] += len(left)

    def gain(name: str, other: Grouper) -> dict[ChatCall, Strategy]:
        strategies = estimate(other, calls)
        counts[name] = sum(strategies[call] is not Strategy.NONE for call in waiting)
        return strategies

    may_bridge = not options.coexist
    converting = grouper.under(replace(options, helpers=True))
    if waiting and not options.helpers:
        gain("--helpers", converting)
        gain("--helpers --accept all", converting.under(replace(everything, helpers=True)))
    if waiting and not options.upgrade:
        gain("--upgrade", grouper.under(replace(options, upgrade=True)))
    if waiting and not options.bridge and may_bridge:
        gain("--bridge", grouper.under(replace(options, bridge=True)))
    upgraded = converting.under(replace(converting.options, upgrade=True))
    gain("--helpers --upgrade", upgraded)
    offered = upgraded.under(replace(upgraded.options, bridge=may_bridge))
    after_init = gain("--helpers --bridge --upgrade", offered)
    if not may_bridge:
        del counts["--helpers --bridge --upgrade"]
    return +counts, Counter(after_init.values())


def _sufficient(blockers: list[Finding]) -> list[str]:
    """The options that answer these blockers alone, where all have one code."""
    codes, subjects = {f.code for f in blockers}, {f.subject for f in blockers}
    if len(codes) != 1:
        return []
    code, subject = codes.pop(), subjects.pop() if len(subjects) == 1 else ""
    found = [f"--accept {code}"] if CODES[code].status is Status.REVIEW else []
    if code == "no-equivalent" and subject in DROPPABLE - {"n"}:
        found.append(f"--drop {subject}")
    if code == "unknown-host" and subject:
        found.append(f"--host {subject}")
    return found
