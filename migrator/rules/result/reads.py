"""Follows a result through the table of shapes, to every place that reads it.

reply.choices[0].message.content  ->  reply.output_text
"""

import dataclasses
import re

from migrator.api import results
from migrator.api.hosts import XAI, host_at
from migrator.api.results import Change, Row, Shape
from migrator.rewrite.edits import Replace, called, code, helper, set_string
from migrator.rules.client.clients import possible_clients
from migrator.rules.request import replay
from migrator.rules.result import aliases, conditions, dumps, hoisting, stream, tool_calls
from migrator.rules.result.aliases import Aliases
from migrator.rules.result.annotations import plan_annotation, plan_declarations
from migrator.rules.result.dumps import is_logged
from migrator.rules.result.producers import finish_of, placeholders, producers, require_reply
from migrator.rules.result.reading import Reading, change
from migrator.rules.shared import none_or_empty
from migrator.rules.shared.attempt import Attempt, Draft, Part, Refusal, excerpt, unfollowed
from migrator.rules.shared.in_place import is_harmless
from migrator.rules.shared.name_matches import carriers_of, check_far_readers, stray_read
from migrator.rules.shared.narrowing import is_known_as_an_error
from migrator.syntax.literals import call_of, comparison, constant, dotted_name, is_pure, string
from migrator.syntax.scopes import frame_of, is_target, variable
from migrator.syntax.tree import Kind, Node
from migrator.trace.shared.access import Access, Form, access_at, access_of
from migrator.trace.steps import ELEMENT, Path
from migrator.trace.uses import Use, UseKind

_DUMPS = (*results.DUMPS, *results.JSON_DUMPS)
_REBUILT_FIELDS = (*_DUMPS, "function_call")  # a converter's message has these
_LOGGABLE = (Shape.COMPLETION, Shape.CHOICES, Shape.CHOICE, Shape.MESSAGE, Shape.USAGE)
_PLAIN_FIELDS = ("content", "parsed", "role")  # and for these, none is ever needed
_KEPT = (Change.SAME, Change.RENAME)
_FUNCTION_CALL = (Shape.MESSAGE, "function_call")
_LIFTED_BY_REBUILDING = ("result-escapes", "unsupported-read", "mixed-origins")


def plan_result(draft: Draft) -> None:
    call, reading = draft.call, Reading(Aliases(draft.tracer))
    Reader(draft, reading).follow(call.node, Shape.RAW if call.view else Shape.COMPLETION)
    tool_calls.check_identity(draft, reading.rebuilt, reading.messages)
    plan_declarations(draft, reading)
    aliases.plan_names(draft, reading.aliases, reading.holders)
    hoisting.plan_reads(draft, reading.aliases, reading.long_reads)
    draft.edits += [*reading.aliases.edits(), *reading.guards.edits()]
    unreached = {node for dead in reading.guards.dead_code() for node in dead.walk()}
    draft.refusals[:] = [refusal for refusal in draft.refusals if refusal.at not in unreached]
    if reading.travels and (read := draft.analysis.once(stray_read, call.path)):
        message = f"{excerpt(read['value'])} is read as a Chat result, and may be this one."
        draft.refuse("result-escapes", read, message, subject="untraced")
    check_far_readers(draft, reading.carriers, reading.holders)


def _for_converter(refusal: Refusal) -> Refusal:
    """Inside a reply message, a converter that rebuilds the message may still save the flow."""
    if refusal.is_final or refusal.code not in _LIFTED_BY_REBUILDING:
        return refusal
    return dataclasses.replace(refusal, code="needs-helpers", subject="")


@dataclasses.dataclass
class Reader:
    draft: Draft
    reading: Reading

    def follow(self, node: Node, shape: Shape, path: Path = ()) -> None:
        draft, reading = self.draft, self.reading
        if (node, shape, path) in reading.seen:
            return
        reading.seen.add((node, shape, path))
        reading.carriers.update(() if path else carriers_of(draft, node))
        if shape is Shape.MESSAGE:
            uses = draft.tracer.uses_until(node, lambda item: replay.enters_history(draft, item))
        else:
            uses = draft.uses(node, path)
        for use in uses:
            is_raised = use.how is UseKind.SHOWN and use.node.statement.kind is Kind.RAISE
            is_elsewhere = use.how is UseKind.UNSEEN or frame_of(use.node) is not frame_of(node)
            reading.travels |= shape is Shape.COMPLETION and (is_raised or is_elsewhere)
            if use.how is UseKind.ANNOTATED:
                plan_annotation(draft, use.node, shape)
                continue
            if (shape in _LOGGABLE and is_logged(use)) or is_known_as_an_error(use.node):
                draft.seen_reads.append(use.node)
                continue
            reading.holders |= {n: shape for n in (*use.trail, use.node) if dotted_name(n)}
            if use.path:
                self.use_of_container(use, shape)
            elif not self.use(use, shape):
                draft.hold(self.refusal_of(use, shape))

    def refusal_of(self, use: Use, shape: Shape) -> Refusal:
        if shape is Shape.COMPLETION and not self.draft.request.may_return_whole:
            return unfollowed(use, "The stream", "stream-use")
        is_written = use.how is UseKind.ATTRIBUTE and is_target(use.node.parent)
        is_read = is_written or use.how is UseKind.SUBSCRIPTED
        code = "unsupported-read" if is_read else "result-escapes"
        refusal = unfollowed(use, f"The {shape.value}", code)
        return dataclasses.replace(refusal, subject="edit") if is_written else refusal

    def use_of_container(self, use: Use, shape: Shape) -> None:
        consumer = self.draft.finder.receiving(use.node) if use.how is UseKind.PASSED else None
        if consumer and shape is Shape.TOOL_CALL and any(s.key == "tool_calls" for s in use.path):
            self.draft.tie(consumer, use.node, Part.MESSAGES)
        elif not is_harmless(use):
            self.draft.hold(unfollowed(use, f"The {shape.value}", "result-escapes"))

    def use(self, use: Use, shape: Shape) -> bool:
        """False if the use cannot be rewritten."""
        draft, node, parent = self.draft, use.node, use.node.parent
        draft.seen_reads.append(node)
        match use.how:
            case UseKind.ATTRIBUTE if parent.kind is Kind.ATTRIBUTE and not is_target(parent):
                self.attribute(parent, shape)
            case UseKind.ATTRIBUTE if parent.kind is Kind.ARG and (access := access_of(node)):
                return self.reflection(access, shape)
            case UseKind.SUBSCRIPTED if shape is Shape.CHOICES and _takes_the_first(parent):
                self.step(parent, node, shape, results.ROWS[shape, results.FIRST])
            case UseKind.TESTED | UseKind.NONE_TESTED | UseKind.COUNTED:
                return conditions.plan_guard(draft, self.reading, use, shape)
            case UseKind.LOOKED_UP:
                pass  # a reply cannot be a key, so this is its future
            case UseKind.TYPE_TESTED:
                return conditions.plan_type_test(draft, node, shape)
            case UseKind.STOPPED:
                replay.replay(draft, node, node, finish_of(draft, node, shape).offers_tools)
            case UseKind.ITERATED if shape is Shape.CHOICES and node.field == "iter":
                return self.each_choice(node)
            case UseKind.ITERATED | UseKind.PASSED if shape is Shape.COMPLETION:
                return stream.plan_consumer(draft, use, self.follow)
            case _:
                return False
        return True

    def attribute(self, node: Node, shape: Shape) -> None:
        draft, receiver, call = self.draft, node["value"], call_of(node)
        is_dumped = shape is Shape.MESSAGE and call is not None and replay.is_dump(call)
        if row := results.ROWS.get((shape, node.name)):
            self.step(node, receiver, shape, row)
        elif (shape, node.name) == _FUNCTION_CALL and draft.request.offers_functions:
            self.step(node, receiver, shape, results.FUNCTION_CALL)
            tool_calls.check_function_call(draft, node)
        elif call and shape is Shape.RAW and node.name == "parse":
            self.follow(call, Shape.COMPLETION)
        elif call and is_dumped and replay.enters_history(draft, call):
            replay.replay(draft, call, receiver, finish_of(draft, receiver, shape).offers_tools)
        elif shape in _LOGGABLE and dumps.is_only_logged(draft, node):
            pass
        elif shape in results.KEYED_FIELDS and (dump := dumps.dump_at(draft, node)):
            self.dump(dump, receiver, shape)
        else:
            self.unsupported(node, node.name, shape)

    def unsupported(self, node: Node, name: str, shape: Shape) -> None:
        message = f"Responses has no equivalent of the {shape.value}'s `{name}`."
        is_rebuilt = shape is not Shape.MESSAGE or name in _REBUILT_FIELDS
        if is_rebuilt and self.draft.part is Part.REPLY:
            message = f"`{name}` needs the {shape.value} in Chat's form."
        subject = "dump" if name in _DUMPS else name
        self.draft.hold(Refusal("unsupported-read", node, message, (), subject, not is_rebuilt))

    def reflection(self, access: Access, shape: Shape) -> bool:
        """`getattr` with a literal name is a read, and `hasattr` a guard."""
        row = results.ROWS.get((shape, access.name))
        if row is None and _is_absent_from_both(self.draft, access):
            return True
        if row is None:
            self.unsupported(access.node, access.name, shape)
        elif access.form is Form.HASATTR:
            conditions.plan_hasattr(self.draft, self.reading, access, shape, row)
        elif row.change not in _KEPT and placeholders(self.draft, access.owner):
            return False
        else:
            self.step(access.node, access.owner, shape, row)
        return True

    def dump(self, dump: Node, receiver: Node, shape: Shape) -> None:
        draft, reading = self.draft, self.reading
        try:
            reads = dumps.keyed_reads(draft, dump, shape)
        except Refusal as refusal:
            draft.hold(refusal)
            return
        finish = finish_of(draft, receiver, shape)
        require_reply(draft, receiver)
        reading.aliases.vanished[dump] = receiver
        reading.dumped.update(read.node for read in reads)
        draft.edits.append(Replace(dump, receiver))
        for read in reads:
            tool_calls.check_read(draft, read.node, read.row.gives)
            if read.row.gives is Shape.FINISH:
                conditions.plan_finish_reason(draft, reading, read.node, read.owner, finish)
            else:
                self.value(read.node, read.owner, read.shape, read.row)

    def step(self, node: Node, receiver: Node, shape: Shape, row: Row) -> None:
        draft, reading = self.draft, self.reading
        tool_calls.check_read(draft, node, row.gives)
        if row.change is not Change.SAME:
            producers(draft, receiver, shape)
        if row.gives is Shape.MESSAGE:
            reading.messages.append(node)
        is_read_on = node.parent.kind is Kind.ATTRIBUTE and node.parent.name in _PLAIN_FIELDS
        compared = comparison(node)
        if row.gives is Shape.FINISH:
            finish = finish_of(draft, receiver, shape)
            conditions.plan_finish_reason(draft, reading, node, receiver, finish)
        elif row.gives is Shape.MESSAGE and not is_read_on:
            self.message(node, receiver)
        elif row.gives is Shape.TOOL_TYPE and compared and string(compared[1]) == "function":
            draft.edits.append(set_string(compared[1], "function_call"))
        else:
            self.value(node, receiver, shape, row)
            if row.gives is Shape.TOOL_CALLS:
                tool_calls.plan_tool_calls(draft, node)
                self.follow(node, Shape.TOOL_CALL, (ELEMENT,))
            elif row.gives and row.gives not in (Shape.CONTENT, Shape.TOOL_TYPE):
                self.follow(node, row.gives)

    def value(self, node: Node, receiver: Node, shape: Shape, row: Row) -> None:
        draft, access = self.draft, access_at(node)
        change(draft, self.reading, node, receiver, row)
        if row.sdk:
            draft.floors.add(row.sdk)
        if shape is Shape.COMPLETION and access and access.name == "id":
            draft.note("response-id", node, "The id has another prefix under Responses.")
            for use in draft.uses(node):
                if use.how in (UseKind.ATTRIBUTE, UseKind.SLICED) and not use.path:
                    message = "The id is taken apart, and has another form under Responses."
                    draft.refuse("unsupported-read", use.node, message, subject="id")
        if shape is Shape.USAGE and access and access.name == "completion_tokens":
            _check_reasoning_count(draft, node)
        if row.gives is Shape.CONTENT:
            none_or_empty.plan_reply_text(draft, node)

    def message(self, node: Node, receiver: Node) -> None:
        inner = Reading(Aliases(self.draft.tracer))
        inner.adopt(self.reading)

        def directly(trial: Draft) -> None:
            change(trial, inner, node, receiver, results.ROWS[Shape.CHOICE, "message"])
            Reader(trial, inner).follow(node, Shape.MESSAGE)

        direct = self.draft.attempt(directly, Part.REPLY)
        direct.refusals = list(map(_for_converter, direct.refusals))
        rebuilt = Replace(node, called(helper("assistant_message"), receiver))
        converter = Attempt(edits=[rebuilt], none_vs_empty={""})
        can_convert = self.draft.call.method == "create"
        if self.draft.settle(Part.REPLY, direct, converter if can_convert else None):
            self.reading.rebuilt.append(node)
        else:
            self.reading.adopt(inner)

    def each_choice(self, choices: Node) -> bool:
        """There is one choice, since `n` is 1, so the loop goes."""
        loop = choices.parent
        target, is_statement = loop["target"], loop.kind is Kind.FOR
        whole = loop if is_statement else loop.parent
        jumps = any(node.kind in (Kind.BREAK, Kind.CONTINUE, Kind.ELSE) for node in loop.walk())
        is_listed = len(loop.kids) == 2 and whole.kind is Kind.LIST_COMP
        is_plain = not jumps if is_statement else is_listed
        if target.kind is not Kind.NAME or not is_plain or placeholders(self.draft, choices):
            return False
        reads = variable(target).reads_of(target)
        is_repeatable = is_pure(choices) or (len(reads) == 1 and not is_statement)
        if not is_repeatable or not all(map(whole.contains, reads)):
            return False
        producers(self.draft, choices, Shape.CHOICES)
        self.draft.edits += [Replace(read, choices) for read in reads]
        body = tuple(loop.all("body")) or code("[$element]", element=whole["elt"])
        self.draft.edits.append(Replace(whole, body))
        for read in reads:
            self.follow(read, Shape.CHOICE)
        return True


def _is_absent_from_both(draft: Draft, access: Access) -> bool:
    """As in `getattr(reply, "response_ms", 0)`, which gives its default on the known hosts."""
    options = draft.options
    is_ours = draft.is_split or options.blocks("unknown-host", draft.call.path)
    is_asked = access.form is Form.HASATTR or access.default is not None
    is_listed = access.name in (*results.UNFILLED_FIELDS, *results.OTHER_FIELDS)
    is_field = is_listed or re.fullmatch(results.FILLED_FIELDS, access.name)
    return is_ours and not options.hosts and is_asked and not is_field


def _check_reasoning_count(draft: Draft, read: Node) -> None:
    urls = (url for c in possible_clients(draft.analysis, draft.call) for url in c.address.urls)
    if read.module.dotted("reasoning_tokens") and any(host_at(url.text) is XAI for url in urls):
        message = "At xAI, Chat leaves the reasoning out of this count, and Responses does not."
        draft.refuse("unsupported-read", read, message, subject="count")


def _takes_the_first(subscript: Node) -> bool:
    return constant(subscript["slice"]) in (0, -1) and not is_target(subscript)
