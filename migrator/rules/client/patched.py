"""Whether something may have wrapped a client's `create`. A call on Responses would pass it by."""

from __future__ import annotations

from collections.abc import Iterator

from migrator.api.instrumentors import is_harmless, wrapper_called
from migrator.rules.client.clients import Client, Sdk
from migrator.rules.client.instrumented import instrumentations, judged
from migrator.rules.client.own_wrappers import own_hooks, own_wrappers
from migrator.rules.client.wrapping import Wrapping, files_around
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import Draft
from migrator.rules.shared.bridge_calls import bridged_client
from migrator.rules.shared.refusals import Refusal, excerpt
from migrator.source.test_files import is_test
from migrator.syntax.kinds import Kind
from migrator.syntax.tree import Node
from migrator.trace.values import OriginKind, UseKind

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
    if client.sdk in (Sdk.OPENAI, Sdk.UNTRACED) and not client.origin.path:
        found += analysis.once(_handed_out, client.node)
    return [*found, *own_hooks(analysis, client)]


def _around(analysis: Analysis, user: str, may_stream: bool) -> list[Wrapping]:
    return [
        *instrumentations(analysis, user, may_stream),
        *own_wrappers(analysis, user),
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
        elif "." in callee.name and not (is_harmless(package) or wrapper_called(callee.name)):
            yield Wrapping(_by_a_stranger(call, package))


def _by_a_stranger(call: Node, package: str) -> Refusal:
    callee = excerpt(call["func"])
    if call.parent.kind is Kind.EXPR:
        message = f"{callee} is called only for its effect on the client, such as wrapping it."
        return Refusal("patched-create", call, message, subject=package)
    message = f"The client is handed to {callee}, which may wrap its methods."
    return Refusal("wrapped-client", call, message, subject=package)
