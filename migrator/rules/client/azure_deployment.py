"""Chat takes Azure's deployment from the client, and Responses from `model`.

--upgrade names it in the request, and leaves the client as its other users know it:

client = AzureOpenAI(azure_deployment="east")
create(model="gpt-4.1")  ->  create(model="east")
"""

from __future__ import annotations

import re
from dataclasses import replace
from functools import partial

from migrator.rewrite import builders
from migrator.rewrite.edits import Code, Item, Replace, called, code, helper
from migrator.rules.client.asserted import assertion_of
from migrator.rules.client.clients import Client, Sdk
from migrator.rules.shared.attempt import Draft
from migrator.rules.shared.choices import Basis, Choice
from migrator.rules.shared.literal_values import is_fixed, setting
from migrator.rules.shared.project_settings import written
from migrator.rules.shared.refusals import Refusal
from migrator.syntax.kinds import Kind
from migrator.syntax.literals import are_alike, is_pure, keyword, string
from migrator.syntax.scopes import variable, visible
from migrator.syntax.tree import Node
from migrator.trace.backward.containers import Entry
from migrator.trace.values import COPY

_IGNORED = "Responses ignores `azure_deployment`, and `model` may name another."
_NAME = re.compile(r"[\w.-]+")


def with_endpoint(draft: Draft, client: Client) -> Client:
    """base_url=f"{end}/openai/deployments/{name}"  ->  azure_endpoint=end, azure_deployment=name"""
    url = keyword(client.node, "base_url") if client.address.is_azure_client else None
    if not draft.options.upgrade or url is None or url.kind is not Kind.FORMATTED_STRING:
        return client
    match [part.get("expression") if len(part.kids) == 1 else part.text for part in url.kids]:
        case [Node() as endpoint, "/openai/deployments/", Node() as name]:
            items = (Item("azure_endpoint", endpoint), Item("azure_deployment", name))
            draft.edits.append(Replace(url.parent, items))
            draft.note("deployment-as-model", url, "The URL becomes an endpoint and a deployment.")
            urls = (Choice(Basis.RUN_TIME, None, endpoint),)
            address = replace(
                client.address, urls=urls, deployments=(Entry("azure_deployment", name),)
            )
            return replace(client, address=address)
    return client


def other_deployments(draft: Draft, clients: list[Client]) -> list[Entry]:
    deployments = (entry for client in clients for entry in client.address.deployments)
    return [
        e for e in deployments if not _is_the_model(draft, e.value, draft.request.keywords["model"])
    ]


def plan_deployment(draft: Draft, clients: list[Client]) -> None:
    others = other_deployments(draft, clients)
    if not others or (draft.options.upgrade and _name_in_request(draft, clients, others)):
        return
    client = draft.call.endpoints[0].client
    is_at_hand = client is not None and (is_pure(client) or builders.is_evaluated_first(client))
    if client and is_at_hand and draft.options.upgrade and draft.options.helpers:
        name = builders.fresh_name(client, "client", "sdk")
        draft.edits += [] if is_pure(client) else [builders.named_first(client, name)]
        name_deployment_at_run_time(draft, client if is_pure(client) else name)
        draft.note("deployment-as-model", client, "`model` now names the client's deployment.")
        return
    for entry in others:
        draft.refuse(Refusal("azure-deployment", entry.site, _IGNORED))


def name_deployment_at_run_time(draft: Draft, client: Code) -> None:
    model = next((each["value"] for each in draft.call.args if each.name == "model"), None)
    if model is None or not is_pure(model):
        raise Refusal("azure-deployment", draft.call.node, _IGNORED)
    draft.require_helpers(model, "The client's deployment is known only at run time.")
    deployment = called(helper("deployment_of"), client)
    draft.edits.append(
        Replace(model, code("$deployment or $model", deployment=deployment, model=model))
    )


def _is_the_model(draft: Draft, deployment: Node, models: list[Entry]) -> bool:
    if len(models) != 1:
        return False
    model, tracer = models[0].value, draft.tracer
    is_one_name = model.kind is deployment.kind is Kind.NAME and variable(model) is variable(
        deployment
    )
    if is_one_name and variable(model).is_global and len(variable(model).bindings) == 1:
        return True
    ours, theirs = (
        tracer.bounded(each, partial(tracer.origins, each), ()) for each in (model, deployment)
    )
    if len(ours) != 1 or len(theirs) != 1 or COPY in ours[0].path:
        return False
    one, other = ours[0], theirs[0]
    if (text := string(one.node)) is not None:
        return text == string(other.node)
    if one.node.kind is Kind.CALL and not one.path and not is_fixed(tracer, model):
        return are_alike(model, deployment)  # one getter gives the values of many keys
    return are_alike(one.node, other.node) and (one.name, one.path) == (other.name, other.path)


def _name_in_request(draft: Draft, clients: list[Client], deployments: list[Entry]) -> bool:
    """Only where every request goes to one deployment, and the call spells its own `model`."""
    model = draft.request.keywords.sole("model")
    real = [client for client in clients if client.sdk is not Sdk.TEST_DOUBLE]
    if model is None or model.site.parent is not draft.call.node or not is_pure(model.value):
        return False
    if not all(_always_has_one(client) for client in real):
        return False
    spellings = {e.value.text: _spelling_at(draft, e.value, model.value) for e in deployments}
    literals = [node for _, node in setting(draft.tracer, model.value).texts]
    if len(deployments) != len(real) or len(spellings) != 1 or not (new := spellings.popitem()[1]):
        return False
    if any(assertion_of(draft.analysis, literal) for literal in literals):
        return False
    draft.edits.append(Replace(model.value, new))
    draft.note("deployment-as-model", model.site, "`model` now names the client's deployment.")
    return True


def _always_has_one(client: Client) -> bool:
    """With a `base_url` in place of an endpoint, the SDK ignores the deployment."""
    entries = client.address.deployments
    is_own = len(entries) == 1 and entries[0].site.parent is client.node
    return is_own and keyword(client.node, "base_url") is None


def _spelling_at(draft: Draft, deployment: Node, model: Node) -> Code:
    """An expression for the deployment that may stand in the place of `model`; else empty."""
    found = setting(draft.tracer, deployment)
    is_literal = not found.others and len(found.values) == len(found.texts) == 1
    if _means_the_same_at(draft, deployment, model):
        if is_literal or _is_required(draft, deployment):
            return deployment
        # With no deployment, Chat went by `model` too.
        return code("$deployment or $model", deployment=deployment, model=model)
    name = found.texts[0][0] if is_literal else ""
    return f'"{name}"' if _NAME.fullmatch(name) else ""


def _is_required(draft: Draft, lookup: Node) -> bool:
    """`os.environ[...]` raises where `os.getenv(...)` gives None."""
    return all(each.name == "os.environ" and each.path for each in draft.tracer.origins(lookup))


def _means_the_same_at(draft: Draft, value: Node, place: Node) -> bool:
    is_simple = value.kind in (Kind.NAME, Kind.ATTRIBUTE, Kind.SUBSCRIPT, Kind.CALL)
    if not is_simple or value.module is not place.module or "\n" in value.text:
        return False
    names = [node for node in value.walk() if node.kind is Kind.NAME and node.name != "None"]
    is_seen = all(_is_same_variable(name, place) for name in names)
    keys = filter(None, map(string, value.walk()))
    stores = (
        line.value for key in keys for line in written(draft.analysis, key, place.module.path)
    )
    is_set_again = any(
        isinstance(v, Node) and v.statement.parent.kind is not Kind.MODULE for v in stores
    )
    return is_seen and not is_set_again and is_fixed(draft.tracer, value)


def _is_same_variable(name: Node, place: Node) -> bool:
    theirs, ours = variable(name), visible(place, name.name)
    if len(ours.bindings) != 1:
        return False
    is_one_class = name.enclosing(Kind.CLASS_DEF) is place.enclosing(Kind.CLASS_DEF)
    return theirs is ours or (name.name == "self" and is_one_class)
