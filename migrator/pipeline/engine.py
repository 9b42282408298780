"""Plans the candidate files region by region, and joins the outcomes into one `Plan`."""

import gc
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

from migrator.config import Options
from migrator.model import Ahead, Call, Flow, Outcome, Patch, Place, Plan, Skipped, UsageError
from migrator.pipeline.batch import Batch, Planned
from migrator.pipeline.patching import join_patch
from migrator.pipeline.scan import Scan
from migrator.pipeline.workers import Region, beside, divide, in_workers, merged, usable_cores
from migrator.rules.planner import Planner
from migrator.source.limits import with_deep_stack
from migrator.syntax.twins import twins_of

_FILES_WORTH_A_SURVEYOR = 2_000
_OBJECTS_WORTH_COLLECTING = 200_000


@dataclass
class _Part:
    """One region's outcome, and what its batch has answered. The batch itself may be gone."""

    region: Region
    planned: Planned
    answers: dict[tuple[Any, ...], Any] = field(default_factory=dict)


class Engine:
    def __init__(self, scan: Scan, options: Options) -> None:
        self.scan, self.options = scan, options
        self._planner = Planner(scan.project, options)
        self._index = self._planner.analysis.index
        self._batches: dict[Region, Batch] = {}
        self._parts: list[_Part] = []
        self._owners: list[tuple[_Part, Flow]] = []  # in the order of the plan's flows

    def run(self, progress: Callable[[int, int], None], ahead: Ahead | None) -> Plan:
        """With nothing known `ahead`, any question may follow, so every tree is kept."""
        paths, done = self.scan.candidates, count(1)
        regions = self._divide(paths) if ahead else [tuple(paths)]
        if not ahead or len(regions) == 1:
            self._parts = [self._plan(regions[0], lambda: progress(next(done), 2 * len(paths)))]
            return self._joined()
        gc.freeze()  # so that no collection walks what is made so far
        while regions:
            for part in in_workers(lambda region: self._plan_and_release(region, ahead), regions):
                self._parts.append(part)
                progress(sum(len(each.region) for each in self._parts), len(paths))
            # A cut, or a patch's target, can lead two regions to one file. They are then joined.
            apart = dict(merged((part.region, part.planned.touched) for part in self._parts))
            self._parts = [part for part in self._parts if apart.pop(part.region, None)]
            regions = list(apart)
        return self._joined()

    def _divide(self, paths: list[str]) -> list[Region]:
        """In a large tree a spare core makes the searches that each worker would repeat."""
        if usable_cores() < 2 or len(self.scan.selected) < _FILES_WORTH_A_SURVEYOR:
            return divide(paths, self._index)
        surveys, regions = beside(self._planner.usual_surveys, lambda: divide(paths, self._index))
        self._planner.analysis.surveys.update(surveys)
        return regions

    def _plan(self, region: Region, tick: Callable[[], None] = lambda: None) -> _Part:
        """No trace is shared with another region, so the order of the regions does not matter."""
        batch = self._batches[region] = Batch(self.scan, self.options, self._planner.afresh())
        return _Part(region, with_deep_stack(lambda: batch.plan(region, tick)))

    def _plan_and_release(self, region: Region, ahead: Ahead) -> _Part:
        part = self._plan(region)
        flows = part.planned.flows.values()
        if ahead.switches is not None:
            calls = (call for flow in flows for call in flow.calls)
            waiting = frozenset(c.place for c in calls if c.outcome is Outcome.NEEDS_YOU)
            if waiting and (hopeful := self.options.hopeful(*ahead.switches)) != self.options:
                self._ask(part, Batch.forecast, hopeful, waiting)
        if ahead.patch:
            self._ask(part, Batch.rewrite, frozenset(f.id for f in flows if f.rewritten_calls))
        analysis = self._batches.pop(region).analysis
        for cyclic in (analysis.tracer, analysis.finder, analysis):
            vars(cyclic).clear()  # which frees what it holds far quicker than a collection
        self._index.forget_trees()
        twins_of.cache_clear()
        if gc.get_count()[0] > _OBJECTS_WORTH_COLLECTING:
            gc.collect(0)
        return part

    def _ask(self, part: _Part, method: Callable[..., Any], *arguments: object) -> Any:
        """A question that was not foreseen has its region planned again."""
        if (key := (method.__name__, *arguments)) not in part.answers:
            if part.region not in self._batches:
                self._plan(part.region)
            batch = self._batches[part.region]
            part.answers[key] = with_deep_stack(lambda: method(batch, *arguments))
        return part.answers[key]

    def _patch(self, chosen: Sequence[Flow]) -> Patch:
        owners, rewritten = [self._owners[flow.id - 1] for flow in chosen], []
        for part in self._parts:
            numbers = frozenset(flow.id for owner, flow in owners if owner is part)
            if numbers or self.options.finish:
                rewritten.append(self._ask(part, Batch.rewrite, numbers))
        copies = self.scan.copies
        return with_deep_stack(lambda: join_patch(self._index, rewritten, self.options, copies))

    def _forecast(self, options: Options, places: Collection[Place]) -> dict[Place, Call]:
        found: list[Call] = []
        for part in self._parts:
            own = (call.place for flow in part.planned.flows.values() for call in flow.calls)
            if asked := frozenset(own).intersection(places):
                found += self._ask(part, Batch.forecast, options, asked)
        return {call.place: call for call in found}

    def _joined(self) -> Plan:
        scan, outcomes = self.scan, [part.planned for part in self._parts]
        found = {at: (p, flow) for p in self._parts for at, flow in p.planned.flows.items()}
        self._owners = [found[at] for at in sorted(found)]
        flows = tuple(replace(flow, id=n) for n, (_, flow) in enumerate(self._owners, 1))
        for place in self.options.only:
            if not any(call.is_at(place) for flow in flows for call in flow.calls):
                raise UsageError(f"--only: no call at {place.path}:{place.line}")
        leftovers = scan.project.leftovers()
        stale = [Skipped(path, "left by an interrupted run; delete it") for path in leftovers]
        return Plan(
            scan.project.root,
            flows,
            tuple(sorted({finding for each in outcomes for finding in each.half_migrated})),
            tuple(sorted(set(scan.mentions).union(*(each.mentions for each in outcomes)))),
            tuple(sorted({*scan.skipped, *stale}.union(*(each.skipped for each in outcomes)))),
            forecast=self._forecast,
            unread=scan.unread,
            patch=self._patch,
        )
