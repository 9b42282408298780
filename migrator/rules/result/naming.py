"""A variable that now holds the Response loses a name that says otherwise.

message = create(...).choices[0].message  ->  response = create(...)
"""

from __future__ import annotations

import re

from migrator.api.results import Shape
from migrator.rewrite import builders
from migrator.rewrite.edits import Replace
from migrator.rules.result.aliases import plain_reads
from migrator.rules.result.reading import Reading
from migrator.rules.shared.attempt import Draft
from migrator.rules.shared.provenance import reply_part
from migrator.syntax.kinds import Kind
from migrator.syntax.scopes import frame_of, is_target, variable
from migrator.syntax.tree import Node

_PARTS = (Shape.CHOICES, Shape.CHOICE, Shape.MESSAGE)
_CHAT_NAME = re.compile(r"(?:(?:response|resp|reply)_|(\w+_))?(?:choices?|message|msg)")


def plan_names(draft: Draft, reading: Reading) -> None:
    aliases = reading.aliases
    reads = (read for read, shape in reading.holders.items() if shape in _PARTS)
    misnamed = (
        read for read in reads if read.kind is Kind.NAME and _CHAT_NAME.fullmatch(read.name)
    )
    for binding in dict.fromkeys(b for read in misnamed for b in variable(read).bindings_at(read)):
        value = binding.parent.get("value")
        if (value in aliases.vanished and aliases.stands_for(value)) or not _holds(draft, binding):
            continue
        if name := _new_name(draft, binding):
            aliases.renamed[binding] = name
            places = [binding, *variable(binding).reads_of(binding)]
            draft.edits += [Replace(place, name) for place in places]
    if draft.is_split and not draft.request.may_stream:
        _name_apart(draft, reading)


def _name_apart(draft: Draft, reading: Reading) -> None:
    """A type checker gives a variable one type, and the old branch has its own."""
    call = draft.call.node
    statement = (call.parent if call.parent.kind is Kind.AWAIT else call).parent
    for binding in (each for each in statement.all("targets") if each.kind is Kind.NAME):
        reads = plain_reads(draft.tracer, binding)
        if reads is not None and binding not in reading.aliases.renamed:
            name = builders.fresh_name(binding, "response", "reply", "result")
            reading.aliases.renamed[binding] = name
            draft.edits += [Replace(place, name) for place in (binding, *reads)]


def _holds(draft: Draft, binding: Node) -> bool:
    parts = (reply_part(draft.finder, origin) for origin in draft.tracer.bound_value(binding))
    return any(part and part[1] in _PARTS for part in parts)


def _wishes(name: str) -> tuple[str, ...]:
    match = _CHAT_NAME.fullmatch(name)
    return tuple(f"{match[1] or ''}{word}" for word in ("response", "reply")) if match else ()


def _new_name(draft: Draft, binding: Node) -> str | None:
    """None where a new name is not safe, or other rules copy the old one."""
    frame, wishes = frame_of(binding), _wishes(binding.name)
    is_assigned = binding.parent.kind in (Kind.ASSIGN, Kind.ANN_ASSIGN)
    if not is_assigned or draft.options.coexist or draft.options.chain:
        return None
    if frame.kind is Kind.CLASS_DEF or variable(binding).scope is not frame:
        return None
    spelled = (node for node in binding.module.named(binding.name) if frame.contains(node))
    is_deleted = any(node.statement.kind is Kind.DEL for node in spelled)
    if is_deleted or plain_reads(draft.tracer, binding) is None:
        return None
    # Calls are planned apart, so only the first of a function's variables may take the name.
    names = (name for name in binding.module.names if name != binding.name)
    others = (n for name in names if _wishes(name) == wishes for n in binding.module.named(name))
    earlier = (n for n in others if frame.start <= n.start < binding.start and is_target(n))
    if any(_holds(draft, rival) for rival in earlier):
        return None
    return next((name for name in wishes if builders.is_free(name, binding)), None)
