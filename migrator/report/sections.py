"""What the reports say, as plain sections. The terminal and Markdown each lay them out."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, field, replace

from migrator.config import NATIVE_SWITCHES, Options
from migrator.findings import CODES, Status
from migrator.model import Call, Finding, Outcome, Patch, Place, Reaches
from migrator.report.view import MENTION_KINDS, View, counted, listed
from migrator.source.paths import is_test

GAINS = ("responses-only-model", "tools-need-responses")  # notes on the calls that gain most
_TO_DO = ("azure-version-left", "python-needs-newer-sdk", "model-shutdown", "tests-use-chat")
_UPGRADES = ("azure-version-raised", "deployment-as-model")
_SILENT = ("sdk-floor-raised", "pin-raised", "could-chain", "not-chained", "bridge-missing")
_ROUNDS = 4  # of answers, in search of all that a call needs
_KEY_SCOPE = "If the API key is restricted, give it the permission to write Responses."
_AZURE_REGION = "Check that each Azure resource is in a region that serves Responses."


@dataclass(frozen=True)
class Item:
    text: str  # what it quotes is in backticks
    places: Sequence[Place] = ()
    step: str = ""
    code: str = ""
    calls: int = 0


@dataclass(frozen=True)
class Section:
    title: str
    items: Sequence[Item]
    colour: str = ""
    is_checklist: bool = False


def by_code(calls: Iterable[Call], select: Callable[[Call], Iterable[Finding]]) -> list[Item]:
    """Each cause once, with its count. The one with most calls is first."""
    found: dict[str, list[Finding]] = defaultdict(list)
    counts: Counter[str] = Counter()
    for call in calls:
        findings = list(select(call))
        counts.update({finding.code for finding in findings})
        for finding in findings:
            found[finding.code].append(finding)
    ranked = sorted(counts, key=lambda code: (-counts[code], code))
    return [replace(item_of(found[code]), calls=counts[code]) for code in ranked]


def item_of(findings: Sequence[Finding]) -> Item:
    """For findings with one code, in the words of the commonest."""
    first = Counter(findings).most_common(1)[0][0]
    places = dict.fromkeys([first.place, *sorted(finding.place for finding in findings)])
    return Item(first.message, list(places), first.advice, first.code)


def notes(calls: Iterable[Call], codes: Container[str]) -> list[Item]:
    return by_code(calls, lambda call: (note for note in call.notes if note.code in codes))


def causes(calls: Iterable[Call]) -> list[Item]:
    return by_code(calls, lambda call: call.causes)


def routing_remark(calls: Iterable[Call]) -> str:
    """Of the calls that choose their endpoint at run time, those that may never choose ours."""
    keys = [c.depends_on for c in calls if c.reaches is Reaches.DEPENDS and c.depends_on]
    named = listed((key if " " in key else f"`{key}`" for key in keys), 4)
    reach = counted(len(keys), "call reaches", "calls reach")
    return f"Whether {reach} Responses depends on {named}." if keys else ""


def what_is_left(view: View) -> list[Section]:
    plan, kinds = view.plan, defaultdict(list)
    for mention in plan.mentions:
        kinds[MENTION_KINDS[mention.kind]].append(mention.place)
    staying = view.having(Outcome.STAYS)
    if view.options.finish:
        staying = [call for call in staying if call.causes[0].code != "coexist-branch"]
    stays = [i if i.code == "chat-only-host" else replace(i, step="") for i in causes(staying)]
    mentions = [Item(f"Chat through {kind} is never rewritten.", at) for kind, at in kinds.items()]
    later = [call.place for call in view.having(Outcome.LATER)]
    files = (*plan.skipped, *plan.unread)
    return [
        Section("Half migrated", [item_of([finding]) for finding in plan.half_migrated], "red"),
        Section("Needs you", causes(view.having(Outcome.NEEDS_YOU)), "yellow"),
        Section("Stays on Chat", [*stays, *mentions], "blue"),
        Section("Later", [Item("For another stage.", later, calls=len(later))] * bool(later)),
        Section("Not read", [Item(f"`{view.path(f.path)}`: {f.reason}") for f in files], "red"),
    ]


def what_changed(view: View, moved: Sequence[Call], patch: Patch) -> list[Section]:
    """For a patch that edits the calls `moved`."""
    raised = [*((path, f"openai {version}") for path, version in patch.raised), *patch.also_raised]
    upgrades = [Item(f"`{view.path(path)}` now requires {package}.") for path, package in raised]
    other_codes = CODES.keys() - {*GAINS, *_TO_DO, *_UPGRADES, *_SILENT}
    accepted = by_code(moved, lambda call: call.assumptions)
    assumed = [replace(item, text=CODES[item.code].risk, step="") for item in accepted]
    if moved:
        assumed += [Item(f"`{host}` serves Responses.") for host in sorted(view.options.hosts)]
    return [
        Section("Upgrades", upgrades + notes(moved, _UPGRADES)),
        Section("What behaves differently", notes(moved, other_codes)),
        Section("Assumptions", assumed, "yellow"),
        Section("Before you deploy", _to_do(moved, patch, bool(raised)), "yellow", True),
    ]


def _to_do(moved: Sequence[Call], patch: Patch, must_reinstall: bool) -> list[Item]:
    lines = [f"Run `{command}`." for command in patch.lock_commands]
    if patch.sdk_needed:
        install = shlex.join(["pip", "install", f"openai>={patch.sdk_needed}"])
        lines.append(f"Run `{install}` wherever this code runs.")
    elif must_reinstall:
        lines.append("Reinstall the requirements wherever this code runs.")
    lines += [*patch.by_hand, *patch.notices]
    # What no source can show. The bridge falls back to Chat by itself.
    hosts = [site.default for call in moved if call.is_native for site in call.clients]
    lines += [_AZURE_REGION] * any("azure" in host.lower() for host in hosts)
    lines += [_KEY_SCOPE] * any("azure" not in host.lower() for host in hosts)
    return [*map(Item, lines), *notes(moved, _TO_DO)]


def without_stale_lines(section: Section, patch: Patch) -> Section:
    """The plan's line numbers no longer hold in a file that the patch has changed."""
    changed = {change.path for change in patch.changes}

    def now(places: Iterable[Place]) -> list[Place]:
        return list(dict.fromkeys(Place(p.path, 0, 0) if p.path in changed else p for p in places))

    return replace(section, items=[replace(i, places=now(i.places)) for i in section.items])


@dataclass
class Advice:
    """All that a call needs in order to move, including what shows only after the first step."""

    call: Call  # as it would be with `flags`
    findings: list[Finding] = field(default_factory=list)
    answers: list[tuple[str, str]] = field(default_factory=list)

    @property
    def steps(self) -> list[Item]:
        """Edits to the program come first, then to its tests, and then the assumptions."""
        alike = defaultdict(list)
        for finding in sorted(self.findings, key=_order):
            alike[finding.code, finding.advice].append(finding)
        return [item_of(findings) for findings in alike.values()]

    def flags(self, options: Options) -> list[str]:
        """For the command that moves it after the steps. After an edit, any switch may serve."""
        hopeful = options.hopeful()
        switches = self.call.needs if self.call.is_edited else NATIVE_SWITCHES
        words = [f"--{key}" for key in switches if getattr(hopeful, key) > getattr(options, key)]
        return words + [word for key, value in self.answers for word in (f"--{key}", value)]


def advise(view: View, calls: Sequence[Call]) -> list[Advice]:
    """Plans again with each answer given, until the calls move or only edits are left."""
    advice = {call.place: Advice(call) for call in calls}
    options = replace(view.options.hopeful(), bridge=False)
    for _ in range(_ROUNDS):
        answers = []
        for place, call in view.plan.forecast(options, advice.keys()).items():
            each = advice.get(place, Advice(call))
            each.call = call
            for finding in () if call.is_native else call.causes:
                each.findings += [finding] * (finding not in each.findings)
                if (answer := view.options.answer_to(finding)) and answer not in each.answers:
                    each.answers.append(answer)
                    answers.append(answer)
        if options == (options := options.adding(answers)):
            break
    return list(advice.values())


def _order(finding: Finding) -> tuple[bool, bool, Finding]:
    return finding.status is Status.REVIEW, is_test(finding.place.path), finding
