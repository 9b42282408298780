"""What a finding code is: a status and a next step."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

_FLAG = r"--(?:(?:accept|drop|host) [\w.:-]*\w|helpers|split|bridge|upgrade|chain|finish)"


class Status(StrEnum):
    """From best to worst. A `ready` finding is a note."""

    READY = "ready"
    REVIEW = "review"
    MANUAL = "manual"
    KEEP = "keep"

    @property
    def rank(self) -> int:
        return list(Status).index(self)


@dataclass(frozen=True)
class Code:
    status: Status
    advice: str
    by_name_only: bool = False  # `--accept all` leaves it out
    project_wide: bool = False  # one cause holds many flows, so reports list it once
    direct_only: bool = False  # a note that is not true of a bridged call
    by_subject: Mapping[str, str] = field(default_factory=dict)  # where `advice` would mislead

    def advice_on(self, subject: str) -> str:
        """The next step for a finding about this keyword, host, model or file."""
        advice = self.by_subject.get(subject, self.advice)
        if not subject:
            return advice
        advice = advice.replace("--drop PARAM", f"--drop {subject}")
        return advice.replace("--host NAME", f"--host {subject}")


def options_in(advice: str) -> list[str]:
    """Each flag, or run of flags, that a piece of advice offers."""
    return re.findall(f"{_FLAG}(?: {_FLAG})*", advice)


def note(advice: str, *, direct_only: bool = False) -> Code:
    return Code(Status.READY, advice, direct_only=direct_only)


def review(advice: str, *, by_name_only: bool = False, project_wide: bool = False) -> Code:
    return Code(Status.REVIEW, advice, by_name_only, project_wide)


def manual(
    advice: str, *, project_wide: bool = False, by_subject: Mapping[str, str] | None = None
) -> Code:
    return Code(Status.MANUAL, advice, project_wide=project_wide, by_subject=by_subject or {})


def keep(advice: str) -> Code:
    return Code(Status.KEEP, advice)
