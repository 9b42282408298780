"""Renders the flows that nothing holds, and holds each whose new text has a fault."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from migrator.config import Options
from migrator.model import Unreadable
from migrator.pipeline.grouping import Group
from migrator.pipeline.patching import edits_by_module
from migrator.rewrite.files import Fault, rewrite
from migrator.rules.leftovers import leftover_keywords, leftover_reads, request_fault
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import Refusal
from migrator.source.reading import Source
from migrator.syntax.tree import Module
from migrator.syntax.twins import Disagreement, twins_of

_Check = Callable[[Module, list[Group]], str | None]


def hold_faulty(analysis: Analysis, groups: list[Group], options: Options) -> None:
    """For direct rewrites. No question here is put to the rules that made the edits."""

    def fault(module: Module, some: list[Group]) -> str | None:
        source = _rewritten(analysis, module, some)
        calls = [plan.call for group in some for plan in group.plans]
        return request_fault(analysis, module, Module(source), calls, may_store=options.store)

    for module, editors in _by_module(groups).items():
        if not _is_confirmed(analysis, module, editors):
            continue
        _hold_first_at_fault(module, editors, fault)
        owners = {plan.call: group for group in editors for plan in group.plans}
        edits = [edit for group in editors for edit in group.edits if edit.module is module]
        for call, refusal in leftover_reads(analysis, module, edits, list(owners)):
            owners[call].refuse(refusal)
    for group in groups:
        edits = group.edits
        for plan in group.plans:
            for refusal in leftover_keywords(analysis, plan.call, edits):
                group.refuse(refusal, plan)


def hold_unrenderable(analysis: Analysis, groups: list[Group], checked: Iterable[Group]) -> None:
    """For bridged calls, beside the direct rewrites of the same files."""

    def fault(module: Module, some: list[Group]) -> None:
        _rewritten(analysis, module, some)

    direct = set(checked)
    for module, editors in _by_module(groups).items():
        if not direct.issuperset(editors) and _is_confirmed(analysis, module, editors):
            _hold_first_at_fault(module, sorted(editors, key=lambda g: g not in direct), fault)


def _is_confirmed(analysis: Analysis, module: Module, editors: list[Group]) -> bool:
    """Whether LibCST reads the file as it was planned on. If not, its flows are held."""
    try:
        return bool(twins_of(module))
    except Disagreement:
        code, message = "faulty-rewrite", f"The two parsers read {module.path} differently."
    except Unreadable as error:
        analysis.index.skipped[module.path] = str(error)
        code = "skipped-file"
        message = f"The flow needs an edit in {module.path}, which was skipped."
    for group in editors:
        group.refuse(Refusal(code, group.plans[0].call.node, message, subject=module.path))
    return False


def _rewritten(analysis: Analysis, module: Module, groups: list[Group]) -> Source:
    edits = edits_by_module(groups)[module]
    return rewrite(analysis.index, twins_of(module), edits, {})


def _by_module(groups: list[Group]) -> dict[Module, list[Group]]:
    editors: dict[Module, list[Group]] = defaultdict(list)
    for group in groups:
        called = (plan.call.node.module for plan in group.plans)
        for module in dict.fromkeys([*called, *(edit.module for edit in group.edits)]):
            editors[module].append(group)
    return editors


def _hold_first_at_fault(module: Module, groups: list[Group], check: _Check) -> None:
    """A file is rendered once, and flow by flow only to find those at fault."""

    def cause_in(some: list[Group]) -> str | None:
        try:
            return check(module, some)
        except Fault as fault:
            return str(fault)

    sound: list[Group] = []
    for group in groups if cause_in(groups) else ():
        if cause := cause_in([*sound, group]):
            message = f"The rewrite of {module.path} is not offered: {cause}."
            group.refuse(Refusal("faulty-rewrite", group.plans[0].call.node, message))
        else:
            sound.append(group)
