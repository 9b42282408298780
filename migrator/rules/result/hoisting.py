"""A read that becomes a comprehension is worked out once, where code makes it several times.

if message.tool_calls:              tool_calls = [item for item in response.output if ...]
    run(message.tool_calls)    ->   if tool_calls:
                                        run(tool_calls)
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from migrator.rewrite import builders, layout
from migrator.rewrite.edits import Edit, Pieces, Replace, replace
from migrator.rules.result.aliases import Aliases
from migrator.rules.result.finish_reason import fill
from migrator.rules.shared.attempt import Draft
from migrator.trace.kinds import Kind
from migrator.trace.scopes import frame_of, sole_binding
from migrator.trace.syntax import Node


@dataclass(frozen=True)
class LongRead:
    node: Node
    receiver: Node
    name: str
    template: str


def plan_reads(draft: Draft, aliases: Aliases, reads: list[LongRead]) -> Iterator[Edit]:
    groups: dict[tuple[Node | None, str], list[LongRead]] = defaultdict(list)
    for read in reads:
        groups[_response_binding(draft, aliases, read), read.name].append(read)
    for (binding, wish), group in groups.items():
        first = _first_reader(binding, group) if binding and len(group) > 1 else None
        name = _name(draft, binding, wish) if binding else ""
        if binding and first and builders.is_free(name, first):
            value = fill(group[0].template, (binding.name,), first)
            line = (f"{name} = ", *value, f"\n{layout.indent_of(first)}")
            yield Replace(first.module, first.start, first.start, line)
            yield from (replace(read.node, name) for read in group)
        else:
            yield from (replace(read.node, *_in_place(read)) for read in group)


def _in_place(read: LongRead) -> Pieces:
    return fill(read.template, builders.operand(read.receiver), read.node)


def _response_binding(draft: Draft, aliases: Aliases, read: LongRead) -> Node | None:
    """The `response = create(...)` that the read comes down to."""
    root = aliases.root(read.receiver)
    binding = sole_binding(root) if root.kind is Kind.NAME else None
    if binding is None or not binding.is_in(Kind.ASSIGN, "targets") or draft.request.may_stream:
        return None
    value = binding.parent["value"]
    is_result = (value.get("expression") or value) is draft.call.node
    return binding if is_result and frame_of(binding) is frame_of(read.node) else None


def _first_reader(binding: Node, group: list[LongRead]) -> Node | None:
    """The first statement with a read, if all of them follow the binding in its block."""
    later = [s for s in binding.parent.parent.all("body") if s.start > binding.start]
    homes = [next((s for s in later if s.contains(read.node)), None) for read in group]
    first = min((home for home in homes if home), key=lambda home: home.start, default=None)
    block = binding.module.source.block
    is_one_cell = all(block(read.node.start) == block(binding.start) for read in group)
    return first if first and all(homes) and is_one_cell and layout.starts_line(first) else None


def _name(draft: Draft, binding: Node, wish: str) -> str:
    """Results under other names in the same function each need a variable of their own."""
    frame = frame_of(binding)
    calls = (call.node for call in draft.finder.calls_in(binding.module))
    names = {call.statement.kids[0].text for call in calls if frame_of(call) is frame}
    return wish if len(names) == 1 else f"{binding.name}_{wish}"
