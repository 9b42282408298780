"""The move on Azure, under --upgrade: a newer `api_version`, and the deployment as `model`.

AzureOpenAI(api_version="2024-06-01")  ->  AzureOpenAI(api_version="2025-04-01-preview")

--upgrade names it in the request, and leaves the client as its other users know it:

client = AzureOpenAI(azure_deployment="east")
create(model="gpt-4.1")  ->  create(model="east")
"""

import re
from dataclasses import replace

from migrator.api.hosts import AZURE_VERSIONS, UPGRADED_AZURE_VERSION, is_too_old
from migrator.api.packages import SDK_CLASS, SDK_MODULES
from migrator.model import Place, SettingChange
from migrator.rewrite import builders
from migrator.rewrite.edits import Code, Item, Replace, called, code, helper, set_string
from migrator.rules.client.clients import Client, Sdk
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import Draft, Refusal, excerpt
from migrator.rules.shared.choices import Basis, Choice, lookup_keys
from migrator.rules.shared.literal_values import is_fixed
from migrator.rules.shared.project_settings import written
from migrator.source.discovery import git
from migrator.source.paths import is_test
from migrator.syntax.literals import are_alike, is_pure, keyword, spells, string
from migrator.syntax.scopes import bindings_of, variable, visible
from migrator.syntax.tree import Kind, Node
from migrator.trace.shared.access import access_at
from migrator.trace.steps import COPY, Entry, StepKind
from migrator.trace.uses import TESTS, Use, UseKind

_VARIABLE = "OPENAI_API_VERSION"
_ON_THE_CONTAINER = (UseKind.ATTRIBUTE, UseKind.SUBSCRIPTED, UseKind.COUNTED)
_LOOKUPS = ("getenv", "get", "setdefault")
_GIVING_A_DEFAULT = (*_LOOKUPS, "add_argument", "Field", "field", "option", "Option")

_IGNORED = "Responses ignores `azure_deployment`, and `model` may name another."
_NAME = re.compile(r"[\w.-]+")


def plan_versions(draft: Draft, client: Client) -> None:
    raise_in_templates(draft, client)
    for version in client.address.versions:
        if not version.text or version.basis is Basis.SKETCH:
            message = "Azure's api_version is known only at run time."
            draft.refuse("unknown-api-version", version.at, message)
        elif reason := raise_version(draft, client, version):
            draft.hold(reason)


def raise_version(draft: Draft, client: Client, version: Choice) -> Refusal | None:
    """Gives the reason why a version that is too old stays so."""
    if not is_too_old(version.text):
        return None
    old, literal = version.text, version.at
    message = f"Azure's api_version {old} has no Responses."
    if isinstance(literal, Place) and draft.options.upgrade and _raise_line(draft, literal, old):
        return None
    if not isinstance(literal, Node) or version.basis is not Basis.LITERAL:
        is_ignored = not _is_tracked(draft, version.at.place)
        message += " Git does not track this file, so --upgrade leaves it." * is_ignored
    elif draft.options.upgrade:
        analysis = draft.analysis
        sharer = analysis.once(_other_user, literal)
        place = _own_argument(draft, client, literal) if sharer else literal
        tie = analysis.once(_assistants, client.node) or assertion_of(analysis, literal)
        if place and not tie:
            draft.edits.append(set_string(place, UPGRADED_AZURE_VERSION))
            draft.note("azure-version-raised", place, f"api_version {old} is raised.", old)
            return None
        message += f" --upgrade leaves it, since {excerpt(tie or sharer or literal)} relies on it."
    return Refusal("azure-api-version", literal, message, subject=old)


def _raise_line(draft: Draft, place: Place, old: str) -> bool:
    """In a tracked settings file. Other services have versions of the same form."""
    index = draft.index
    says_whose = re.search(r"(?i)openai|aoai|azure|\baz_|api.?version", place.text)
    is_ours = old in AZURE_VERSIONS or (old.endswith("-preview") and says_whose)
    if not is_ours or not _is_tracked(draft, place) or old.encode() not in index.code(place.path):
        return False
    draft.settings.append(SettingChange(place, old, UPGRADED_AZURE_VERSION))
    draft.note("azure-version-raised", place, f"api_version {old} is raised.", old)
    return True


def _is_tracked(draft: Draft, place: Place) -> bool:
    """A `.env` holds keys, which a diff would show, so git itself must say that it has it."""
    project = draft.index.project
    is_private = re.search(r"(^|/)(\.env(\.local)?|secrets\.toml)$", place.path)
    is_listed = place.path in project.files
    return is_listed and (not is_private or bool(git(project.root, "ls-files", "--", place.path)))


def raise_in_templates(draft: Draft, client: Client) -> None:
    """A sample file says nothing of a run, but a new user starts from it."""
    if not draft.options.upgrade:
        return
    values = (each.at for each in client.address.versions if each.basis is Basis.RUN_TIME)
    keys = {key for at in values if isinstance(at, Node) for key in lookup_keys(draft.tracer, at)}
    for key in keys.union([_VARIABLE] * client.address.is_azure_client):
        for line in written(draft.analysis, key, draft.call.path):
            if line.is_template and isinstance(line.value, str) and is_too_old(line.value):
                _raise_line(draft, line.place, line.value)


def _own_argument(draft: Draft, client: Client, literal: Node) -> Node | None:
    """Where others share the constant, this client gets a version of its own."""
    value = keyword(client.node, "api_version") if client.node.kind is Kind.CALL else None
    if value is None or value.kind not in (Kind.NAME, Kind.ATTRIBUTE):
        return None
    origins = draft.tracer.near_origins(value)
    return value if [origin.node for origin in origins] == [literal] else None


def _other_user(analysis: Analysis, literal: Node) -> Node | None:
    """A place where the value is anything but the version of an OpenAI client."""

    def first(value: Node) -> Node | None:
        for use in analysis.tracer.uses(value):
            is_default = use.how is UseKind.PASSED and use.node.passed_to in _GIVING_A_DEFAULT
            lookup = use.node.taker if is_default and not use.path else None
            if lookup and lookup is not value and (found := first(lookup)):
                return found
            if not lookup and not _is_harmless(analysis, use):
                return use.node.statement if use.node is literal else use.node.parent
        return None

    return analysis.tracer.within_budget(lambda: first(literal), otherwise=literal)


def _is_harmless(analysis: Analysis, use: Use) -> bool:
    node = use.node
    if use.how in TESTS or is_test(node.module.path):
        return True
    if use.how is UseKind.PASSED and node.parent.parent.kind is Kind.CALL:
        callees = analysis.tracer.origins(node.parent.parent["func"])
        is_sdk = all(SDK_CLASS.fullmatch(callee.name) for callee in callees)
        return is_sdk or node.parent.name in ("extra_query", "default_query")
    if use.how is UseKind.ESCAPED and _is_a_setting_of_the_sdk(analysis, node):
        return True
    # An object that holds it may go anywhere, but only code that names the field reads it.
    is_field = any(step.via is StepKind.ATTRIBUTE for step in use.path)
    return is_field or (bool(use.path) and use.how in _ON_THE_CONTAINER)


def _is_a_setting_of_the_sdk(analysis: Analysis, target: Node) -> bool:
    """`openai.api_version`, or the SDK's variable if no other code looks that up."""
    if target.kind is Kind.ATTRIBUTE and target.name == "api_version":
        return all(each.name in SDK_MODULES for each in analysis.tracer.origins(target["value"]))
    access = access_at(target.parent)
    if access is None or access.name != _VARIABLE or not spells(target, "environ"):
        return False
    modules = analysis.files_around(target.module.path, _VARIABLE)
    return sum(string(node) == _VARIABLE for module in modules for node in module.strings) == 1


def _assistants(analysis: Analysis, client: Node) -> Node | None:
    """The Assistants API changed its shapes between versions."""
    if not analysis.index.near(client.module.path, "beta", r"\.WORD\."):
        return None
    if (uses := analysis.tracer.far_uses(client)) is None:
        return client
    read = (use.node.parent for use in uses if use.how is UseKind.ATTRIBUTE)
    return next((n.parent for n in read if n.name == "beta" and n.parent.name != "chat"), None)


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
            named = (Entry("azure_deployment", name),)
            return replace(client, address=replace(client.address, urls=urls, deployments=named))
    return client


def other_deployments(draft: Draft, clients: list[Client]) -> list[Entry]:
    deployments = (entry for client in clients for entry in client.address.deployments)
    return [entry for entry in deployments if not _is_the_model(draft, entry.value)]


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
        draft.refuse("azure-deployment", entry.site, _IGNORED)


def name_deployment_at_run_time(draft: Draft, client: Code) -> None:
    model = next((each["value"] for each in draft.call.args if each.name == "model"), None)
    if model is None or not is_pure(model):
        raise Refusal("azure-deployment", draft.call.node, _IGNORED)
    draft.require_helpers(model, "The client's deployment is known only at run time.")
    either = code("$own or $model", own=called(helper("deployment_of"), client), model=model)
    draft.edits.append(Replace(model, either))


def _is_the_model(draft: Draft, deployment: Node) -> bool:
    if not (entry := draft.keywords.sole("model")):
        return False
    model, tracer = entry.value, draft.tracer
    bindings = bindings_of(model)
    if len(bindings) == 1 and bindings == bindings_of(deployment) and variable(model).is_global:
        return True
    ours, theirs = map(tracer.near_origins, (model, deployment))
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
    model = draft.keywords.sole("model")
    real = [client for client in clients if client.sdk is not Sdk.TEST_DOUBLE]
    if model is None or model.site.parent is not draft.call.node or not is_pure(model.value):
        return False
    if not all(_always_has_one(client) for client in real):
        return False
    spellings = {e.value.text: _spelling_at(draft, e.value, model.value) for e in deployments}
    literals = [node for _, node in draft.setting(model.value).texts]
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
    found = draft.setting(deployment)
    is_literal = not found.others and len(found.values) == len(found.texts) == 1
    if _means_the_same_at(draft, deployment, model):
        # `os.environ[...]` raises where `os.getenv(...)` gives None.
        if is_literal or all(o.name == "os.environ" and o.path for o in draft.origins(deployment)):
            return deployment
        # With no deployment, Chat went by `model` too.
        return code("$deployment or $model", deployment=deployment, model=model)
    name = found.texts[0][0] if is_literal else ""
    return f'"{name}"' if _NAME.fullmatch(name) else ""


def _means_the_same_at(draft: Draft, value: Node, place: Node) -> bool:
    is_simple = value.kind in (Kind.NAME, Kind.ATTRIBUTE, Kind.SUBSCRIPT, Kind.CALL)
    if not is_simple or value.module is not place.module or "\n" in value.text:
        return False
    names = [node for node in value.walk() if node.kind is Kind.NAME and node.name != "None"]
    is_seen = all(_is_same_variable(name, place) for name in names)
    keys = filter(None, map(string, value.walk()))
    lines = (line for key in keys for line in written(draft.analysis, key, place.module.path))
    stores = (line.value.statement for line in lines if isinstance(line.value, Node))
    is_set_again = any(store.parent.kind is not Kind.MODULE for store in stores)
    return is_seen and not is_set_again and is_fixed(draft.tracer, value)


def _is_same_variable(name: Node, place: Node) -> bool:
    theirs, ours = variable(name), visible(place, name.name)
    if len(ours.bindings) != 1:
        return False
    is_one_class = name.enclosing(Kind.CLASS_DEF) is place.enclosing(Kind.CLASS_DEF)
    return theirs is ours or (name.name == "self" and is_one_class)


def assertion_of(analysis: Analysis, literal: Node) -> Node | None:
    """An assertion with the same text, in a test that can reach the literal's file."""
    text, index = string(literal), analysis.index
    tests = sorted(filter(is_test, index.dependents(literal.module.path)))
    for module in index.modules(p for p in tests if text and text.encode() in index.code(p)):
        for node in module.strings:
            if string(node) == text and _is_expected(node):
                return node.statement
    return None


def _is_expected(node: Node) -> bool:
    """Compared with something, rather than handed to the code under test."""
    nearest = node.enclosing(Kind.CALL, Kind.COMPARISON) or node
    return nearest.kind is Kind.COMPARISON or nearest.callee.startswith(("assert", "call"))
