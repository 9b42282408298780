"""Both endpoints behind one switch, and the removal of the old branch.

reply = create(messages=m)  ->  if os.environ.get("USE_RESPONSES_API") == "1":
                                    reply = create(input=m)
                                else:
                                    reply = create(messages=m)
"""

from collections.abc import Iterable, Iterator

from migrator.rewrite.branches import Run, both_ways
from migrator.rewrite.edits import Edit, Replace, Symbol, code
from migrator.syntax.literals import string
from migrator.syntax.tree import Kind, Module, Node, Op

SWITCH = "USE_RESPONSES_API"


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
        yield Replace(run.first, both_ways(run, test), run.last)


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
