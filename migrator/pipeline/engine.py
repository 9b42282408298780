"""Shares the candidate files among processes, and joins their outcomes into one `Plan`."""

import weakref
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, combinations, count

from migrator.config import Options
from migrator.model import Call, Flow, Patch, Place, Plan, Skipped, UsageError
from migrator.pipeline.batch import Batch, Planned
from migrator.pipeline.patching import join_patch
from migrator.pipeline.scan import Scan
from migrator.pipeline.workers import Share, Worker, divide
from migrator.rules.planner import Planner
from migrator.source.limits import with_deep_stack


def run(scan: Scan, options: Options, progress: Callable[[int, int], None]) -> Plan:
    batch = Batch(scan, options, Planner(scan.project, options))
    own, *others = divide(scan, batch.analysis.index)
    workers = [Worker(batch, partial(batch.plan, share)) for share in others]
    done, total = count(1), 2 * len(scan.candidates) // (1 + len(others))

    def plan_here(share: Share) -> Planned:
        return with_deep_stack(
            lambda: batch.plan(share, lambda: progress(min(next(done), total), total))
        )

    outcomes = [plan_here(own), *(worker.answer() for worker in workers)]
    if workers and not _are_apart(outcomes):
        for worker in workers:
            worker.stop()
        workers = []
        outcomes = [plan_here([sorted(set(scan.candidates) - batch.paths)])]
    return _joined(scan, batch, workers, outcomes)


def _are_apart(outcomes: list[Planned]) -> bool:
    """A patch target or a settings file can still lead two shares to one file."""
    return all(one.touched.isdisjoint(other.touched) for one, other in combinations(outcomes, 2))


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
