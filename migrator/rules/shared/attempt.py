"""An attempt at a call, and the refusals with which a rule says no. It can be dropped whole."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import Enum, auto
from operator import attrgetter, itemgetter
from typing import Concatenate, NamedTuple, ParamSpec

from migrator.api.results import Shape
from migrator.config import Options
from migrator.model import Finding, Place, SettingChange
from migrator.rewrite.copies import HELPERS
from migrator.rewrite.edits import Code, Edit
from migrator.rewrite.placement import Home, home_for
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.finder import ChatCall, Finder
from migrator.rules.shared.literal_values import Setting, setting
from migrator.rules.shared.request import Fields, Request, fields_of
from migrator.syntax.scopes import frame_of, is_target
from migrator.syntax.tree import FUNCTIONS, Kind, Module, Node
from migrator.trace.index import Index
from migrator.trace.library.rows import library_name
from migrator.trace.origins import Origin, OriginKind, Origins, built
from migrator.trace.steps import Path
from migrator.trace.tracer import Tracer
from migrator.trace.uses import Use, UseKind, Uses

_VERBS = {
    UseKind.COMPARED: "is compared",
    UseKind.LOOKED_UP: "is used as a key",
    UseKind.COUNTED: "is counted",
    UseKind.ITERATED: "is iterated other than by a plain `for`",
    UseKind.SLICED: "is sliced",
    UseKind.SUBSCRIPTED: "is subscripted",
    UseKind.COPIED: "is copied",
    UseKind.TYPE_TESTED: "has its type tested",
    UseKind.STOPPED: "is read",
    UseKind.DUMPED: "is read with the rest of its object",
    UseKind.SHOWN: "is printed, logged or displayed",
    UseKind.RETURNED: "is returned",
    UseKind.UNSEEN: "may be read outside the project",
}
_CODES = {UseKind.SHOWN: "printed-object", UseKind.UNSEEN: "unknown-callers"}

P = ParamSpec("P")

OVER_BUDGET = "The values of this call travel through too much code to follow."
# These object to editing a value where it is written, so converting it at run time lifts them.
_LIFTED_BY_A_CONVERTER = {"needs-helpers", "untraced-messages", "unknown-callers", "printed-object"}
_LIFTED_BY_A_CONVERTER |= {"skipped-file", "trace-budget"}


@dataclass(eq=False)
class Refusal(Exception):
    """A rule hands it to `Draft.refuse`, or raises it where the attempt cannot go on."""

    code: str
    at: Node | Place
    message: str
    trail: Sequence[Node] = ()
    subject: str = ""
    is_final: bool = False  # no converter lifts it, whatever its code

    def finding(self, call: Node) -> Finding:
        if isinstance(self.at, Place):
            return Finding(self.at, self.code, self.message, subject=self.subject)
        places = tuple(dict.fromkeys(step.place for step in (call, *self.trail, self.at)))
        trail = places if len(places) > 2 else ()
        return Finding(self.at.place, self.code, self.message, trail, self.subject)


def excerpt(node: Node) -> str:
    is_named = node.kind in (*FUNCTIONS, Kind.CLASS_DEF, Kind.PARAM) or node.field == "implicit"
    text = " ".join((node.name or "lambda" if is_named else node.text).split())
    return f"`{text}`" if len(text) <= 44 else f"`{text[:41]}...`"


def untraced(origin: Origin, what: str, code: str) -> Refusal:
    """For a value whose source is hidden."""
    if origin.kind is OriginKind.UNREADABLE:
        message = f"{what} may come from {origin.file}, which was skipped."
        return Refusal("skipped-file", origin.node, message, subject=origin.file)
    if origin.node.kind is Kind.IMPORT_ALIAS:  # the import says less than the value read from it
        message = f"{what} cannot be traced into `{origin.name or origin.node.name}`."
    else:
        reason = f": {origin.note}" if origin.note else ""
        message = f"{what} cannot be traced past {excerpt(origin.node)}{reason}."
    return Refusal(code, origin.node, message, origin.trail)


def unfollowed(use: Use, what: str, code: str) -> Refusal:
    """For a use that cannot be rewritten."""
    if use.how is UseKind.UNREADABLE:
        message = f"{what} may be used in {use.note}, which was skipped."
        return Refusal("skipped-file", use.node, message, use.trail, subject=use.note)
    if use.how is UseKind.ATTRIBUTE:
        verb = "is changed through" if is_target(use.node.parent) else "is used as"
        message = f"{what} {verb} {excerpt(use.node.parent)}."
    elif use.how is UseKind.PASSED:
        callee = excerpt(use.node.parent.parent["func"])
        message = f"{what} is passed to {callee}, where it cannot be followed."
    else:
        verb = _VERBS.get(use.how, "goes where it cannot be followed")
        message = f"{what} {verb}{use.note and ': ' + use.note}."
    return Refusal(_CODES.get(use.how, code), use.node, message, use.trail)


def stream_use(at: Node, why: str, subject: str = "") -> Refusal:
    return Refusal("stream-use", at, why, subject=subject)


class Part(Enum):
    """A part of a call that a converter can take over, where no direct rewrite exists."""

    MESSAGES = auto()
    TOOLS = auto()
    FORMAT = auto()
    KEYWORDS = auto()
    REPLY = auto()


class Trait(Enum):
    """What a rule has learned about the call, whichever way it is rewritten."""

    TUNED = auto()
    STREAMED = auto()
    MEDIA = auto()
    STRUCTURED = auto()
    HISTORY = auto()
    TOOLS = auto()
    ONE_ACCOUNT = auto()  # one client makes every request, to a host that stores replies
    HOST_TESTED = auto()  # a split's test compares the client's host with known ones


class Tie(NamedTuple):
    """Both calls are rewritten or neither, unless converting `mine` at run time frees this one."""

    other: ChatCall
    at: Node
    mine: Part | None = None
    theirs: Part | None = None


class Replay(NamedTuple):
    """A place where the reply joins a history."""

    item: Node
    is_whole_output: bool  # with its reasoning, and not as text alone


@dataclass(kw_only=True)
class Attempt:
    """Its edits are written only if each of its refusals is an assumption that was accepted."""

    edits: list[Edit] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)
    prefers_bridge: list[Refusal] = field(default_factory=list)  # only if the bridge will do
    unless_replaced: list[tuple[Node, Refusal]] = field(default_factory=list)  # by the whole flow
    notes: list[Finding] = field(default_factory=list)
    ties: list[Tie] = field(default_factory=list)
    floors: set[str] = field(default_factory=set)  # versions of the SDK that the edits need
    converted: set[Part] = field(default_factory=set)
    replays: list[Replay] = field(default_factory=list)
    histories: list[Node] = field(default_factory=list)  # the lists that are sent as they stand
    none_vs_empty: set[str | None] = field(default_factory=set)  # `None` read as "", or the reverse
    conditions: list[Code] = field(default_factory=list)  # of a split, for its native branch
    settings: list[SettingChange] = field(default_factory=list)
    traits: set[Trait] = field(default_factory=set)
    # The places that `explain` shows. No rule reads them.
    seen_clients: list[Node] = field(default_factory=list)
    seen_inputs: list[Node] = field(default_factory=list)
    seen_reads: list[Node] = field(default_factory=list)

    @property
    def needs_converter(self) -> bool:
        return any(map(_is_lifted, self.refusals))

    def adopt(self, other: Attempt) -> None:
        for name, theirs in filter(itemgetter(1), zip(_FIELDS, _values(other), strict=True)):
            ours = getattr(self, name)
            setattr(self, name, ours | theirs if isinstance(ours, set) else ours + theirs)

    def __add__(self, other: Attempt) -> Attempt:
        both = Attempt()
        both.adopt(self)
        both.adopt(other)
        return both

    def about_the_call(self) -> Attempt:
        """What is still true when a converter takes the place of these edits."""
        standing = [refusal for refusal in self.refusals if not _is_lifted(refusal)]
        told = Attempt(seen_inputs=self.seen_inputs, seen_reads=self.seen_reads)
        return replace(told, refusals=standing, traits=self.traits)


_FIELDS = [each.name for each in fields(Attempt)]
_values = attrgetter(*_FIELDS)


def _is_lifted(refusal: Refusal) -> bool:
    return refusal.code in _LIFTED_BY_A_CONVERTER and not refusal.is_final


@dataclass
class Draft(Attempt):
    """An attempt while a rule fills it. It starts empty, so a rule sees only what it is handed."""

    analysis: Analysis
    call: ChatCall
    options: Options
    forced: frozenset[Part] = frozenset()  # to be converted rather than shared with another call
    part: Part | None = None
    is_one_account: bool = False  # as the client's rule found, for the rules after it
    is_split: bool = False  # so the old call stays, and needs every value as it was

    @property
    def tracer(self) -> Tracer:
        return self.analysis.tracer

    @property
    def finder(self) -> Finder:
        return self.analysis.finder

    @property
    def request(self) -> Request:
        return self.analysis.request(self.call)

    @property
    def keywords(self) -> Fields:
        return self.request.keywords

    @property
    def index(self) -> Index:
        return self.analysis.index

    def origins(self, value: Node) -> Origins:
        return self.tracer.origins(value)

    def uses(self, value: Node, path: Path = (), copies: bool = False) -> Uses:
        return self.tracer.uses(value, path, copies=copies)

    def fields(self, mapping: Origin | Node) -> Fields:
        return fields_of(self.tracer, built(mapping)[0] if isinstance(mapping, Node) else mapping)

    def setting(self, value: Node) -> Setting:
        return setting(self.tracer, value)

    def library_name(self, call: Node) -> str:
        return library_name(self.tracer, call)

    def reply_parts(self, value: Node) -> list[tuple[ChatCall, Shape | None] | None]:
        """For each of its origins: the call and the part of its reply, or None for any other."""
        return list(map(self.finder.reply_part, self.origins(value)))

    def cannot_edit(self, at: Node | Place, why: str, trail: Sequence[Node] = ()) -> None:
        """The value keeps its form where it is written, so only a converter can change it."""
        self.refuse("needs-helpers", at, why, trail)

    def refuse(
        self, code: str, at: Node | Place, why: str, trail: Sequence[Node] = (), subject: str = ""
    ) -> None:
        self.hold(Refusal(code, at, why, trail, subject))

    def hold(self, refusal: Refusal) -> None:
        self.refusals.append(refusal)

    def prefer_bridge(self, at: Node | Place, why: str) -> None:
        """The direct form is sound, but hard to read."""
        self.prefers_bridge.append(Refusal("bridge-preferred", at, why))

    def note(self, code: str, at: Node | Place, message: str, subject: str = "") -> None:
        self.notes.append(Finding(at.place, code, message, subject=subject))

    def tie(self, other: ChatCall, at: Node, theirs: Part | None = None) -> None:
        self.ties.append(Tie(other, at, self.part, theirs or self.part))

    def require_helpers(self, at: Node, why: str) -> None:
        """For an edit that has no form without a converter."""
        if not self.options.helpers:
            self.cannot_edit(at, why)

    def about(self, call: ChatCall, part: Part | None = None) -> Draft:
        """An empty draft in the same situation."""
        state = self.forced, part or self.part, self.is_one_account, self.is_split
        return Draft(self.analysis, call, self.options, *state)

    def attempt(self, rule: Callable[[Draft], None], part: Part | None = None) -> Attempt:
        """Run a rule on an empty draft. This draft stays as it is."""
        trial = self.about(self.call, part)

        def run() -> Refusal | None:
            try:
                rule(trial)
            except Refusal as refusal:
                return refusal
            return None

        spent = Refusal("trace-budget", self.call.node, OVER_BUDGET)
        if ending := self.tracer.within_budget(run, otherwise=spent):
            trial.hold(ending)
        own = frame_of(self.call.node) if part is Part.REPLY else self.call.node
        outside = [edit.node for edit in trial.edits if not own.contains(edit.node)]
        if part and self.is_split and outside:
            trial.cannot_edit(outside[0], "The Chat branch needs this value as it is.")
        shared = [tie.at for tie in trial.ties if tie.other is not self.call or not self.is_split]
        if part in self.forced and shared:
            trial.cannot_edit(shared[0], "This is shared with another call.")
        return trial

    def run(
        self, rule: Callable[Concatenate[Draft, P], None], *args: P.args, **kwargs: P.kwargs
    ) -> Attempt:
        """Attempt a rule, and keep the outcome."""
        outcome = self.attempt(lambda trial: rule(trial, *args, **kwargs))
        self.adopt(outcome)
        return outcome

    def search(self, rule: Callable[[Draft], None]) -> Attempt:
        """Run a rule that looks for what the source shows, so a spent budget has found nothing."""
        found = self.attempt(rule)
        found.refusals = [each for each in found.refusals if each.code != "trace-budget"]
        self.adopt(found)
        return found

    def settle(self, part: Part, direct: Attempt, converter: Attempt | None) -> bool:
        """Keep the direct attempt at a part, or the converter's if that is needed and allowed."""
        if converter is None or not direct.needs_converter or not self.options.helpers:
            self.adopt(direct)
            return False
        self.adopt(direct.about_the_call() + converter)
        self.converted.add(part)
        return True


def home_of(analysis: Analysis, module: Module, name: str) -> Home | None:
    return home_for(analysis.index, module, name)


def may_use_helpers(draft: Draft, at: Node) -> bool:
    """A helper that only makes the new code shorter is never worth holding a flow for."""
    return draft.options.helpers and bool(draft.analysis.once(home_of, at.module, HELPERS))
