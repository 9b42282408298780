"""Whether one account makes every request. A reply's id or reasoning means nothing to another."""

from __future__ import annotations

from migrator.api.hosts import Serves
from migrator.rules.client.addresses import SetUp
from migrator.rules.client.clients import Client, Sdk
from migrator.rules.client.hosts import host_of
from migrator.rules.shared.choices import usual
from migrator.rules.shared.literal_values import is_fixed
from migrator.rules.shared.request import keywords_of
from migrator.syntax.scopes import is_target
from migrator.syntax.tree import Kind, Node
from migrator.trace.shared.names import assigned
from migrator.trace.tracer import Tracer

_ACCOUNT = ("api_key", "organization", "project", "base_url", "azure_endpoint")
_RUN_ONCE = (Kind.MODULE, Kind.IF, Kind.TRY, Kind.WITH)


def is_one_account(tracer: Tracer, clients: list[Client]) -> bool:
    real = [client for client in clients if client.sdk is not Sdk.TEST_DOUBLE]
    if len(real) != 1 or real[0].sdk is not Sdk.OPENAI:
        return False
    client, address = real[0], real[0].address
    if any(host_of(url, address).serves is not Serves.FULLY for url in address.urls):
        return False
    if len({url.text for url in usual(address.urls) if url.text}) > 1:
        return False
    if any(_is_set_again(tracer, client.node, key) for key in _ACCOUNT):
        return False
    return all(_runs_once(each.call) or _names_one_account(tracer, each) for each in client.set_ups)


def _is_set_again(tracer: Tracer, client: Node, key: str) -> bool:
    """As in `client.api_key = next(keys)`, in the file that makes the client."""
    edges = (assigned(site) for site in client.module.dotted(key) if _is_on(tracer, site, client))
    values = [edge.source for edge in edges if edge]
    return len(values) > 1 or not all(_runs_once(v) or is_fixed(tracer, v) for v in values)


def _is_on(tracer: Tracer, site: Node, client: Node) -> bool:
    return is_target(site) and any(each.node is client for each in tracer.origins(site["value"]))


def _runs_once(value: Node) -> bool:
    statement = value.statement
    return value.parent is statement and all(
        each.kind in _RUN_ONCE for each in statement.ancestors()
    )


def _names_one_account(tracer: Tracer, set_up: SetUp) -> bool:
    keywords = keywords_of(tracer, set_up.args)
    given = [keywords[key] for key in _ACCOUNT if key in keywords]
    return not keywords.hidden and all(
        len(entries) == 1 and is_fixed(tracer, entries[0].value) for entries in given
    )
