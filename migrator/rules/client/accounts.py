"""Whether one account makes every request. A reply's id or reasoning means nothing to another."""

from __future__ import annotations

from migrator.api.hosts import Serves
from migrator.rules.client.clients import Client, Sdk
from migrator.rules.client.hosts import host_of
from migrator.rules.shared.choices import usual
from migrator.rules.shared.literal_values import is_fixed
from migrator.rules.shared.request import keywords_of
from migrator.trace.kinds import Kind
from migrator.trace.syntax import Node
from migrator.trace.tracer import Tracer

_ACCOUNT = ("api_key", "organization", "project", "base_url", "azure_endpoint")
_RUN_ONCE = (Kind.MODULE, Kind.IF, Kind.TRY, Kind.WITH)


def is_one_account(tracer: Tracer, clients: list[Client]) -> bool:
    real = [client for client in clients if client.sdk is not Sdk.TEST_DOUBLE]
    if len(real) != 1 or real[0].sdk is not Sdk.OPENAI or not real[0].origin.name:
        return False
    client, address = real[0], real[0].address
    if any(host_of(url, address).serves is not Serves.FULLY for url in address.urls):
        return False
    if len({url.text for url in usual(address.urls) if url.text}) > 1:
        return False
    calls = client.changes if _runs_once(client.node) else (client.node, *client.changes)
    return all(_names_one_account(tracer, call) for call in calls)


def _runs_once(node: Node) -> bool:
    statement = node.statement
    is_whole_value = node.parent is statement or node.kind is not Kind.CALL
    return is_whole_value and all(outer.kind in _RUN_ONCE for outer in statement.ancestors())


def _names_one_account(tracer: Tracer, call: Node) -> bool:
    keywords = keywords_of(tracer, call.all("args"))
    given = [keywords[key] for key in _ACCOUNT if key in keywords]
    return not keywords.hidden and all(
        len(entries) == 1 and is_fixed(tracer, entries[0].value) for entries in given
    )
