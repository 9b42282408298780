"""Where a call's requests go as the project ships, and which setting decides that."""

from collections.abc import Iterator, Sequence
from itertools import chain

from migrator.api.hosts import Serves, host_at, is_too_old, name_at
from migrator.api.keywords import DROPPABLE, KEYWORDS
from migrator.model import ClientSite, Reaches
from migrator.rules.client.clients import Sdk, real_clients
from migrator.rules.client.hosts import host_of
from migrator.rules.client.needs_chat import by_model, is_a_default
from migrator.rules.client.patched import wrappings
from migrator.rules.shared.attempt import Draft
from migrator.rules.shared.choices import Basis, Choice, usual
from migrator.syntax.literals import dotted_name
from migrator.syntax.tree import Node


def client_sites(draft: Draft) -> tuple[ClientSite, ...]:
    found = []
    for client in real_clients(draft):
        urls = client.address.urls
        shipped = [url for url in usual(urls) if url.is_shipped or is_a_default(url)]
        served = [url for url in usual(urls) if host_at(url.text).serves is Serves.FULLY]
        names = [name_at(url.text) for url in served + shipped]
        default = next(filter(None, names), "Azure" * client.address.is_azure_client)
        found.append(ClientSite(client.node.place, _setting(urls), client.package or default))
    return tuple(dict.fromkeys(found))


def reach_of(draft: Draft) -> tuple[Reaches, str]:
    """For a call that chooses its endpoint at run time, and may choose Responses."""
    if doubt := next(_doubts(draft), ""):
        return Reaches.DEPENDS, doubt
    settings = (_setting(client.address.urls) for client in real_clients(draft))
    return Reaches.RESPONSES, next(filter(None, settings), "")


def _doubts(draft: Draft) -> Iterator[str]:
    raised = {note.subject for note in draft.notes if note.code == "azure-version-raised"}
    for client in real_clients(draft):
        address = client.address
        urls = [url for url in usual(address.urls) if url.text or address.is_azure_client]
        unvouched = (url for url in urls if name_at(url.text) not in draft.options.hosts)
        versions = {version.text for version in usual(address.versions) if version.text}
        if client.sdk is not Sdk.OPENAI or wrappings(draft, client):
            yield "the client"
        if not urls or any(host_of(url, address).serves is not Serves.FULLY for url in unvouched):
            yield _setting(address.urls) or "base_url"
        if address.versions and (not versions or any(map(is_too_old, versions - raised))):
            yield _setting(address.versions) or "api_version"
        if by_model(draft, client).reasons:
            yield "model"
    keywords = draft.keywords
    for key in sorted(keywords.entries.keys() & DROPPABLE - draft.options.drop):
        if draft.request.is_set(key, idle=KEYWORDS[key].idle):
            yield key
    if keywords.hidden:
        yield "its keywords"


def _setting(found: Sequence[Choice]) -> str:
    computed = (each.at for each in found if each.basis is Basis.RUN_TIME)
    spelled = (dotted_name(at) for at in computed if isinstance(at, Node))
    return next(filter(None, chain((each.key for each in found), spelled)), "")
