"""Recognises the differences that a correct migration is allowed to make."""

from __future__ import annotations

import re

from migrator.verify.run import Run

IDS = "A reply's id, and the endpoint's path, look different on Responses."
WORDING = "The two endpoints word their errors differently."
EMPTY_TEXT = 'A reply without text is "" on Responses, where it was None.'
CUT_PARSE = "A cut-off `parse` fails in another way on Responses."
DROPPED = "The parameter was removed by --drop."

_ID = re.compile(
    r"\b(?:chatcmpl-|resp_)[0-9a-f]*|/(?:deployments/[^/]+/)?chat/completions|/responses"
)
_API_ERROR = re.compile(r"(Error code: \d+|openai\.\w+Error:(?! Error code)).*")
_TRIPPED_ON_NONE = re.compile(r"NoneType|not None\b|input_value=None")
_CUT_OFF = re.compile(r"FinishReasonError|Could not parse response content")


def rewording(old: str, new: str, run: Run) -> str:
    """The known difference that turns one line into the other, if any. `run` is the old one."""
    old, new = _ID.sub("#", old), _ID.sub("#", new)
    if old == new:
        return IDS
    if _API_ERROR.sub(r"\1", old) == _API_ERROR.sub(r"\1", new):
        return WORDING
    if _had_no_text(run):
        pieces = map(re.escape, re.split(r"None|null", old))
        if re.fullmatch("""(?:None|null|''|""|)""".join(pieces), new):
            return EMPTY_TEXT
    return ""


def parting(old: str, run: Run) -> str:
    """The known difference behind this error of the old run, past which the runs need not agree."""
    if _CUT_OFF.search(old):
        return CUT_PARSE
    return EMPTY_TEXT if _had_no_text(run) and _TRIPPED_ON_NONE.search(old) else ""


def _had_no_text(run: Run) -> bool:
    return any(exchange.answer and exchange.answer.text is None for exchange in run.exchanges)
