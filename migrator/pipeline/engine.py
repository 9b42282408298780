"""Shares the candidate files among processes, and joins their outcomes into one `Plan`."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from itertools import chain, combinations, count
from typing import TYPE_CHECKING

from migrator.config import Options
from migrator.model import Call, Flow, Patch, Place, Plan, Skipped, UsageError
from migrator.pipeline.batch import Batch, Planned
from migrator.pipeline.patching import join_patch
from migrator.pipeline.scan import Scan
from migrator.pipeline.workers import divide
from migrator.rules.planner import Planner
from migrator.source.limits import with_deep_stack

if TYPE_CHECKING:
    from migrator.pipeline.workers import Worker


def run(scan: Scan, options: Options, progress: Callable[[int, int], None]) -> Plan:
    batch = Batch(scan, options, Planner(scan.project, options))
    own, *others = parts = divide(scan, batch.analysis.index)
    workers = [_start(batch, paths) for paths in others]
    done = count(1)

    def plan_here(paths: list[str], total: int) -> list[Planned]:
        ticks = (min(number, 2 * total) for number in done)
        return [
            with_deep_stack(lambda: batch.plan(paths, lambda: progress(next(ticks), 2 * total)))
        ]

    outcomes = plan_here(own, len(own))
    outcomes += [worker.answer() for worker in workers]
    if workers and not _are_apart(outcomes, parts):
        for worker in workers:
            worker.stop()
        workers = []
        outcomes = plan_here([path for paths in others for path in paths], len(scan.candidates))
    return _joined(scan, batch, workers, outcomes)


def _start(batch: Batch, paths: list[str]) -> Worker:
    from migrator.pipeline.workers import Worker

    worker = Worker(batch)
    worker.ask("plan", paths)
    return worker


def _are_apart(outcomes: list[Planned], parts: list[list[str]]) -> bool:
    """A patch target or a settings file can still lead two parts to one file."""
    files = [outcome.touched.union(paths) for outcome, paths in zip(outcomes, parts, strict=True)]
    return all(one.isdisjoint(other) for one, other in combinations(files, 2))


def _joined(scan: Scan, batch: Batch, workers: list[Worker], outcomes: list[Planned]) -> Plan:
    found = {key: (n, flow) for n, each in enumerate(outcomes) for key, flow in each.flows.items()}
    ordered = [found[key] for key in sorted(found)]
    flows = tuple(replace(flow, id=number) for number, (_, flow) in enumerate(ordered, 1))
    for place in batch.options.only:
        if not any(call.is_at(place) for flow in flows for call in flow.calls):
            raise UsageError(f"--only: no call at {place.path}:{place.line}")

    def patch(chosen: Sequence[Flow]) -> Patch:
        numbers: list[list[int]] = [[] for _ in outcomes]
        for owner, flow in (ordered[flow.id - 1] for flow in chosen):
            numbers[owner].append(flow.id)
        for worker, theirs in zip(workers, numbers[1:], strict=True):
            worker.ask("rewrite", theirs)
        own = with_deep_stack(lambda: batch.rewrite(numbers[0]))
        parts = [own, *(worker.answer() for worker in workers)]
        return with_deep_stack(
            lambda: join_patch(batch.analysis.index, parts, batch.options, scan.copies)
        )

    def forecast(options: Options, places: Collection[Place]) -> dict[Place, Call]:
        for worker in workers:
            worker.ask("forecast", options, set(places))
        own = with_deep_stack(lambda: batch.forecast(options, set(places)))
        return {call.place: call for call in chain(own, *(each.answer() for each in workers))}

    for worker in workers:
        weakref.finalize(patch, worker.stop)
    leftovers = scan.project.leftovers()
    stale = [Skipped(path, "left by an interrupted run; delete it") for path in leftovers]
    return Plan(
        scan.project.root,
        flows,
        tuple(sorted({finding for each in outcomes for finding in each.half_migrated})),
        tuple(sorted(set(scan.mentions).union(*(each.mentions for each in outcomes)))),
        tuple(sorted({*scan.skipped, *stale}.union(*(each.skipped for each in outcomes)))),
        forecast=forecast,
        unread=scan.unread,
        patch=patch,
    )
