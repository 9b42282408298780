"""The code that leads to a call, up to the tests."""

from __future__ import annotations

from dataclasses import dataclass, field

from migrator.rules.doubles.suite import suite_of
from migrator.rules.doubles.units import unit_of
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.finder import ChatCall
from migrator.syntax.kinds import FUNCTIONS, Kind
from migrator.syntax.literals import spells
from migrator.syntax.scopes import frame_of
from migrator.syntax.tree import Node
from migrator.trace.shared import calls
from migrator.trace.values import Use, UseKind


@dataclass
class Callers:
    functions: list[Node] = field(default_factory=list)
    units: set[Node] = field(default_factory=set)  # that call one of them, or hand one to a library
    open_files: set[str] = field(default_factory=set)  # once loaded, these may make the call
    is_unseen: bool = False  # one of the functions has callers that the project does not show

    @property
    def files(self) -> set[str]:
        return {unit.module.path for unit in self.units}


def callers_of(analysis: Analysis, call: ChatCall) -> Callers:
    """What the budget does not cover may be called from anywhere."""
    found = Callers()
    if not analysis.tracer.within_budget(lambda: _climb(analysis, call, found), otherwise=False):
        found.open_files.add(call.node.module.path)
    return found


def _climb(analysis: Analysis, call: ChatCall, found: Callers) -> bool:
    suite = analysis.once(suite_of)
    pending, seen = [call.node], set()
    while pending:
        site = pending.pop()
        frame, path = frame_of(site), site.module.path
        found.units.add(unit_of(site))
        if frame.kind not in FUNCTIONS:
            if not suite.has(path) and not _is_for_scripts(site):
                found.open_files.add(path)
        elif frame not in seen and not (suite.has(path) and frame.name.startswith("test")):
            seen.add(frame)
            found.functions.append(frame)
            for caller in calls.callers(analysis.tracer, frame):
                if not isinstance(caller, Use):
                    pending.append(caller.call)
                    continue
                found.is_unseen = found.is_unseen or not suite.has(path)
                if caller.how is not UseKind.UNSEEN:
                    pending.append(caller.node)
    return True


def _is_for_scripts(site: Node) -> bool:
    guards = (node["test"] for node in site.ancestors() if node.kind is Kind.IF)
    return any(spells(guard, "__main__") for guard in guards)


def is_shown_to_run(analysis: Analysis, path: str, call: ChatCall) -> bool:
    """Whether code that has this file's doubles is seen to lead to the call."""
    suite, files = analysis.once(suite_of), analysis.once(callers_of, call).files
    return bool(files & suite.users(path)) or call.node.module.path in suite.named_files(path)


def may_run(analysis: Analysis, path: str, call: ChatCall) -> bool:
    scope = analysis.once(suite_of).scope_of(path)
    if call.node.module.path not in scope:
        return False
    is_open = bool(analysis.once(callers_of, call).open_files & scope)
    return is_open or is_shown_to_run(analysis, path, call)
