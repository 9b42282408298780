"""The explanation of each finding code, read from the TOML files of `migrator.findings`."""

from __future__ import annotations

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from migrator.findings import CODES, Status


@dataclass(frozen=True)
class Explanation:
    code: str
    why: str
    risk: str
    before: str
    after: str
    language: str = "python"

    @property
    def kind(self) -> str:
        rule = CODES[self.code]
        if rule.status is Status.READY:
            return "note"
        return f"{rule.status}, accepted only by name" if rule.by_name_only else rule.status

    @property
    def advice(self) -> str:
        return CODES[self.code].advice

    def markdown(self) -> str:
        return (
            f"{self.why}\n\n"
            f"**Risk:** {self.risk}\n\n"
            f"**Next step:** {self.advice}\n\n"
            f"Before:\n\n```{self.language}\n{self.before}```\n\n"
            f"After:\n\n```{self.language}\n{self.after}```\n"
        )


@cache
def explanations() -> dict[str, Explanation]:
    families = (
        file for file in files("migrator.findings").iterdir() if file.name.endswith(".toml")
    )
    entries = {
        code: entry
        for family in families
        for code, entry in tomllib.loads(family.read_text("utf-8")).items()
    }
    return {code: Explanation(code, **entries[code]) for code in CODES}
