"""Whatever consumes a stream: a loop, a comprehension or Streamlit.

    st.write_stream(stream)  ->  st.write_stream(text_deltas(stream))

Chat raises when a stream fails midway, and Responses yields an event, so each form also raises.
https://platform.openai.com/docs/api-reference/responses-streaming
"""

from functools import partial

from migrator.api.results import ChunkKind, Shape
from migrator.rewrite import builders
from migrator.rewrite.edits import Remove, Replace, wrap
from migrator.rules.result.finish_reason import Finish
from migrator.rules.result.no_ops import EmptyPieces
from migrator.rules.result.producers import placeholders, producers
from migrator.rules.result.stream_loop import Follow, Loop, chunk_kinds, chunk_variable, text_helper
from migrator.rules.result.stream_values import ChunkEvaluator, Const, Value
from migrator.rules.shared.attempt import Draft, Refusal, Trait, excerpt, stream_use
from migrator.rules.shared.request import Request
from migrator.syntax.literals import is_none
from migrator.syntax.scopes import variable
from migrator.syntax.tree import Kind, Node
from migrator.trace.uses import Use, UseKind


def plan_consumer(draft: Draft, use: Use, follow: Follow) -> bool:
    """False if this use of a result is not the reading of a stream."""
    stream = use.node
    callee = draft.library_name(stream.parent.parent) if use.how is UseKind.PASSED else ""
    if stream.field != "iter" and not callee.endswith(".write_stream"):
        return False
    requests = map(draft.analysis.request, producers(draft, stream, Shape.COMPLETION))
    streaming = [each for each in requests if each.may_stream or "stream" in each.keywords]
    if not streaming:
        return False
    draft.traits.add(Trait.STREAMED)
    draft.run(_plan_reading, stream, streaming, follow)
    return True


def _plan_reading(draft: Draft, stream: Node, requests: list[Request], follow: Follow) -> None:
    for other in placeholders(draft, stream):
        if not is_none(other):
            message = f"{excerpt(stream)} may also be {excerpt(other)}."
            raise Refusal("mixed-origins", stream, message)
    if stream.field != "iter":
        _use_helper(draft, stream, "Streamlit shows a failed stream as a short answer.")
    elif stream.parent.kind is Kind.FOR:
        Loop(draft, stream.parent, requests, follow).plan()
    else:
        _plan_comprehension(draft, stream.parent, requests)


def _use_helper(draft: Draft, stream: Node, why: str) -> None:
    draft.edits.append(wrap(stream, text_helper(stream)))
    draft.require_helpers(stream, why)


def _plan_comprehension(draft: Draft, clause: Node, requests: list[Request]) -> None:
    """Only the text may matter, since a comprehension cannot raise on a failure event."""
    whole = clause.parent
    is_plain = whole.kind in (Kind.LIST_COMP, Kind.SET_COMP, Kind.GENERATOR_EXP)
    if not is_plain or clause.get("inner_for_in"):
        raise stream_use(whole, "This comprehension over a stream cannot be rewritten.")
    target, name = chunk_variable(clause, whole), builders.fresh_name(whole, "text", "piece")
    finish, element = Finish.of(requests), whole["elt"]
    evaluator = partial(ChunkEvaluator, whole, event="", calls="", finish=finish, text=name)
    kinds, chunk = chunk_kinds(requests), variable(target)
    evaluators = {kind: evaluator(kind, known={chunk: Shape.CHUNK}) for kind in kinds}
    for_text = evaluators.pop(ChunkKind.TEXT)
    text = _element(for_text, clause)
    others = {_element(evaluator, clause) for evaluator in evaluators.values()} - {None}
    if text is None or others - {Const("")}:
        raise stream_use(element, "The comprehension keeps more than the text.", "textless")
    if others and EmptyPieces(draft).show_in(whole):
        message = "The comprehension keeps an empty piece for each chunk without text."
        raise stream_use(element, message, "textless")
    tests = {each: for_text.value(each["test"]) for each in clause.all("ifs")}
    kept = {each: value for each, value in tests.items() if for_text.truth_of(value) is None}
    iterable = clause["iter"]
    if whole.kind is Kind.GENERATOR_EXP and text == for_text.text_value and not kept:
        draft.edits.append(Replace(whole, iterable))
    else:
        draft.edits += [*for_text.edits(element, text), Replace(target, name)]
        for each, value in tests.items():
            draft.edits += for_text.edits(each["test"], value) if each in kept else [Remove(each)]
    _use_helper(draft, iterable, "A comprehension cannot raise when the stream fails.")


def _element(evaluator: ChunkEvaluator, clause: Node) -> Value | None:
    """What the comprehension makes of this kind of chunk. None if it leaves the chunk out."""
    for condition in clause.all("ifs"):
        if evaluator.truth_of(evaluator.value(condition["test"])) is False:
            return None
    return evaluator.value(clause.parent["elt"])
