"""Code that depends on the form of Chat's errors, or on the moment at which they come."""

import re
from collections.abc import Iterator

from migrator.api.hosts import UNKNOWN
from migrator.rules.client.clients import Client, Sdk, possible_clients
from migrator.rules.client.hosts import host_of
from migrator.rules.shared.attempt import Draft
from migrator.rules.shared.narrowing import caught_above
from migrator.syntax.literals import constant, spells, string
from migrator.syntax.tree import Kind, Node

_CHAT_WORDING = "(?i)maximum context WORD|reduce the WORD of the messages"
_FILTER_DETAILS = ("innererror", "content_filter_result", "ResponsibleAIPolicyViolation")


def check_errors(draft: Draft) -> None:
    check_overflow(draft)
    check_azure_errors(draft)


def check_azure_errors(draft: Draft) -> None:
    clients = possible_clients(draft.analysis, draft.call)
    if any(map(_may_be_azure, clients)):
        _check_filter_details(draft)
    on_azure = [client for client in clients if client.address.has_azure]
    if on_azure and draft.request.may_stream:
        _check_rate_limits(draft, on_azure[0])


def check_overflow(draft: Draft) -> None:
    """Responses words it in another way, and in a stream reports it as an event after HTTP 200."""
    call, wording = draft.call, re.compile(_CHAT_WORDING.replace("WORD", "length"))
    for module in draft.analysis.files_around(call.path, "length", _CHAT_WORDING):
        for node in module.strings:
            is_sought = node.parent.kind is not Kind.EXPR and wording.search(node.text)
            if is_sought and not spells(node.statement, "context_length_exceeded"):
                message = "This tests the wording of one of Chat's errors."
                draft.refuse("error-wording", node, message)
    streams = "stream" in draft.keywords and draft.request.may_stream
    if streams and caught_above(draft.analysis, call.node) & {"BadRequestError", "APIStatusError"}:
        why = "A prompt that is too long would end this stream with an `APIError`, and not a 400."
        draft.refuse("error-wording", call.node, why, subject="stream")


def _may_be_azure(client: Client) -> bool:
    address = client.address
    is_open = any(host_of(url, address) is UNKNOWN for url in address.urls)
    return address.has_azure or is_open or client.sdk is Sdk.UNTRACED


def _check_filter_details(draft: Draft) -> None:
    for word in _FILTER_DETAILS:
        for module in draft.analysis.files_around(draft.call.path, word):
            for node in (*module.dotted(word), *(n for n in module.strings if string(n) == word)):
                message = f"Azure's filter error may lack `{word}` on Responses."
                draft.refuse("azure-filter-error", node, message)
                return


def _check_rate_limits(draft: Draft, client: Client) -> None:
    """On Responses, Azure reports a stream's rate limit as an event after HTTP 200."""
    if handler := next(_rate_limit_handlers(draft), None):
        message = "A rate limit in an Azure stream would no longer be a `RateLimitError`."
        draft.refuse("azure-stream-retry", handler, message)
    else:
        message = "The SDK would no longer retry this stream when Azure limits its rate."
        draft.refuse("azure-stream", client.node, message)


def _rate_limit_handlers(draft: Draft) -> Iterator[Node]:
    """In the call's file, its callers', and those from which it may import a retry decorator."""
    index, path = draft.index, draft.call.path
    related = index.dependents(path) | index.imports_of(path)
    for module in draft.analysis.files_around(path, "RateLimitError"):
        nodes = module.spelled("RateLimitError")
        if module.path in related:
            yield from filter(_singles_out_rate_limits, nodes)
    for module in draft.analysis.files_around(path, "429"):
        statuses = module.dotted("status_code") if module.path in related else []
        tests = (node.parent for node in statuses if node.parent.kind is Kind.COMPARISON)
        handled = (test for test in tests if test.enclosing(Kind.EXCEPT_HANDLER))
        yield from (test for test in handled if 429 in map(constant, test.walk()))


def _singles_out_rate_limits(name: Node) -> bool:
    """A tuple or a retry decorator that also names a base of the new error treats both alike."""
    around = name.enclosing(Kind.TUPLE, Kind.DECORATOR)
    is_covered = around is not None and spells(around, "APIError", "OpenAIError", "Exception")
    return name.kind is not Kind.IMPORT_ALIAS and not is_covered
