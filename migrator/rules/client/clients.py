"""What the client of a call may be. These are values, and the other modules judge them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from migrator.api import packages
from migrator.api.keywords import VIEWS
from migrator.rules.client.addresses import Address, Addresses, SetUp
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import Draft
from migrator.rules.shared.finder import ChatCall
from migrator.rules.shared.literal_values import is_absent
from migrator.source.project import Project
from migrator.syntax.literals import keyword
from migrator.syntax.scopes import is_read, is_target, variable
from migrator.syntax.tree import Kind, Module, Node
from migrator.trace.origins import Origin, OriginKind, Origins, unknown
from migrator.trace.shared.calls import invocations
from migrator.trace.shared.classes import OBJECTS, foreign_bases, lineage
from migrator.trace.steps import Step, StepKind
from migrator.trace.uses import UseKind

_MOCKS = re.compile(r"(unittest\.)?mock\.|types\.SimpleNamespace")
_LOADING = re.compile(rb"%(run|store|load)\b|magic\(")  # IPython then brings in other names
_MAX_WRAPPERS = 5


class Sdk(Enum):
    OPENAI = auto()
    UNTRACED = auto()
    FOREIGN = auto()  # another package made it, perhaps out of the OpenAI SDK
    PROXY = auto()  # a class of the project's own, which may hand out a real client's `chat`
    LOOK_ALIKE = auto()
    HAND_WRITTEN = auto()
    NONE = auto()  # an undefined name, or an object that has no `chat`
    INSTRUCTOR = auto()
    TEST_DOUBLE = auto()  # hand-written, in a test


@dataclass(frozen=True)
class Client:
    sdk: Sdk
    origin: Origin
    address: Address = field(default_factory=Address)  # as far as it is seen
    package: str = ""  # that it comes from, if that is not `openai`
    wrappers: tuple[Origin, ...] = ()  # calls that return the client, with its methods wrapped
    set_ups: tuple[SetUp, ...] = ()  # its constructor, and each `with_options(...)`
    is_the_rest: bool = False  # stands for any that a spent budget hid, beside the file's own

    @property
    def node(self) -> Node:
        return self.origin.node

    @property
    def is_module(self) -> bool:
        return self.sdk is Sdk.OPENAI and self.origin.kind is OriginKind.IMPORTED


def possible_clients(analysis: Analysis, call: ChatCall) -> list[Client]:
    """Never empty. Mocks are left out, since they take any shape."""
    return analysis.once(_possible_clients, call)


def real_clients(draft: Draft) -> list[Client]:
    clients = [] if draft.call.is_legacy else possible_clients(draft.analysis, draft.call)
    return [client for client in clients if client.sdk is not Sdk.TEST_DOUBLE]


def _possible_clients(analysis: Analysis, call: ChatCall) -> list[Client]:
    reader = _Reader(analysis, call.path)
    nodes = [endpoint.client or endpoint.resource["value"] for endpoint in call.endpoints]

    def read(origins: Callable[[Node], Origins]) -> list[Client]:
        has_query = analysis.index.near(call.path, "extra_query")
        queries = analysis.request(call).keywords["extra_query"] if has_query else []
        return [
            replace(client, address=reader.with_query(client.address, queries))
            for node in nodes
            for client in reader.clients_at(node, 0, origins)
        ]

    untraced = [Client(Sdk.UNTRACED, unknown(node)[0]) for node in nodes or [call.node]]
    tracer = analysis.tracer
    found = tracer.within_budget(lambda: read(tracer.origins), otherwise=[])
    if not found:
        near = tracer.within_budget(lambda: read(tracer.origins_in_file), otherwise=[])
        found = [each for each in near if each.sdk in (Sdk.OPENAI, Sdk.LOOK_ALIKE)]
        found += [replace(each, is_the_rest=bool(found)) for each in untraced]
    if all(client.sdk is Sdk.TEST_DOUBLE for client in found):
        found += untraced
    return list(dict.fromkeys(found))


class _Reader(Addresses):
    def clients_at(
        self, node: Node, depth: int, trace: Callable[[Node], Origins] | None = None
    ) -> Iterator[Client]:
        while node.kind is Kind.ATTRIBUTE and node.name in VIEWS:
            node = node["value"]
        origins = [o for o in (trace or self.tracer.origins)(node) if not is_absent(o)]
        origins = [o for o in origins if not _MOCKS.match(o.name)]
        origins = [o for o in origins if not packages.OTHER_INTERFACES.match(o.name)] or origins
        # A test's own client says nothing of production's, but its hand-written fake must move.
        origins = [o for o in origins if self.speaks(o.node) or o.kind in OBJECTS] or origins
        for origin in origins or unknown(node):
            yield from self._clients_from(origin, depth)

    def _clients_from(self, origin: Origin, depth: int) -> list[Client]:
        node, package = origin.node, origin.name.partition(".")[0]
        is_call = origin.kind in (OriginKind.RESULT, OriginKind.BUILT) and node.kind is Kind.CALL
        is_made = is_call and not origin.path
        if origin.kind is OriginKind.IMPORTED and origin.name in packages.SDK_MODULES:
            return [Client(Sdk.OPENAI, origin, each) for each in self.of_module(node)]
        if is_made and (constructed := self._constructed(origin)):
            return constructed
        if is_made and depth < _MAX_WRAPPERS and (derived := self._derived(origin, depth + 1)):
            return derived
        if package == "instructor":
            return [Client(Sdk.INSTRUCTOR, origin)]
        if package in packages.LOOK_ALIKES:
            return [Client(Sdk.LOOK_ALIKE, origin, package=package)]
        if is_call and (sdk := _made_by_another_package(origin)):
            return [Client(sdk, origin, package=package)]
        if origin.kind in OBJECTS:
            return [self._own_object(origin)]
        if node.kind is Kind.NAME and _is_undefined(self.tracer.index.project, node):
            return [Client(Sdk.NONE, origin)]
        annotation = node.get("annotation")
        declared = self.tracer.origins(annotation) if annotation else ()
        return [_look_alike(origin, declared) or Client(Sdk.UNTRACED, origin)]

    def _constructed(self, origin: Origin) -> list[Client]:
        """The SDK's clients that a call makes, if it makes nothing else."""
        call = origin.node
        runs = [r for r in invocations(self.tracer, call) if origin.name in ("", r.callee.name)]
        if not all(packages.SDK_CLASS.fullmatch(run.callee.name) for run in runs):
            return []
        clients = []
        for run in runs:
            set_up = SetUp(call, run.args, origin.classes)
            address = self.of_constructor(set_up, "Azure" in run.callee.name)
            clients.append(Client(Sdk.OPENAI, origin, address, set_ups=(set_up,)))
        return clients

    def _derived(self, origin: Origin, depth: int) -> list[Client]:
        """The clients that a call returns, changed or wrapped, if it is such a call."""
        call = origin.node
        if call.method in ("with_options", "copy"):
            change, inner = SetUp.at(call), self.clients_at(call.receiver, depth)
            return [
                replace(c, address=self.changed_by(change, c.address), set_ups=(*c.set_ups, change))
                for c in inner
            ]
        if packages.wrapper_called(origin.name) and (first := call.get("args")):
            inner = self.clients_at(first["value"], depth)
            return [replace(client, wrappers=(*client.wrappers, origin)) for client in inner]
        return []

    def _own_object(self, origin: Origin) -> Client:
        if bases := foreign_bases(self.tracer, origin.node):
            subclass = Client(Sdk.UNTRACED, origin, self._address_of_subclass(origin.node))
            return _look_alike(origin, bases) or subclass
        if not self.speaks(origin.node):
            return Client(Sdk.TEST_DOUBLE, origin)
        near = {origin.node.module, *(each.module for each in lineage(self.tracer, origin.node))}
        if not any(map(_may_give_chat, near)):
            return Client(Sdk.NONE, origin)
        path = (Step(StepKind.ATTRIBUTE, "chat"), Step(StepKind.ATTRIBUTE, "completions"))
        resources = self.tracer.select((origin,), *path)
        is_own = all(each.kind in OBJECTS or _MOCKS.match(each.name) for each in resources)
        return Client(Sdk.HAND_WRITTEN if resources and is_own else Sdk.PROXY, origin)

    def _address_of_subclass(self, cls: Node) -> Address:
        """A host may be set where the class is called, or where it calls its base."""
        uses = self.tracer.uses(cls)
        calls = [use.node.parent for use in uses if use.how is UseKind.CALLED]
        for ancestor in lineage(self.tracer, cls):
            calls += [n.parent for n in ancestor.module.dotted("__init__") if ancestor.contains(n)]
        seen = [self.changed_by(SetUp.at(call), Address()) for call in calls]
        return Address(
            urls=tuple(url for each in seen for url in each.urls if url.text),
            versions=tuple(version for each in seen for version in each.versions if version.text),
            deployments=tuple(entry for each in seen for entry in each.deployments),
        )


def _may_give_chat(module: Module) -> bool:
    is_named = any(map(module.named, ("chat", "__getattr__", "setattr")))
    return is_named or any(module.dotted("__dict__")) or any(map(is_target, module.dotted("chat")))


def _is_undefined(project: Project, name: Node) -> bool:
    module = name.module
    has_star = any(each.kids[-1].kind is Kind.IMPORT_STAR for each in module.imports)
    is_shared = project.sharing_globals_with(module.path) or _LOADING.search(module.source.data)
    is_plain = not is_shared and not has_star and not module.named("globals")
    is_in_a_magic = any(name.name in text or "*" in text for _, text in module.source.unread)
    return is_plain and is_read(name) and not variable(name).bindings and not is_in_a_magic


def _look_alike(origin: Origin, classes: Origins) -> Client | None:
    makers = [each.name.partition(".")[0] for each in classes]
    if "openai" in makers or packages.LOOK_ALIKES.isdisjoint(makers):
        return None
    return Client(Sdk.LOOK_ALIKE, origin, package=min(packages.LOOK_ALIKES.intersection(makers)))


def _made_by_another_package(origin: Origin) -> Sdk | None:
    """For an instance of another package's class, or an attribute of its API client."""
    package, _, rest = origin.name.partition(".")
    name = rest.rpartition(".")[2]
    if packages.is_harmless(package) or not name[:1].isupper():
        return None
    is_api_client = name.endswith("Client") or bool(keyword(origin.node, "api_key"))
    if not origin.path:
        return Sdk.LOOK_ALIKE if is_api_client and "OpenAI" not in name else Sdk.FOREIGN
    is_attribute = all(step.via is StepKind.ATTRIBUTE for step in origin.path)
    return Sdk.FOREIGN if is_api_client and is_attribute and "OpenAI" not in name else None
