"""Fake replies that get to the program's reads by another way than a mock of the call."""

from __future__ import annotations

from collections.abc import Iterator

from migrator.api.packages import KNOWN_PACKAGES
from migrator.api.results import ROWS
from migrator.rules.doubles.callers import callers_of, suite_of
from migrator.rules.doubles.clusters import CHAT_WORDS, cluster_of, heap_of
from migrator.rules.doubles.heap import Heap
from migrator.rules.doubles.things import EFFECT, ELEMENT, RETURN, Thing, Things
from migrator.rules.doubles.units import unit_of
from migrator.rules.doubles.values import union
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.finder import ChatCall
from migrator.syntax.kinds import Kind
from migrator.syntax.literals import string
from migrator.syntax.scopes import frame_of, is_target
from migrator.syntax.tree import Node
from migrator.trace.values import UseKind

_PARTS = {ELEMENT, *(name for _, name in ROWS)}
_OTHER_PACKAGES = KNOWN_PACKAGES - {"openai", "langfuse"}


def heap_around(analysis: Analysis, node: Node) -> Heap | None:
    path = node.module.path
    if not analysis.once(suite_of).has(path):
        return None
    return analysis.once(heap_of, analysis.once(cluster_of, path, CHAT_WORDS))


def reads_of(analysis: Analysis, call: ChatCall) -> set[Node]:
    """The expressions from which a field of the call's reply is read."""
    uses = analysis.tracer.within_budget(lambda: analysis.tracer.uses(call.node), ())
    return {use.node for use in uses if use.how is UseKind.ATTRIBUTE and not use.path}


def names_on_the_way(analysis: Analysis, call: ChatCall) -> set[str]:
    """What is named by the code that leads to a call, or that reads its reply."""
    readers = map(frame_of, (call.node, *analysis.once(reads_of, call)))
    frames = {*analysis.once(callers_of, call).functions, *readers}
    return {node.name for frame in frames for node in frame.walk()}


def arriving(analysis: Analysis, call: ChatCall) -> dict[Heap, Things]:
    """The fakes that the tracer finds at those reads."""
    found: dict[Heap, Things] = {}
    reads = analysis.once(reads_of, call) if analysis.once(suite_of).files else set()
    for read in sorted(reads, key=lambda node: node.order):
        for origin in analysis.tracer.origins(read):
            is_made = origin.node.kind is Kind.CALL and not origin.path
            heap = heap_around(analysis, origin.node) if is_made else None
            if heap and heap.is_maker(origin.node):
                found[heap] = found.get(heap, frozenset()) | {Thing(origin.node)}
    return found


def is_only_a_part(heap: Heap, thing: Thing) -> bool:
    """Whether the program can get this only by way of the fake that holds it."""
    held = list(heap.holders(frozenset([thing])))
    is_inside = all(store.step in _PARTS for _, store in held)
    return bool(held) and is_inside and all(map(heap.is_carried, heap.mentions_of([thing])))


def mocks_answering(heap: Heap, replies: Things) -> Iterator[tuple[Thing, Node]]:
    """Each mock or patched-in function that gives one of these replies, and where it is set up."""
    for owner, stores in list(heap.stores.items()):
        for store in stores:
            given = heap.of(store.value)
            if store.step in (RETURN, EFFECT):
                outcomes = union(map(heap.outcomes, given)) if store.step == EFFECT else given
                if outcomes & replies:
                    yield owner, store.site
            elif store.site.kind is Kind.CALL:
                functions = (each for each in given if each.is_a(Kind.FUNCTION_DEF, Kind.LAMBDA))
                yield from ((f, store.site) for f in functions if heap.outcomes(f) & replies)


def places_of(heap: Heap, mock: Thing) -> list[Thing]:
    """Where a mock is put, or else the mock itself."""
    held = heap.holders(frozenset([mock]))
    return [owner.child(store.step) for owner, store in held] or [mock]


def is_another_packages(place: Thing) -> bool:
    root = place.root
    first = root.get("args") if isinstance(root, Node) else None
    spelled = root if isinstance(root, str) else string(first and first["value"]) or ""
    return bool(_OTHER_PACKAGES.intersection([*spelled.split("."), *place.path]))


def unclaimed_candidates(analysis: Analysis, call: ChatCall) -> Iterator[tuple[Heap, Thing]]:
    """What looks like a Chat reply, in the files of the tests that lead to a call."""
    suite, callers = analysis.once(suite_of), analysis.once(callers_of, call)
    for path in sorted(callers.files.intersection(analysis.containing(b"choices"))):
        module = analysis.index.module(path) if suite.has(path) else None
        heap = heap_around(analysis, module.root) if module else None
        if heap is None or module is None:
            continue
        made = (n for n in module.root.walk() if n.kind is Kind.ARG and n.name == "choices")
        things = {Thing(node.parent) for node in made if heap.is_maker(node.parent)}
        for node in module.dotted("choices"):
            if any(map(is_target, (node, *node.ancestors()))):
                things |= heap.of(node["value"])
        for thing in things:
            if any(unit_of(each) in callers.units for each in heap.mentions_of([thing])):
                yield heap, thing
