"""What a finding code is: a status and a next step."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum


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


def note(advice: str) -> Code:
    return Code(Status.READY, advice)


def review(advice: str, *, by_name_only: bool = False, project_wide: bool = False) -> Code:
    return Code(Status.REVIEW, advice, by_name_only, project_wide)


def manual(advice: str, *, project_wide: bool = False) -> Code:
    return Code(Status.MANUAL, advice, project_wide=project_wide)


def keep(advice: str) -> Code:
    return Code(Status.KEEP, advice)
