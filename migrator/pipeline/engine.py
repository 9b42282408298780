"""Parses the candidate files, plans their calls, and describes the outcome as a `Plan`."""

from __future__ import annotations

import gc
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count

from migrator.config import DROPPABLE, Options
from migrator.findings import CODES, Status
from migrator.model import (
    FEATURES,
    Call,
    Flow,
    Mention,
    Patch,
    Place,
    Plan,
    Skipped,
    Story,
    UsageError,
)
from migrator.pipeline.grouping import Group, Grouper
from migrator.pipeline.patching import build_patch, paths_of
from migrator.pipeline.scan import Scan
from migrator.rules import mentions
from migrator.rules.analysis import Analysis
from migrator.rules.calls import ChatCall
from migrator.rules.draft import Draft
from migrator.rules.half_migrated import half_migrated
from migrator.source.limits import with_deep_stack
from migrator.trace.scopes import qualified_name
from migrator.trace.syntax import Module

_STORY_LENGTH = 12


def run(scan: Scan, options: Options, progress: Callable[[int, int], None], unlocks: bool) -> Plan:
    # Trees hold few cycles that die, and each collection would walk all of them.
    gc.set_threshold(1_000_000, 100, 100)
    return with_deep_stack(lambda: _plan(scan, options, progress, unlocks))


def _plan(
    scan: Scan, options: Options, progress: Callable[[int, int], None], unlocks: bool
) -> Plan:
    analysis = Analysis(scan.project, options)
    files, modules, calls = len(scan.candidates), [], []
    for done, path in enumerate(scan.candidates):
        progress(done, 2 * files)
        if module := analysis.index.module(path):
            modules.append(module)
            analysis.tracer.renew_budget()
            calls += analysis.finder.calls_in(module)
    calls = sorted(set(calls), key=lambda call: call.node.order)
    planned = count(1)
    grouper = Grouper(analysis, scan.selected, options)
    groups = grouper.groups(
        calls, lambda: progress(files + files * next(planned) // len(calls), 2 * files)
    )
    for place in options.only:
        if not any(_is_at(call, place) for call in calls):
            raise UsageError(f"--only: no call at {place.path}:{place.line}")
    flows = tuple(_flow(n, group, set(calls), grouper) for n, group in enumerate(groups, 1))

    def patch(chosen: Sequence[Flow]) -> Patch:
        picked = [groups[flow.id - 1] for flow in chosen]
        return with_deep_stack(
            lambda: build_patch(analysis, picked, modules if options.finish else [])
        )

    faults = {finding for module in modules for finding in half_migrated(analysis.finder, module)}
    return Plan(
        scan.project.root,
        flows,
        tuple(sorted(finding for finding in faults if finding.place.path in scan.selected)),
        tuple(sorted({*scan.mentions, *(m for module in modules for m in _mentions(module))})),
        _skipped(scan, analysis, groups),
        _unlocks(grouper, calls, groups) if unlocks else {},
        patch,
    )


def _mentions(module: Module) -> list[Mention]:
    found = [Mention(module.source.place(at), kind) for at, kind in mentions.in_python(module.text)]
    return [*found, *mentions.in_unread(module.source.unread)]


def _skipped(scan: Scan, analysis: Analysis, groups: list[Group]) -> tuple[Skipped, ...]:
    """The unreadable files that may use the API, or that hold a flow."""
    blaming = " ".join(
        f.message for group in groups for f in group.all_findings if f.code == "skipped-file"
    )
    unreadable = analysis.index.skipped.items()
    found = [
        Skipped(path, why) for path, why in unreadable if path in scan.candidates or path in blaming
    ]
    stale = [
        Skipped(path, "left by an interrupted run; delete it") for path in scan.project.leftovers()
    ]
    return tuple(sorted({*scan.skipped, *found, *stale}))


def _is_at(call: ChatCall, wanted: Place) -> bool:
    place = call.node.place
    is_there = place.path == wanted.path and wanted.cell in (0, place.cell)
    return is_there and place.line <= wanted.line <= _last_line(call)


def _last_line(call: ChatCall) -> int:
    return call.node.module.source.place(call.node.end - 1).line


def _flow(number: int, group: Group, listed: set[ChatCall], grouper: Grouper) -> Flow:
    options = grouper.options
    calls = tuple(_call(draft, group) for draft in group.drafts if draft.call in listed)
    blockers = tuple(group.blockers(options))
    paths = () if blockers else paths_of(grouper.analysis, group)
    flow = Flow(number, calls, tuple(group.all_findings), blockers, True, paths)
    is_named = any(_is_at(draft.call, place) for draft in group.drafts for place in options.only)
    is_due = flow.complexity.rank <= options.max_complexity.rank and (is_named or not options.only)
    return replace(flow, selected=is_due)


def _call(draft: Draft, group: Group) -> Call:
    """A call lists what holds its flow, even where another of the flow's calls found it."""
    node = draft.call.node
    own = set(draft.findings)
    findings = [f for f in group.all_findings if f in own or f.status is not Status.READY]
    features = tuple(feature for feature in FEATURES if feature in draft.features) or ("basic",)
    chapters = (draft.story.get(name, [])[:_STORY_LENGTH] for name in ("client", "input", "result"))
    story = Story(*(tuple(dict.fromkeys(each.place for each in nodes)) for nodes in chapters))
    return Call(
        node.place, _last_line(draft.call), qualified_name(node), features, tuple(findings), story
    )


def _unlocks(grouper: Grouper, calls: list[ChatCall], groups: list[Group]) -> dict[str, int]:
    options, listed = grouper.options, set(calls)
    everything = replace(options, accept=options.accept | {"all"})
    counts: Counter[str] = Counter()
    rewritten: set[ChatCall] = set()
    for group in groups:
        members = [draft.call for draft in group.drafts if draft.call in listed]
        blockers = group.blockers(options)
        codes = {finding.code for finding in blockers}
        rewritten.update(members if not codes else ())
        if len(codes) == 1 and CODES[code := next(iter(codes))].status is Status.REVIEW:
            counts[f"--accept {code}"] += len(members)
        if codes and not group.blockers(everything):
            counts["--accept all"] += len(members)
        keys = {
            finding.message.split("`")[1] for finding in blockers if finding.code == "no-equivalent"
        }
        if codes == {"no-equivalent"} and len(keys) == 1 and keys <= DROPPABLE - {"n"}:
            counts[f"--drop {keys.pop()}"] += len(members)
    for group in () if options.helpers else grouper.with_helpers().groups(calls, lambda: None):
        gained = sum(draft.call in listed and draft.call not in rewritten for draft in group.drafts)
        counts["--helpers"] += gained * (not group.blockers(options))
        counts["--helpers --accept all"] += gained * (not group.blockers(everything))
    return dict(+counts)
