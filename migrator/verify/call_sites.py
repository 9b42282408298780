"""Ties a request of the old code to the call in the plan that made it."""

from __future__ import annotations

from collections import defaultdict
from functools import cache
from pathlib import Path

from migrator.model import Call, Flow, Place, Plan
from migrator.verify.standin.api import Exchange


class CallSites:
    def __init__(self, plan: Plan, copy: Path) -> None:
        self._copy = copy
        self._resolve = cache(lambda file: Path(file).resolve())
        self._in_files: defaultdict[str, list[tuple[Call, Flow]]] = defaultdict(list)
        self._in_cells: list[tuple[Call, Flow]] = []
        for flow in plan.flows:
            for call in flow.calls:
                sites = self._in_cells if call.place.cell else self._in_files[call.place.path]
                sites.append((call, flow))

    def flow_of(self, exchange: Exchange) -> Flow | None:
        return site[1] if (site := self._site(exchange)) else None

    def place_of(self, exchange: Exchange) -> Place | None:
        return site[0].place if (site := self._site(exchange)) else None

    def is_rewritten(self, exchange: Exchange) -> bool:
        flow = self.flow_of(exchange)
        return flow is not None and flow.rewrites

    def _site(self, exchange: Exchange) -> tuple[Call, Flow] | None:
        """By the innermost frame that is the project's own."""
        if exchange.endpoint != "chat":
            return None
        for file, line, cell_text in exchange.frames:
            if cell_text:
                return next((s for s in self._in_cells if s[0].place.text == cell_text), None)
            path = self._resolve(file)
            if path.is_relative_to(self._copy):
                sites = self._in_files[path.relative_to(self._copy).as_posix()]
                around = [s for s in sites if s[0].place.line <= line <= s[0].last_line]
                # One call may be among the arguments of another.
                return max(around, key=lambda site: site[0].place.line, default=None)
        return None
