"""Both endpoints behind one switch, and the removal of the old branch.

reply = create(messages=m)  ->  if os.environ.get("USE_RESPONSES_API") == "1":
                                    reply = create(input=m)
                                else:
                                    reply = create(messages=m)
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from migrator.rewrite import layout
from migrator.rewrite.edits import Copy, Edit, Replace, Symbol, code
from migrator.syntax.kinds import FUNCTIONS, Kind, Op
from migrator.syntax.literals import string
from migrator.syntax.tree import Module, Node

SWITCH = "USE_RESPONSES_API"


@dataclass(frozen=True)
class Run:
    """Sibling statements, from the first to the last."""

    first: Node
    last: Node
    edits: tuple[Edit, ...] = ()

    @property
    def statements(self) -> list[Node]:
        block = self.first.parent.all("body")
        return block[block.index(self.first) : block.index(self.last) + 1]


def shortest_run(edits: Iterable[Edit]) -> Run | str:
    """The run that holds all the edits, or the reason why there is none."""
    edits = list(edits)
    module = edits[0].module
    if any(edit.module is not module for edit in edits):
        return "it has edits in more than one file"
    chains = [_statements_around(edit.node) for edit in edits]
    frames = {next((s for s in reversed(c) if s.kind is Kind.FUNCTION_DEF), None) for c in chains}
    if len(frames) > 1 or not all(chains) or any(c[-1].kind is Kind.FUNCTION_DEF for c in chains):
        return "it has edits in more than one function, or in a signature"
    depth = min(map(len, chains)) - 1
    while len({chain[depth].parent for chain in chains}) > 1:
        depth -= 1
    held = sorted((chain[depth] for chain in chains), key=lambda statement: statement.start)
    return _checked(Run(held[0], held[-1], tuple(edits)))


def _statements_around(node: Node) -> list[Node]:
    """Outermost first."""
    around = (node, *node.ancestors())
    return [each for each in reversed(around) if each.statement is each and each.field == "body"]


def _checked(run: Run) -> Run | str:
    first, last = run.first, run.last
    parts = [part for node in run.statements for part in node.walk(skip=FUNCTIONS)]
    if first.module.source.block(first.start) != first.module.source.block(last.start):
        return "it spans several cells"
    if not layout.has_own_lines(first) or not layout.has_own_lines(last):
        return "it shares a line with other statements"
    if first.parent.kind is Kind.CLASS_DEF or any(
        p.kind in (Kind.GLOBAL, Kind.NONLOCAL) for p in parts
    ):
        return "its statements cannot be repeated in two branches"
    is_last_in_cell = not first.module.text[
        last.end : first.module.source.block(last.start)[1]
    ].strip()
    if first.module.source.displays and is_last_in_cell and _may_display(last):
        return "the cell's last expression would no longer be displayed"
    return run


def _may_display(statement: Node) -> bool:
    is_top = statement.parent.kind is Kind.MODULE and statement.kind is Kind.EXPR
    return is_top and not statement.text.startswith(("print(", "display("))


def branch(runs: Iterable[Run]) -> Iterator[Edit]:
    """One `if` for each run. Runs that overlap share theirs."""
    merged: list[Run] = []
    for run in sorted(runs, key=lambda run: (run.first.start, -run.last.end)):
        if not merged or run.first.start >= merged[-1].last.end:
            merged.append(run)
        else:
            last = run.last if run.last.end > merged[-1].last.end else merged[-1].last
            merged[-1] = Run(merged[-1].first, last, merged[-1].edits + run.edits)
    test = code(f'$os.environ.get("{SWITCH}") == "1"', os=Symbol("os", ""))
    for run in merged:
        new = tuple(Copy(statement, run.edits) for statement in run.statements)
        both = code(
            "if $test:\n    $new\nelse:\n    $old", test=test, new=new, old=tuple(run.statements)
        )
        yield Replace(run.first, both, run.last)


def is_switch(node: Node) -> bool:
    test = node.get("test") if node.kind is Kind.IF else None
    if test is None or SWITCH not in test.text or test.kind is not Kind.COMPARISON:
        return False
    is_on = test.operator is Op.EQUAL and string(test.kids[-1]) == "1"
    return is_on and node.field == "body" and node.kids[-1].kind is Kind.ELSE


def switches(module: Module) -> list[Node]:
    tests = (node.statement for node in module.strings if SWITCH in node.text)
    return [statement for statement in dict.fromkeys(tests) if is_switch(statement)]


def in_old_branch(node: Node) -> bool:
    return any(outer.kind is Kind.ELSE and is_switch(outer.parent) for outer in node.ancestors())


def finish(switch: Node) -> Edit:
    """Keep the new branch alone."""
    return Replace(switch, tuple(switch.all("body")))
