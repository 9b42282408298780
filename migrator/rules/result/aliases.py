"""Variables that held a part of the reply: a needless alias goes, and a misleading name changes.

choice = response.choices[0]
print(choice.message.content)  ->  print(response.output_text)

message = create(...).choices[0].message  ->  response = create(...)
"""

import re
from collections.abc import Iterator

from migrator.api.results import Shape
from migrator.rewrite import builders, layout
from migrator.rewrite.edits import Edit, Remove, Replace
from migrator.rules.shared.attempt import Draft
from migrator.syntax.scopes import bindings_of, frame_of, is_target, sole_binding, variable
from migrator.syntax.tree import Kind, Node
from migrator.trace.shared import names
from migrator.trace.tracer import Tracer

_PARTS = (Shape.CHOICES, Shape.CHOICE, Shape.MESSAGE)
_CHAT_NAME = re.compile(r"(?:(?:response|resp|reply)_|(\w+_))?(?:choices?|message|msg)")


class Aliases:
    def __init__(self, tracer: Tracer) -> None:
        self.tracer = tracer
        self.vanished: dict[Node, Node] = {}  # the steps that now give their own receiver
        self.renamed: dict[Node, str] = {}  # by binding

    def name_of(self, binding: Node) -> str:
        return self.renamed.get(binding, binding.name)

    def root(self, node: Node) -> Node:
        """What this expression comes down to, once steps and needless aliases are gone."""
        while node in self.vanished:
            node = self.vanished[node]
        binding = sole_binding(node)
        value = binding.parent.get("value") if binding else None
        return (value and value in self.vanished and self.stands_for(value)) or node

    def is_direct(self, node: Node) -> bool:
        """Whether this is a step, or a plain alias of one, and so never a false value."""
        binding = sole_binding(node)
        is_plain = binding is not None and binding.parent.is_assignment
        return (binding.parent["value"] if binding and is_plain else node) in self.vanished

    def stands_for(self, value: Node) -> Node | None:
        """If `alias = value` can go: the name to write in the alias's place."""
        statement = value.parent
        targets = statement.targets
        if not statement.is_assignment or [t.kind for t in targets] != [Kind.NAME]:
            return None
        source = self.root(value)
        if source.kind is not Kind.NAME or source.name == targets[0].name:
            return None
        reads = plain_reads(self.tracer, targets[0])
        is_deleted = any(n.statement.kind is Kind.DEL for n in value.module.named(targets[0].name))
        is_safe = reads is not None and not is_deleted and _is_unchanged(source, statement, reads)
        return source if is_safe and layout.has_own_lines(statement) else None

    def edits(self) -> Iterator[Edit]:
        for value in self.vanished:
            if source := self.stands_for(value):
                alias = value.parent.kids[0]
                name = self.name_of(sole_binding(source) or source)
                yield Remove(value.parent)
                yield from (Replace(read, name) for read in variable(alias).reads_of(alias))
            elif self._assigns_to_itself(value):
                yield Remove(value.parent)

    def _assigns_to_itself(self, value: Node) -> bool:
        """As `reply = reply.choices[0]` now would."""
        statement, source = value.parent, self.root(value)
        if statement.kind is not Kind.ASSIGN or len(statement.kids) != 2:
            return False
        target = statement.kids[0]
        is_same = source.kind is target.kind is Kind.NAME and source.name == target.name
        if not is_same or self.renamed.keys() & set(variable(target).bindings):
            return False
        return layout.has_own_lines(statement) and len(statement.parent.all("body")) > 1


def plain_reads(tracer: Tracer, binding: Node) -> list[Node] | None:
    """None unless each reader of the binding is a name in its function that sees it alone."""
    reads = variable(binding).reads_of(binding)
    is_alone = all(frame_of(n) is frame_of(binding) and sole_binding(n) is binding for n in reads)
    return reads if is_alone and reads == list(names.readers(tracer, binding)) else None


def _is_unchanged(source: Node, statement: Node, reads: list[Node]) -> bool:
    """Whether the source still names the same value at each read of its alias."""
    frame = frame_of(statement)
    bindings = variable(source).bindings
    if any(frame_of(binding) is not frame for binding in bindings):
        return False
    if any(node.statement.kind is Kind.DEL for node in source.module.named(source.name)):
        return False
    shadows = (n for n in source.module.named(source.name) if n.is_in(Kind.COMP_FOR, "target"))
    if any(n not in bindings and any(map(n.parent.parent.contains, reads)) for n in shadows):
        return False
    block = statement.parent.all("body")
    later = block[block.index(statement) + 1 :]
    homes = [next((s for s in later if s.contains(read)), None) for read in reads]
    if all(homes):
        end = max((home.end for home in homes if home), default=statement.end)
        return not any(statement.end <= binding.start < end for binding in bindings)
    is_next = len(bindings) == 1 and block[block.index(statement) - 1] is bindings[0].statement
    return is_next and len(variable(statement.kids[0]).bindings) == 1


def plan_names(draft: Draft, aliases: Aliases, holders: dict[Node, Shape]) -> None:
    reads = (read for read, shape in holders.items() if shape in _PARTS)
    misnamed = (n for n in reads if n.kind is Kind.NAME and _CHAT_NAME.fullmatch(n.name))
    for binding in dict.fromkeys(b for read in misnamed for b in variable(read).bindings_at(read)):
        value = binding.parent.get("value")
        if (value in aliases.vanished and aliases.stands_for(value)) or not _holds(draft, binding):
            continue
        if name := _new_name(draft, binding):
            aliases.renamed[binding] = name
            places = [binding, *variable(binding).reads_of(binding)]
            draft.edits += [Replace(place, name) for place in places]
    if draft.is_split and not draft.request.may_stream:
        _name_apart(draft, aliases)


def _name_apart(draft: Draft, aliases: Aliases) -> None:
    """A type checker gives a variable one type, and the old branch has its own."""
    statement = draft.call.node.awaited.parent
    for binding in filter(bindings_of, statement.targets if statement.is_assignment else ()):
        reads = plain_reads(draft.tracer, binding)
        if reads is not None and binding not in aliases.renamed:
            name = builders.fresh_name(binding, "response", "reply", "result")
            aliases.renamed[binding] = name
            draft.edits += [Replace(place, name) for place in (binding, *reads)]


def _holds(draft: Draft, binding: Node) -> bool:
    parts = (draft.finder.reply_part(origin) for origin in draft.tracer.bound_value(binding))
    return any(part and part[1] in _PARTS for part in parts)


def _wishes(name: str) -> tuple[str, ...]:
    match = _CHAT_NAME.fullmatch(name)
    return tuple(f"{match[1] or ''}{word}" for word in ("response", "reply")) if match else ()


def _new_name(draft: Draft, binding: Node) -> str | None:
    """None where a new name is not safe, or other rules copy the old one."""
    frame, wishes = frame_of(binding), _wishes(binding.name)
    is_assigned = binding.parent.is_assignment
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
