"""`--format markdown`: a report that fits the description of a pull request."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from migrator.model import Complexity, Finding, Flow, Place
from migrator.report import outlook
from migrator.report.gate import Verdict
from migrator.report.markup import bullets, code, fitted, quoted_line, sentence, table
from migrator.report.standing import CallOutcome
from migrator.report.tally import Tally, by_code
from migrator.report.view import MOVE_FIRST, View, accepted, causes, count_calls, move_first, notes
from migrator.report.words import MEANINGS, counted, mention_kind


def render(view: View, verdict: Verdict | None = None) -> str:
    return fitted(lambda items: _Report(view, items).blocks(verdict))


class _Report:
    def __init__(self, view: View, items: int) -> None:
        self.view = view
        self.items = items  # the longest that a list may be

    def blocks(self, verdict: Verdict | None) -> Iterator[str]:
        view, plan = self.view, self.view.plan
        yield "## Migration to the Responses API"
        if verdict:
            yield " ".join([f"**{verdict.headline}**", *map(sentence, verdict.remarks)])
            if plan.flows:
                yield self._list(
                    f"{self._place(call.place)} in {code(call.function)}: {flow.status}. "
                    f"{verdict.excess(call)}".rstrip()
                    for flow, call in view.calls
                )
        elif plan.flows:
            yield from self._totals()
            yield from self._stages()
        else:
            yield "No Chat Completions calls found."
        yield from self._section("Move first", by_code(plan.flows, move_first))
        moved = view.having(CallOutcome.DIRECT, CallOutcome.BRIDGE)
        assumptions = by_code(moved, lambda flow: accepted(flow, view.options))
        yield from self._section("Accepted assumptions", assumptions, advise=False)
        remarks = [tally for tally in by_code(moved, notes) if tally.code not in MOVE_FIRST]
        yield from self._section("Notes", remarks)
        yield from self._section("What remains", by_code(view.held, view.holds))
        if not verdict and (options := outlook.options_to_add(view)):
            rows = [(code(option), calls) for option, calls in options]
            yield table(["Option", "More calls rewritten"], rows)
        bridged = view.having(CallOutcome.BRIDGE, CallOutcome.BRIDGED)
        title = "What keeps bridged calls from a direct rewrite"
        yield from self._section(title, by_code(bridged, causes))
        yield from self._section("Staying on Chat", by_code(view.kept, causes))
        yield from self._others()
        if any(call.place.cell for _, call in view.calls):
            yield "A place in a notebook is `PATH:CELL:LINE`."

    def _totals(self) -> Iterator[str]:
        view = self.view
        sentences = [
            f"{counted(count_calls(view.plan.flows), 'Chat Completions call')} in "
            f"{counted(len(view.files), 'file')}.",
            f"{code(view.command('apply'))} moves **{outlook.now(view)}**.",
        ]
        if moves := outlook.after_init(view):
            sentences.append(f"After `migrator init` it would move {moves}.")
        if bridged := count_calls(view.having(CallOutcome.BRIDGED)):
            sentences.append(f"The bridge already has {counted(bridged, 'call')}.")
        yield " ".join(sentences)
        rows = [(status, calls, MEANINGS[status]) for status, calls in view.totals.items()]
        yield table(["Status", "Calls", "Meaning"], rows)

    def _stages(self) -> Iterator[str]:
        view = self.view
        direct, bridge = view.having(CallOutcome.DIRECT), view.having(CallOutcome.BRIDGE)
        columns = {"Rewritten directly": direct, "By the bridge": bridge}
        if not bridge:
            columns = {"Rewritten now": direct}
        columns |= {"Left for later": view.having(CallOutcome.LATER), "Held": view.held}
        rows = [
            (level, *(count_calls(_at(level, flows)) for flows in columns.values()))
            for level in Complexity
        ]
        yield "### Plan"
        yield table(["Stage", *columns], rows)
        lists = {f"Rewritten now, {level}": _at(level, direct) for level in Complexity}
        lists |= {"By the bridge": bridge, "Bridged already": view.having(CallOutcome.BRIDGED)}
        for title, flows in lists.items():
            if calls := [call for flow in flows for call in flow.calls]:
                yield f"{title}:"
                yield self._list(
                    f"{self._place(call.place)} in {code(call.function)}: "
                    f"{', '.join(call.features)}"
                    for call in calls
                )

    def _section(self, title: str, tallies: Sequence[Tally], advise: bool = True) -> Iterator[str]:
        if tallies:
            yield f"### {title}"
        for tally in tallies:
            advice = f" {sentence(tally.advice)}" if advise else ""
            yield f"**{code(tally.code)}**, {counted(tally.calls, 'call')}.{advice}"
            yield self._list(map(self._finding, tally.by_place))

    def _others(self) -> Iterator[str]:
        view, plan = self.view, self.view.plan
        if plan.half_migrated:
            yield "### Half migrated"
            yield self._list(map(self._finding, plan.half_migrated))
        if plan.mentions:
            yield "### Other uses of Chat, never rewritten"
            yield self._list(
                f"{self._place(m.place)}: {mention_kind(m.kind)}" for m in plan.mentions
            )
        for title, files in ("Skipped files", plan.skipped), ("Named, and not read", plan.unread):
            if files:
                yield f"### {title}"
                yield self._list(f"{code(view.path(f.path))}: {sentence(f.reason)}" for f in files)

    def _finding(self, finding: Finding) -> str:
        place = finding.place
        return f"{self._place(place)}: {sentence(finding.message)}{quoted_line(place.text)}"

    def _place(self, place: Place) -> str:
        return code(self.view.place(place))

    def _list(self, entries: Iterable[str]) -> str:
        return bullets(entries, self.items)


def _at(level: Complexity, flows: Iterable[Flow]) -> list[Flow]:
    return [flow for flow in flows if flow.complexity is level]
