"""One call's plan while it is being made: findings, edits, and the calls that it is tied to."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING

from packaging.version import Version

from migrator.model import Finding
from migrator.rewrite.edits import Edit
from migrator.rules.calls import ChatCall
from migrator.trace.kinds import FUNCTIONS, Kind
from migrator.trace.memo import MAX_STEPS, BudgetSpent
from migrator.trace.scopes import is_target
from migrator.trace.syntax import Node
from migrator.trace.tracer import Tracer
from migrator.trace.values import Origin, OriginKind, Use, UseKind

if TYPE_CHECKING:
    from migrator.rules.analysis import Analysis
    from migrator.rules.request import Request

FIRST_SDK = "1.66.0"
OVER_BUDGET = f"Tracing this call goes past its budget of {MAX_STEPS:,} steps, or too deep."


class Topic(Enum):
    """A part of a call that a helper can convert at run time, where no direct rewrite exists."""

    MESSAGES = auto()
    TOOLS = auto()
    FORMAT = auto()
    KEYWORDS = auto()
    REPLY = auto()


@dataclass(frozen=True)
class Tie:
    """Both calls are rewritten or neither, unless converting `mine` at run time frees this one."""

    other: ChatCall
    at: Node
    mine: Topic | None = None
    theirs: Topic | None = None


class Hold(Exception):
    """Ends a rewrite that cannot go on."""

    def __init__(self, code: str, node: Node, message: str) -> None:
        self.code, self.node, self.message = code, node, message


@dataclass
class Draft:
    analysis: Analysis
    call: ChatCall
    helpers: bool
    forced: frozenset[Topic] = frozenset()
    topic: Topic | None = None
    edits: list[Edit] = field(default_factory=list)
    ties: list[Tie] = field(default_factory=list)
    obstacles: list[Finding] = field(default_factory=list)  # findings that a helper would lift
    # An attempt shares the fields below with the draft that it belongs to.
    findings: list[Finding] = field(default_factory=list)
    features: set[str] = field(default_factory=set)
    converted: set[Topic] = field(default_factory=set)
    sdk_versions: set[str] = field(default_factory=lambda: {FIRST_SDK})
    blurred_texts: set[str | None] = field(default_factory=set)  # `None` read as "", or the reverse
    story: dict[str, list[Node]] = field(default_factory=dict)

    @property
    def tracer(self) -> Tracer:
        return self.analysis.tracer

    @property
    def request(self) -> Request:
        return self.analysis.request(self.call)

    @property
    def sdk(self) -> str:
        return max(self.sdk_versions, key=Version)

    def finding(self, code: str, node: Node, message: str, trail: Iterable[Node] = ()) -> Finding:
        places = list(dict.fromkeys(step.place for step in (self.call.node, *trail, node)))
        return Finding(node.place, code, message, tuple(places) if len(places) > 2 else ())

    def report(self, code: str, node: Node, message: str, trail: Iterable[Node] = ()) -> None:
        self.findings.append(self.finding(code, node, message, trail))

    def hinder(self, code: str, node: Node, message: str, trail: Iterable[Node] = ()) -> None:
        self.obstacles.append(self.finding(code, node, message, trail))

    def tie(self, other: ChatCall, at: Node, theirs: Topic | None = None) -> None:
        self.ties.append(Tie(other, at, self.topic, theirs or self.topic))

    def tell(self, chapter: str, node: Node) -> None:
        self.story.setdefault(chapter, []).append(node)

    def fork(self, topic: Topic | None) -> Draft:
        return Draft(**{**vars(self), "topic": topic, "edits": [], "ties": [], "obstacles": []})

    def attempt(
        self,
        topic: Topic,
        directly: Callable[[Draft], None],
        by_helper: Callable[[], Iterable[Edit]] | None,
    ) -> None:
        """Rewrite directly if that works; else, with --helpers, convert at run time."""
        trial = self.fork(topic)
        try:
            directly(trial)
        except BudgetSpent:
            self.tracer.renew_budget()
            trial.hinder("trace-budget", self.call.node, OVER_BUDGET)
        if topic in self.forced and trial.ties:
            trial.hinder(
                "needs-helpers", trial.ties[0].at, "This value is shared with another call."
            )
        if trial.obstacles and self.helpers and by_helper:
            self.edits += by_helper()
            self.converted.add(topic)
        else:
            self.edits += trial.edits
            self.ties += trial.ties
            self.obstacles += trial.obstacles


def excerpt(node: Node) -> str:
    is_named = node.kind in (*FUNCTIONS, Kind.CLASS_DEF, Kind.PARAM) or node.field == "implicit"
    text = " ".join((node.name or "lambda" if is_named else node.text).split())
    return f"`{text}`" if len(text) <= 44 else f"`{text[:41]}...`"


def untraced(origin: Origin, what: str, code: str) -> tuple[str, Node, str, tuple[Node, ...]]:
    """The arguments of a finding about a value whose source is hidden."""
    if origin.kind is OriginKind.UNREADABLE:
        return (
            "skipped-file",
            origin.node,
            f"{what} may come from {origin.name}, which was skipped.",
            (),
        )
    reason = f": {origin.name}" if origin.kind is OriginKind.UNSEEN else ""
    if origin.node.kind is Kind.IMPORT_ALIAS:  # the import says less than the value read from it
        name = origin.name or origin.node.name
        return code, origin.node, f"{what} cannot be traced into `{name}`.", origin.trail
    message = f"{what} cannot be traced past {excerpt(origin.node)}{reason}."
    return code, origin.node, message, origin.trail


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
    UseKind.SHOWN: "is printed, logged or displayed",
    UseKind.RETURNED: "is returned",
    UseKind.UNSEEN: "may be read outside the project",
}
_CODES = {
    UseKind.SHOWN: "printed-object",
    UseKind.UNSEEN: "unknown-callers",
    UseKind.UNREADABLE: "skipped-file",
}


def unfollowed(use: Use, what: str, code: str) -> tuple[str, Node, str, tuple[Node, ...]]:
    """The arguments of a finding about a use that cannot be rewritten."""
    if use.how is UseKind.UNREADABLE:
        message = f"{what} may be used in {use.note}, which was skipped."
    elif use.how is UseKind.ATTRIBUTE:
        verb = "is changed through" if is_target(use.node.parent) else "is used as"
        message = f"{what} {verb} {excerpt(use.node.parent)}."
    elif use.how is UseKind.PASSED:
        callee = excerpt(use.node.parent.parent["func"])
        message = f"{what} is passed to {callee}, where it cannot be followed."
    else:
        verb = _VERBS.get(use.how, "goes where it cannot be followed")
        message = f"{what} {verb}{use.note and ': ' + use.note}."
    return _CODES.get(use.how, code), use.node, message, use.trail
