"""`--format github`: workflow commands that GitHub Actions shows as annotations."""

from __future__ import annotations

from migrator.report.alerts import alerts
from migrator.report.gate import Verdict
from migrator.report.view import View
from migrator.report.words import printable

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}


def render(view: View, verdict: Verdict | None = None) -> str:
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
