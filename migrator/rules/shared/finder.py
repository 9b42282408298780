"""Finds the Chat calls, also through aliases, and the call that a value comes from."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from migrator.api.keywords import BRIDGED_METHODS, METHODS, REQUESTS, VIEWS
from migrator.api.results import FIRST, ROWS, Shape
from migrator.rewrite.copies import BRIDGE
from migrator.syntax.literals import arguments, call_of, dotted_name
from migrator.syntax.scopes import bindings_of, calls_named, is_target
from migrator.syntax.tree import Kind, Module, Node
from migrator.trace.origins import Origin, OriginKind
from migrator.trace.shared.calls import invocations
from migrator.trace.steps import Step, StepKind
from migrator.trace.tracer import Tracer
from migrator.trace.uses import UseKind

ENTRY_POINT = "via_responses"

_OUT_OF_SIGHT = (UseKind.PASSED, UseKind.ESCAPED, UseKind.RETURNED, UseKind.UNSEEN)
_CHAT = Step(StepKind.ATTRIBUTE, "chat")


def bridged_client(node: Node) -> Node | None:
    """`client`, if the node is `via_responses(client)`."""
    if node.kind is not Kind.CALL or len(arguments(node)) != 1 or not _is_entry_point(node["func"]):
        return None
    return arguments(node)[0]


def _is_entry_point(function: Node) -> bool:
    if function.kind is Kind.ATTRIBUTE:
        return function.name == ENTRY_POINT and function["value"].name == BRIDGE
    names = {b.kind is Kind.IMPORT_ALIAS and b.imported for b in bindings_of(function)}
    return names == {ENTRY_POINT}


class Endpoint(NamedTuple):
    """One spelling of `client.chat.completions.method`."""

    resource: Node  # the `.completions` attribute, or the `via_responses(...)` in its place
    method: Node
    view: str = ""

    @property
    def is_bridged(self) -> bool:
        return self.resource.kind is Kind.CALL

    @property
    def owner(self) -> Node | None:
        """What has the `.chat`. None where that came through an alias."""
        if self.is_bridged:
            return bridged_client(self.resource)
        chat = self.resource["value"]
        return chat["value"] if chat.kind is Kind.ATTRIBUTE and chat.name == "chat" else None

    @property
    def client(self) -> Node | None:
        owner = self.owner
        is_beta = owner is not None and owner.kind is Kind.ATTRIBUTE and owner.name == "beta"
        return owner["value"] if owner and is_beta else owner


@dataclass(eq=False)
class ChatCall:
    node: Node  # the call; or the method itself, where it goes to code that cannot be followed
    endpoints: list[Endpoint] = field(default_factory=list)
    args: tuple[Node, ...] = ()
    is_legacy: bool = False

    @property
    def path(self) -> str:
        return self.node.module.path

    @property
    def method(self) -> str:
        return self.endpoints[0].method.name if self.endpoints else "create"

    @property
    def view(self) -> str:
        return self.endpoints[0].view if self.endpoints else ""

    @property
    def is_bridged(self) -> bool:
        is_routed = self.method in BRIDGED_METHODS and not self.view
        return is_routed and bool(self.endpoints) and all(e.is_bridged for e in self.endpoints)


class Finder:
    def __init__(self, tracer: Tracer) -> None:
        self.tracer = tracer
        self._by_node: dict[Node, ChatCall] = {}
        self._by_module: dict[Module, list[ChatCall]] = {}
        self._mocked: dict[Module, list[Endpoint]] = {}

    def calls_in(self, module: Module) -> list[ChatCall]:
        """The calls whose `.chat.completions` is written in this module."""
        if module not in self._by_module:
            self._mocked[module] = []
            found = [call for endpoint in self._endpoints(module) for call in self._calls(endpoint)]
            self._by_module[module] = list(dict.fromkeys([*found, *self._legacy(module)]))
        return self._by_module[module]

    def mocked_in(self, module: Module) -> list[Endpoint]:
        """The spellings that are assigned to or configured, rather than called."""
        self.calls_in(module)
        return self._mocked[module]

    def at(self, node: Node) -> ChatCall | None:
        self.calls_in(node.module)
        return self._by_node.get(node)

    def sharing(self, resource: Node) -> list[ChatCall]:
        """The calls that go through this one spelling of `chat.completions`."""
        calls = self.calls_in(resource.module)
        return [call for call in calls if any(e.resource is resource for e in call.endpoints)]

    def receiving(self, value: Node) -> ChatCall | None:
        """The call that takes this expression as an argument."""
        return self.at(value.parent.parent) if value.parent.kind is Kind.ARG else None

    def reply_part(self, origin: Origin) -> tuple[ChatCall, Shape | None] | None:
        call = self.at(origin.node) if origin.is_result else None
        shape: Shape | None = Shape.RAW if call and call.view else Shape.COMPLETION
        if call is None and origin.is_result and origin.node.get("func"):
            if origin.node.method != "parse" or origin.node.all("args"):
                return None
            raw = self.tracer.origins(origin.node.receiver)
            call = self.at(raw[0].node) if len(raw) == 1 and not raw[0].path else None
        if call is None:
            return None
        for step in origin.path:
            if shape is Shape.COMPLETION and step.via is StepKind.ELEMENT:
                shape = Shape.CHUNK
            else:
                row = ROWS.get((shape, _step_name(step))) if shape else None
                shape = row.gives if row else None
        return call, shape

    def _endpoints(self, module: Module) -> Iterator[Endpoint]:
        for bridge in filter(bridged_client, calls_named(module, ENTRY_POINT)):
            yield from self._methods(bridge, bridge, "")
        for resource in module.dotted("completions"):
            if resource.statement.kind is not Kind.IMPORT_FROM and self._is_chat(resource["value"]):
                views = (view for view in VIEWS if view in dotted_name(resource).split("."))
                yield from self._methods(resource, resource, next(views, ""))

    def _is_chat(self, node: Node) -> bool:
        if node.kind is Kind.ATTRIBUTE:
            return node.name == "chat" or (node.name in VIEWS and self._is_chat(node["value"]))

        def is_traced_to_chat() -> bool:
            origins = self.tracer.origins(node)
            return any(o.path[-1:] == (_CHAT,) or o.name.endswith(".chat") for o in origins)

        return self.tracer.within_budget(is_traced_to_chat, otherwise=node.name == "chat")

    def _methods(self, resource: Node, node: Node, view: str) -> Iterator[Endpoint]:
        for attribute in self._attributes(node):
            if attribute.name in VIEWS and attribute is not node:
                yield from self._methods(resource, attribute, attribute.name)
            elif attribute.name in METHODS or attribute is node:
                yield Endpoint(resource, attribute, view)

    def _attributes(self, node: Node) -> list[Node]:
        """What is read from it. The node itself stands for reads that are too far to trace."""
        if node.parent.kind is Kind.ATTRIBUTE or is_target(node):
            return [node.parent]
        uses = self.tracer.within_budget(lambda: self.tracer.uses(node), otherwise=None)
        if uses is None:
            return [node]
        return [use.node.parent for use in uses if use.how is UseKind.ATTRIBUTE]

    def _calls(self, endpoint: Endpoint) -> Iterator[ChatCall]:
        method = endpoint.method
        if call := call_of(method):
            yield self._register(call, endpoint, tuple(call.all("args")))
            return
        unknown: dict[Node, tuple[Node, ...]] = {method: ()}
        sites = self.tracer.within_budget(lambda: self._sites(method), otherwise=unknown)
        if not sites:
            self._mocked[method.module].append(endpoint)
        for site, args in sites.items():
            yield self._register(site, endpoint, args)

    def _sites(self, method: Node) -> dict[Node, tuple[Node, ...]]:
        """Where a method that travels as a value is called, and with what. A mock has no site."""
        if is_target(method):
            return {}
        uses = self.tracer.uses(method)
        if any(use.how is UseKind.ATTRIBUTE and not use.path for use in uses):
            return {}
        calls = (use.node.enclosing(Kind.CALL) for use in uses if use.how is UseKind.CALLED)
        sites = {}
        for site in filter(None, calls):
            ways = {invocation.args for invocation in invocations(self.tracer, site)}
            sites[site] = ways.pop() if len(ways) == 1 else ()
        if not sites or any(use.how in _OUT_OF_SIGHT for use in uses):
            sites[method] = ()
        return sites

    def _register(self, node: Node, endpoint: Endpoint, args: tuple[Node, ...] = ()) -> ChatCall:
        call = self._by_node.setdefault(node, ChatCall(node, args=args))
        call.endpoints.append(endpoint)
        return call

    def _legacy(self, module: Module) -> Iterator[ChatCall]:
        for owner in module.spelled("ChatCompletion"):
            method = owner.parent
            if method.kind is Kind.ATTRIBUTE and method.name in ("create", "acreate"):
                origins = self.tracer.within_budget(partial(self.tracer.origins, owner), ())
                imported = (o.name for o in origins if o.kind is OriginKind.IMPORTED)
                if all(name.startswith("openai.") for name in imported):
                    node = call_of(method) or method
                    args = tuple(node.all("args"))
                    self._by_node[node] = ChatCall(node, args=args, is_legacy=True)
                    yield self._by_node[node]


def _step_name(step: Step) -> str:
    is_index = step.via is not StepKind.ATTRIBUTE and not isinstance(step.key, str)
    return FIRST if is_index else str(step.key) if step.via is StepKind.ATTRIBUTE else ""


def responses_calls(module: Module) -> list[Node]:
    found = []
    for resource in module.dotted("responses"):
        method = resource.parent.parent if resource.parent.name in VIEWS else resource.parent
        if method.name in REQUESTS and (call := call_of(method)):
            found.append(call)
    return found
