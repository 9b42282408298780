"""The bridge strategy. It edits one expression, so it asks only whether that would move anything.

client.chat.completions.create(...)  ->  via_responses(client).create(...)
"""

from __future__ import annotations

from functools import partial

from migrator.api.sdk import BRIDGE_SDK
from migrator.rewrite.bridge_module import bridge_file
from migrator.rewrite.copies import BRIDGE
from migrator.rewrite.edits import Edit, Replace, Symbol, called
from migrator.rules import gates
from migrator.rules.client.bridgeable import check_client_for_bridge
from migrator.rules.client.environment import Environment
from migrator.rules.doubles.reach import Doubles
from migrator.rules.doubles.recordings import check_doubles_for_bridge
from migrator.rules.edit_checks import check_edits, home_of
from migrator.rules.request.routing import check_request_for_bridge
from migrator.rules.result.unfilled import check_result_for_bridge
from migrator.rules.shared.attempt import Draft
from migrator.rules.shared.bridge_calls import ENTRY_POINT
from migrator.rules.shared.refusals import Refusal


def rewrite_through_bridge(draft: Draft, environment: Environment, doubles: Doubles) -> None:
    if draft.run(gates.check_form_for_bridge).refusals:
        return
    wrapping = draft.run(_wrap_client)
    draft.run(_check_storage, wrapping.edits)
    draft.run(check_doubles_for_bridge, doubles)
    client = partial(check_client_for_bridge, environment=environment)
    for check in (client, check_request_for_bridge, check_result_for_bridge):
        # These look for what the source shows, so a spent budget has found nothing.
        found = draft.attempt(check)
        found.refusals = [each for each in found.refusals if each.code != "trace-budget"]
        draft.adopt(found)
    draft.run(gates.check_fallback)
    draft.run(gates.check_stored)
    draft.run(check_edits, wrapping.edits)


def _wrap_client(draft: Draft) -> None:
    draft.floors.add(BRIDGE_SDK)
    for endpoint in draft.call.endpoints:
        if endpoint.owner and not endpoint.is_bridged:
            bridged = called(Symbol(BRIDGE, ENTRY_POINT), endpoint.owner)
            draft.edits.append(Replace(endpoint.resource, bridged))


def _check_storage(draft: Draft, edits: list[Edit]) -> None:
    """One copy serves many calls, and all of them store if it does."""
    index = draft.analysis.index
    for module in dict.fromkeys(edit.module for edit in edits):
        home = draft.analysis.once(home_of, module, BRIDGE)
        for path in home.paths if home and not draft.options.store else ():
            if (index.project.root / path).exists() and bridge_file(index, path).store:
                message = f"{path} has `STORE = True`, so this call would be stored too."
                draft.refuse(Refusal("bridge-stores", draft.call.node, message, subject=path))
