"""A plan as a flat list of alerts on lines, for the formats that annotate code."""

from collections.abc import Iterator
from typing import NamedTuple

from migrator.model import Finding, Place
from migrator.report.baseline import is_gated
from migrator.report.gate import Verdict
from migrator.report.sections import GAINS
from migrator.report.view import MENTION_KINDS, View, printable

# The rules of alerts that no finding code stands behind.
READY_CALL = "ready-call"
MENTION = "mention"

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}


class Alert(NamedTuple):
    rule: str  # a finding code, READY_CALL or MENTION
    level: str  # error, warning or note
    place: Place
    last_line: int
    message: str
    related: tuple[Finding, ...] = ()


def alerts(view: View, verdict: Verdict | None) -> Iterator[Alert]:
    """What fails `check` is an error. An audit warns, and only notes what stays on Chat."""
    for call in view.plan.calls:
        level = "error" if verdict else "warning" if is_gated(call) else "note"
        kind = f"Chat Completions call in {call.function} ({', '.join(call.features)})"
        sentences = [f"{kind}: {call.outcome}.", verdict.excess(call) if verdict else ""]
        if call.is_edited:
            sentences.append("`migrator apply` makes the change.")
        for first in () if call.is_edited else call.causes[:1]:
            where = "" if first.place == call.place else f"See {view.place(first.place)}."
            sentences += [first.message, where, first.advice]
        sentences += (n.message for n in call.notes if n.code in (*GAINS, "model-shutdown"))
        rule = call.causes[0].code if call.causes else READY_CALL
        message = _located(call.place, " ".join(filter(None, sentences)))
        yield Alert(rule, level, call.place, call.last_line, message, call.causes)
    for finding in view.plan.half_migrated:
        message = _located(finding.place, f"{finding.message} {finding.advice}")
        yield Alert(finding.code, "error", finding.place, finding.place.line, message)
    for mention in view.plan.mentions:
        message = f"Chat Completions through {MENTION_KINDS[mention.kind]} is never rewritten."
        place = mention.place
        yield Alert(MENTION, "note", place, place.line, _located(place, message))


def _located(place: Place, message: str) -> str:
    """A cell's line is not a line of the file, so only the message can carry it."""
    return f"Cell {place.cell}, line {place.line}: {message}" if place.cell else message


def render(view: View, verdict: Verdict | None = None) -> str:
    """`--format github`: workflow commands that GitHub Actions shows as annotations."""
    view, lines = view.from_root, []
    for alert in alerts(view, verdict):
        properties = {"file": view.path(alert.place.path)}
        if not alert.place.cell:
            properties |= {"line": str(alert.place.line), "endLine": str(alert.last_line)}
        properties["title"] = f"migrator {alert.rule}"
        lines.append(_command(_COMMANDS[alert.level], properties, alert.message))
    for file in view.plan.skipped:
        properties = {"file": view.path(file.path), "title": "migrator skipped this file"}
        lines.append(_command("error", properties, file.reason))
    for file in view.plan.unread:
        properties = {"file": file.path, "title": "migrator did not read this file"}
        lines.append(_command("warning", properties, file.reason))
    return "".join(lines)


def _command(name: str, properties: dict[str, str], message: str) -> str:
    listed = ",".join(
        f"{key}={_escape(value).replace(':', '%3A').replace(',', '%2C')}"
        for key, value in properties.items()
    )
    return f"::{name} {listed}::{_escape(message)}\n"


def _escape(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))
