"""Where a client may send its requests, by the way that it is set up."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile
from typing import Self

from migrator.api.hosts import AZURE, OPENAI_URL, host_at
from migrator.api.packages import SDK_MODULES
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.choices import Basis, Choice, choices, unpacked_choices, variable_choices
from migrator.rules.shared.literal_values import setting
from migrator.rules.shared.project_settings import run_with, written
from migrator.rules.shared.request import Fields, fields_of, keywords_of, written_keywords
from migrator.syntax.scopes import is_target
from migrator.syntax.tree import Kind, Node
from migrator.trace.index.patterns import is_written_from_outside
from migrator.trace.shared.names import assigned
from migrator.trace.steps import ANY_CLASS, Classes, Entry
from migrator.trace.uses import UseKind

_URL = re.compile("/")
_VERSION = re.compile(r"^(\d{4}|preview$|latest$|v1$)")
_AZURE_VARIABLES = ("AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN")


@dataclass(frozen=True)
class Address:
    urls: tuple[Choice, ...] = ()
    is_azure_client: bool = False
    versions: tuple[Choice, ...] = ()  # of Azure's API
    deployments: tuple[Entry, ...] = ()  # each `azure_deployment` that may be set

    @property
    def is_azure(self) -> bool:
        return self.is_azure_client or {host_at(url.text) for url in self.urls} == {AZURE}

    @property
    def has_azure(self) -> bool:
        """Whether any of its hosts is seen to be Azure."""
        is_named = any(re.search(AZURE.pattern, url.text) for url in self.urls)
        return self.is_azure_client or is_named or bool(self.versions)


@dataclass(frozen=True)
class SetUp:
    """A call that makes or changes a client. Through `partial`, some arguments stand elsewhere."""

    call: Node
    args: tuple[Node, ...]
    classes: Classes = ANY_CLASS  # that `self` may have there

    @classmethod
    def at(cls, call: Node, classes: Classes = ANY_CLASS) -> Self:
        return cls(call, tuple(call.all("args")), classes)


class Addresses:
    """Reads set-up code, for the call in the file `user`."""

    def __init__(self, analysis: Analysis, user: str) -> None:
        self.analysis, self.user = analysis, user
        self.tracer, self.index = analysis.tracer, analysis.index

    def speaks(self, node: Node) -> bool:
        return self.index.speaks_for(node.module.path, self.user)

    def of_constructor(self, set_up: SetUp, is_azure: bool) -> Address:
        call = set_up.call
        keywords = self.tracer.bounded(set_up, lambda: keywords_of(self.tracer, set_up.args), None)
        keywords = keywords or written_keywords(self.tracer, call, set_up.args)
        urls = self._given(keywords, set_up, "base_url", "azure_endpoint")
        later = self._assigned_later(call)
        if any(_follows(value.statement, call.statement) for value in later):
            urls = []
        urls += self._of_values(later)
        if provider := keywords.sole("provider"):  # such as Bedrock, whose host the SDK sets
            urls = [Choice(Basis.RUN_TIME, None, provider.value)]
        if not is_azure:
            return self.with_query(self._on_openai(urls, call), keywords["default_query"])
        azure = self._on_azure(urls, self._given(keywords, set_up, "api_version"), call)
        named = ((e, setting(self.tracer, e.value)) for e in keywords["azure_deployment"])
        deployments = tuple(entry for entry, name in named if not name.is_always(None))
        return self.with_query(replace(azure, deployments=deployments), keywords["default_query"])

    def _on_openai(self, urls: list[Choice], at: Node) -> Address:
        default = Choice(Basis.LITERAL, OPENAI_URL, at)
        return Address(self._or_variable(urls, "OPENAI_BASE_URL", default))

    def _on_azure(self, urls: list[Choice], versions: list[Choice], at: Node) -> Address:
        unknown = Choice(Basis.RUN_TIME, None, at)
        hosts = self._or_variable(urls, "AZURE_OPENAI_ENDPOINT", unknown)
        return Address(hosts, True, self._or_variable(versions, "OPENAI_API_VERSION", unknown))

    def of_module(self, alias: Node) -> list[Address]:
        """The module's own client is set up by assignments, such as `openai.base_url = ...`."""
        unset = Choice(Basis.LITERAL, None, alias)
        kinds = self._or_variable(self._module_setting(alias, "api_type"), "OPENAI_API_TYPE", unset)
        urls = self._module_setting(alias, "base_url")
        endpoints = self._module_setting(alias, "azure_endpoint")
        versions = self._module_setting(alias, "api_version")
        plain = self._on_openai(urls, alias)
        azure = self._on_azure(urls + endpoints, versions, alias)
        named = {kind.text for kind in kinds if not kind.is_overridden}
        if named == {"azure"} or (named == {""} and not any(map(_is_unset, endpoints))):
            return [azure]
        lines = (w for key in _AZURE_VARIABLES for w in written(self.analysis, key, self.user))
        is_given = not all(map(_is_unset, endpoints + versions))
        is_hinted = is_given or not all(line.is_template for line in lines)
        return [plain, azure] if "azure" in named or ("" in named and is_hinted) else [plain]

    def changed_by(self, set_up: SetUp, address: Address) -> Address:
        """After `with_options(...)`, or the call of a subclass, with these keywords."""
        keywords = keywords_of(self.tracer, set_up.args)
        urls = self._given(keywords, set_up, "base_url", "azure_endpoint")
        versions = self._given(keywords, set_up, "api_version")
        changed = replace(
            address,
            urls=_or_else(urls, address.urls),
            versions=_or_else(versions, address.versions),
            deployments=(*address.deployments, *keywords["azure_deployment"]),
        )
        return self.with_query(changed, keywords["default_query"])

    def with_query(self, address: Address, queries: list[Entry]) -> Address:
        """An `api-version` in the query wins over the client's own."""
        versions: list[Choice] = []
        is_certain = bool(queries)
        for origin in (origin for query in queries for origin in self.tracer.origins(query.value)):
            entries = fields_of(self.tracer, origin)["api-version"]
            versions += self._of_values(entry.value for entry in entries)
            is_certain = is_certain and bool(entries)
        kept = () if is_certain else address.versions
        return replace(address, versions=(*versions, *kept))

    def _given(self, keywords: Fields, set_up: SetUp, *keys: str) -> list[Choice]:
        """What the call gives under one of these keys. A literal None stands for nothing."""
        spelled = (entry for key in keys for entry in keywords[key])
        entries = [e for e in spelled if self.speaks(e.site)]
        found, form = [], _URL if "base_url" in keys else _VERSION
        for entry in entries:
            classes = set_up.classes if entry.site.parent is set_up.call else ANY_CLASS
            given = choices(self.analysis, entry.value, self.user, classes)
            found += _without_placeholders(given, entry.value, form)
        if any(self._is_always_given(entry, set_up) for entry in entries):
            return found
        if keywords.hidden:
            return found + unpacked_choices(self.analysis, set_up.call, keys, self.user)
        return [*found, Choice(Basis.LITERAL, None, set_up.call)]

    def _is_always_given(self, entry: Entry, set_up: SetUp) -> bool:
        """In the call itself, or in the one dict display that it unpacks."""
        unpacked = (argument["value"] for argument in set_up.args if argument.star)
        displays = ([origin.node for origin in self.tracer.origins(each)] for each in unpacked)
        return entry.site in set_up.args or [entry.site.parent] in displays

    def _of_values(self, values: Iterable[Node]) -> list[Choice]:
        return [choice for value in values for choice in choices(self.analysis, value, self.user)]

    def _or_variable(self, given: list[Choice], key: str, unset: Choice) -> tuple[Choice, ...]:
        if not any(map(_is_unset, given)):
            return tuple(dict.fromkeys(given))
        return _or_else(given, variable_choices(self.analysis, key, unset, self.user))

    def _assigned_later(self, client: Node) -> list[Node]:
        """`client.base_url = ...`, through any alias."""
        if not self.analysis.index.near(client.module.path, "base_url", is_written_from_outside):
            return []
        uses = self.tracer.within_budget(lambda: self.tracer.uses(client), None)
        if uses is None:
            return [client]  # which reads as a value that is known only at run time
        sites = (use.node.parent for use in uses if use.how is UseKind.ATTRIBUTE)
        edges = (assigned(site) for site in sites if site.name == "base_url" and is_target(site))
        return [edge.source for edge in edges if edge]

    def _module_setting(self, alias: Node, name: str) -> list[Choice]:
        together = self.analysis.once(run_with, alias.module.path)
        paths = self.index.mentioning(name, together, is_written_from_outside)
        values = [
            edge.source
            for module in self.analysis.modules_for(self.user, paths)
            for site in module.dotted(name)
            if is_target(site) and (edge := assigned(site))
            if any(origin.name in SDK_MODULES for origin in self.tracer.origins(site["value"]))
        ]
        found = self._of_values(values)
        if all(value.enclosing(Kind.IF) for value in values):
            found.append(Choice(Basis.LITERAL, None, alias))
        return found


def _follows(statement: Node, first: Node) -> bool:
    """Whether it runs straight after the first, with nothing but assignments between them."""
    block = first.parent.all(first.field)
    rest = block[block.index(first) + 1 :]
    return statement in takewhile(lambda each: each.kind is Kind.ASSIGN, rest)


def _is_unset(choice: Choice) -> bool:
    return choice.basis is Basis.LITERAL and choice.value is None


def _without_placeholders(given: list[Choice], value: Node, form: re.Pattern[str]) -> list[Choice]:
    """A text of another form says only that the value comes later."""
    later = partial(replace, basis=Basis.RUN_TIME, value=None, at=value, is_shipped=False)
    return [each if _is_unset(each) or form.search(each.text) else later(each) for each in given]


def _or_else(given: list[Choice], otherwise: Iterable[Choice]) -> tuple[Choice, ...]:
    found = [choice for choice in given if not _is_unset(choice)]
    if len(found) < len(given):
        found += otherwise
    return tuple(dict.fromkeys(found))
