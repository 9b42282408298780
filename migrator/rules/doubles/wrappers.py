"""Mocks of the project's own functions, whose arguments or results change with a call."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from migrator.api.results import Shape
from migrator.rewrite.edits import Edit, extent
from migrator.rules.doubles.arguments import UNCHANGED, Edited, changes_to
from migrator.rules.doubles.assertions import Assertions
from migrator.rules.doubles.callers import callers_of, suite_of
from migrator.rules.doubles.changes import Changes
from migrator.rules.doubles.clusters import CHAT_WORDS, cluster_of, heap_of
from migrator.rules.doubles.heap import Heap
from migrator.rules.doubles.moves import Move, Moves, Obstacle
from migrator.rules.doubles.replies import Replies
from migrator.rules.doubles.stand_ins import mocks_of, names_of
from migrator.rules.doubles.things import ELEMENT, Thing, Things, step_for
from migrator.rules.doubles.usage import plan_usage
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import Attempt, Draft, Part
from migrator.rules.shared.finder import ChatCall
from migrator.rules.shared.provenance import reply_part
from migrator.rules.shared.refusals import excerpt
from migrator.syntax.kinds import FUNCTIONS, Kind
from migrator.syntax.scopes import frame_of
from migrator.syntax.tree import Node
from migrator.trace import values
from migrator.trace.backward.containers import Entry
from migrator.trace.shared import calls
from migrator.trace.values import OriginKind, Origins

_MOCKED = r"""[."']WORD["']|\.WORD\.(return_value|side_effect|assert_|call_|await_)|\bWORD *=[^=]"""


@dataclass(frozen=True)
class Result:
    """A function gives a part of a call's reply, as it is or at `steps` in a container."""

    call: ChatCall
    shape: Shape
    steps: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Effects:
    """What a rewrite does to a function, or to a constant, as its mocks see it."""

    changes: Changes | None = None
    results: tuple[Result, ...] = ()
    gives_input: bool = False  # part of a request, in another form


@dataclass
class Wrapper:
    """The mocks of one function in one cluster of files."""

    function: Node
    heap: Heap
    methods: Things
    is_shown: bool  # else only its name matches
    moves: list[Move]


def mocked_wrappers(draft: Draft, analysis: Analysis, rewrite: Attempt) -> Iterator[Wrapper]:
    suite = analysis.once(suite_of)
    if not suite.files:
        return
    # What is written inside the call is seen by no other function.
    outside = [edit for edit in rewrite.edits if not _is_within(draft.call.node, edit)]
    edited, frame = Edited(draft.finder, outside), frame_of(draft.call.node)
    own = [frame] if frame.kind in FUNCTIONS else []
    definitions = [*own, *edited.definitions()]
    if edited.has_input or any(analysis.once(results_of, function) for function in own):
        definitions += analysis.once(callers_of, draft.call).functions
    for definition in dict.fromkeys(definitions):
        home = definition.module.path
        if not definition.name or suite.has(home):
            continue
        names = names_of(analysis, definition)
        tests = {p for name in names for p in analysis.index.mentioning(name, suite.files, _MOCKED)}
        tests = {path for path in tests if home in suite.scope_of(path)}
        effects = _effects_on(draft, rewrite, edited, definition) if tests else _Effects()
        if effects == _Effects():
            continue
        clusters = {analysis.once(cluster_of, path, (*names, *CHAT_WORDS)) for path in tests}
        for cluster in sorted(clusters, key=sorted):
            heap = analysis.once(heap_of, cluster)
            for is_shown, mocks in mocks_of(analysis, heap, definition, names).items():
                yield Wrapper(definition, heap, mocks, is_shown, _moves(heap, mocks, effects))


def _is_within(call: Node, edit: Edit) -> bool:
    start, end = extent(edit)
    return edit.module is call.module and call.start <= start and end <= call.end


def _effects_on(draft: Draft, rewrite: Attempt, edited: Edited, definition: Node) -> _Effects:
    tracer = draft.tracer
    if definition.kind is not Kind.FUNCTION_DEF:
        return _Effects(gives_input=edited.within(tracer.origins(definition.statement["value"])))
    given = draft.analysis.once(results_of, definition)
    results = [each for each in given if each.call is draft.call]
    if Part.REPLY in rewrite.converted:
        results = [each for each in results if each.shape in (Shape.COMPLETION, Shape.USAGE)]
    gives_input = edited.within(calls.returned(tracer, definition))
    return _Effects(changes_to(edited, definition, draft.call), tuple(results), gives_input)


def _moves(heap: Heap, mocks: Things, effects: _Effects) -> list[Move]:
    moves = Moves()
    if effects.changes:
        heap.record_arguments(mocks)
        Assertions(heap, moves, effects.changes).plan(mocks)
    for result in effects.results:
        _plan_result(heap, moves, mocks, result)
    for thing in mocks | heap.answers(mocks) if effects.gives_input else ():
        if thing.node and any(node.kind is Kind.DICT_ELEMENT for node in _data_in(heap, thing)):
            message = f"{excerpt(thing.node)} stands in for input whose form changes."
            moves.refuse(Obstacle.INPUT, thing.node, message)
    return list(moves.by_unit.values())


def _data_in(heap: Heap, thing: Thing) -> list[Node]:
    """Where a dict, or the dicts in a list, get their entries."""
    alone = frozenset([thing])
    dicts = heap.at(alone, ELEMENT) if thing.is_a(Kind.LIST, Kind.TUPLE) else alone
    return [store.site for each in dicts for store in heap.stores.get(each, ())]


def results_of(analysis: Analysis, function: Node) -> list[Result]:
    """The parts of replies that a function returns, and that change their form."""
    return list(dict.fromkeys(_results(analysis, calls.returned(analysis.tracer, function), ())))


def _results(analysis: Analysis, returned: Origins, steps: tuple[str, ...]) -> Iterator[Result]:
    tracer = analysis.tracer
    for origin in returned:
        call, shape = reply_part(analysis.finder, origin) or (None, None)
        if call and shape and shape not in UNCHANGED:
            yield Result(call, shape, steps)
        if origin.kind is not OriginKind.BUILT or len(steps) > 1:
            continue
        if origin.node.kind is Kind.TUPLE:
            for position, element in enumerate(origin.node.kids):
                yield from _results(analysis, tracer.origins(element), (*steps, step_for(position)))
        elif origin.node.kind is Kind.DICT:
            for entry in (each for each in tracer.entries(origin) if isinstance(each, Entry)):
                inner = tracer.origins(entry.value)
                yield from _results(analysis, inner, (*steps, step_for(entry.key)))
        elif origin.node.kind in (Kind.LIST, Kind.LIST_COMP, Kind.FUNCTION_DEF):
            inner = tracer.select((origin,), values.ELEMENT)
            yield from _results(analysis, inner, (*steps, ELEMENT))


def _plan_result(heap: Heap, moves: Moves, methods: Things, result: Result) -> None:
    replies = Replies(heap, moves)
    if result.shape is Shape.COMPLETION and not result.steps:
        replies.plan_answers(methods)
        return
    given = heap.at(heap.answers(methods), *result.steps)
    if result.shape is Shape.COMPLETION:
        replies.plan(frozenset(filter(replies.is_fake, given)))
        given = frozenset(each for each in given if not replies.is_fake(each))
    elif result.shape is Shape.USAGE:
        plan_usage(heap, moves, given)
        return
    elif result.shape is Shape.MESSAGE:
        replies.plan_messages(frozenset(filter(replies.is_fake, given)))
        given = frozenset(each for each in given if not replies.is_fake(each))
    for thing in given:
        for store in list(heap.stores.get(thing, ()))[:1]:
            message = f"{excerpt(store.site)} fakes the {result.shape.value}, whose form changes."
            moves.refuse(Obstacle.OUTPUT, store.site, message)
