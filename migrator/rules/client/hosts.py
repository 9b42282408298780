"""Whether a client's host is known to serve Responses, and all of this request."""

from itertools import filterfalse

from migrator.api.hosts import AZURE, UNKNOWN, Host, Serves, host_at, is_own_machine, name_at
from migrator.rules.client.addresses import Address
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import Draft, Refusal, excerpt
from migrator.rules.shared.choices import Choice
from migrator.source.paths import is_test
from migrator.syntax.literals import argument_at, string
from migrator.syntax.tree import Kind, Node

_END_OF_A_PATH = r"""/WORD/?["']"""
_REGISTERING = ("route", "api_route", "add_api_route", "add_url_rule", "add_post", "add_route")


def host_of(url: Choice, address: Address) -> Host:
    """An Azure client talks to Azure, unless its URL names another host."""
    host = host_at(url.text)
    name = name_at(url.text)
    is_azure = not name or name.endswith((".microsoft.com", ".azure.us", ".azure.cn"))
    return AZURE if host is UNKNOWN and address.is_azure_client and is_azure else host


def check_hosts(draft: Draft, address: Address) -> None:
    for url in address.urls:
        host = host_of(url, address)
        if reason := under_a_deployment(url) or _doubt(draft, url, host):
            draft.hold(reason)
        if host.needs_item_types:
            message = f"{host.name} rejects a message that has no `type`."
            draft.refuse("foundry-project", url.at, message)
        for entry in (entry for key in host.refuses for entry in draft.keywords[key]):
            if not draft.setting(entry.value).is_always(None, "auto"):
                message = f"{host.name} does not honour `{entry.key}` on Responses."
                draft.refuse("unsupported-input", entry.site, message, subject=entry.key)


def under_a_deployment(url: Choice) -> Refusal | None:
    if "/deployments/" not in url.text:
        return None
    return Refusal("azure-deployment", url.at, "Responses is not served under a deployment's URL.")


def not_vouched_for(draft: Draft, url: Choice) -> Refusal | None:
    """For a URL that names its host."""
    name = name_at(url.text)
    if not name or name in draft.options.hosts or host_at(url.text).serves is Serves.FULLY:
        return None
    message = f"The source does not show that {name} serves Responses."
    return Refusal("unknown-host", url.at, message, subject=name)


def _doubt(draft: Draft, url: Choice, host: Host) -> Refusal | None:
    if host.serves is not Serves.PERHAPS:
        return None
    if not name_at(url.text):
        spelling = f": {excerpt(url.at)}" if isinstance(url.at, Node) else ""
        return Refusal("unknown-host", url.at, f"The host is known only at run time{spelling}.")
    doubt = not_vouched_for(draft, url)
    if doubt and is_own_machine(url.text) and (server := draft.analysis.survey(_chat_only_server)):
        message = f"This may be {server}, which serves only Chat."
        return Refusal("sometimes-needs-chat", url.at, message, subject=doubt.subject)
    return doubt


def _chat_only_server(analysis: Analysis) -> str | None:
    """A file that serves Chat Completions, if the project has no route for Responses."""
    server = _serving(analysis, "/chat/completions")
    return server if server and not _serving(analysis, "/responses") else None


def _serving(analysis: Analysis, endpoint: str) -> str | None:
    index, word = analysis.index, endpoint.rpartition("/")[2]
    paths = index.mentioning(word, analysis.containing(f"/{word}".encode()), _END_OF_A_PATH)
    texts = (node for each in index.modules(filterfalse(is_test, paths)) for node in each.strings)
    named = (node for node in texts if (string(node) or "").rstrip("/").endswith(endpoint))
    return next((node.module.path for node in named if _is_route(node)), None)


def _is_route(path: Node) -> bool:
    """`@app.post(path)` serves it, while `session.post(path)` only sends a request there."""
    call = path.parent.parent
    if call.kind is not Kind.CALL or argument_at(call, 0) is not path:
        return False
    is_decorator = call.parent.kind is Kind.DECORATOR or call.field == "func"
    return call.method in _REGISTERING or (call.method == "post" and is_decorator)
