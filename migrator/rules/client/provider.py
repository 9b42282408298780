"""Whose client a call is made on, and whether its host serves Responses."""

from __future__ import annotations

import re
from dataclasses import replace

from migrator.api.hosts import FIRST_AZURE_VERSION, OPENAI, Host, Serves, host_at, is_own_machine
from migrator.api.methods import VIEWS
from migrator.api.packages import LOOK_ALIKES, OTHER_INTERFACES
from migrator.api.sdk import MODULE_CLIENT_SDK
from migrator.model import Place
from migrator.rules.client.environment import Configured, Environment
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import Draft, Trait
from migrator.rules.shared.literal_values import is_absent, lookup_keys, setting
from migrator.rules.shared.refusals import Refusal, excerpt, untraced
from migrator.rules.shared.request import Fields, keywords_of
from migrator.trace.classes import OBJECTS, foreign_bases, lineage
from migrator.trace.kinds import Kind
from migrator.trace.literals import argument_at, method_name
from migrator.trace.names import assigned
from migrator.trace.scopes import is_target
from migrator.trace.syntax import Node
from migrator.trace.values import COPY, Origin, OriginKind, Origins, UseKind

_CLASS = re.compile(r"(langfuse\.)?(openai\.)+(lib\.azure\.)?(Async)?(OpenAI|Client|AzureOpenAI)")
_MODULES = ("openai", "langfuse.openai.openai", "langfuse.openai")
_TRACERS = ("langsmith.wrappers.wrap_openai",)
_MOCKS = re.compile(r"(unittest\.)?mock\.|types\.SimpleNamespace")
_MAX_WRAPPERS = 5


def _imported_look_alike(analysis: Analysis) -> str | None:
    index = analysis.index
    statement = re.compile(rf"(?:import|from) +({'|'.join(LOOK_ALIKES)})\b".encode())
    found = (statement.search(index.code(path)) for path in index.code_files)
    return next((match[1].decode() for match in found if match), None)


def check_client(draft: Draft, environment: Environment) -> None:
    provider = _Provider(draft, environment)
    for endpoint in draft.call.endpoints:
        provider.check(endpoint.client or endpoint.resource["value"], 0)
    # A reply's id means nothing to another host, or to another account.
    if [host.serves for host in provider.hosts] == [Serves.FULLY]:
        draft.traits.add(Trait.ONE_ACCOUNT)


class _Provider:
    """Judges one call's client, and gathers the hosts that it may talk to."""

    def __init__(self, draft: Draft, environment: Environment) -> None:
        self.draft = draft
        self.tracer = draft.tracer
        self.environment = environment
        self.hosts: list[Host] = []

    def check(self, client: Node, depth: int, redirected: bool = False) -> None:
        while client.kind is Kind.ATTRIBUTE and client.name in VIEWS:
            client = client["value"]
        origins = [origin for origin in self.tracer.origins(client) if not is_absent(origin)]
        real = [origin for origin in origins if not _MOCKS.match(origin.name)]
        real = [origin for origin in real if not OTHER_INTERFACES.match(origin.name)] or real
        for origin in real or [Origin(OriginKind.UNKNOWN, client)]:
            self.draft.story.client.append(origin.node)
            self.check_origin(origin, depth, redirected, is_alone=len(real) == 1)

    def check_origin(self, origin: Origin, depth: int, redirected: bool, is_alone: bool) -> None:
        node, package = origin.node, origin.name.partition(".")[0]
        is_made = (
            origin.kind in (OriginKind.RESULT, OriginKind.BUILT)
            and node.kind is Kind.CALL
            and not origin.path
        )
        if origin.kind is OriginKind.IMPORTED and origin.name in _MODULES:
            self.draft.floors.add(MODULE_CLIENT_SDK)
            self.check_module(node)
        elif is_made and _CLASS.fullmatch(origin.name):
            self.check_constructor(origin, redirected)
        elif is_made and method_name(node) in ("with_options", "copy") and depth < _MAX_WRAPPERS:
            keywords = keywords_of(self.tracer, node.all("args"))
            self.check_urls([entry.value for entry in keywords["base_url"]])
            self.check(node["func"]["value"], depth + 1, redirected or "base_url" in keywords)
        elif origin.name in _TRACERS and (inner := argument_at(node, 0)) and depth < _MAX_WRAPPERS:
            self.check(inner, depth + 1, redirected)
        elif package == "instructor":
            self.draft.refuse(Refusal("instructor", node, "instructor wraps this client."))
        elif package in LOOK_ALIKES or (is_made and _is_foreign_class(origin.name)):
            self.draft.refuse(
                Refusal("look-alike-sdk", node, f"This client comes from `{package}`.")
            )
        elif origin.kind in OBJECTS and not foreign_bases(self.tracer, node):
            code = "look-alike-sdk" if is_alone else "test-double"
            self.draft.refuse(
                Refusal(code, node, f"The client may be a hand-written `{node.name}`.")
            )
        else:
            self.check_untraced(origin)

    def check_untraced(self, origin: Origin) -> None:
        draft = self.draft
        self.hosts.append(host_at(""))
        declared: Origins = ()
        if annotation := origin.node.get("annotation"):
            declared = self.tracer.origins(annotation)
        elif origin.kind in OBJECTS:
            declared = foreign_bases(self.tracer, origin.node)
        if foreign := [o for o in declared if o.name.partition(".")[0] in LOOK_ALIKES]:
            draft.refuse(
                Refusal("look-alike-sdk", origin.node, f"This client is a `{foreign[0].name}`.")
            )
            return
        if origin.kind in OBJECTS:
            self.check_subclass(origin.node)
        refusal = untraced(origin, "The client", "unknown-client")
        is_declared = any(_CLASS.fullmatch(each.name) for each in declared)
        if (
            refusal.code == "unknown-client"
            and not is_declared
            and (sdk := draft.analysis.once(_imported_look_alike))
        ):
            message = f"{refusal.message[:-1]}, and the project also imports `{sdk}`."
            refusal = replace(refusal, code="unknown-sdk", message=message, subject=sdk)
        draft.refuse(refusal)

    def check_subclass(self, cls: Node) -> None:
        """A host may be set where the class is called, or where it calls its base."""
        uses = self.tracer.uses(cls)
        calls = [use.node.parent for use in uses if use.how is UseKind.CALLED]
        for ancestor in lineage(self.tracer, cls):
            calls += [n.parent for n in ancestor.module.dotted("__init__") if ancestor.contains(n)]
        for call in calls:
            keywords = keywords_of(self.tracer, call.all("args"))
            self.check_urls([entry.value for entry in keywords["base_url"]])
            if "api_version" in keywords:
                self.check_api_versions(call, [entry.value for entry in keywords["api_version"]])

    def check_constructor(self, client: Origin, redirected: bool) -> None:
        draft, node = self.draft, client.node
        keywords = keywords_of(self.tracer, node.all("args"))
        urls = [entry.value for entry in keywords["base_url"]] + self.assigned_later(node)
        for origin in keywords.hidden:
            self.hosts.append(host_at(""))
            draft.refuse(untraced(origin, "The client's keywords", "unknown-host"))
        if client.name.endswith("AzureOpenAI"):
            self.check_azure(node, keywords, urls)
        elif not redirected:
            self.check_urls(urls)
            if not any(entry.site.parent is node for entry in keywords["base_url"]):
                self.check_environment(node)

    def assigned_later(self, client: Node) -> list[Node]:
        """`client.base_url = ...`, through any alias. Also notes `instructor.patch(client)`."""
        containing = self.draft.analysis.containing
        if not containing(b".base_url") and not containing(b"instructor"):
            return []
        values = []
        for use in self.tracer.uses(client):
            parent = use.node.parent
            if use.how is UseKind.ATTRIBUTE and parent.name == "base_url" and is_target(parent):
                values += [edge.source] if (edge := assigned(parent)) else []
            elif use.how is UseKind.PASSED and parent.parent["func"].text in (
                "instructor.patch",
                "instructor.apatch",
            ):
                self.draft.refuse(
                    Refusal("instructor", parent.parent, "instructor patches this client.")
                )
        return values

    def check_module(self, alias: Node) -> None:
        """The module's own client is set up by assignments, such as `openai.base_url = ...`."""
        urls, kinds, versions = (
            self.module_setting(alias, n) for n in ("base_url", "api_type", "api_version")
        )
        if any(text == "azure" for kind in kinds for text, _ in setting(self.tracer, kind).texts):
            self.hosts.append(replace(OPENAI, name="Azure"))
            self.check_api_versions(kinds[0], versions)
        else:
            self.check_urls(urls)
            if not urls:
                self.check_environment(alias)

    def module_setting(self, alias: Node, name: str) -> list[Node]:
        index = self.tracer.index
        paths = self.draft.analysis.containing(f".{name}".encode())
        near = (path for path in paths if path in index.neighbours(alias.module.path))
        modules = filter(None, map(index.module, near))
        return [
            edge.source
            for module in modules
            for site in module.dotted(name)
            if is_target(site) and (edge := assigned(site))
            if any(origin.name in _MODULES for origin in self.tracer.origins(site["value"]))
        ]

    def check_urls(self, values: list[Node]) -> None:
        for value in values:
            found = setting(self.tracer, value)
            for url, node in (*found.texts, *found.fragments):
                self.check_host(url, node.place)
            if any(url is None for url, _ in found.values):
                self.check_environment(value)
            for shipped in self.shipped(value):
                if host_at(shipped.value).serves is Serves.NEVER:
                    self.check_host(shipped.value, shipped.place)
            sketched = {node for _, node in found.fragments}
            if any(origin.node not in sketched for origin in found.others):
                self.hosts.append(host_at(""))
                message = f"The host is known only at run time: {excerpt(value)}."
                self.draft.refuse(Refusal("unknown-host", value, message))

    def shipped(self, value: Node) -> list[Configured]:
        """The project's own configuration can contradict an assumption, but never prove one."""
        environment, keys = self.environment, lookup_keys(self.tracer, value)
        return [found for key in keys for found in environment.shipped(key, value.module.path)]

    def check_environment(self, client: Node) -> None:
        redirects = self.environment.redirects(client.module.path)
        for redirect in redirects:
            self.check_host(redirect.value, redirect.place, "The project sets OPENAI_BASE_URL. ")
        if not redirects:
            self.hosts.append(OPENAI)

    def check_host(self, url: str, place: Place, lead: str = "") -> None:
        draft, host = self.draft, host_at(url)
        self.hosts.append(host)
        if "/deployments/" in url:
            code, message = "azure-deployment", "Responses is not served under a deployment's URL."
        elif host.serves is Serves.NEVER:
            code, message = "chat-only-host", f"{host.name} does not serve Responses."
        elif is_own_machine(url) and (server := self.environment.chat_only_server):
            code, message = "chat-only-host", f"This may be {server}, which serves only Chat."
        else:
            code, message = (
                "unknown-host",
                f"The source does not show that {host.name} serves Responses.",
            )
        if host.serves is not Serves.FULLY or code != "unknown-host":
            draft.refuse(Refusal(code, place, lead + message))
        for entry in (entry for key in host.refuses for entry in draft.request.keywords[key]):
            if not setting(self.tracer, entry.value).is_always(None, "auto"):
                message = f"{host.name} does not honour `{entry.key}` on Responses."
                draft.refuse(Refusal("unsupported-input", entry.site, message, subject=entry.key))

    def check_azure(self, client: Node, keywords: Fields, urls: list[Node]) -> None:
        self.hosts.append(replace(OPENAI, name="Azure"))
        self.check_api_versions(client, [entry.value for entry in keywords["api_version"]])
        for value in (*urls, *(entry.value for entry in keywords["azure_endpoint"])):
            found = setting(self.tracer, value)
            for url, node in (*found.texts, *found.fragments):
                if "/deployments/" in url:
                    self.check_host(url, node.place)
        models = [self.identity(entry.value) for entry in self.draft.request.keywords["model"]]
        for entry in keywords["azure_deployment"]:
            is_set = not setting(self.tracer, entry.value).is_always(None)
            if is_set and models != [self.identity(entry.value)]:
                message = "Responses ignores `azure_deployment`, and `model` may name another."
                self.draft.refuse(Refusal("azure-deployment", entry.site, message))

    def identity(self, value: Node) -> set[object]:
        """Equal for two expressions that must have one value; unique if they may have several."""
        origins = self.tracer.origins(value)
        if len(origins) != 1 or COPY in origins[0].path:
            return {value}
        only, found = origins[0], setting(self.tracer, value)
        return {(only.node.text, only.name, only.path)} if found.others else {found.values[0][0]}

    def check_api_versions(self, client: Node, values: list[Node]) -> None:
        found = [setting(self.tracer, value) for value in values]
        versions = [(text, node.place) for each in found for text, node in each.texts]
        versions += [(c.value, c.place) for value in values for c in self.shipped(value)]
        for version, place in versions:
            if version[:4].isdigit() and version < FIRST_AZURE_VERSION:
                message = f"Azure's api_version {version} has no Responses."
                self.draft.refuse(Refusal("azure-api-version", place, message))
        if not found or any(each.others or len(each.texts) < len(each.values) for each in found):
            message = "Azure's api_version is known only at run time."
            self.draft.refuse(
                Refusal("unknown-api-version", values[0] if values else client, message)
            )


def _is_foreign_class(name: str) -> bool:
    package, _, rest = name.partition(".")
    return bool(rest) and package != "openai" and name.rpartition(".")[2][:1].isupper()
