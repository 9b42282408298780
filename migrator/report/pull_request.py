"""`apply --summary`: the text of the pull request, for a reviewer who has never run migrator."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from migrator import __version__
from migrator.model import UNQUOTED_VALUE, Call, Outcome, Patch
from migrator.report import sections
from migrator.report.markup import bullets, code, fitted, section, sentence
from migrator.report.sections import GAINS, Item, Section
from migrator.report.view import View, counted
from migrator.rewrite.copies import is_copy

_WHY = (
    "OpenAI's newer models take tools together with reasoning only on Responses, and some "
    "are served nowhere else. This changes no model and no prompt."
)
_NATIVE_GAINS = "Responses has reasoning summaries and built-in tools, which Chat lacks. "
_HOW = {
    Outcome.REWRITTEN: "Each now calls `client.responses`, and its result is read in the new form.",
    Outcome.SPLIT: "Each has a new branch that calls `client.responses`, under a test of the "
    "client and the request. Every other request takes the old call, which is unchanged.",
    Outcome.BRIDGED: "Each now calls `via_responses(client)`, from a module that migrator copied. "
    "It takes and returns Chat's forms, uses Responses where that gives the same result, and logs "
    "each reason for Chat. A reply's `id` has another form. `USE_RESPONSES_API=0` turns it off.",
}
_COEXIST = (
    "Each call keeps its Chat branch, which runs unless `USE_RESPONSES_API` is `1`. "
    "`migrator apply --finish` removes the old branches."
)
_NOT_STORED = "Responses stores requests by default and Chat did not, so each has `store=False`."
_STORED = "**Responses stores {} requests and replies**, which Chat did not do by default."


def render(view: View, moved: Sequence[Call], patch: Patch) -> str:
    return fitted(lambda longest: _page(view.from_root, moved, patch, longest), longest=100)


def _page(view: View, moved: Sequence[Call], patch: Patch, longest: int) -> Iterator[str]:
    if moved:
        yield f"## Move {counted(len(moved), 'call')} from Chat Completions to the Responses API"
        yield _NATIVE_GAINS * any(call.is_native for call in moved) + _WHY
        if gains := sections.notes(moved, GAINS):
            yield bullets((sentence(each.text) for each in gains), longest)
        yield " ".join(filter(None, [_storage(view, moved), _COEXIST * view.options.coexist]))
    elif patch.finished:
        yield "## Finish the move to the Responses API"
        branches = counted(patch.finished, "old Chat branch", "old Chat branches")
        yield f"This removes {branches}, and the switch that chose between the two."
    else:
        yield "## No call moved to the Responses API"
    for outcome, how in _HOW.items():
        if calls := [call for call in moved if call.outcome is outcome]:
            yield f"### {outcome.capitalize()}: {counted(len(calls), 'call')}"
            yield f"{how} {sentence(sections.routing_remark(calls))}".rstrip()
            yield bullets(_by_file(calls), longest)
    *changed, to_do = sections.what_changed(view, moved, patch)
    for each in (
        _copies(patch),
        *changed,
        *map(_for_a_reviewer, sections.what_is_left(view)),
        to_do,
    ):
        yield from section(view, sections.without_stale_lines(each, patch), longest)
    yield f"Made by migrator {__version__}, with {code(view.command('apply'))}."


def _storage(view: View, moved: Sequence[Call]) -> str:
    if view.options.store:
        return _STORED.format("these")
    is_chained = any(note.code == "chained" for call in moved for note in call.notes)
    return _STORED.format("the chained conversations'") if is_chained else _NOT_STORED


def _copies(patch: Patch) -> Section:
    items = []
    for change in patch.changes:
        if change.after is None:
            items.append(Item(f"`{change.path}` goes, since nothing imports it."))
        elif is_copy(change.path, change.after):
            state = "brought up to date" if change.before else "new"
            size = counted(len(change.after.splitlines()), "line")
            items.append(Item(f"`{change.path}` is {state}: {size}, copied from migrator."))
    return Section("Copied code", items)


def _for_a_reviewer(left: Section) -> Section:
    """The next steps are the author's. So is a host's name, in a file that git may not track."""
    items = []
    for item in left.items:
        is_host = item.code in ("unknown-host", "other-vendor")
        is_private = is_host and item.places[0].text.endswith(UNQUOTED_VALUE)
        text = "The source does not show that this host serves Responses."
        items.append(replace(item, text=text if is_private else item.text, step=""))
    return Section("Not moved yet" if left.title == "Needs you" else left.title, items)


def _by_file(calls: Iterable[Call]) -> Iterator[str]:
    functions: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for call in calls:
        name = "the top level" if call.function == "<module>" else code(call.function)
        functions[call.place.path][name] += 1
    for path, counts in functions.items():
        names = (name + f" ({number:,} calls)" * (number > 1) for name, number in counts.items())
        yield f"{code(path)}: {', '.join(names)}"
