"""--chain: the provider keeps the conversation, and the list holds only what is not yet sent.

    history.append({"role": "assistant", "content": text})
    ->  previous_response_id = response.id
        history.clear()

The system prompt stays an input item, so it holds on every turn at OpenAI and xAI alike.
https://platform.openai.com/docs/guides/conversation-state
"""

from migrator.api.results import Shape
from migrator.rewrite import builders, layout
from migrator.rewrite.edits import Edit, Insert, Replace, code, wraps
from migrator.rules.doubles.reach import Doubles
from migrator.rules.request.endpoint import add_keyword
from migrator.rules.shared.attempt import Attempt, Draft, Refusal, Trait
from migrator.rules.shared.narrowing import JUMPS
from migrator.rules.shared.request import Fields
from migrator.syntax.literals import are_alike, call_of, spells, string
from migrator.syntax.scopes import bindings_of, frame_of, variable
from migrator.syntax.tree import Kind, Node, Op
from migrator.trace.library.rows import library_name
from migrator.trace.origins import Origin
from migrator.trace.shared.classes import descendants
from migrator.trace.steps import ELEMENT
from migrator.trace.uses import UseKind

_ID = "previous_response_id"


def plan_chain(draft: Draft, doubles: Doubles, rewrite: Attempt) -> bool:
    """Whether the call is chained. A history that cannot be is sent whole, as before."""
    if Trait.HISTORY not in rewrite.traits:
        return False
    chained = draft.attempt(lambda new: new.edits.extend(_Chain(new, doubles, rewrite).edits()))
    if not draft.options.chain:
        if not chained.refusals:
            draft.note("could-chain", draft.call.node, f"This history could use `{_ID}`.")
        return False
    for refusal in chained.refusals:
        draft.note("not-chained", refusal.at, refusal.message)
    if not chained.refusals:
        draft.adopt(chained)
        draft.note("chained", draft.call.node, "The provider now stores this conversation.")
    return not chained.refusals


def _unfit(node: Node, reason: str) -> Refusal:
    return Refusal("not-chained", node, f"This history is not chained: {reason}.")


class _Chain:
    def __init__(self, draft: Draft, doubles: Doubles, rewrite: Attempt) -> None:
        self.draft, self.tracer, self.call = draft, draft.tracer, draft.call.node
        self.rewrite = rewrite
        if not draft.is_one_account:
            raise _unfit(self.call, "no single provider is known to keep it")
        entry = draft.keywords.sole("messages")
        is_converted = rewrite.converted or rewrite.needs_converter
        if not entry or entry.site.parent is not self.call or is_converted:
            raise _unfit(self.call, "it is not passed to the call as it stands")
        if "store" in draft.keywords or draft.request.may_stream:
            raise _unfit(self.call, "the call streams, or sets `store` itself")
        self.history = entry.value
        self.starts = [self.start_of(origin) for origin in self.tracer.origins(self.history)]
        self.additions = self.find_additions()
        self.refuse_edited_turns()
        is_local = frame_of(self.call) in (variable(n).scope for n in bindings_of(self.history))
        if self.call.parent.kind is Kind.AWAIT and not is_local:
            raise _unfit(self.call, "other tasks may add to it during the call")
        if doubles.reaching(draft.call):
            raise _unfit(self.call, "a test fakes the call")

    def start_of(self, origin: Origin) -> Node:
        statement = origin.node.parent
        is_plain = origin.node.kind is Kind.LIST and statement.is_assignment
        is_named = is_plain and [are_alike(n, self.history) for n in statement.targets] == [True]
        is_here = statement.module is self.call.module
        if not (is_named and is_here and layout.has_own_lines(statement)):
            raise _unfit(origin.node, "it is not a list that starts under this name")
        return statement

    def find_additions(self) -> list[Node]:
        found = []
        for use in (use for start in self.starts for use in self.tracer.uses(start["value"])):
            method = use.node.parent
            is_addition = use.how is UseKind.ATTRIBUTE and method.name in ("append", "extend")
            if use.node is self.history or use.how is UseKind.ANNOTATED:
                continue
            is_own = not use.path and are_alike(use.node, self.history)
            if not (is_addition and is_own and call_of(method)):
                raise _unfit(use.node, "other code reads or changes it")
            found.append(method.statement)
        return list(dict.fromkeys(found))

    def refuse_edited_turns(self) -> None:
        turns = self.tracer.select(self.tracer.origins(self.history), ELEMENT)
        for use in (u for turn in turns if turn.is_built for u in self.tracer.uses(turn.node)):
            if not use.path and use.how is not UseKind.ANNOTATED:
                raise _unfit(use.node, "other code holds one of its turns, and may change it")

    def is_reply(self, statement: Node) -> bool:
        """Whether the statement stores this call's reply, unedited."""
        call = statement.get("value")
        item = call["args"]["value"] if call and call.get("args") else None
        if item is None or any(replay.item is item for replay in self.rewrite.replays):
            return item is not None
        fields = self.draft.fields(item) if item.kind is Kind.DICT else Fields({})
        role, text = fields.sole("role"), fields.sole("content")
        if not role or not text or string(role.value) != "assistant":
            return False
        if self.draft.request.offers_tools or not all(map(self.is_fresh, text.value.walk())):
            return False
        origins = [o for o in self.tracer.origins(text.value) if not _is_blank_default(o.node)]
        parts = {self.draft.finder.reply_part(origin) for origin in origins}
        return parts == {(self.draft.call, Shape.CONTENT)}

    def is_fresh(self, node: Node) -> bool:
        """False for a variable that may be left over from an earlier turn."""
        bindings = variable(node).bindings_at(node) if node.kind is Kind.NAME else []
        asked = self.call.statement
        return all(b.statement.parent is asked.parent and b.end > asked.start for b in bindings)

    def reply_statement(self) -> Node:
        replies, asked = list(filter(self.is_reply, self.additions)), self.call.statement
        if len(replies) != 1:
            raise _unfit(self.call, "its replies are not stored unedited, in one place")
        stored = replies[0]
        loops = {node.enclosing(Kind.FOR, Kind.WHILE) for node in (stored, asked)}
        if frame_of(stored) is not frame_of(asked) or stored.start < asked.end or len(loops) > 1:
            raise _unfit(stored, "the reply is not stored right after the call")
        later = (node for node in frame_of(asked).walk() if asked.end <= node.start)
        between = [node for node in later if node.end <= stored.start]
        skips = (n for n in asked.ancestors() if n.kind in (Kind.IF, Kind.TRY, Kind.WITH))
        for block in (block for block in skips if not _always_follows(stored, block)):
            raise _unfit(block, "an earlier reply may be stored in the place of this one")
        if any(n.kind is Kind.YIELD or n.name == frame_of(asked).name != "" for n in between):
            raise _unfit(stored, "another turn may begin before this reply is stored")
        others_add = any(frame_of(statement) is not frame_of(asked) for statement in self.additions)
        calls_out = any(n.kind is Kind.CALL and not library_name(self.tracer, n) for n in between)
        if set(between) & {*self.additions, *self.starts} or (others_add and calls_out):
            raise _unfit(stored, "it may change between the call and the reply")
        return stored

    def slot(self) -> str:
        """Where the id is kept: beside the history, under a name that nothing else has."""
        history, module = self.history, self.call.module
        name = f"{history.name}_{_ID}" if self.has_siblings() else _ID
        if history.kind is Kind.NAME:
            if module.named(name) and not builders.is_free(name, self.call):
                raise _unfit(history, f"the name `{name}` is taken")
            return builders.fresh_name(module.root.kids[0], name)
        is_own = history.kind is Kind.ATTRIBUTE and history["value"].name == "self"
        if not is_own or self.draft.analysis.containing(f".{name}".encode()):
            raise _unfit(history, "it is not an attribute of `self` with room for an id")
        owner = self.call.enclosing(Kind.CLASS_DEF)
        if module.named("__slots__") or owner is None or owner.all("bases") or owner.decorators:
            raise _unfit(history, "its class may leave no room for an id")
        if len(descendants(self.tracer, owner)) > 1 or self.draft.analysis.containing(b"copy("):
            raise _unfit(history, "a subclass or a copy may share the list, and not the id")
        return f"self.{name}"

    def edits(self) -> list[Edit]:
        stored, history, slot = self.reply_statement(), self.history, self.slot()
        if any(frame_of(start).kind is Kind.CLASS_DEF for start in self.starts):
            raise _unfit(history, "all instances share it")
        response, naming = self.response(self.rewrite.edits)
        cleared = code("$history.clear()", history=history)
        return [
            *naming,
            add_keyword(self.draft, _ID, slot),
            Replace(stored, (f"{slot} = {response}.id", cleared)),
            *(Insert(start, f"{slot} = None") for start in self.starts),
            *self.declarations(slot, [stored, *self.starts]),
        ]

    def has_siblings(self) -> bool:
        """Whether another conversation may live in the same scope, or on the same object."""
        calls = self.draft.finder.calls_in(self.call.module)
        if self.history.kind is Kind.NAME:
            scope = variable(self.history).scope
            return sum(scope.contains(call.node) for call in calls) > 1
        owner = self.call.enclosing(Kind.CLASS_DEF)
        return owner is None or sum(owner.contains(call.node) for call in calls) > 1

    def response(self, edits: list[Edit]) -> tuple[str, list[Edit]]:
        """A name for the Response, and the edits that give it one."""
        statement = self.call.statement
        result = self.call.awaited
        is_named = statement.is_assignment and statement.kids[0].kind is Kind.NAME
        if is_named and (statement["value"] is result or statement["value"].name == "message"):
            if len(variable(statement.kids[0]).bindings) > 1:
                raise _unfit(statement, "the result's variable is bound again")
            return statement.kids[0].name, []
        is_wrapped = any(wraps(edit) and edit.node.contains(result) for edit in edits)
        if not is_named or statement["value"].start != layout.outer(result)[0] or is_wrapped:
            raise _unfit(statement, "the result has no variable")
        name = builders.fresh_name(self.call, "response")
        return name, [builders.named_first(result, name)]

    def declarations(self, slot: str, writers: list[Node]) -> list[Edit]:
        if self.history.kind is not Kind.NAME:
            return []
        scope = variable(self.history).scope
        word = "global" if scope.kind is Kind.MODULE else "nonlocal"
        edits: list[Edit] = []
        for function in dict.fromkeys(frame_of(writer) for writer in writers):
            if function is not scope:
                body = function.all("body")
                first = body[body[0].kind is Kind.EXPR and bool(string(body[0]["value"]))]
                edits.append(Insert(first, f"{word} {slot}", before=True))
        return edits


def _always_follows(stored: Node, block: Node) -> bool:
    """Whether the statement runs only after the call in this block has returned."""
    if block.contains(stored):
        return not any(c.contains(stored) for c in block.all("handlers") + block.all("finalbody"))
    leave = all(handler.all("body")[-1].kind in JUMPS for handler in block.all("handlers"))
    return block.kind is not Kind.IF and leave and not spells(block, "suppress")


def _is_blank_default(node: Node) -> bool:
    """The `""` of `text or ""`."""
    return string(node) == "" and node.field == "right" and node.parent.operator is Op.OR
