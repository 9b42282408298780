"""Ties each request to the call in the plan that made it, and gathers what the runs showed."""

from collections import Counter, defaultdict
from collections.abc import Iterable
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
        for call in plan.calls:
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
        self.all = tuple(map(Sighting, sites.rewritten))
        self.chat_reasons: tuple[str, ...] = ()

    def add(self, old: Run, new: Run) -> None:
        """A call keeps, for each endpoint, the routes of the first round that led there."""
        old, new = run.settled(old), run.settled(new)
        of_call = {id(seen.call): seen for seen in self.all}  # two calls on one line are equal
        met = {(id(seen), route.endpoint) for seen in self.all for route in seen.routes}
        pairs = zip(old.exchanges, compare_requests.counterparts(old, new), strict=True)
        for number, (before, after) in enumerate(pairs, 1):
            seen = of_call.get(id(self._sites.call_of(before)))
            if seen and before.rejection:
                seen.rejection = before.rejection
            elif seen and not before.obstacle:
                seen.is_answered = True
                if after and not after.rejection and (id(seen), after.endpoint) not in met:
                    seen.routes += (Route(number, after.endpoint, after.refused_first),)
        still_pass = {test.name for test in new.tests if test.outcome == "passed"}
        passing = (t for t in old.tests if t.outcome == "passed" and t.name in still_pass)
        for number, count in Counter(call for test in passing for call in test.calls).items():
            self.all[number].passing_tests = self.all[number].passing_tests or count
        self.chat_reasons = tuple(dict.fromkeys(self.chat_reasons + new.chat_reasons))
