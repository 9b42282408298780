"""`apply --summary`: the text of the pull request, for a reviewer who has never run migrator."""

from __future__ import annotations

import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from migrator import __version__
from migrator.findings import Status
from migrator.model import UNQUOTED_VALUE, Finding, Flow, Patch, Place
from migrator.report import chores
from migrator.report.explanations import explanations
from migrator.report.markup import bullets, code, fitted, quoted_line, sentence
from migrator.report.standing import CallOutcome, count_rewrites, narrowed, ways_of
from migrator.report.steps import steps_for
from migrator.report.tally import Tally, by_code
from migrator.report.view import View, accepted, causes, count_calls, move_first, notes
from migrator.report.words import counted, mention_kind

_DIRECT = "Each now calls `client.responses`, and the code that reads its result has changed too."
_BRIDGE = (
    "Each now calls `via_responses(client)`, which takes Chat's keywords and returns Chat's "
    "objects, so the code around it is unchanged. It sends a request to Responses if that gives "
    "the same result, and otherwise to Chat. It logs each reason for Chat once, at `INFO`. "
    "To turn it off with no deployment, set `USE_RESPONSES_API=0`."
)
_COEXIST = (
    "Each call keeps its Chat branch, which runs unless `USE_RESPONSES_API` is `1`. "
    "`migrator apply --finish` removes the old branches."
)
_NOT_STORED = (
    "Requests are sent with `store=False`, unless a call chooses otherwise. Responses stores "
    "them by default and Chat did not, so this keeps retention as it was."
)
_STORED = "**Responses stores these requests and replies**, which Chat did not do by default."
_BRIDGED_FIELDS = (
    "A bridged reply that came from Responses has another form of `id`, and neither "
    "`system_fingerprint` nor Azure's filter annotations."
)
_NEW_MODULE = (
    " is new. It is copied from migrator, which can update it for as long as it is unedited."
)
_UNTESTED = (
    "Try the bridged calls with a real client, or with `migrator verify`. The tests fake Chat, so "
    "they pass as before and say nothing of the requests that go to Responses."
)
_UPGRADES = ("azure-version-raised", "deployment-as-model")
_NO_DIFFERENCE = ("could-chain", "not-chained", "tests-use-chat", *_UPGRADES)
_STILL_TO_CHAT = (
    "Those requests of bridged calls that Responses cannot serve. That includes all to a host "
    "other than OpenAI, xAI or Azure, until it is listed under `host` in migrator's settings."
)
# What keeps a call from a direct rewrite, and also sends some of its bridged requests to Chat.
_NAME_A_HOST = ("unknown-host", "chat-only-host")
_DECIDE_THE_ROUTE = {"unknown-host", "sometimes-needs-chat", "no-equivalent", "token-cap-too-low"}
_DECIDE_THE_ROUTE |= {
    "message-name",
    "unknown-api-version",
    "azure-api-version",
    "azure-deployment",
}
_REASONS_OF_THE_BRIDGE = 8
_PLACES_IN_A_SENTENCE = 4
_REASONS_OF_A_FLOW = 3


def render(view: View, flows: Sequence[Flow], patch: Patch) -> str:
    """Tell of a written `patch`, which rewrote `flows`."""
    return fitted(lambda items: _Text(view.from_root, flows, patch, items).blocks(), longest=100)


class _Text:
    def __init__(self, view: View, flows: Sequence[Flow], patch: Patch, items: int) -> None:
        self.view, self.flows, self.patch = view, flows, patch
        self.items = items  # the longest that a list may be
        self.direct = narrowed(flows, CallOutcome.DIRECT)
        self.bridged = narrowed(flows, CallOutcome.BRIDGE)
        self.moved = self.direct + self.bridged

    def blocks(self) -> Iterator[str]:
        yield from self._opening()
        yield from self._section("To do", self._chores())
        yield from self._moved()
        yield from self._section("Upgrades", self._upgrades())
        yield from self._section("What behaves differently", self._differences())
        yield from self._section("Assumptions", self._assumptions())
        yield from self._section("What stays on Chat", self._left())
        yield f"Made by migrator {__version__}, with {code(self.view.command('apply'))}."

    def _section(self, title: str, entries: Iterable[str]) -> Iterator[str]:
        if listed := bullets(entries, self.items):
            yield f"### {title}"
            yield listed

    def _opening(self) -> Iterator[str]:
        moved, total = count_rewrites(self.flows), count_calls(self.view.plan.flows)
        sentences = []
        if moved:
            yield f"## Move {counted(moved, 'call')} from Chat Completions to the Responses API"
            share = f"{moved:,} of {total:,} calls" if moved < total else counted(moved, "call")
            sentences.append(f"This moves {share}, {ways_of(self.flows)}.")
        elif self.patch.finished:
            yield "## Finish the move to the Responses API"
        else:
            yield "## No call moved to the Responses API"
        if self.patch.finished:
            branches = counted(self.patch.finished, "old Chat branch", "old Chat branches")
            sentences.append(f"It removes {branches}, and the switch that chose between the two.")
        if earlier := count_calls(self.view.having(CallOutcome.BRIDGED)):
            sentences.append(f"The bridge already had {counted(earlier, 'call')}.")
        if self.flows and self.view.options.coexist:
            sentences.append(_COEXIST)
        yield " ".join(sentences) or "No call was rewritten."

    def _chores(self) -> Iterator[str]:
        for command, effect in chores.commands(self.patch):
            yield f"[ ] Run {code(command)}, which {effect}."
        if chores.raised(self.patch):
            yield "[ ] Reinstall the requirements wherever this code runs."
        for notice in chores.notices(self.patch):
            yield f"[ ] {sentence(notice)}"
        for step in steps_for(chores.lines_to_change(self.moved)):
            for cause in step.causes:
                text = sentence(f"{cause.finding.message} {chores.next_step(cause.finding)}")
                yield f"[ ] {text} ({self._places(cause.places)})"
        for tally in by_code(self.moved, chores.remarks):
            if tally.code == "tests-use-chat":
                yield f"[ ] {_UNTESTED} ({self._places(f.place for f in tally.findings)})"

    def _moved(self) -> Iterator[str]:
        for title, meaning, flows in (
            ("Moved directly", _DIRECT, self.direct),
            ("Moved by the bridge", _BRIDGE, self.bridged),
        ):
            if flows:
                yield f"### {title}: {counted(count_calls(flows), 'call')}"
                yield meaning
                yield bullets(_by_file(flows), self.items)
        told = {call.place.path for flow in self.flows for call in flow.rewritten_calls}
        told |= {path for path, _ in chores.raised(self.patch)}
        others = [change for change in self.patch.changes if change.path not in told]
        yield from self._section(
            "Other files" if self.flows else "Files",
            (f"{code(c.path)}{_NEW_MODULE if c.before is None else ''}" for c in others),
        )

    def _upgrades(self) -> Iterator[str]:
        for path, requirement in chores.raised(self.patch):
            yield f"{code(path)}: {sentence(requirement)}"
        raised = {note for flow in self.moved for note in notes(flow) if note.code in _UPGRADES}
        for note in sorted(raised):
            yield f"{self._places([note.place])}: {sentence(note.message)} {sentence(note.advice)}"

    def _differences(self) -> Iterator[str]:
        if self.flows:
            yield _STORED if self.view.options.store else _NOT_STORED
        if self.bridged:
            yield _BRIDGED_FIELDS
        for tally in by_code(self.moved, chores.remarks):
            if tally.code not in _NO_DIFFERENCE:
                yield self._explained(tally)

    def _assumptions(self) -> Iterator[str]:
        options = self.view.options
        for host in sorted(options.hosts) if self.flows else ():
            yield f"{code(host)} serves the Responses API."
        for tally in by_code(self.moved, lambda flow: accepted(flow, options)):
            yield f"Accepted {code(tally.code)}. {self._explained(tally)}"

    def _explained(self, tally: Tally) -> str:
        entry = explanations()[tally.code]
        places = self._places(finding.place for finding in tally.findings)
        reach = f"{counted(tally.calls, 'call')}; see {places}"
        return f"{sentence(entry.why)} {sentence(entry.risk)} ({reach})"

    def _left(self) -> Iterator[str]:
        view = self.view
        for flow in view.held + view.kept:
            steps = steps_for(causes(flow) if flow.status is Status.KEEP else view.holds(flow))
            reasons = [step.first for step in steps[:_REASONS_OF_A_FLOW]]
            lines = ["; ".join(_by_file([flow])), *map(self._reason, reasons)]
            if len(steps) > _REASONS_OF_A_FLOW:
                lines.append(f"and {counted(len(steps) - _REASONS_OF_A_FLOW, 'more reason')}")
            lines += dict.fromkeys(f"**{sentence(note.message)}**" for note in move_first(flow))
            yield "\n  - ".join(lines)
        routed = (f for flow in self.bridged for f in flow.blockers if f.code in _DECIDE_THE_ROUTE)
        if found := [cause.finding for step in steps_for(routed) for cause in step.causes]:
            listed = bullets(map(self._reason, found), min(self.items, _REASONS_OF_THE_BRIDGE))
            yield f"{_STILL_TO_CHAT}\n{textwrap.indent(listed, '  ')}"
        for calls in _by_file(view.left_for_later(self.flows)):
            yield f"{calls}, left for a later change"
        kinds: defaultdict[str, set[str]] = defaultdict(set)
        for mention in view.plan.mentions:
            kinds[mention.kind].add(mention.place.path)
        for kind, paths in sorted(kinds.items()):
            yield f"Use of Chat through {mention_kind(kind)}, in {counted(len(paths), 'file')}"
        for file in (*view.plan.skipped, *view.plan.unread):
            yield f"Anything in {code(file.path)}, which was not read: {sentence(file.reason)}"

    def _reason(self, finding: Finding) -> str:
        place, message = finding.place, finding.message
        if finding.subject and finding.code in _NAME_A_HOST and place.text.endswith(UNQUOTED_VALUE):
            message = message.replace(finding.subject, "this host")  # the file may be private
        return f"{sentence(message)} ({self._places([place])}){quoted_line(place.text)}"

    def _places(self, places: Iterable[Place]) -> str:
        shown = list(map(code, chores.places_after(self.view, self.patch, places)))
        if len(shown) > _PLACES_IN_A_SENTENCE:
            shown[_PLACES_IN_A_SENTENCE:] = [f"and {len(shown) - _PLACES_IN_A_SENTENCE:,} more"]
        return ", ".join(shown)


def _by_file(flows: Iterable[Flow]) -> Iterator[str]:
    functions: defaultdict[str, list[str]] = defaultdict(list)
    for call in sorted((call for flow in flows for call in flow.calls), key=lambda c: c.place):
        functions[call.place.path].append(call.function)
    for path, names in functions.items():
        listed = (_function(name, names.count(name)) for name in dict.fromkeys(names))
        yield f"{code(path)}: {', '.join(listed)}"


def _function(name: str, calls: int) -> str:
    shown = "the top level" if name == "<module>" else code(name)
    return f"{shown} ({calls:,} calls)" if calls > 1 else shown
