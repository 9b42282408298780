"""Whether the bridge could send any request of a call to Responses, by its client.

The bridge decides at run time, so doubt holds nothing here. Its own routing is in `runtime/hosts`.
"""

from __future__ import annotations

from dataclasses import replace

from migrator.rules.client.azure import raise_version
from migrator.rules.client.clients import Client
from migrator.rules.client.environment import Environment
from migrator.rules.client.hosts import not_vouched_for, under_a_deployment
from migrator.rules.client.needs_chat import Share, among, among_clients, chat_only
from migrator.rules.shared.attempt import Draft


def check_client_for_bridge(draft: Draft, environment: Environment) -> None:
    """Refuses, beyond what --accept lifts, where every request would go to Chat."""
    share = among_clients(draft, lambda client: _sent_to_chat(draft, client))
    for reason in share.reasons:
        if share.is_all:
            draft.refuse(replace(reason, is_final=True))
        elif reason.code == "azure-api-version" and draft.options.upgrade:
            draft.note("azure-version-left", reason.at, reason.message, reason.subject)


def _sent_to_chat(draft: Draft, client: Client) -> Share:
    address = client.address
    share = chat_only(draft, client)
    if not share.is_all:
        share |= among(
            address.urls, lambda url: under_a_deployment(url) or not_vouched_for(draft, url)
        )
    if not share.is_all:
        share |= among(address.versions, lambda version: raise_version(draft, version))
    return share
