"""`--format markdown`: the plan, and a brief for whoever takes the calls that need a person."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from migrator.findings import CODES
from migrator.model import Call, Complexity, Outcome
from migrator.report.audit import sections
from migrator.report.gate import Verdict
from migrator.report.markup import bullets, code, fenced, fitted, item, section, sentence, table
from migrator.report.sections import Advice, Section, advise, notes
from migrator.report.view import MEANINGS, View, shares

_CHECK = "migrator verify --against HEAD -- YOUR TESTS"
# For one who writes the Responses call by hand.
_PITFALLS = {
    "": "Responses stores each request unless it has `store=False`, and Chat did not.",
    "streaming": "A stream that fails yields `response.failed` or `error`, where Chat raised.",
    "tools": "Tools are flat, and strict unless `strict` is `False`. Answer a call by `call_id`.",
    "multi-turn": "Send back all of `response.output` in order, or only its text.",
    "structured": "`response_format` becomes `text.format`, or `text_format` in `parse`.",
    "vision": "Parts are `input_text` and `input_image`, whose `image_url` is a string.",
}


def render(view: View, verdict: Verdict | None = None) -> str:
    waiting = view.having(Outcome.NEEDS_YOU)
    advice = advise(view, waiting) if waiting else []
    return fitted(lambda longest: _page(view, verdict, advice, longest))


def _page(view: View, verdict: Verdict | None, advice: list[Advice], longest: int) -> Iterator[str]:
    calls = view.plan.calls
    unlocked = [each.call for each in advice if each.call.is_edited and not each.findings]
    yield "## Migration to the Responses API"
    if verdict:
        yield " ".join([f"**{verdict.headline}**", *map(sentence, verdict.remarks)])
    elif not calls:
        yield "No Chat Completions calls found."
    if calls:
        yield table(["Outcome", *Complexity, "Meaning"], _rows(calls))
        if unlocked:
            yield f"`migrator init` would move more: {shares(unlocked)}."
        yield "### Calls"
        yield bullets((_call(view, call, verdict) for call in calls), longest)
    briefs = [each for each in advice if each.findings]
    waiting = (replace(b.call, outcome=Outcome.NEEDS_YOU, causes=tuple(b.findings)) for b in briefs)
    for each in sections(view, list(waiting)):
        yield from section(view, each, longest)
    yield from section(view, Section("Notes", notes(calls, ["model-shutdown"])), longest)
    for brief in briefs[:longest]:
        yield from _brief(view, brief, longest)
    if briefs[longest:]:
        yield f"For the other {len(briefs) - longest:,}, run `migrator explain PATH:LINE`."


def _rows(calls: Sequence[Call]) -> Iterator[list[object]]:
    counts = Counter((call.outcome, call.complexity) for call in calls)
    for outcome in Outcome:
        if any(row := [counts[outcome, level] for level in Complexity]):
            yield [outcome, *row, MEANINGS[outcome]]


def _call(view: View, call: Call, verdict: Verdict | None) -> str:
    where = f"{code(view.place(call.place))} in {code(call.function)}"
    excess = verdict.excess(call) if verdict else ""
    return f"{where} ({', '.join(call.features)}): {call.outcome}. {excess}".rstrip()


def _brief(view: View, advice: Advice, longest: int) -> Iterator[str]:
    call, steps = advice.call, advice.steps[:longest]
    yield f"### How to move {code(view.place(call.place))}"
    places = dict.fromkeys([call.place, *(p for step in steps for p in step.places[:longest])])
    yield fenced(f"{view.place(place)}  {place.text}" for place in places)
    yield "\n".join(f"{n}. {item(view, step, longest)}" for n, step in enumerate(steps, 1))
    yield "Then, or after you have rewritten the call by hand:"
    command = view.apply_only_command([call.place], *advice.flags(view.options))
    yield fenced([command, _CHECK, shlex.join(["migrator", "check", view.path(call.place.path)])])
    risks = [CODES[step.code].risk for step in steps]
    risks += [_PITFALLS[feature] for feature in ("", *call.features) if feature in _PITFALLS]
    yield "Pitfalls:"
    yield bullets(map(sentence, dict.fromkeys(risks)), longest)
