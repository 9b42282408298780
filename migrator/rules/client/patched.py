"""Whether something may have wrapped a client's `create`. A call on Responses would pass it by."""

from __future__ import annotations

import sys
from collections.abc import Iterator

from migrator.api.instrumentors import CONSUMERS, wrapper_called
from migrator.api.methods import REQUESTS
from migrator.rules.client.clients import Client, Sdk
from migrator.rules.client.instrumented import instrumentations, judged
from migrator.rules.client.wrapping import Wrapping, always_runs, files_around
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import Draft
from migrator.rules.shared.bridge_calls import bridged_client
from migrator.rules.shared.production import is_test
from migrator.rules.shared.refusals import Refusal, excerpt
from migrator.trace.access import access_at
from migrator.trace.kinds import Kind
from migrator.trace.literals import arguments, call_of, string
from migrator.trace.names import assigned
from migrator.trace.scopes import is_target
from migrator.trace.syntax import Node
from migrator.trace.values import OriginKind, UseKind

_RESOURCES = ("completions", "Completions", "AsyncCompletions")
_PATCH = r"""WORD(\.\w+\s*=(?!=)|\.\w+["']\s*,|\s*,\s*["'])"""
_ARGUMENT = r"[(,=]\s*WORD\s*[,)]"
_DISPLAYS = (Kind.LIST, Kind.TUPLE, Kind.SET, Kind.DICT)
_ON_THE_WAY = ("beta", "chat", "completions")


def wrappings(draft: Draft, client: Client) -> list[Wrapping]:
    analysis, user = draft.analysis, draft.call.node.module.path
    may_stream = draft.request.may_stream
    found = list(analysis.once(_around, user, may_stream))
    for wrapper in client.wrappers:
        if row := wrapper_called(wrapper.name):
            found += judged(analysis, row, wrapper.node, may_stream, is_always=True)
    if client.sdk in (Sdk.OPENAI, Sdk.UNTRACED):
        found += analysis.once(_handed_out, client.node)
    return found


def _around(analysis: Analysis, user: str, may_stream: bool) -> list[Wrapping]:
    return [
        *instrumentations(analysis, user, may_stream),
        *_own_wrappers(analysis, user),
        *_sdk_handed_out(analysis, user),
    ]


def _sdk_handed_out(analysis: Analysis, user: str) -> Iterator[Wrapping]:
    """Whoever is given the module, or Chat's class, can wrap the methods of every client."""
    for name in ("openai", "Completions", "AsyncCompletions"):
        for module in files_around(analysis, user, name, _ARGUMENT):
            given = (node for node in module.named(name) if node.parent.kind is Kind.ARG)
            for node in () if is_test(module.path) else given:
                is_sdk = any(o.name.startswith("openai") for o in analysis.tracer.origins(node))
                if is_sdk and node.parent.parent.kind is Kind.CALL:
                    yield from _in_call(analysis, node.parent.parent)


def _own_wrappers(analysis: Analysis, user: str) -> Iterator[Wrapping]:
    """The project's own code puts a function around the method. A test's mock is not this."""
    for module in files_around(analysis, user, "ompletions", _PATCH):
        if is_test(module.path):
            continue
        methods = [node for name in REQUESTS for node in module.dotted(name)]
        methods = [node for node in methods if node["value"].name in _RESOURCES]
        is_saved = any(not is_target(node) and not call_of(node) for node in methods)
        patches = [node for node in methods if is_saved and _gets_a_wrapper(analysis, node)]
        patches += [node for node in module.strings if _names_the_method(node)]
        for node in patches:
            message = f"{excerpt(node.statement)} wraps Chat's method."
            is_on_the_class = node.kind is Kind.ATTRIBUTE and node["value"].name != "completions"
            is_alone = not module.dotted("responses") and not module.named("Responses")
            is_certain = is_on_the_class and is_alone and always_runs(analysis, node, user)
            yield Wrapping(Refusal("patched-create", node, message), is_certain)


def _gets_a_wrapper(analysis: Analysis, method: Node) -> bool:
    edge = assigned(method) if is_target(method) else None
    origins = analysis.tracer.origins(edge.source) if edge else ()
    return any("mock" not in origin.name.split(".") for origin in origins)


def _names_the_method(text: Node) -> bool:
    """As in `setattr(Completions, "create", ...)`, or wrapt's `"Completions.create"`."""
    call = text.parent.parent
    if call.kind is not Kind.CALL or text not in arguments(call)[1:2] or len(call.all("args")) < 3:
        return False
    *owner, method = (string(text) or "").split(".")
    resource = owner[-1] if owner else arguments(call)[0].name
    is_mocking = call["func"].name == "object" or access_at(call)
    return method in REQUESTS and resource in _RESOURCES and not is_mocking


def _handed_out(analysis: Analysis, client: Node) -> list[Wrapping]:
    message = "Where this client goes is too far to trace, so something may wrap it."
    too_far = [Wrapping(Refusal("wrapped-client", client, message))]
    return analysis.tracer.within_budget(lambda: list(_receivers(analysis, client)), too_far)


def _receivers(analysis: Analysis, value: Node, depth: int = 0) -> Iterator[Wrapping]:
    """Code outside the project that is given the client, or its `chat` or `completions`."""
    for use in analysis.tracer.uses(value):
        parent = use.node.parent
        is_in_sight = not use.path or (len(use.path) == 1 and use.node.kind in _DISPLAYS)
        if is_test(use.node.module.path) or not is_in_sight:
            continue
        if use.how is UseKind.PASSED and parent.parent.kind is Kind.CALL:
            yield from _in_call(analysis, parent.parent)
        elif use.how is UseKind.ATTRIBUTE and parent.name in _ON_THE_WAY:
            is_part_of_a_call = (
                parent.parent.kind is Kind.ATTRIBUTE and parent.name == "completions"
            )
            if depth < len(_ON_THE_WAY) and not is_part_of_a_call:
                yield from _receivers(analysis, parent, depth + 1)


def _in_call(analysis: Analysis, call: Node) -> Iterator[Wrapping]:
    for callee in () if bridged_client(call) else analysis.tracer.origins(call["func"]):
        package, function = callee.name.partition(".")[0], callee.name.rpartition(".")[2]
        if callee.kind not in (OriginKind.IMPORTED, OriginKind.RESULT):
            continue
        if package == "instructor" and function in ("patch", "apatch"):
            reason = Refusal("instructor", call, "instructor patches this client.")
            yield Wrapping(reason, is_certain=True)
        elif "." in callee.name and not _leaves_it_alone(callee.name):
            yield Wrapping(_by_a_stranger(call, package))


def _leaves_it_alone(callee: str) -> bool:
    package = callee.partition(".")[0]
    return (
        package in CONSUMERS or package in sys.stdlib_module_names or bool(wrapper_called(callee))
    )


def _by_a_stranger(call: Node, package: str) -> Refusal:
    callee = excerpt(call["func"])
    if call.parent.kind is Kind.EXPR:
        message = f"{callee} is called only for its effect on the client, such as wrapping it."
        return Refusal("patched-create", call, message, subject=package)
    message = f"The client is handed to {callee}, which may wrap its methods."
    return Refusal("wrapped-client", call, message, subject=package)
