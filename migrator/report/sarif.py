"""`--format sarif`: SARIF 2.1.0, for code scanning."""

import json
import os
import re
from typing import Any
from urllib.parse import quote

from migrator import __version__
from migrator.findings import CODES
from migrator.model import Place
from migrator.report.alerts import MENTION, READY_CALL, Alert, alerts
from migrator.report.gate import Verdict
from migrator.report.secrets import masked
from migrator.report.view import View

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_OTHER_RULES = {
    READY_CALL: (
        "Nothing holds this Chat Completions call back from the Responses API.",
        "Run `migrator diff` to see the rewrite, and `migrator apply` to write it.",
    ),
    MENTION: (
        "Chat Completions is used through a framework, raw HTTP or another language.",
        "Migrate it by hand, or leave it: it never fails `migrator check`.",
    ),
}


def render(view: View, verdict: Verdict | None = None) -> str:
    view = view.from_root
    found = list(alerts(view, verdict))
    rules = sorted({alert.rule for alert in found})
    # Code scanning drops every result of a run that failed, and an error would say that it did.
    notifications = [
        {
            "level": "warning",
            "message": _message(f"{label}: {file.reason}"),
            "locations": [{"physicalLocation": _artifact(view, file.path)}],
        }
        for label, files in (("Skipped", view.plan.skipped), ("Not read", view.plan.unread))
        for file in files
    ]
    driver = {"name": "migrator", "version": __version__, "rules": list(map(_rule, rules))}
    run = {
        "tool": {"driver": driver},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "results": [_result(view, alert, rules.index(alert.rule)) for alert in found],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(rule: str) -> dict[str, Any]:
    if rule in CODES:
        entry = CODES[rule]
        why, full = entry.why, f"{entry.why} {entry.risk}"
        guidance = {"text": f"{full} {entry.advice}", "markdown": entry.markdown()}
    else:
        why, advice = _OTHER_RULES[rule]
        full, guidance = why, {"text": advice, "markdown": advice}
    texts = {"shortDescription": {"text": why}, "fullDescription": {"text": full}}
    return {"id": rule, **texts, "help": guidance}


def _result(view: View, alert: Alert, rule_index: int) -> dict[str, Any]:
    result: dict[str, Any] = {
        "ruleId": alert.rule,
        "ruleIndex": rule_index,
        "level": alert.level,
        "message": _message(alert.message),
        "locations": [_location(view, alert.place, alert.last_line)],
    }
    for number, finding in enumerate(alert.related, 1):
        at, message = finding.place, _message(f"{finding.code}: {finding.message}")
        related = {"id": number, **_location(view, at, at.line), "message": message}
        result.setdefault("relatedLocations", []).append(related)
    return result


def _location(view: View, place: Place, last_line: int) -> dict[str, Any]:
    physical = _artifact(view, place.path)
    if place.cell:
        # Code scanning wants a region, and a cell's line is not a line of the file.
        physical["region"] = {"startLine": 1}
        cell = {"cell": place.cell, "line": place.line}
        return {"physicalLocation": physical, "properties": cell}
    physical["region"] = {"startLine": place.line, "endLine": last_line}
    return {"physicalLocation": physical}


def _artifact(view: View, path: str) -> dict[str, Any]:
    return {"artifactLocation": {"uri": quote(os.fsencode(view.path(path)))}}


def _message(text: str) -> dict[str, str]:
    """In a SARIF message, `[text](target)` is a link and `{0}` is a placeholder."""
    text = re.sub(r"\{\d+\}", r"{\g<0>}", masked(text))
    return {"text": re.sub(r"[][\\]", r"\\\g<0>", text) if "](" in text else text}
