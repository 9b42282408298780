"""Mocks of the project's own functions, whose arguments or results change with a call."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from migrator.api.results import Shape
from migrator.rules.doubles.arguments import changes_to
from migrator.rules.doubles.assertions import Assertions
from migrator.rules.doubles.callers import callers_of, suite_of
from migrator.rules.doubles.clusters import CHAT_WORDS, cluster_of, heap_of
from migrator.rules.doubles.heap import Heap
from migrator.rules.doubles.moves import Move, Moves, Obstacle
from migrator.rules.doubles.replies import Replies
from migrator.rules.doubles.targets import real_values
from migrator.rules.doubles.things import ELEMENT, Thing, Things, step_for
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import Attempt, Draft, Part
from migrator.rules.shared.finder import ChatCall
from migrator.rules.shared.provenance import reply_part
from migrator.rules.shared.refusals import excerpt
from migrator.trace import calls, values
from migrator.trace.containers import Entry
from migrator.trace.kinds import FUNCTIONS, Kind
from migrator.trace.syntax import Node
from migrator.trace.values import OriginKind, Origins, Use

_MOCKED = r"""[."']WORD["']|\.WORD\.(return_value|side_effect|assert_|call_|await_)|\bWORD *=[^=]"""
_UNCHANGED = (None, Shape.CONTENT, Shape.FINISH, Shape.TOOL_TYPE)


@dataclass(frozen=True)
class Result:
    """A function gives a part of a call's reply, as it is or at `steps` in a container."""

    call: ChatCall
    shape: Shape
    steps: tuple[str, ...] = ()


@dataclass
class Wrapper:
    """The mocks of one function in one cluster of files."""

    function: Node
    heap: Heap
    methods: Things
    is_shown: bool  # else only its name matches
    moves: list[Move]


def mocked_wrappers(draft: Draft, rewrite: Attempt) -> Iterator[Wrapper]:
    analysis, home = draft.analysis, draft.call.node.module.path
    suite = analysis.once(suite_of)
    for function in analysis.once(callers_of, draft.call).functions if suite.files else ():
        if not function.name or suite.has(function.module.path):
            continue
        names = _names_of(analysis, function)
        tests = {p for name in names for p in analysis.index.mentioning(name, suite.files, _MOCKED)}
        tests = {path for path in tests if home in suite.scope_of(path)}
        if not tests:
            continue
        results = [each for each in results_of(analysis, function) if each.call is draft.call]
        if Part.REPLY in rewrite.converted:
            results = [each for each in results if each.shape in (Shape.COMPLETION, Shape.USAGE)]
        changes = changes_to(draft.tracer, function, rewrite.edits)
        if not results and changes is None:
            continue
        clusters = {analysis.once(cluster_of, path, (*names, *CHAT_WORDS)) for path in tests}
        for cluster in sorted(clusters, key=sorted):
            heap = analysis.once(heap_of, cluster)
            for is_shown, methods in _mocks_of(analysis, heap, function, names).items():
                moves = Moves()
                if changes:
                    heap.record_arguments(methods)
                    Assertions(heap, moves, changes).plan(methods)
                for result in results:
                    _plan_result(heap, moves, methods, result)
                yield Wrapper(function, heap, methods, is_shown, list(moves.by_unit.values()))


def _names_of(analysis: Analysis, function: Node) -> tuple[str, ...]:
    """Its own, and those under which it is imported."""
    callers = calls.callers(analysis.tracer, function)
    spelled = (each.call["func"] for each in callers if not isinstance(each, Use))
    aliases = (node for name in spelled for node in name.module.named(name.name))
    renamed = (
        n.name for n in aliases if n.kind is Kind.IMPORT_ALIAS and n.imported == function.name
    )
    is_constructor = function.name == "__init__"
    return tuple(sorted({function.parent.name if is_constructor else function.name, *renamed}))


def results_of(analysis: Analysis, function: Node) -> list[Result]:
    """The parts of replies that a function returns, and that change their form."""
    return list(dict.fromkeys(_results(analysis, calls.returned(analysis.tracer, function), ())))


def _results(analysis: Analysis, returned: Origins, steps: tuple[str, ...]) -> Iterator[Result]:
    tracer = analysis.tracer
    for origin in returned:
        call, shape = reply_part(analysis.finder, origin) or (None, None)
        if call and shape and shape not in _UNCHANGED:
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


def _mocks_of(
    analysis: Analysis, heap: Heap, function: Node, names: tuple[str, ...]
) -> dict[bool, Things]:
    """What stands in for a function: for sure, and by its name alone."""
    found: dict[bool, set[Thing]] = {}
    for place, mocks, at in _places(heap, names):
        real = real_values(analysis, heap, place, at)
        is_shown = any(each.node in (function, function.parent) for each in real)
        is_another = bool(real) and all(each.node.kind in FUNCTIONS for each in real)
        if is_shown or not is_another:
            found.setdefault(is_shown, set()).update(mocks)
    sure = found.get(True, set())
    return {shown: frozenset(each if shown else each - sure) for shown, each in found.items()}


def _places(heap: Heap, names: tuple[str, ...]) -> Iterator[tuple[Thing, Things, Node]]:
    for owner, stores in list(heap.stores.items()):
        for store in stores:
            if store.step in names and not owner.is_a(Kind.CLASS_DEF):
                mocks = (t for t in heap.of(store.value) if heap.is_understood(t))
                yield owner.child(store.step), frozenset(mocks), store.site
    for thing, mentions in heap.mentions.items():
        if thing.path and thing.path[-1] in names and heap.is_understood(thing):
            yield thing, frozenset([thing]), mentions[0]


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
        replies.plan_counts(given)
        return
    elif result.shape is Shape.MESSAGE:
        replies.plan_messages(frozenset(filter(replies.is_fake, given)))
        given = frozenset(each for each in given if not replies.is_fake(each))
    for thing in given:
        for store in list(heap.stores.get(thing, ()))[:1]:
            message = f"{excerpt(store.site)} fakes the {result.shape.value}, whose form changes."
            moves.refuse(Obstacle.OUTPUT, store.site, message)
