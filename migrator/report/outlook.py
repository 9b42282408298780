"""How many calls move now, and how many would with other options."""

from __future__ import annotations

from dataclasses import dataclass

from migrator.findings import CODES
from migrator.model import Complexity, Strategy
from migrator.report.standing import CallOutcome, count_standings, ways
from migrator.report.view import View
from migrator.report.words import counted

_INIT = "--helpers --bridge --upgrade"  # what `init --yes` turns on
_INIT_BUT_THE_BRIDGE = "--helpers --upgrade"


@dataclass(frozen=True)
class Moves:
    direct: int
    bridged: int
    remark: str = ""

    def __str__(self) -> str:
        if not self.direct and not self.bridged:
            return "no call"
        calls = counted(self.direct + self.bridged, "call")
        joint = ":" if self.direct and self.bridged else ""
        return f"{calls}{joint} {ways(self.direct, self.bridged)}{self.remark}"


def now(view: View) -> Moves:
    counts = count_standings(view.plan.flows)
    return Moves(counts[CallOutcome.DIRECT], counts[CallOutcome.BRIDGE])


def unlocked_by_init(view: View) -> int:
    """`init` does not ask again what the user has declined."""
    declined = view.options.declined
    if declined - {"bridge"}:
        return 0
    has_no_bridge = view.options.coexist or "bridge" in declined
    return view.plan.unlocks.get(_INIT_BUT_THE_BRIDGE if has_no_bridge else _INIT, 0)


def after_init(view: View) -> Moves | None:
    """None where `init` would move no more."""
    options, counts = view.options, view.plan.after_init
    if not (more := unlocked_by_init(view)):
        return None
    if "bridge" in options.declined:
        return Moves(now(view).direct + more, 0)
    remark = ""
    if view.having(CallOutcome.BRIDGED):
        remark = ", counting those bridged already"
    elif options.only or options.max_complexity is not Complexity.COMPLEX:
        remark = ", over all stages"
    return Moves(counts.get(Strategy.DIRECT, 0), counts.get(Strategy.BRIDGE, 0), remark)


def options_to_add(view: View) -> list[tuple[str, int]]:
    """The options worth suggesting: not one that gives no more than a narrower one does."""
    unlocks = view.plan.unlocks
    single = [
        option
        for option in unlocks
        if (rule := CODES.get(option.removeprefix("--accept "))) and not rule.by_name_only
    ]
    narrower = {
        "--accept all": single,
        "--accept sdk-too-old": ["--upgrade"],
        "--helpers --accept all": ["--helpers", "--accept all"],
        _INIT_BUT_THE_BRIDGE: ["--helpers", "--upgrade"],
        _INIT: ["--bridge", _INIT_BUT_THE_BRIDGE],
    }
    said_by_init = (_INIT, _INIT_BUT_THE_BRIDGE) if unlocked_by_init(view) else ()
    useful = (
        (option, calls)
        for option, calls in unlocks.items()
        if all(calls > unlocks.get(part, 0) for part in narrower.get(option, ()))
        and option not in said_by_init
    )
    return sorted(useful, key=lambda item: (-item[1], item[0]))


def effect(view: View, option: str, calls: int) -> str:
    unlocked = f"unlocks {counted(calls, 'more call')}"
    if option == "--bridge":
        return f"{unlocked}, by the bridge"
    if option == _INIT and not view.options.bridge:
        direct = min(view.plan.unlocks.get(_INIT_BUT_THE_BRIDGE, 0), calls)
        return f"{unlocked}, {ways(direct, calls - direct)}"
    return unlocked
