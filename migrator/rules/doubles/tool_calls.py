"""Fake tool calls, which become the items of `output`.

call.function.name = "look"           ->  call.name = "look"
NS(id="1", function=NS(name="look"))  ->  NS(type="function_call", call_id="1", name="look")
"""

from __future__ import annotations

from migrator.api.results import Shape, renamed
from migrator.rewrite import builders, layout
from migrator.rewrite.edits import Edit, Insert, Remove, Replace, Shift, Span, replace
from migrator.rules.doubles import makers
from migrator.rules.doubles.choices import unfit
from migrator.rules.doubles.heap import Heap
from migrator.rules.doubles.moves import Moves
from migrator.rules.doubles.things import ELEMENT, Store, Thing
from migrator.syntax.kinds import Kind
from migrator.syntax.literals import is_none, keyword
from migrator.syntax.scopes import is_target
from migrator.syntax.tree import Node

_RENAMED = renamed(Shape.TOOL_CALL)
_TYPE = "function_call"


def plan_tool_calls(heap: Heap, moves: Moves, listed: Node) -> None:
    lists = frozenset(t for t in heap.of(listed) if not (t.node and is_none(t.node)))
    if len(lists) < len(heap.of(listed)) or not all(t.is_a(Kind.LIST) for t in lists):
        raise unfit(listed)
    for call in heap.at(lists, ELEMENT):
        made = call.node
        if made is None or made.kind is not Kind.CALL or not heap.is_maker(made):
            raise unfit(made or listed)
        if any(not each.name or each.name in makers.LIMITS for each in made.all("args")):
            raise unfit(made)
        _plan_call(heap, moves, call, made)


def _plan_call(heap: Heap, moves: Moves, call: Thing, made: Node) -> None:
    stores = list(heap.stores.get(call, ()))
    for store in stores:
        with moves.at(store.site) as move:
            move.edits += _stored(heap, store, made)
    with moves.at(made) as move:
        if not any(store.step == "type" for store in stores):
            move.edits.append(Insert(made, (layout.quoted(f'type="{_TYPE}"', made),)))
    for mention in heap.mentions_of([call]):
        with moves.at(mention) as move:
            step = mention.parent
            if step.kind is not Kind.ATTRIBUTE:
                if not heap.is_carried(mention):
                    raise unfit(mention)
            elif step.name == "function" and is_target(step.parent):
                move.edits.append(Replace(step.module, mention.outer_end, step.end, ()))
            elif not is_target(step):
                raise unfit(step)


def _stored(heap: Heap, store: Store, made: Node) -> list[Edit]:
    site, value = store.site, store.value
    if site.kind not in (Kind.ARG, Kind.ATTRIBUTE):
        raise unfit(site)
    if store.step == "type":
        return [builders.respell(value, _TYPE)]
    if new := _RENAMED.get(store.step):
        rename = builders.rename_keyword if site.kind is Kind.ARG else builders.rename_attribute
        return [rename(site, new)]
    if store.step != "function":
        return []
    if value.kind is not Kind.CALL or not heap.is_maker(value):
        raise unfit(value)
    given = value.all("args")
    if not given:
        return [Remove(site if site.kind is Kind.ARG else site.statement)]
    # To a mock, `name=` is its own name and no attribute.
    is_mock = any(makers.is_made_by(each, *makers.MOCKS) for each in (made, value))
    if site.kind is not Kind.ARG or (is_mock and keyword(value, "name")):
        raise unfit(site)
    keywords = Span(given[0].start, given[-1].end)
    return [replace(site, Shift((keywords,), layout.indent_of(given[0]), layout.indent_of(site)))]
