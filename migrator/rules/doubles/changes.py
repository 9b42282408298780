"""What a rewrite does to the arguments of a function that tests mock."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from migrator.api.keywords import KEYWORDS, Conversion, having
from migrator.rules.doubles.moves import Obstacle
from migrator.rules.shared.refusals import Refusal, excerpt
from migrator.syntax.kinds import Kind
from migrator.syntax.literals import string
from migrator.syntax.tree import Node

MESSAGES = "messages"
# Where a keyword's value goes within the keyword that it becomes. Empty is the same place.
_NESTED = {
    "response_format": "format",
    "reasoning_effort": "effort",
    "tool_choice": "",
    "tools": "",
}
_PLAIN_FORMATS = ("json_object", "text")


@dataclass(frozen=True)
class Changes:
    renamed: Mapping[str, str]
    removed: frozenset[str]  # where they are idle
    reshaped: frozenset[str]
    reshapes_positions: bool = False
    nested: Mapping[str, str] = field(default_factory=dict)  # of the reshaped ones
    adds_store: bool = False
    watches_messages: bool = False  # whether they change depends on the call

    def new_name(self, key: str | None, at: Node) -> str | None:
        """None for a keyword that stays. Refuses one that needs more than a new name."""
        if key is None or key in self.reshaped or key in self.removed:
            raise changing(at)
        return self.renamed.get(key)


def of_the_endpoint(adds_store: bool) -> Changes:
    return Changes(
        renamed={name: KEYWORDS[name].becomes for name in (*having(Conversion.RENAMED), MESSAGES)},
        removed=having(Conversion.NONE),
        reshaped=having(Conversion.RESHAPED) - {MESSAGES},
        nested=_NESTED,
        adds_store=adds_store,
        watches_messages=True,
    )


def keeps_its_value(key: str, value: Node) -> bool:
    """Whether a reshaped keyword with this value only moves."""
    if key != "response_format":
        return string(value) is not None
    entries = [kid for kid in value.kids if kid.kind is Kind.DICT_ELEMENT]
    is_single = value.kind is Kind.DICT and len(value.kids) == len(entries) == 1
    return is_single and string(entries[0]["value"]) in _PLAIN_FORMATS


def changing(node: Node) -> Refusal:
    return Obstacle.ASSERTION.at(node, f"The test relies on {excerpt(node)}, whose form changes.")


def unknown_use(node: Node) -> Refusal:
    return Obstacle.ASSERTION.at(node, f"The mock's use in {excerpt(node)} cannot be rewritten.")
