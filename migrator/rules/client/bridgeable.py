"""Whether the bridge could send any request of a call to Responses, by its client.

The bridge decides at run time, so doubt about a host holds nothing here. Its own routing is in
`runtime/hosts`.
"""

from __future__ import annotations

from dataclasses import replace

from migrator.rules.client.azure_version import raise_in_templates, raise_version
from migrator.rules.client.clients import Client, Sdk, possible_clients
from migrator.rules.client.environment import Environment
from migrator.rules.client.hosts import not_vouched_for, under_a_deployment
from migrator.rules.client.needs_chat import (
    Share,
    among,
    among_clients,
    chat_only,
    chat_only_host,
    whole,
)
from migrator.rules.client.patched import wrappings
from migrator.rules.client.untraced import imitation_in_file
from migrator.rules.shared.attempt import Draft
from migrator.rules.shared.choices import Choice, usual
from migrator.rules.shared.refusals import Refusal


def check_client_for_bridge(draft: Draft, environment: Environment) -> None:
    """Refuses, beyond what --accept lifts, where every request would go to Chat."""
    share = among_clients(draft, lambda client: _sent_to_chat(draft, client))
    for reason in share.reasons:
        if share.is_all:
            draft.refuse(replace(reason, is_final=True))
        elif reason.code == "azure-api-version" and draft.options.upgrade:
            draft.note("azure-version-left", reason.at, reason.message, reason.subject)
    if not share.is_all:
        _check_untraced(draft)


def _check_untraced(draft: Draft) -> None:
    """With no sign of the SDK's client, the bridge would be put around another for nothing."""
    clients = possible_clients(draft.analysis, draft.call)
    if any(client.sdk is Sdk.OPENAI for client in clients):
        return
    doubts = (imitation_in_file(draft, c.origin) for c in clients if c.sdk is Sdk.UNTRACED)
    if doubt := next(filter(None, doubts), None):
        draft.refuse(doubt)


def _sent_to_chat(draft: Draft, client: Client) -> Share:
    urls, versions = client.address.urls, client.address.versions
    certain = (each.reason for each in wrappings(draft, client) if each.is_certain)
    share = (
        chat_only(draft, client)
        | whole(next(certain, None))
        | among(urls, lambda url: _off_route(draft, url))
    )
    if share.is_all:  # so a newer version would move nothing
        return share
    old = among(versions, lambda version: raise_version(draft, client, version))
    raise_in_templates(draft, client)
    # A setting whose every known value is too old leaves no request that would move.
    known = [version for version in usual(versions) if version.text]
    return share | replace(old, is_all=bool(known) and len(old.reasons) >= len(known))


def _off_route(draft: Draft, url: Choice) -> Refusal | None:
    return chat_only_host(url) or under_a_deployment(url) or not_vouched_for(draft, url)
