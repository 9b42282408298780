"""Markers make the stand-in do what a real service does only now and then.

A marker holds for a whole run, or for one request when its last user message has it in angle
brackets, as in `<cut>`.
"""

from __future__ import annotations

import re

from migrator.verify.standin import neutral
from migrator.verify.standin.neutral import Json

MARKERS = {
    "cut": "The text stops halfway, at the token cap",
    "filtered": "The text stops halfway, at the content filter",
    "exhaust": "A model that reasons spends the whole cap on that, and says nothing",
    "refuse": "A refusal in place of text or calls",
    "fail": "A stream breaks midway, with `response.failed`; otherwise HTTP 500",
    "error": "A stream breaks midway, with an `error` event; otherwise HTTP 500",
    "tools": "Every offered tool is called",
    "parallel": "At least two calls, unless parallel calls are off",
    "preamble": "Text comes before the calls",
    "commentary": "From gpt-5.4 on, Responses puts a commentary message before the answer",
    "busy": "HTTP 429, once on each endpoint. A Responses stream on Azure gets an event instead",
    "blocked": "Azure's prompt filter answers 400, with `innererror` in full on Chat only",
    "unsupported": "Responses answers 400, as for a deployment that only Chat serves",
    "missing": "Responses answers 404, as on a host that lacks it",
    "novel": "Responses echoes a value that early SDKs do not know",
}
_IN_TEXT = re.compile(f"<({'|'.join(MARKERS)})>")


def markers_in(request: Json) -> frozenset[str]:
    return frozenset(_IN_TEXT.findall(neutral.question(request)))
