"""Gives each call the first strategy that is proved and allowed: direct, split, or the bridge."""

from __future__ import annotations

from migrator.config import Options
from migrator.model import Strategy
from migrator.pipeline.grouping import Group, Grouper
from migrator.pipeline.last_check import hold_faulty, hold_unrenderable
from migrator.rules.shared.finder import ChatCall
from migrator.source.patterns import excluded_by


def decide(grouper: Grouper, calls: list[ChatCall]) -> list[Group]:
    """The flows of these calls, each checked in the form in which it would be written."""
    options, analysis = grouper.options, grouper.planner.analysis
    groups = grouper.groups(calls)
    for group in groups:
        _prefer_bridge(grouper, group)
    direct = [group for group in groups if not group.blockers(options)]
    hold_faulty(analysis, direct, options)
    for group in groups:
        _try_others(grouper, group)
    hold_unrenderable(
        analysis, [each for group in groups for each in group.chosen(options)], direct
    )
    return groups


def estimate(grouper: Grouper, calls: list[ChatCall]) -> dict[ChatCall, Strategy]:
    """The strategies that `decide` would give, short of its check of the new text."""
    found: dict[ChatCall, Strategy] = {}
    for group in grouper.groups(calls):
        _prefer_bridge(grouper, group)
        _try_others(grouper, group)
        found |= strategies_in(group, grouper.options)
    return {call: found[call] for call in calls}


def strategies_in(group: Group, options: Options) -> dict[ChatCall, Strategy]:
    calls = [plan.call for plan in group.plans]
    if not group.blockers(options):
        return dict.fromkeys(calls, Strategy.DIRECT)
    chosen = group.chosen(options)
    found = {call: Strategy.BRIDGE if call.is_bridged else Strategy.NONE for call in calls}
    for strategy, attempts in ((Strategy.BRIDGE, group.bridges), (Strategy.SPLIT, group.splits)):
        found |= {call: strategy for call, attempt in attempts.items() if attempt in chosen}
    return found


def _prefer_bridge(grouper: Grouper, group: Group) -> None:
    doubted = [plan for plan in group.plans if plan.attempt.prefers_bridge]
    if not doubted or grouper.options.split or group.blockers(grouper.options):
        return
    bridges = _bridges(grouper, group)
    if all(
        plan.call.is_bridged
        or (plan.call in bridges and not bridges[plan.call].blockers(grouper.options))
        for plan in group.plans
    ):
        for plan in doubted:
            group.refuse(plan.attempt.prefers_bridge[0], plan)


def _try_others(grouper: Grouper, group: Group) -> None:
    """A flow that lacks only files outside PATHS waits for the run that has them, and is direct."""
    is_excluded = excluded_by(grouper.options.exclude)
    blockers = group.blockers(grouper.options)
    if any(f.code != "outside-paths" or is_excluded(f.place.path) for f in blockers):
        options, calls = grouper.options, [each.call for each in group.plans if not each.is_kept]
        for call in (call for call in calls if options.split and not call.is_bridged):
            group.splits[call] = grouper.judge([grouper.planner.as_split(call, options)])
        group.bridges = _bridges(grouper, group)


def _bridges(grouper: Grouper, group: Group) -> dict[ChatCall, Group]:
    """The bridge leaves every value as it is, so each call takes it or not by itself."""
    if not grouper.options.bridge:
        return {}
    split = {call for call, each in group.splits.items() if not each.blockers(grouper.options)}
    calls = (p.call for p in group.plans if not (p.is_kept or p.call.is_bridged or p.call in split))
    return {c: grouper.judge([grouper.planner.through_bridge(c, grouper.options)]) for c in calls}
