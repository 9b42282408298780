"""Follows a result through the table of shapes, to every place that reads it."""

from __future__ import annotations

import dataclasses

from migrator.api.results import FIRST, ROWS, Change, Row, Shape
from migrator.api.types import RESULT_TYPES
from migrator.rewrite import builders
from migrator.rewrite.builders import Binds
from migrator.rewrite.edits import Replace, Span, helper, replace, span
from migrator.rules.request import replay
from migrator.rules.result import hoisting, stream
from migrator.rules.result.aliases import Aliases
from migrator.rules.result.finish_reason import Finish, compared_with, fill
from migrator.rules.result.guards import Guards, count_test
from migrator.rules.shared import none_or_empty, retyping
from migrator.rules.shared.attempt import Attempt, Draft, Part, Trait
from migrator.rules.shared.finder import ChatCall
from migrator.rules.shared.in_place import changes_list, is_harmless
from migrator.rules.shared.name_matches import stray_read
from migrator.rules.shared.provenance import reply_part
from migrator.rules.shared.refusals import Refusal, excerpt, unfollowed, untraced
from migrator.trace.access import Access, Form, access_of
from migrator.trace.kinds import Kind, Op
from migrator.trace.literals import (
    argument_at,
    call_of,
    comparison,
    constant,
    is_pure,
    string,
)
from migrator.trace.scopes import frame_of, is_target, variable
from migrator.trace.syntax import Node
from migrator.trace.values import ELEMENT, OriginKind, Path, Use, UseKind

_VANISHING = (Shape.CHOICES, Shape.CHOICE, Shape.MESSAGE, Shape.FUNCTION)
_MESSAGE_FIELDS = (
    "model_dump",
    "model_dump_json",
    "to_dict",
    "to_json",
    "dict",
    "json",
    "function_call",
)
_LIFTED_BY_REBUILDING = ("result-escapes", "unsupported-read", "mixed-origins")
_BUILTIN_TYPES = {"str", "dict", "list", "tuple", "bytes", "int", "Exception"}


def plan_result(draft: Draft) -> None:
    call, reader = draft.call, Reader(draft)
    reader.follow(call.node, Shape.RAW if call.view else Shape.COMPLETION)
    draft.edits += hoisting.plan_reads(draft, reader.aliases, reader.long_reads)
    draft.edits += [*reader.aliases.edits(), *reader.guards.edits()]
    if reader.travels and (read := draft.analysis.once(stray_read, call.node.module.path)):
        message = f"{excerpt(read['value'])} is read as a Chat result, and may be this one."
        draft.refuse(Refusal("result-escapes", read, message))


def _for_converter(refusal: Refusal) -> Refusal:
    """Inside a reply message, a converter that rebuilds the message may still save the flow."""
    if refusal.is_final or refusal.code not in _LIFTED_BY_REBUILDING:
        return refusal
    return dataclasses.replace(refusal, code="needs-helpers")


class Reader:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.tracer = draft.tracer
        self.aliases = Aliases(draft.tracer)
        self.guards = Guards()
        self.long_reads: list[hoisting.LongRead] = []
        self.travels = False
        self.seen: set[tuple[Node, Shape, Path]] = set()

    def adopt(self, other: Reader) -> None:
        self.aliases.vanished |= other.aliases.vanished
        self.guards.known |= other.guards.known
        self.long_reads = list(dict.fromkeys([*self.long_reads, *other.long_reads]))
        self.seen |= other.seen

    def follow(self, node: Node, shape: Shape, path: Path = ()) -> None:
        if (node, shape, path) in self.seen:
            return
        self.seen.add((node, shape, path))
        if shape is Shape.MESSAGE:
            uses = self.tracer.uses_until(
                node, lambda item: replay.enters_history(self.draft, item)
            )
        else:
            uses = self.tracer.uses(node, path)
        for use in uses:
            is_raised = use.how is UseKind.SHOWN and use.node.statement.kind is Kind.RAISE
            is_elsewhere = use.how is UseKind.UNSEEN or frame_of(use.node) is not frame_of(node)
            self.travels |= shape is Shape.COMPLETION and (is_raised or is_elsewhere)
            if use.how is UseKind.ANNOTATED:
                self.draft.edits += retyping.retype(self.draft, use.node, RESULT_TYPES)
            elif use.path:
                self.use_of_container(use, shape)
            elif not self.use(use, shape):
                code = "unsupported-read" if use.how is UseKind.SUBSCRIPTED else "result-escapes"
                what = f"The {shape.value}"
                if shape is Shape.COMPLETION and not self.draft.request.may_return_whole:
                    what, code = "The stream", "stream-use"
                self.draft.refuse(unfollowed(use, what, code))

    def use_of_container(self, use: Use, shape: Shape) -> None:
        consumer = self.draft.finder.receiving(use.node) if use.how is UseKind.PASSED else None
        if consumer and shape is Shape.TOOL_CALL and any(s.key == "tool_calls" for s in use.path):
            self.draft.tie(consumer, use.node, Part.MESSAGES)
        elif not is_harmless(use):
            self.draft.refuse(unfollowed(use, f"The {shape.value}", "result-escapes"))

    def use(self, use: Use, shape: Shape) -> bool:
        node, parent = use.node, use.node.parent
        self.draft.story.result.append(node)
        match use.how:
            case UseKind.ATTRIBUTE if parent.kind is Kind.ATTRIBUTE:
                return self.attribute(parent, shape)
            case UseKind.ATTRIBUTE if access := access_of(node):
                return self.reflection(access, shape)
            case UseKind.SUBSCRIPTED if shape is Shape.CHOICES and constant(parent["slice"]) in (
                0,
                -1,
            ):
                return not is_target(parent) and self.step(parent, node, shape, ROWS[shape, FIRST])
            case UseKind.TESTED | UseKind.NONE_TESTED | UseKind.COUNTED:
                return self.guard(use, shape)
            case UseKind.LOOKED_UP:
                return True  # a reply cannot be a key, so this is its future
            case UseKind.TYPE_TESTED:
                return self.type_test(node, shape)
            case UseKind.STOPPED:
                replay.replay(self.draft, node, node, self.offers_tools(node, shape))
                return True
            case UseKind.ITERATED if shape is Shape.CHOICES and node.field == "iter":
                return self.each_choice(node)
            case UseKind.ITERATED | UseKind.PASSED if shape is Shape.COMPLETION:
                return stream.plan_consumer(self, use)
        return False

    def producers(self, receiver: Node, shape: Shape) -> list[ChatCall]:
        """Check that an edited read can come only from calls, and tie those calls."""
        found = []
        for origin in self.tracer.origins(receiver):
            part = reply_part(self.draft.finder, origin)
            if part and part[1] is shape:
                found.append(part[0])
                self.draft.tie(part[0], receiver)
            elif origin.kind in (OriginKind.UNSEEN, OriginKind.UNREADABLE):
                self.draft.refuse(untraced(origin, f"{excerpt(receiver)}", "unknown-callers"))
            elif origin.kind is not OriginKind.BUILT and not self.draft.analysis.doubles.rewrites(
                origin
            ):
                source = "other code" if origin.node.contains(receiver) else excerpt(origin.node)
                message = f"{excerpt(receiver)} may also come from {source}."
                self.draft.refuse(Refusal("mixed-origins", receiver, message, origin.trail))
        return found or [self.draft.call]

    def offers_tools(self, receiver: Node, shape: Shape) -> bool:
        return self.finish_of(receiver, shape).offers_tools

    def finish_of(self, receiver: Node, shape: Shape) -> Finish:
        return Finish.of([self.draft.analysis.request(c) for c in self.producers(receiver, shape)])

    def attribute(self, node: Node, shape: Shape) -> bool:
        receiver, call, row = node["value"], call_of(node), ROWS.get((shape, node.name))
        if is_target(node):
            return False
        if row:
            return self.step(node, receiver, shape, row)
        if shape is Shape.RAW and node.name == "parse" and call:
            self.follow(call, Shape.COMPLETION)
        elif (
            shape is Shape.MESSAGE
            and call
            and replay.is_dump(call)
            and replay.enters_history(self.draft, call)
        ):
            replay.replay(self.draft, call, receiver, self.offers_tools(receiver, shape))
        else:
            self.unsupported(node, node.name, shape)
        return True

    def unsupported(self, node: Node, name: str, shape: Shape) -> None:
        message = f"Responses has no equivalent of the {shape.value}'s `{name}`."
        is_rebuilt = shape is not Shape.MESSAGE or name in _MESSAGE_FIELDS
        if is_rebuilt and self.draft.part is Part.REPLY:
            message = f"`{name}` needs the {shape.value} in Chat's form."
        refusal = Refusal("unsupported-read", node, message, subject=name, is_final=not is_rebuilt)
        self.draft.refuse(refusal)

    def reflection(self, access: Access, shape: Shape) -> bool:
        """`getattr` with a literal name is a read, and `hasattr` a guard."""
        call, receiver, name = access.node, access.owner, access.name
        row = ROWS.get((shape, name))
        if row is None:
            self.unsupported(call, name, shape)
        elif access.form is Form.HASATTR and self.aliases.is_direct(receiver):
            self.producers(receiver, shape)
            self.guards.add(call, True, receiver)
        elif access.form is Form.HASATTR and row.change is not Change.SAME:
            self.producers(receiver, shape)
            witness = (
                row.text
                if row.change is Change.RENAME
                else "call_id"
                if shape is Shape.TOOL_CALL
                else "output"
            )
            self.draft.edits.append(builders.respell(access.literal or call, witness))
        elif access.form is Form.GETATTR:
            is_sure = all(
                origin.kind is not OriginKind.BUILT for origin in self.tracer.origins(receiver)
            )
            return (is_sure or row.change in (Change.SAME, Change.RENAME)) and self.step(
                call, receiver, shape, row
            )
        return True

    def step(self, node: Node, receiver: Node, shape: Shape, row: Row) -> bool:
        draft = self.draft
        if row.change is not Change.SAME:
            self.producers(receiver, shape)
        if row.sdk:
            draft.floors.add(row.sdk)
        if node.name == "id" and shape is Shape.COMPLETION:
            draft.note("response-id", node, "The id has another prefix under Responses.")
        is_read_on = node.parent.kind is Kind.ATTRIBUTE and node.parent.name in (
            "content",
            "parsed",
            "role",
        )
        if row.gives is Shape.FINISH:
            self.finish_reason(node, receiver)
        elif row.gives is Shape.MESSAGE and not is_read_on:
            self.message(node, receiver)
        elif row.gives is Shape.CONTENT:
            self.change(node, receiver, row)
            none_or_empty.plan_reply_text(self.draft, node)
        elif row.gives is Shape.TOOL_CALLS:
            self.tool_calls(node, receiver, row)
        elif (
            row.gives is Shape.TOOL_TYPE
            and (other := comparison(node))
            and string(other[1]) == "function"
        ):
            draft.edits.append(builders.respell(other[1], "function_call"))
        else:
            self.change(node, receiver, row)
            if row.gives and row.gives is not Shape.TOOL_TYPE:
                self.follow(node, row.gives)
        return True

    def change(self, node: Node, receiver: Node, row: Row) -> None:
        is_reflection = node.kind is Kind.CALL
        edits = self.draft.edits
        if row.change is Change.RENAME:
            literal = argument_at(node, 1) if is_reflection else None
            edits.append(
                builders.respell(literal, row.text)
                if literal
                else builders.rename_attribute(node, row.text)
            )
        elif row.change is Change.VANISH and is_reflection:
            edits.append(replace(node, *builders.operand(receiver)))
        elif row.change is Change.VANISH:
            self.aliases.vanished[node] = None
            edits.append(Replace(node.module, receiver.outer_end, node.end, ()))
        elif row.change is Change.SEARCH:
            name = node.name or string(argument_at(node, 1)) or ""
            self.long_reads.append(hoisting.LongRead(node, receiver, name, row.text))
        elif row.change is Change.TEMPLATE:
            if "{}" not in row.text and not is_pure(receiver):
                self.draft.refuse(
                    Refusal(
                        "unsupported-read",
                        node,
                        "This read becomes a constant, so its call would be lost.",
                    )
                )
            edits.append(replace(node, *fill(row.text, builders.operand(receiver), node)))

    def message(self, node: Node, receiver: Node) -> None:
        inner = Reader(self.draft)
        inner.adopt(self)

        def directly(trial: Draft) -> None:
            inner.draft = trial
            inner.change(node, receiver, ROWS[Shape.CHOICE, "message"])
            inner.follow(node, Shape.MESSAGE)

        direct = self.draft.attempt(directly, Part.REPLY)
        direct.refusals = list(map(_for_converter, direct.refusals))
        rebuilt = replace(node, helper("assistant_message"), "(", span(receiver), ")")
        converter = Attempt(edits=[rebuilt], blurred_texts={""})
        can_convert = self.draft.call.method == "create"
        if not self.draft.settle(Part.REPLY, direct, converter if can_convert else None):
            self.adopt(inner)

    def tool_calls(self, node: Node, receiver: Node, row: Row) -> None:
        self.change(node, receiver, row)
        self.draft.traits.add(Trait.TOOLS)
        if change := next(filter(changes_list, self.tracer.uses(node)), None):
            self.draft.refuse(
                Refusal(
                    "unsupported-read", change.node.parent, "The list of tool calls is changed."
                )
            )
        if loop := none_or_empty.loop_that_raised(self.draft, node):
            self.draft.refuse(
                Refusal("unsupported-read", loop, "With no tool calls, this loop must still raise.")
            )
        none_or_empty.plan_tool_calls(self.draft, node)
        self.follow(node, Shape.TOOL_CALL, (ELEMENT,))

    def finish_reason(self, node: Node, receiver: Node) -> None:
        """Comparisons are restated. For anything else the value itself is needed."""
        draft, finish = self.draft, self.finish_of(receiver, Shape.CHOICE)
        self.aliases.vanished[node] = None
        is_alias = node.kind is Kind.ATTRIBUTE and self.aliases.stands_for(node)
        alias = node.parent.kids[0]
        reads = variable(alias).reads_of(alias) if is_alias else [node]
        tests = [(read, found) for read in reads if (found := compared_with(read))]
        if len(tests) == len(reads) and is_pure(receiver) and node.kind is Kind.ATTRIBUTE:
            self.change(node, receiver, ROWS[Shape.CHOICE, "finish_reason"])
            for read, (values, negated) in tests:
                test = finish.test(values, negated)
                binds, text = (Binds.TIGHTLY, str(test)) if isinstance(test, bool) else test
                draft.edits.append(
                    builders.substitute(read.parent, binds, *fill(text, (span(read),), read.parent))
                )
            return
        del self.aliases.vanished[node]
        draft.edits.append(replace(node, helper("finish_reason_of"), "(", span(receiver), ")"))
        why = "is used as a value, not only compared"
        if not is_pure(receiver):
            why = "is read straight from a call"
        draft.require_helpers(node, f"`finish_reason` {why}.")

    def guard(self, use: Use, shape: Shape) -> bool:
        node = use.node
        if shape not in _VANISHING:
            return use.how is not UseKind.COUNTED
        test: tuple[Node, bool] | None = (node, True)
        if use.how is UseKind.COUNTED:
            test = count_test(node.parent.parent) if shape is Shape.CHOICES else None
        elif use.how is UseKind.NONE_TESTED:
            test = node.parent, (comparison(node) or (None,))[0] in (Op.IS_NOT, Op.NOT_EQUAL)
        elif node.operator is Op.AND:
            test = node["right"], True
            node = node["right"]
        is_sure = self.aliases.is_direct(node)
        if use.how is UseKind.COUNTED:
            is_sure = all(
                origin.kind is not OriginKind.BUILT for origin in self.tracer.origins(node)
            )
        if test and is_sure:
            self.producers(node, shape)
            self.guards.add(*test, node)
        return bool(test) and (is_sure or use.how is not UseKind.COUNTED)

    def type_test(self, node: Node, shape: Shape) -> bool:
        tested = argument_at(node.parent.parent, 1)
        if tested is None or shape is Shape.CHOICES:
            return False
        edits = retyping.retype(self.draft, tested, RESULT_TYPES)
        if edits:
            self.producers(node, shape)
            self.draft.edits += edits
        kinds = tested.kids if tested.kind is Kind.TUPLE else [tested]
        others = [k for k in kinds if k.name not in (*_BUILTIN_TYPES, "Stream", "AsyncStream")]
        return len(others) == len(edits)

    def each_choice(self, choices: Node) -> bool:
        """There is one choice, since `n` is 1."""
        target = choices.parent["target"]
        if target.kind is not Kind.NAME:
            return False
        self.producers(choices, Shape.CHOICES)
        self.draft.edits.append(replace(choices, "[", Span(choices.start, choices.end), "]"))
        for read in variable(target).reads_of(target):
            self.follow(read, Shape.CHOICE)
        return True
