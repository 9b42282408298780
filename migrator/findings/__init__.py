"""Every finding code, read from one TOML file for each family. The codes are public."""

import re
import tomllib
from collections import UserDict
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from pathlib import Path

FAMILIES = ("client", "sdk", "request", "result", "doubles", "flow")
_FLAG = r"--(?:(?:accept|drop|host) [\w.:-]*\w|helpers|split|bridge|upgrade|chain|finish)"


class Status(StrEnum):
    """From best to worst. A `ready` finding is a note."""

    READY = "ready"
    REVIEW = "review"
    MANUAL = "manual"
    KEEP = "keep"

    @cached_property
    def rank(self) -> int:
        return list(Status).index(self)


@dataclass(frozen=True)
class Code:
    """One entry. The tests put its example through the engine: see `tests/cli/examples.py`."""

    code: str
    family: str
    status: Status
    advice: str
    why: str
    risk: str
    before: str  # gives this code
    by_name_only: bool = False  # `--accept all` leaves it out
    direct_only: bool = False  # a note that is not true of a bridged call
    by_subject: Mapping[str, str] = field(default_factory=dict)  # where `advice` would mislead
    after: str = ""  # the example once its owner has edited it; a manual code's stays on Chat
    result: str = ""  # statements that `apply` writes for `before`, with the advice's first option
    language: str = "python"  # "sh" for a command line, which is run on `setup`
    flags: str = ""  # without which `before` does not give this code
    value: str = ""  # stands for PARAM or NAME in the advice
    # The rest of the example's project, which is not shown.
    path: str = "main.py"  # the file that holds the example
    setup: str = ""  # comes before it in that file
    files: Mapping[str, str] = field(default_factory=dict)

    @property
    def kind(self) -> str:
        if self.status is Status.READY:
            return "note"
        return f"{self.status}, accepted only by name" if self.by_name_only else self.status

    def advice_on(self, subject: str) -> str:
        """The next step for a finding about this keyword, host, model or file."""
        advice = self.by_subject.get(subject, self.advice)
        if not subject:
            return advice
        advice = advice.replace("--drop PARAM", f"--drop {subject}")
        return advice.replace("--host NAME", f"--host {subject}")

    @property
    def options(self) -> list[str]:
        """Each flag or run of flags that the advice offers, as it is typed for this example."""
        return re.findall(f"{_FLAG}(?: {_FLAG})*", self.advice_on(self.value))

    @property
    def result_flags(self) -> list[str]:
        return " ".join([self.flags, *self.options[:1]]).split()

    @property
    def examples(self) -> dict[str, str]:
        """The parts that are shown, by title."""
        command = " ".join(["migrator apply", *self.result_flags])
        parts = {
            "Before": self.before,
            "After your edit": self.after,
            f"After `{command}`": self.result,
        }
        return {title: text for title, text in parts.items() if text}

    def markdown(self) -> str:
        blocks = [f"{self.why}\n", f"**Risk:** {self.risk}\n", f"**Next step:** {self.advice}\n"]
        for title, text in self.examples.items():
            blocks.append(f"{title}:\n\n```{self.language}\n{text}```\n")
        return "\n".join(blocks)


class _Codes(UserDict[str, Code]):
    """Read on first use, since most runs of the hook find nothing."""

    def __init__(self) -> None:
        pass

    @cached_property
    def data(self) -> dict[str, Code]:  # type: ignore[override]
        paths = ((each, Path(__file__).with_name(f"{each}.toml")) for each in FAMILIES)
        return {
            code: Code(code, family, Status(entry.pop("status")), **entry)
            for family, path in paths
            for code, entry in tomllib.loads(path.read_text("utf-8")).items()
        }


CODES = _Codes()
