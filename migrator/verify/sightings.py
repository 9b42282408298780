"""Ties each request to the call in the plan that made it, and gathers what the runs showed."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

from migrator.model import Call, Place, Plan, Strategy
from migrator.source import notebooks
from migrator.source.project import Project
from migrator.verify import compare_requests, run
from migrator.verify.outcome import Route, Sighting
from migrator.verify.program import Version
from migrator.verify.run import Run
from migrator.verify.standin.api import Exchange


class CallSites:
    def __init__(self, plan: Plan, copy: Path, old: Version, is_planned: bool) -> None:
        """Unless the edit `is_planned`, nothing says where a call's requests must go."""
        self.rewritten = list(old.watched)
        self._direct = {id(c) for c in old.watched if is_planned and c.strategy is Strategy.DIRECT}
        project = Project(plan.root, {c.path: c.after for c in old.changes if c.after})
        self._copy = copy
        self._resolve = cache(lambda file: Path(file).resolve())
        self._calls: defaultdict[tuple[str, int], list[Call]] = defaultdict(list)
        for flow in plan.flows:
            for call in flow.calls:
                self._calls[call.place.path, call.place.cell].append(call)
        self._cells = {
            (path, cell.number): cell.text
            for path in sorted({path for path, cell in self._calls if cell})
            for cell in notebooks.code_cells(project.read(path))
            if (path, cell.number) in self._calls
        }

    def place_of(self, exchange: Exchange) -> Place | None:
        return call.place if (call := self.call_of(exchange)) else None

    def is_direct(self, exchange: Exchange) -> bool:
        return id(self.call_of(exchange)) in self._direct

    def call_of(self, exchange: Exchange) -> Call | None:
        """By the innermost frame that is the project's own, and not the bridge's."""
        if exchange.endpoint != "chat" and not run.is_bridged(exchange):
            return None
        for file, line, cell_source in exchange.frames:
            if cell_source:
                return self._in_cell(cell_source, line)
            path = self._resolve(file)
            if path.is_relative_to(self._copy) and not run.is_bridge(file):
                return _around(self._calls[path.relative_to(self._copy).as_posix(), 0], line)
        return None

    def _in_cell(self, source: str, line: int) -> Call | None:
        """A kernel knows a cell only by its source, from which it drops leading blank lines."""
        ran = source.rstrip().split("\n")
        for key, text in self._cells.items():
            written = text.rstrip().split("\n")
            blank = next((index for index, one in enumerate(written) if one.strip()), 0)
            if _is_same_cell(ran, written[blank:]):
                return _around(self._calls[key], line + blank)
        return None


def _around(calls: Iterable[Call], line: int) -> Call | None:
    around = [call for call in calls if call.place.line <= line <= call.last_line]
    # One call may be among the arguments of another.
    return max(around, key=lambda call: call.place.line, default=None)


def _is_same_cell(ran: list[str], written: list[str]) -> bool:
    """The kernel has turned each magic into a call of `get_ipython()`."""
    return len(ran) == len(written) and all(
        one.strip() == other.strip() or "get_ipython()" in one
        for one, other in zip(ran, written, strict=True)
    )


class Sightings:
    def __init__(self, sites: CallSites) -> None:
        self._sites = sites
        # By identity, since two calls on one line are equal.
        self._of_call = {id(call): Sighting(call) for call in sites.rewritten}
        self._chat_reasons: list[str] = []

    def add(self, old: Run, new: Run) -> None:
        """A call keeps, for each endpoint, the routes of the first round that led there."""
        old, new = run.settled(old), run.settled(new)
        taken: defaultdict[int, list[Route]] = defaultdict(list)
        pairs = zip(old.exchanges, compare_requests.counterparts(old, new), strict=True)
        for number, (before, after) in enumerate(pairs, 1):
            key = id(self._sites.call_of(before))
            if key not in self._of_call:
                continue
            if before.rejection:
                self._of_call[key] = replace(self._of_call[key], rejection=before.rejection)
            elif not before.obstacle:
                self._of_call[key] = replace(self._of_call[key], is_answered=True)
                if after and not after.rejection:
                    taken[key].append(_route(number, after))
        for key, found in taken.items():
            seen = self._of_call[key]
            met = {route.endpoint for route in seen.routes}
            self._of_call[key] = replace(
                seen, routes=(*seen.routes, *(r for r in found if r.endpoint not in met))
            )
        self._add_tests(old, new)
        self._chat_reasons += new.chat_reasons

    def _add_tests(self, old: Run, new: Run) -> None:
        still_pass = {test.name for test in new.tests if test.outcome == "passed"}
        passing = (t for t in old.tests if t.outcome == "passed" and t.name in still_pass)
        for number, count in Counter(call for test in passing for call in test.calls).items():
            key = id(self._sites.rewritten[number])
            seen = self._of_call[key]
            self._of_call[key] = replace(seen, passing_tests=seen.passing_tests or count)

    @property
    def all(self) -> tuple[Sighting, ...]:
        return tuple(self._of_call.values())

    @property
    def chat_reasons(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self._chat_reasons))


def _route(number: int, exchange: Exchange) -> Route:
    return Route(number, exchange.endpoint, exchange.refused_first)
