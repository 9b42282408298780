"""`finish_reason`, which Responses spreads over a status, a reason and the output."""

from typing import NamedTuple, Self

from migrator.api.results import CUT_OFF, FINISH_REASONS, HAS_FUNCTION_CALLS
from migrator.rules.shared.request import Request
from migrator.syntax.literals import comparison, is_none, string
from migrator.syntax.tree import Kind, Node, Op

_UNFINISHED = '$response.status != "completed"'
_COMPLETED = '$response.status == "completed"'


def compared_with(reason: Node) -> tuple[set[str], bool] | None:
    """For `reason == "stop"` or `reason not in (...)`: the values, and whether it is negated."""
    operator, other = comparison(reason) or (None, reason)
    is_membership = operator in (Op.IN, Op.NOT_IN) and reason.field == "left"
    if is_membership and other.kind in (Kind.TUPLE, Kind.LIST, Kind.SET):
        options = other.kids
    elif operator in (Op.EQUAL, Op.NOT_EQUAL, *(Op.IS, Op.IS_NOT) * is_none(other)):
        options = [other]
    else:
        return None
    if not all(is_none(option) or string(option) is not None for option in options):
        return None
    values = {value for option in options if (value := string(option))}
    return values, operator in (Op.NOT_EQUAL, Op.NOT_IN, Op.IS_NOT)


class Finish(NamedTuple):
    offers_tools: bool
    is_forced: bool = False  # to one function, whose call Chat ends with "stop"
    may_be_forced: bool = False

    @classmethod
    def of(cls, requests: list[Request]) -> Self:
        choices = {kind for each in requests if each.offers_tools for kind in each.forced_choices}
        return cls(bool(choices), choices == {"named"}, "named" in choices)

    def test(self, values: set[str], negated: bool) -> str | bool:
        """A template with `$response`, unless the outcome is known."""
        if self.is_forced:
            return Finish(offers_tools=False).test(values, negated)
        possible = [value for value in FINISH_REASONS if self.offers_tools or value != "tool_calls"]
        wanted = [value for value in possible if (value in values) != negated]
        others = [value for value in possible if value not in wanted]
        if not wanted or not others:
            return bool(wanted)
        if set(wanted) == set(CUT_OFF):
            return _UNFINISHED if negated else '$response.status == "incomplete"'
        if set(others) == set(CUT_OFF):
            return _COMPLETED
        if others in (["stop"], ["tool_calls"]):
            called = HAS_FUNCTION_CALLS if others == ["stop"] else f"not {HAS_FUNCTION_CALLS}"
            return f"{_UNFINISHED} or {called}"
        if len(others) == 1 < len(wanted):
            return f"not ({self._is(others[0])})"
        return " or ".join(map(self._is, wanted))

    def _is(self, value: str) -> str:
        if value in CUT_OFF:
            details = "$response.incomplete_details"
            return f'{details} is not None and {details}.reason == "{CUT_OFF[value]}"'
        if value == "tool_calls":  # a call may be cut short, and Chat then says "length"
            return f"{_COMPLETED} and {HAS_FUNCTION_CALLS}"
        return f"{_COMPLETED} and not {HAS_FUNCTION_CALLS}" if self.offers_tools else _COMPLETED
