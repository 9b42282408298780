"""The explanation of each finding code, read from the TOML files of `migrator.findings`."""

from __future__ import annotations

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files

from migrator.findings import CODES, Status
from migrator.findings.code import options_in


@dataclass(frozen=True)
class Explanation:
    """One entry. The tests put its example through the engine: see `tests/cli/examples.py`."""

    code: str
    why: str
    risk: str
    before: str  # gives this code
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
        rule = CODES[self.code]
        if rule.status is Status.READY:
            return "note"
        return f"{rule.status}, accepted only by name" if rule.by_name_only else rule.status

    @property
    def advice(self) -> str:
        return CODES[self.code].advice

    @property
    def options(self) -> list[str]:
        """Each flag or run of flags that the advice offers, as it is typed for this example."""
        return options_in(CODES[self.code].advice_on(self.value))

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
    return {code: Explanation(code, **entry) for code, entry in entries.items()}
