"""A read that becomes a comprehension is worked out once, where code makes it several times.

if message.tool_calls:              tool_calls = [item for item in response.output if ...]
    run(message.tool_calls)    ->   if tool_calls:
                                        run(tool_calls)
"""

from collections import defaultdict
from typing import NamedTuple

from migrator.api.results import HAS_FUNCTION_CALLS
from migrator.rewrite import builders, layout
from migrator.rewrite.edits import Edit, Insert, Replace, called, code, helper
from migrator.rules.result.aliases import Aliases
from migrator.rules.result.producers import may_be_a_stream, placeholders
from migrator.rules.shared.attempt import Draft, may_use_helpers
from migrator.syntax.literals import is_condition, spells
from migrator.syntax.reaching import always_runs
from migrator.syntax.scopes import frame_of, sole_binding, variable
from migrator.syntax.tree import Kind, Node

_SECOND_NAMES = {"tool_calls": "function_calls", "refusal": "refusal_text", "function_call": "call"}


class LongRead(NamedTuple):
    node: Node
    receiver: Node
    name: str
    template: str


def plan_reads(draft: Draft, aliases: Aliases, reads: list[LongRead]) -> None:
    groups: dict[tuple[Node, str], list[LongRead]] = defaultdict(list)
    for read in sorted(reads, key=lambda read: read.node.order):
        if read.name == "refusal" and may_use_helpers(draft, read.node):
            message = called(helper("assistant_message"), read.receiver)
            draft.edits.append(Replace(read.node, code("$message.refusal", message=message)))
            continue
        binding = _response_binding(aliases, read)
        groups[binding or frame_of(read.node), read.name].append(read)
    for group in groups.values():
        first = group[0]
        is_inline_search = first.name != "tool_calls" and not _assigned_name(first.node)
        if (len(group) > 1 or is_inline_search) and _hoist(draft, aliases, group):
            continue
        draft.edits += map(_in_place, group)
        if len(group) > 2:
            draft.prefer_bridge(first.node, f"`{first.name}` would be searched for at each read.")


def _in_place(read: LongRead) -> Edit:
    is_tested = read.name == "tool_calls" and is_condition(read.node)
    template = HAS_FUNCTION_CALLS if is_tested else read.template
    return Replace(read.node, code(template, response=read.receiver))


def _response_binding(aliases: Aliases, read: LongRead) -> Node | None:
    """The variable of this function that the read comes down to."""
    root = aliases.root(read.receiver)
    binding = sole_binding(root)
    return binding if binding and variable(root).scope is frame_of(read.node) else None


def _hoist(draft: Draft, aliases: Aliases, group: list[LongRead]) -> bool:
    first, binding = group[0], _response_binding(aliases, group[0])
    home = _first_reader(group) if binding else None
    if binding is None or home is None or home.start < binding.end:
        return False
    if any(loop.kind is Kind.FOR and spells(loop, "delta") for loop in home.ancestors()):
        return False  # a stream's loop is written anew, statement by statement
    if not always_runs(first.node, home) and not _is_always_a_reply(draft, binding, home):
        return False
    if own := _reusable_name(first.node, home):
        draft.edits.append(_in_place(first))
        draft.edits += [Replace(read.node, own) for read in group[1:]]
        return True
    response = aliases.name_of(binding)
    name = _name(group, response)
    if name is None:
        return False
    line = code(f"{name} = {first.template}", response=response)
    draft.edits.append(Insert(home, line, before=True))
    draft.edits += [Replace(read.node, name) for read in group]
    return True


def _first_reader(group: list[LongRead]) -> Node | None:
    """The statement with the first read, in the innermost block that has them all."""
    first, last = group[0].node, group[-1].node
    block = first.module.source.block
    for home in (node for node in first.ancestors() if node.field == "body"):
        if home.statement is home and home.parent.all("body")[-1].end >= last.end:
            is_one_cell = block(first.start) == block(last.start)
            return home if is_one_cell and layout.starts_line(home) else None
    return None


def _is_always_a_reply(draft: Draft, binding: Node, home: Node) -> bool:
    """So that its output may be searched earlier than the old code did."""
    read = variable(binding).reads_of(binding)[0]
    later = (node for node in (home, *home.ancestors()) if node.field == "body")
    is_bound = binding.kind is Kind.PARAM or binding.statement.parent in (n.parent for n in later)
    is_whole = not may_be_a_stream(draft, read)
    return is_bound and is_whole and not placeholders(draft, read, anywhere=True)


def _assigned_name(value: Node) -> Node | None:
    statement = value.parent
    is_plain = statement.kind is Kind.ASSIGN and len(statement.kids) == 2
    return statement.kids[0] if is_plain and statement.kids[0].kind is Kind.NAME else None


def _reusable_name(first: Node, home: Node) -> str | None:
    """The owner's own variable for the first read, if nothing else is ever put in it."""
    target = _assigned_name(first) if first.parent is home else None
    if target is None or len(variable(target).bindings) > 1:
        return None
    spelled = target.module.named(target.name)
    is_plain = all(variable(n) is variable(target) for n in spelled if home.parent.contains(n))
    return target.name if is_plain else None


def _name(group: list[LongRead], response: str) -> str | None:
    """Other results in the same function each need a variable of their own."""
    first = group[0]
    frame, own = frame_of(first.node), {_base(read.receiver) for read in group}
    reads = (read for read in first.node.module.dotted(first.name) if frame_of(read) is frame)
    is_alone = all(_base(read) in own for read in reads)
    wishes = (first.name, _SECOND_NAMES[first.name]) if is_alone else (f"{response}_{first.name}",)
    return next((name for name in wishes if builders.is_free(name, first.node)), None)


def _base(node: Node) -> str:
    while node.kind in (Kind.ATTRIBUTE, Kind.SUBSCRIPT):
        node = node["value"]
    return node.name
