"""Clients that a test puts together by hand.

NS(chat=NS(completions=NS(create=create)))  ->  NS(responses=NS(create=create))
"""

from __future__ import annotations

from migrator.api.packages import SDK_CLASS
from migrator.rewrite import builders
from migrator.rewrite.edits import Edit, Remove, replace
from migrator.rules.doubles import makers
from migrator.rules.doubles.heap import Heap
from migrator.rules.doubles.moves import Move, Moves, Obstacle
from migrator.rules.doubles.things import Store, Thing, Things
from migrator.rules.shared.refusals import Refusal, excerpt
from migrator.syntax.kinds import Kind
from migrator.syntax.scopes import frame_of, is_target, sole_binding, variable
from migrator.syntax.tree import Node


def plan_chat(heap: Heap, moves: Moves, client: Thing, store: Store) -> Things:
    """`chat` is given to a client, as a keyword or by an assignment. Gives its `completions`."""
    stores = (s for chat in heap.of(store.value) for s in heap.stores.get(chat, ()))
    inner = [each for each in stores if each.step == "completions"]
    is_spelled = any(
        heap.of(node["value"]) & heap.of(store.value)
        for node in store.site.module.dotted("completions")
    )
    if not (inner or is_spelled) or store.site.kind is Kind.CALL:
        return frozenset()
    with moves.at(store.site) as move:
        move.anchors.append(store.site)
        move.clients += filter(None, [client.node])
        require_room(heap, frozenset([client]), store.site)
        if client.path[-1:] == ("beta",) or any(
            held.step == "beta" for _, held in heap.holders(frozenset([client]))
        ):
            raise unfit_client(store.site)
        _replace_chat(heap, moves, store, inner, move)
    return heap.at(heap.of(store.value), "completions")


def _replace_chat(heap: Heap, moves: Moves, store: Store, inner: list[Store], move: Move) -> None:
    site, made = store.site, store.value
    if made.kind is Kind.NAME:
        made = _only_value(made)
        move.edits.append(Remove(made.parent))
    keywords = made.all("args")
    if not heap.is_maker(made) or any(k.name != "completions" for k in keywords):
        raise unfit_client(site)
    for each in inner:
        is_spelled_out = each.site.kind is Kind.ATTRIBUTE and each.site["value"].name == "chat"
        if each.site not in keywords and not is_spelled_out:
            raise unfit_client(each.site)
    if keywords:
        value = keywords[0]["value"]
        resource = builders.moved(value, site) if made is store.value else moves.copy_of(value)
        move.edits += [_renamed(site), replace(store.value, resource)]
    elif len(site.statement.kids) == 2 and site.kind is Kind.ATTRIBUTE and inner:
        move.edits.append(Remove(site.statement))
    else:
        move.edits.append(_renamed(site))


def require_room(heap: Heap, clients: Things, at: Node) -> None:
    """A client must be able to take `responses`."""
    for client in clients:
        for store in heap.stores.get(client, ()):
            if store.step == "responses":
                raise Obstacle.CLIENT.at(at, "This fake client has `responses` already.")
            if store.step in makers.LIMITS and not SDK_CLASS.fullmatch(
                f"openai.{store.value.name}"
            ):
                raise Obstacle.CLIENT.at(store.site, "This mock is limited to what Chat needs.")


def _only_value(read: Node) -> Node:
    """The value of a variable that is set once, nearby, and only read here."""
    binding = sole_binding(read)
    is_plain = binding and binding.is_in(Kind.ASSIGN, "targets") and len(binding.parent.kids) == 2
    if not binding or not is_plain or frame_of(binding) is not frame_of(read):
        raise unfit_client(read)
    if variable(binding).reads != [read]:
        raise unfit_client(read)
    return binding.parent["value"]


def _renamed(site: Node) -> Edit:
    if site.kind is Kind.ARG:
        return builders.rename_keyword(site, "responses")
    if not is_target(site):
        raise unfit_client(site)
    return builders.rename_attribute(site, "responses")


def unfit_client(node: Node) -> Refusal:
    return Obstacle.CLIENT.at(node, f"The fake client's {excerpt(node)} cannot be rewritten.")
