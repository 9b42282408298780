"""What follows for a direct rewrite from the clients that a call may be made on."""

from __future__ import annotations

from dataclasses import replace

from migrator.api.sdk import MODULE_CLIENT_SDK
from migrator.rules.client.accounts import is_one_account
from migrator.rules.client.azure_deployment import plan_deployment, with_endpoint
from migrator.rules.client.azure_version import plan_versions
from migrator.rules.client.clients import Client, Sdk, possible_clients
from migrator.rules.client.environment import Environment
from migrator.rules.client.hosts import check_hosts
from migrator.rules.client.needs_chat import among_clients, chat_only
from migrator.rules.client.patched import wrappings
from migrator.rules.client.untraced import doubt_about
from migrator.rules.shared.attempt import Draft, Trait
from migrator.rules.shared.refusals import Refusal


def check_client(draft: Draft, environment: Environment) -> None:
    if draft.call.is_legacy:
        return
    clients = possible_clients(draft.analysis, draft.call)
    draft.provenance.client += [client.node for client in clients]
    share = among_clients(draft, lambda client: chat_only(draft, client))
    for reason in (each for each in share.reasons if share.is_all or each.code != "other-vendor"):
        draft.refuse(reason if share.is_all else _only_sometimes(reason))
    if share.is_all:
        return
    clients = [with_endpoint(draft, client) for client in clients]
    for client in clients:
        _check_sdk(draft, client)
        check_hosts(draft, environment, client.address)
        plan_versions(draft, client)
        for wrapping in wrappings(draft, client):
            is_for_some = wrapping.reason.code == "instructor" and len(clients) > 1
            draft.refuse(_only_sometimes(wrapping.reason) if is_for_some else wrapping.reason)
    plan_deployment(draft, clients)
    if draft.tracer.bounded(draft.call, lambda: is_one_account(draft.tracer, clients), None):
        draft.traits.add(Trait.ONE_ACCOUNT)


def _only_sometimes(reason: Refusal) -> Refusal:
    message = f"{reason.message} Other requests of this call may not need Chat."
    return replace(reason, code="sometimes-needs-chat", message=message)


def _check_sdk(draft: Draft, client: Client) -> None:
    node = client.node
    match client.sdk:
        case Sdk.OPENAI if client.is_module:
            draft.floors.add(MODULE_CLIENT_SDK)
        case Sdk.TEST_DOUBLE if not draft.analysis.doubles.rewrites(client.origin):
            message = f"The client may be a hand-written `{node.name}`."
            draft.refuse(Refusal("test-double", node, message, subject="client"))
        case Sdk.PROXY | Sdk.NONE:
            message = f"The client is a `{node.name}`, which is not seen to offer `responses`."
            draft.refuse(Refusal("unknown-sdk", node, message, subject=node.name))
        case Sdk.FOREIGN:
            message = f"This client is made by `{client.package}`, and may have no `responses`."
            draft.refuse(Refusal("unknown-sdk", node, message, subject=client.package))
        case Sdk.UNTRACED:
            draft.refuse(doubt_about(draft, client.origin))
