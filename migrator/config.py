"""The options that shape a plan, from flags and from `[tool.migrator]`."""

from __future__ import annotations

from dataclasses import dataclass

from migrator.findings import CODES, Status
from migrator.model import Complexity, Place


@dataclass(frozen=True)
class Options:
    accept: frozenset[str] = frozenset()
    max_complexity: Complexity = Complexity.COMPLEX
    only: tuple[Place, ...] = ()  # a cell of 0 matches any cell
    exclude: tuple[str, ...] = ()  # globs, relative to the project's root
    helpers: bool = False
    drop: frozenset[str] = frozenset()
    store: bool = False
    coexist: bool = False
    chain: bool = False
    finish: bool = False

    def holds(self, code: str) -> bool:
        """Whether a finding with this code keeps its flow from being rewritten."""
        rule = CODES[code]
        if rule.status is not Status.REVIEW:
            return rule.status is not Status.READY
        return code not in self.accept and (rule.by_name_only or "all" not in self.accept)


DROPPABLE = frozenset(
    {"stop", "seed", "frequency_penalty", "presence_penalty", "logit_bias", "prediction", "n"}
    | {"extra_body", "logprobs", "top_logprobs", "modalities", "audio", "web_search_options"}
)
