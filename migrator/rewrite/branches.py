"""A run of statements in two forms, under an `if`. The split and --coexist differ in its test.

reply = create(messages=m)      if test:
return text_of(reply)       ->      reply = create(input=m)
                                    return reply.output_text
                                reply = create(messages=m)
                                return text_of(reply)
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from migrator.rewrite import layout
from migrator.rewrite.edits import Code, Copy, Edit, Remove, Replace, Symbol, code, if_chain
from migrator.syntax.literals import string
from migrator.syntax.tree import COMPOUND_STATEMENTS, FUNCTIONS, Kind, Module, Node, Op

SWITCH = "USE_RESPONSES_API"  # --coexist tests `os.environ.get(SWITCH) == "1"`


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


def shortest_run(edits: Iterable[Edit], also: Iterable[Node] = ()) -> Run | str:
    """The run that holds all the edits and these nodes, or the reason why there is none."""
    edits = list(edits)
    nodes = [*(edit.node for edit in edits), *also]
    if len({node.module for node in nodes}) > 1:
        return "it has edits in more than one file"
    chains = list(map(_statements_around, nodes))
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
    first, last, source = run.first, run.last, run.first.module.source
    kinds = {part.kind for node in run.statements for part in node.walk(skip=FUNCTIONS)}
    if source.block(first.start) != source.block(last.start):
        return "it spans several cells"
    ends_line = last.kind in COMPOUND_STATEMENTS or layout.has_own_lines(last)
    if not (layout.starts_line(first) and ends_line):
        return "it shares a line with other statements"
    if first.parent.kind is Kind.CLASS_DEF or kinds & {Kind.GLOBAL, Kind.NONLOCAL}:
        return "its statements cannot be repeated in two branches"
    rest = source.text[last.end : source.block(last.start)[1]]
    ends_cell = last.parent.kind is Kind.MODULE and last.kind is Kind.EXPR and not rest.strip()
    if source.displays and ends_cell and not last.text.startswith(("print(", "display(")):
        return "the cell's last expression would no longer be displayed"
    return run


def both_ways(
    run: Run, test: Code, *, may_return: bool = False, shared: tuple[Edit, ...] = ()
) -> Code:
    """With `may_return`, statements that end the function need no `else`. Both get `shared`."""
    new = tuple(Copy(statement, (*shared, *run.edits)) for statement in run.statements)
    old = tuple(Copy(statement, (*shared, *_unannotated(run))) for statement in run.statements)
    if may_return and run.last.kind in (Kind.RETURN, Kind.RAISE):
        return if_chain((test, new)), *old
    return code("if $test:\n    $new\nelse:\n    $old", test=test, new=new, old=old)


def _unannotated(run: Run) -> Iterator[Edit]:
    """mypy refuses a second annotation of one variable, so the later branch goes without."""
    gone = {e.node for e in run.edits if isinstance(e, Remove) or e.node.kind is Kind.NAME}
    for node in (node for each in run.statements for node in each.walk(skip=FUNCTIONS)):
        is_declared = node.kind is Kind.ANN_ASSIGN and node.get("value")
        if is_declared and gone.isdisjoint((node, node["target"])):
            yield Replace(node, code("$name = $value", name=node["target"], value=node["value"]))


def under_switch(runs: Iterable[Run]) -> Iterator[Edit]:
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


def without_switch(switch: Node) -> Edit:
    """Keep the new branch alone."""
    return Replace(switch, tuple(switch.all("body")))
