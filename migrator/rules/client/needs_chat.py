"""Which of a call's requests only Chat can serve, by their client, host and model."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from posixpath import basename

from migrator.api import models
from migrator.api.hosts import OTHER_VENDORS, OUR_VENDORS, Serves, host_at, name_at
from migrator.rules.client.clients import Client, Sdk, real_clients
from migrator.rules.client.hosts import host_of
from migrator.rules.client.models import possible_models
from migrator.rules.shared.attempt import Draft, Refusal, excerpt
from migrator.rules.shared.choices import Basis, Choice, usual
from migrator.syntax.literals import spells
from migrator.syntax.scopes import frame_of
from migrator.syntax.tree import Kind, Node


@dataclass(frozen=True)
class Share:
    """The reasons that hold some requests, and whether they leave none."""

    reasons: tuple[Refusal, ...] = ()
    is_all: bool = False

    def __or__(self, other: Share) -> Share:
        """Two causes, of which either is enough. One that holds every request tells it all."""
        causes = [each for each in (self, other) if each.is_all] or [self, other]
        return Share(tuple(r for each in causes for r in each.reasons), self.is_all or other.is_all)


def whole(reason: Refusal | None) -> Share:
    return Share((reason,), is_all=True) if reason else Share()


def among(found: Sequence[Choice], judge: Callable[[Choice], Refusal | None]) -> Share:
    reasons = {choice: reason for choice in found if (reason := judge(choice))}
    is_all = bool(reasons) and all(choice in reasons for choice in usual(found))
    return Share(tuple(reasons.values()), is_all)


def among_clients(draft: Draft, judge: Callable[[Client], Share]) -> Share:
    shares = [judge(client) for client in real_clients(draft) if not client.is_the_rest]
    reasons = tuple(reason for share in shares for reason in share.reasons)
    return Share(reasons, all(share.is_all for share in shares))


def chat_only(draft: Draft, client: Client) -> Share:
    """Whatever the strategy, and whatever the user accepts."""
    if client.node.module.path in draft.options.leave:
        message = "The `leave` setting names this client's file."
        return whole(Refusal("ignored", client.node, message))
    vendor = other_vendor(draft, client) or _named_for_another(draft, client)
    by_client = whole(other_sdk(client)) | among(client.address.urls, chat_only_host)
    return by_client | by_model(draft, client) | whole(vendor)


def by_model(draft: Draft, client: Client) -> Share:
    is_azure = client.address.is_azure
    return among(possible_models(draft), lambda model: _chat_only_model(model, is_azure))


def other_vendor(draft: Draft, client: Client) -> Refusal | None:
    """As it ships it talks to another vendor, and the project shows no preset that we serve."""
    urls = [url for url in client.address.urls if name_at(url.text) or url.basis is Basis.RUN_TIME]
    named = [url for url in usual(urls) if url.text]
    is_served = (host_of(url, client.address).serves is Serves.FULLY for url in named)
    if not named or any(is_served) or draft.options.hosts & {name_at(url.text) for url in named}:
        return None
    is_fixed = len(named) == len(usual(urls))
    defaults = [u for u in named if is_fixed or (is_a_default(u) and not client.address.is_azure)]
    own = draft.call.path
    if not defaults or not draft.options.blocks("unknown-host", own, defaults[0].at.place.path):
        return None
    url, name = defaults[0], name_at(defaults[0].text)
    message = f"This client ships for {name}."
    return chat_only_host(url) or Refusal("other-vendor", url.at, message, subject=name)


def _named_for_another(draft: Draft, client: Client) -> Refusal | None:
    """Where the host is in doubt, the model's name or the code's own names tell whose it is."""
    address, call = client.address, draft.call.node
    ours = [url for url in address.urls if host_of(url, address).serves is Serves.FULLY]
    is_doubted = draft.options.blocks("unknown-host", call.module.path, client.node.module.path)
    is_ours = bool(ours) and len(ours) == len(address.urls)
    if is_ours or address.has_azure or draft.options.hosts or not is_doubted or other_sdk(client):
        return None
    found = possible_models(draft)
    if found and all(models.is_another_vendors(each.text) for each in found):
        return Refusal("other-vendor", found[0].at, f"{found[0].text} is another vendor's model.")
    if any(url.at is not client.node for url in ours):  # a preset, and not the SDK's default
        return None
    owners = (node.name for node in call.ancestors() if node.kind is Kind.CLASS_DEF)
    spelled = (each.client.text for each in draft.call.endpoints if each.client)
    for name in (*spelled, *owners, basename(call.module.path)):
        if OTHER_VENDORS.search(name.lower()) and not OUR_VENDORS.search(name.lower()):
            return Refusal("other-vendor", call, f"`{name}` is named for another vendor.")
    return None


def is_a_default(url: Choice) -> bool:
    """Not a special case, which an `if` puts in the place of the setting."""
    if not isinstance(url.at, Node):
        return url.is_shipped
    branch = url.at.enclosing(Kind.IF, Kind.ELSE, Kind.IF_EXP, Kind.DICT, Kind.MATCH)
    if branch is None or frame_of(branch) is not frame_of(url.at):
        return True
    is_last_resort = branch.kind is Kind.ELSE or url.at.is_in(Kind.IF_EXP, "orelse")
    return is_last_resort or spells(url.at.parent.parent, "getenv", "get")


def other_sdk(client: Client) -> Refusal | None:
    match client.sdk:
        case Sdk.INSTRUCTOR:
            return Refusal("instructor", client.node, "instructor wraps this client.")
        case Sdk.LOOK_ALIKE:
            message = f"This client comes from `{client.package}`."
            return Refusal("look-alike-sdk", client.node, message, subject=client.package)
        case Sdk.NONE:
            why = f"{excerpt(client.node)} is not defined, or has no `chat`, so this call fails."
            return Refusal("look-alike-sdk", client.node, why)
        case Sdk.HAND_WRITTEN:
            message = f"This client is a hand-written `{client.node.name}`."
            return Refusal("look-alike-sdk", client.node, message, subject=client.node.name)
    return None


def chat_only_host(url: Choice) -> Refusal | None:
    host = host_at(url.text)
    if host.serves is not Serves.NEVER:
        return None
    message = f"{_lead(url)}{host.name} does not serve Responses."
    message += " It is retired, so this needs another host." * host.is_retired
    return Refusal("chat-only-host", url.at, message, subject=name_at(url.text))


def _chat_only_model(model: Choice, is_azure: bool) -> Refusal | None:
    if not models.needs_chat(model.text, is_azure):
        return None
    message = f"{_lead(model)}Responses does not serve {model.text}."
    return Refusal("chat-only-model", model.at, message, subject=model.text)


def _lead(choice: Choice) -> str:
    return "The project's settings choose this. " if choice.basis is Basis.SETTINGS else ""
