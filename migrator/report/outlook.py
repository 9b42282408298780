"""How many calls move now, and how many would with other options."""

from __future__ import annotations

from dataclasses import dataclass

from migrator.findings import CODES
from migrator.report.standing import Standing, count_standings, ways
from migrator.report.view import View
from migrator.report.words import counted

_INIT = "--helpers --bridge --upgrade"  # what `init --yes` turns on
_INIT_BUT_THE_BRIDGE = "--helpers --upgrade"


@dataclass(frozen=True)
class Moves:
    direct: int
    bridged: int
    unsure: int = 0  # that move one way or the other

    @property
    def total(self) -> int:
        return self.direct + self.bridged + self.unsure

    def __str__(self) -> str:
        calls = counted(self.total, "call") if self.total else "no call"
        if self.unsure:
            return f"{calls}, at least {self.direct:,} of them directly" if self.direct else calls
        if self.direct and self.bridged:
            return f"{calls}: {ways(self.direct, self.bridged)}"
        return f"{calls} {ways(self.direct, self.bridged)}" if self.total else calls


def now(view: View) -> Moves:
    counts = count_standings(view.plan.flows)
    return Moves(counts[Standing.DIRECT], counts[Standing.BRIDGE])


def after_init(view: View) -> Moves | None:
    """None where `init` would move no more, or would not ask again what the user has declined."""
    unlocks, options, today = view.plan.unlocks, view.options, now(view)
    has_no_bridge = options.coexist or "bridge" in options.declined
    more = unlocks.get(_INIT_BUT_THE_BRIDGE if has_no_bridge else _INIT, 0)
    if not more or options.declined - {"bridge"}:
        return None
    if options.bridge:
        return Moves(today.direct, 0, today.bridged + more)
    direct = min(unlocks.get(_INIT_BUT_THE_BRIDGE, 0), more)
    return Moves(today.direct + direct, more - direct)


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
    said_by_init = (_INIT, _INIT_BUT_THE_BRIDGE) if after_init(view) else ()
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
