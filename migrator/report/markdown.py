"""`--format markdown`: a report that fits the description of a pull request."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence

from migrator.findings import Status
from migrator.model import Complexity, Finding, Flow, Place
from migrator.report.gate import Verdict
from migrator.report.tally import Tally, by_code
from migrator.report.view import View, accepted, causes, count_calls, notes
from migrator.report.words import MEANINGS, counted, mention_kind, printable

_DESCRIPTION_LIMIT = 60_000  # GitHub refuses a description above 65,536 characters
_LONGEST_CODE = 120


def render(view: View, verdict: Verdict | None = None) -> str:
    for items in (50, 20, 8, 3, 1):
        report = "\n\n".join(_Report(view, items).blocks(verdict)) + "\n"
        if len(report) <= _DESCRIPTION_LIMIT:
            break
    return report


def code(text: str) -> str:
    """A code span that no character of `text` can end."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{printable(text)}{padding}{fence}"


def sentence(text: str) -> str:
    """Plain text. What it quotes, and what GitHub would link or notify, goes in code spans."""
    parts = re.split(r"(`[^`]+`|(?<!\S)[^\s`]*(?:@\w|#\d|://|www\.)[^\s`]*)", text)
    pieces = [
        code(part.strip("`"))
        if index % 2
        else re.sub(r"[][\\`*_<>&~|$]", r"\\\g<0>", printable(part))
        for index, part in enumerate(parts)
    ]
    # Two spans that touched would make one longer fence.
    return "".join(piece or " " for piece in pieces).strip()


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Only for our own words and numbers: a cell cannot hold all text."""
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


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
        rewritten = view.rewritten
        yield from self._section("Accepted assumptions", by_code(rewritten, accepted), advise=False)
        yield from self._section("Notes", by_code(rewritten, notes))
        yield from self._section("What remains", by_code(view.held, causes))
        if view.unlocks and not verdict:
            rows = [(code(option), calls) for option, calls in view.unlocks]
            yield _table(["Option", "More calls rewritten"], rows)
        kept = (flow for flow in plan.flows if flow.status is Status.KEEP)
        yield from self._section("Staying on Chat", by_code(kept, causes))
        yield from self._others()
        if any(call.place.cell for _, call in view.calls):
            yield "A place in a notebook is `PATH:CELL:LINE`."

    def _totals(self) -> Iterator[str]:
        view = self.view
        yield (
            f"{counted(count_calls(view.plan.flows), 'Chat Completions call')} in "
            f"{counted(len(view.files), 'file')}. {code(view.command('apply'))} rewrites "
            f"**{count_calls(view.rewritten):,}**."
        )
        rows = [(status, calls, MEANINGS[status]) for status, calls in view.totals.items()]
        yield _table(["Status", "Calls", "Meaning"], rows)

    def _stages(self) -> Iterator[str]:
        view = self.view
        groups = view.rewritten, view.deferred, view.held
        yield "### Plan"
        yield _table(
            ["Stage", "Rewritten now", "Left for later", "Held"],
            [(level, *(count_calls(_at(level, g)) for g in groups)) for level in Complexity],
        )
        for level in Complexity:
            if calls := [call for flow in _at(level, view.rewritten) for call in flow.calls]:
                yield f"Rewritten now, {level}:"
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
            yield self._list(map(self._finding, sorted(tally.findings.values())))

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
        if plan.skipped:
            yield "### Skipped files"
            yield self._list(
                f"{code(view.path(f.path))}: {sentence(f.reason)}" for f in plan.skipped
            )

    def _finding(self, finding: Finding) -> str:
        line = finding.place.text
        line = line if len(line) <= _LONGEST_CODE else line[:_LONGEST_CODE] + "…"
        quoted = f"<br>{code(line)}" if line else ""
        return f"{self._place(finding.place)}: {sentence(finding.message)}{quoted}"

    def _place(self, place: Place) -> str:
        return code(self.view.place(place))

    def _list(self, entries: Iterable[str]) -> str:
        lines = list(entries)
        if len(lines) > self.items:
            lines[self.items :] = [f"and {len(lines) - self.items:,} more"]
        return "\n".join(f"- {line}" for line in lines)


def _at(level: Complexity, flows: Iterable[Flow]) -> list[Flow]:
    return [flow for flow in flows if flow.complexity is level]
