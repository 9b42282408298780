"""Gathers what the runs showed of each rewritten call."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import replace

from migrator.verify import compare_requests, routes
from migrator.verify.call_sites import CallSites
from migrator.verify.outcome import Route, Sighting
from migrator.verify.run import Run
from migrator.verify.standin.api import Exchange


class Sightings:
    def __init__(self, sites: CallSites) -> None:
        self._sites = sites
        # By identity, since two calls on one line are equal.
        self._of_call = {id(call): Sighting(call) for call in sites.rewritten}
        self._chat_reasons: list[str] = []

    def add(self, old: Run, new: Run) -> None:
        """A call keeps, for each endpoint, the routes of the first round that led there."""
        old, new = routes.settled(old), routes.settled(new)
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
