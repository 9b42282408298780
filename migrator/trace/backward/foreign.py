"""What the project keeps on an object of another package, such as `app.state.client`."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

from migrator.syntax.literals import is_none
from migrator.syntax.scopes import frame_of
from migrator.syntax.tree import Kind, Node
from migrator.trace.memo import query
from migrator.trace.origins import Origin, Origins, union
from migrator.trace.shared import attributes, holders, reflection
from migrator.trace.steps import Step, StepKind, entry
from migrator.trace.uses import Site

if TYPE_CHECKING:
    from migrator.trace.tracer import Tracer

# These start with no attribute that holds a client.
_EMPTY = ("streamlit.session_state", "flask.g", "quart.g", "threading.local")


def is_holder(tracer: Tracer, origin: Origin) -> bool:
    if origin.name in _EMPTY:
        return not origin.path
    if not holders.is_constructed(origin) or not tracer.hints.holds_attributes(origin):
        return False
    if origin.name.partition(".")[0] in sys.stdlib_module_names:
        return origin.name == holders.NAMESPACE and not origin.path
    return origin.path in ((), (Step(StepKind.ATTRIBUTE, "state"),))


@query()
def attribute(tracer: Tracer, holder: Origin, name: str) -> Origins:
    """What the project stores there. The object's own value stays possible unless ruled out."""
    sites = list(holders.writes(tracer, holder, name))
    found = [attributes.written_at(tracer, site) for site in sites]
    if holder.name == holders.NAMESPACE:
        found.append(_given(tracer, holder.node, name))
    own = tracer.select((holder,), Step(StepKind.ATTRIBUTE, name))
    if not any(found):
        return own
    stored = union([*found, reflection.written(tracer, holder, name)])
    if holder.name == holders.NAMESPACE:
        return stored
    is_replaced = holder.name in _EMPTY or any(
        isinstance(site, Site) and _always_runs(site.node) for site in sites
    )
    values = [origin for origin in stored if not is_none(origin.node)]
    is_client = bool(values) and all(map(tracer.hints.is_client, values))
    return stored if is_client and is_replaced else union([stored, own])


def _given(tracer: Tracer, call: Node, name: str) -> Origins:
    found: list[Origins] = []
    for argument in call.all("args"):
        if argument.name == name:
            found.append(tracer.origins(argument["value"]))
        elif not argument.name:
            found.append(tracer.select(tracer.origins(argument["value"]), entry(name)))
    return union(found)


def _always_runs(target: Node) -> bool:
    frame = frame_of(target)
    around = (node for node in target.statement.ancestors() if node is not frame)
    return all(node.kind is Kind.WITH for node in around if frame.contains(node))
