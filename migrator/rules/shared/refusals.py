"""The one way in which a rule says no, and the wording of what a trace could not follow."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from migrator.model import Finding, Place
from migrator.syntax.scopes import is_target
from migrator.syntax.tree import FUNCTIONS, Kind, Node
from migrator.trace.values import Origin, OriginKind, Use, UseKind


@dataclass(eq=False)
class Refusal(Exception):
    """A rule hands it to `Draft.refuse`, or raises it where the attempt cannot go on."""

    code: str
    at: Node | Place
    message: str
    trail: Sequence[Node] = ()
    subject: str = ""
    is_final: bool = False  # no converter lifts it, whatever its code

    @property
    def place(self) -> Place:
        return self.at if isinstance(self.at, Place) else self.at.place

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
_CODES = {
    UseKind.SHOWN: "printed-object",
    UseKind.UNSEEN: "unknown-callers",
}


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
