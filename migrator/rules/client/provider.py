"""What a call's possible clients mean for each strategy, and where its requests then go.

The bridge decides at run time, so doubt about a host holds nothing for it. Its own routing is in
`runtime/hosts`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

from migrator.api.hosts import Serves, host_at, is_too_old, name_at
from migrator.api.keywords import DROPPABLE, KEYWORDS
from migrator.api.packages import LOOK_ALIKES, OTHER_USES, SDK_CLASS
from migrator.api.sdk import MODULE_CLIENT_SDK
from migrator.model import ClientSite, Reaches
from migrator.rules.client import azure, needs_chat
from migrator.rules.client.addresses import SetUp
from migrator.rules.client.clients import Client, Sdk, possible_clients, real_clients
from migrator.rules.client.hosts import check_hosts, host_of, not_vouched_for, under_a_deployment
from migrator.rules.client.needs_chat import by_model, is_a_default
from migrator.rules.client.patched import wrappings
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import Draft, Refusal, Trait, excerpt, untraced
from migrator.rules.shared.choices import Basis, Choice, usual
from migrator.rules.shared.literal_values import is_fixed
from migrator.rules.shared.request import keywords_of
from migrator.syntax.literals import dotted_name
from migrator.syntax.scopes import is_target
from migrator.syntax.tree import Kind, Node
from migrator.trace.origins import Origin
from migrator.trace.shared.classes import OBJECTS, foreign_bases
from migrator.trace.shared.names import assigned
from migrator.trace.tracer import Tracer

_IMPORT = r"\b(import|from) +WORD\b"
_ACCOUNT = ("api_key", "organization", "project", "base_url", "azure_endpoint")
_RUN_ONCE = (Kind.MODULE, Kind.IF, Kind.TRY, Kind.WITH)


def check_client(draft: Draft) -> None:
    if draft.call.is_legacy:
        return
    clients = possible_clients(draft.analysis, draft.call)
    draft.seen_clients += [client.node for client in clients]
    share = needs_chat.among_clients(draft, lambda client: needs_chat.chat_only(draft, client))
    for reason in (each for each in share.reasons if share.is_all or each.code != "other-vendor"):
        draft.hold(reason if share.is_all else _only_sometimes(reason))
    if share.is_all:
        return
    clients = [azure.with_endpoint(draft, client) for client in clients]
    for client in clients:
        _check_sdk(draft, client)
        check_hosts(draft, client.address)
        azure.plan_versions(draft, client)
        for wrapping in wrappings(draft, client):
            is_for_some = wrapping.code == "instructor" and len(clients) > 1
            draft.hold(_only_sometimes(wrapping) if is_for_some else wrapping)
    azure.plan_deployment(draft, clients)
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
            draft.refuse("test-double", node, message, subject="client")
        case Sdk.PROXY | Sdk.NONE:
            message = f"The client is a `{node.name}`, which is not seen to offer `responses`."
            draft.refuse("unknown-sdk", node, message, subject=node.name)
        case Sdk.FOREIGN:
            message = f"This client is made by `{client.package}`, and may have no `responses`."
            draft.refuse("unknown-sdk", node, message, subject=client.package)
        case Sdk.UNTRACED:
            draft.hold(doubt_about(draft, client.origin))


def check_client_for_bridge(draft: Draft) -> None:
    """Refuses, beyond what --accept lifts, where every request would go to Chat."""
    share = needs_chat.among_clients(draft, lambda client: _sent_to_chat(draft, client))
    for reason in share.reasons:
        if share.is_all:
            draft.hold(replace(reason, is_final=True))
        elif reason.code == "azure-api-version" and draft.options.upgrade:
            draft.note("azure-version-left", reason.at, reason.message, reason.subject)
    if not share.is_all:
        _check_untraced(draft)


def _check_untraced(draft: Draft) -> None:
    """With no sign of the SDK's client, the bridge would be put around another for nothing."""
    clients = possible_clients(draft.analysis, draft.call)
    own = {client.sdk for client in clients if client.node.module is draft.call.node.module}
    if any(client.sdk is Sdk.OPENAI for client in clients) and Sdk.LOOK_ALIKE not in own:
        return
    doubts = (imitation_in_file(draft, c.origin) for c in clients if c.sdk is Sdk.UNTRACED)
    if doubt := next(filter(None, doubts), None):
        draft.hold(doubt)


def _sent_to_chat(draft: Draft, client: Client) -> needs_chat.Share:
    urls, versions = client.address.urls, client.address.versions
    certain = next((each for each in wrappings(draft, client) if each.is_final), None)
    off_route = needs_chat.among(urls, partial(_off_route, draft))
    share = needs_chat.chat_only(draft, client) | needs_chat.whole(certain) | off_route
    if share.is_all:  # so a newer version would move nothing
        return share
    old = needs_chat.among(versions, lambda version: azure.raise_version(draft, client, version))
    azure.raise_in_templates(draft, client)
    # A setting whose every known value is too old leaves no request that would move.
    known = [version for version in usual(versions) if version.text]
    return share | replace(old, is_all=bool(known) and len(old.reasons) >= len(known))


def _off_route(draft: Draft, url: Choice) -> Refusal | None:
    return needs_chat.chat_only_host(url) or under_a_deployment(url) or not_vouched_for(draft, url)


def doubt_about(draft: Draft, origin: Origin) -> Refusal:
    refusal = untraced(origin, "The client", "unknown-client")
    if origin.is_result and origin.path:
        read = _read_out_of(draft, origin)
        message = f"The source does not show which client is put in {excerpt(read)}."
        refusal = replace(refusal, at=read, message=message)
    if refusal.code != "unknown-client" or _is_declared(draft.tracer, origin):
        return refusal
    user = draft.call.path
    for package, path in draft.analysis.survey(_look_alikes):
        if draft.index.speaks_for(path, user):
            message = f"{refusal.message[:-1]}, and the project also imports `{package}`."
            return replace(refusal, code="unknown-sdk", message=message, subject=package)
    return refusal


def imitation_in_file(draft: Draft, origin: Origin) -> Refusal | None:
    """A file that imports an imitation, and not the SDK, is taken to be written for that one."""
    path = draft.call.path
    if path in draft.index.importing("openai") or _is_declared(draft.tracer, origin):
        return None
    for package, importer in draft.analysis.survey(_look_alikes):
        if importer == path:
            message = f"The client cannot be traced, and this file imports `{package}` alone."
            return Refusal("unknown-sdk", draft.call.node, message, subject=package)
    return None


def _read_out_of(draft: Draft, holder: Origin) -> Node:
    """Where the client is taken out of another package's object. That is the line to change."""
    key, call = str(holder.path[-1].key), draft.call
    sites = call.node.module.dotted(key) + holder.node.module.dotted(key)
    reads = (site for site in sites if not is_target(site) and holder in draft.origins(site))
    return next(reads, call.endpoints[0].client or call.node)


def _is_declared(tracer: Tracer, origin: Origin) -> bool:
    """Whether an annotation or a base class says that it is the SDK's."""
    if annotation := origin.node.get("annotation"):
        names = (node for node in annotation.walk() if node.kind in (Kind.NAME, Kind.ATTRIBUTE))
        classes = tuple(each for name in names for each in tracer.origins(name))
    else:
        classes = foreign_bases(tracer, origin.node) if origin.kind in OBJECTS else ()
    return any(SDK_CLASS.fullmatch(each.name) for each in classes)


def _look_alikes(analysis: Analysis) -> list[tuple[str, str]]:
    """Each SDK that imitates OpenAI's, with a file that imports its client."""
    index, found = analysis.index, []
    for package in sorted(LOOK_ALIKES):
        paths = index.mentioning(package, index.importing(package), _IMPORT)
        if package in OTHER_USES:
            paths = [path for path in paths if OTHER_USES[package].encode() in index.code(path)]
        found += [(package, path) for path in paths]
    return found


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
    sites = filter(is_target, client.module.dotted(key))
    edges = (assigned(s) for s in sites if client in (o.node for o in tracer.origins(s["value"])))
    values = [edge.source for edge in edges if edge]
    return len(values) > 1 or not all(_runs_once(v) or is_fixed(tracer, v) for v in values)


def _runs_once(value: Node) -> bool:
    is_on_top = all(each.kind in _RUN_ONCE for each in value.statement.ancestors())
    return is_on_top and value.parent is value.statement


def _names_one_account(tracer: Tracer, set_up: SetUp) -> bool:
    keywords = keywords_of(tracer, set_up.args)
    given = [keywords[key] for key in _ACCOUNT if key in keywords]
    are_fixed = (len(entries) == 1 and is_fixed(tracer, entries[0].value) for entries in given)
    return not keywords.hidden and all(are_fixed)


def client_sites(draft: Draft) -> tuple[ClientSite, ...]:
    """Each client's host as the project ships, and the setting that decides it."""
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
