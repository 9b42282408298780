"""The project's own code around Chat's method or its requests. A test's mock is not this."""

from __future__ import annotations

from collections.abc import Iterator

from migrator.api.methods import REQUESTS
from migrator.rules.client.clients import Client
from migrator.rules.client.wrapping import Wrapping, always_runs, files_around
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.refusals import Refusal, excerpt
from migrator.source.test_files import is_test
from migrator.syntax.kinds import Kind
from migrator.syntax.literals import arguments, call_of, keyword, string
from migrator.syntax.scopes import is_target
from migrator.syntax.tree import Module, Node
from migrator.trace.shared.names import assigned

_CLASSES = ("Completions", "AsyncCompletions")
_RESOURCES = ("completions", *_CLASSES)
_HOOKS = ("event_hooks", "handle_request", "handle_async_request", "send")
_BODY, _EXCHANGE = ("json", "content", "text"), ("request", "response", "req", "resp")
_PATCH = r"""\.WORD\s*=(?!=)|[."']WORD["']\s*,"""


def own_wrappers(analysis: Analysis, user: str) -> Iterator[Wrapping]:
    for method in REQUESTS:
        for module in files_around(analysis, user, method, _PATCH, also="ompletions"):
            for node in () if is_test(module.path) else _patches(analysis, module, method):
                is_on_the_class = node.kind is Kind.ATTRIBUTE and node["value"].name in _CLASSES
                is_alone = not module.dotted("responses") and not module.named("Responses")
                is_certain = is_on_the_class and is_alone and always_runs(analysis, node, user)
                message = f"{excerpt(node.statement)} wraps Chat's method."
                yield Wrapping(Refusal("patched-create", node, message), is_certain)


def own_hooks(analysis: Analysis, client: Client) -> Iterator[Wrapping]:
    """An HTTP client with hooks or a transport, beside code that looks for Chat's path."""
    node = client.node
    http_client = keyword(node, "http_client") if node.kind is Kind.CALL else None
    if http_client is None or is_test(node.module.path):
        return
    made = (origin.node.module for origin in analysis.tracer.origins(http_client))
    for module in dict.fromkeys([node.module, *made]):
        hooks = (n for n in module.root.walk() if n.name in _HOOKS and n.kind is not Kind.NAME)
        reads = (n for name in _BODY for n in module.dotted(name) if n["value"].name in _EXCHANGE)
        texts = filter(_is_test_for_chat, module.strings)
        if found := next(texts, None) or (next(hooks, None) and next(reads, None)):
            message = "The client's own HTTP layer may look for Chat's path, or read its body."
            yield Wrapping(Refusal("patched-create", found, message), is_certain=True)


def _is_test_for_chat(text: Node) -> bool:
    call = text.parent.parent
    is_suffix = call.kind is Kind.CALL and call["func"].name == "endswith"
    return "completions" in (string(text) or "") and (
        is_suffix or text.parent.kind is Kind.COMPARISON
    )


def _patches(analysis: Analysis, module: Module, method: str) -> Iterator[Node]:
    sites = [node for node in module.dotted(method) if _is_resource(analysis, node["value"])]
    if any(not is_target(node) and not call_of(node) for node in sites):  # the original is kept
        yield from (node for node in sites if _gets_a_wrapper(analysis, node))
    yield from (node for node in module.strings if _names_the_method(analysis, node, method))


def _is_resource(analysis: Analysis, node: Node) -> bool:
    if node.name in _RESOURCES or node.kind is not Kind.NAME:
        return node.name in _RESOURCES
    return any(
        origin.name.endswith(_RESOURCES) or any(step.key in _RESOURCES for step in origin.path[-1:])
        for origin in analysis.tracer.origins(node)
    )


def _gets_a_wrapper(analysis: Analysis, method: Node) -> bool:
    edge = assigned(method) if is_target(method) else None
    origins = analysis.tracer.origins(edge.source) if edge else ()
    return any("mock" not in origin.name.split(".") for origin in origins)


def _names_the_method(analysis: Analysis, text: Node, method: str) -> bool:
    """As in `setattr(Completions, "create", ...)`, or wrapt's `"Completions.create"`."""
    call = text.parent.parent
    owner, _, name = (string(text) or "").rpartition(".")
    if name != method or call.kind is not Kind.CALL or len(call.all("args")) < 3:
        return False
    if call["func"].name in ("object", "getattr") or text not in arguments(call)[1:2]:
        return False
    return owner.endswith(_RESOURCES) or _is_resource(analysis, arguments(call)[0])
