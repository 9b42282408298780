"""Tests of a result and its parts: for truth, a field, a type, or the reason it finished.

choice.finish_reason == "stop"  ->  response.status == "completed"
"""

from migrator.api.results import RESULT_TYPES, ROWS, Change, Row, Shape
from migrator.rewrite.edits import Replace, called, code, helper, set_string
from migrator.rules.result.finish_reason import Finish, compared_with
from migrator.rules.result.guards import count_test
from migrator.rules.result.producers import check_chain, placeholders, producers
from migrator.rules.result.reading import Reading, change
from migrator.rules.shared import retyping
from migrator.rules.shared.attempt import Draft, Refusal
from migrator.syntax.literals import argument_at, comparison, is_pure
from migrator.syntax.scopes import variable
from migrator.syntax.tree import Kind, Node, Op
from migrator.trace.shared.access import Access
from migrator.trace.uses import Use, UseKind

_VANISHING = (Shape.CHOICES, Shape.CHOICE, Shape.MESSAGE, Shape.FUNCTION)
# A Response is no more one of these than a completion was.
_OTHER_TYPES = {"str", "dict", "list", "tuple", "bytes", "int", "Exception", "BaseException"}
_OTHER_TYPES |= {"Stream", "AsyncStream"}


def plan_guard(draft: Draft, reading: Reading, use: Use, shape: Shape) -> bool:
    """False if the test cannot be rewritten."""
    node = use.node
    if use.how is UseKind.COUNTED:
        return shape is Shape.CHOICES and _plan_count(draft, reading, node)
    if shape not in _VANISHING:
        return True
    test, outcome = node, True
    if use.how is UseKind.NONE_TESTED:
        test, outcome = node.parent, node.parent.operator in (Op.IS_NOT, Op.NOT_EQUAL)
    elif node.operator is Op.AND:
        test = node = node["right"]
    if reading.aliases.is_direct(node):
        producers(draft, node, shape)
        reading.guards.add(test, outcome, node)
    return True


def _plan_count(draft: Draft, reading: Reading, choices: Node) -> bool:
    test = count_test(choices.parent.parent)
    if test is None or placeholders(draft, choices):
        return False
    producers(draft, choices, Shape.CHOICES)
    reading.guards.add(*test, choices)
    return True


def plan_hasattr(draft: Draft, reading: Reading, access: Access, shape: Shape, row: Row) -> None:
    if reading.aliases.is_direct(access.owner):
        producers(draft, access.owner, shape)
        reading.guards.add(access.node, True, access.owner)
    elif row.change is not Change.SAME:
        producers(draft, access.owner, shape)
        sure_field = "call_id" if shape is Shape.TOOL_CALL else "output"
        witness = row.text if row.change is Change.RENAME else sure_field
        draft.edits.append(set_string(access.literal or access.node, witness))


def plan_type_test(draft: Draft, node: Node, shape: Shape) -> bool:
    tested = argument_at(node.parent.parent, 1)
    if tested is None or shape is Shape.CHOICES:
        return False
    edits = retyping.retype(draft.analysis, tested, RESULT_TYPES)
    if edits:
        producers(draft, node, shape)
        draft.edits += edits
    kinds = tested.kids if tested.kind is Kind.TUPLE else [tested]
    return sum(kind.name not in _OTHER_TYPES for kind in kinds) == len(edits)


def plan_finish_reason(
    draft: Draft, reading: Reading, node: Node, receiver: Node, finish: Finish
) -> None:
    """Comparisons are restated. For anything else the value itself is needed."""
    aliases = reading.aliases
    aliases.vanished[node] = receiver
    alias = node.parent.kids[0]
    reads = variable(alias).reads_of(alias) if aliases.stands_for(node) else [node]
    del aliases.vanished[node]
    tests = [(read, found) for read in reads if (found := compared_with(read))]
    is_restated = len(tests) == len(reads) and is_pure(node)
    if finish.may_be_forced and not (finish.is_forced and is_restated):
        message = 'After a forced tool Chat says "stop", which the Response does not show.'
        draft.hold(Refusal("unsupported-read", node, message, is_final=True))
    if is_restated:
        change(draft, reading, node, receiver, ROWS[Shape.CHOICE, "finish_reason"])
        if reads != [node] and node not in reading.dumped:
            check_chain(draft, receiver)
        for read, (values, negated) in tests:
            test = finish.test(values, negated)
            draft.edits.append(Replace(read.parent, code(str(test), response=read)))
        return
    draft.edits.append(Replace(node, called(helper("finish_reason_of"), receiver)))
    is_compared = comparison(node) is not None
    why = "is read straight from a call" if is_compared else "is used as a value, not only compared"
    draft.require_helpers(node, f"`finish_reason` {why}.")
