"""Code that depends on the form of Chat's errors."""

from __future__ import annotations

from migrator.rules.shared.attempt import Draft
from migrator.trace.kinds import Kind
from migrator.trace.literals import string

_CHAT_WORDING = ("maximum context length", "reduce the length of the messages")


def check_errors(draft: Draft) -> None:
    for node in draft.call.node.module.strings:
        text = string(node) if node.parent.kind is Kind.COMPARISON else None
        if text and any(words in text for words in _CHAT_WORDING):
            draft.note("error-wording", node, "This tests the wording of one of Chat's errors.")
