"""Gives each call the first strategy that is proved and allowed: direct, split, or the bridge."""

from __future__ import annotations

from migrator.pipeline.grouping import Group, Grouper
from migrator.pipeline.last_check import hold_faulty, hold_unrenderable
from migrator.rules.shared.finder import ChatCall
from migrator.source.patterns import excluded_by


def decide(grouper: Grouper, calls: list[ChatCall], with_last_check: bool = True) -> list[Group]:
    """The flows of these calls, each checked in the form in which it would be written."""
    options, analysis = grouper.options, grouper.planner.analysis
    groups = grouper.groups(calls)
    for group in groups:
        _prefer_bridge(grouper, group)
    direct = [group for group in groups if not group.blockers(options)]
    if with_last_check:
        hold_faulty(analysis, direct, options)
    for group in groups:
        _try_others(grouper, group)
    if with_last_check:
        chosen = [each for group in groups for each in group.chosen(options)]
        hold_unrenderable(analysis, chosen, direct)
    return groups


def _prefer_bridge(grouper: Grouper, group: Group) -> None:
    doubted = [plan for plan in group.plans if plan.attempt.prefers_bridge]
    if not doubted or grouper.options.split or group.blockers(grouper.options):
        return
    bridges = _bridges(grouper, group)
    takers = [call for call, each in bridges.items() if not each.blockers(grouper.options)]
    if len(takers) == len(group.plans):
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
    options = grouper.options
    split = {call for call, each in group.splits.items() if not each.blockers(options)}
    new = [p.call for p in group.plans if options.bridge and not p.is_kept and p.call not in split]
    calls = (plan.call for plan in group.plans if plan.call.is_bridged or plan.call in new)
    return {call: grouper.judge([grouper.planner.through_bridge(call, options)]) for call in calls}
