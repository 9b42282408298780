"""What a direct rewrite must not leave behind, asked without the rules that made it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from migrator.api.keywords import CHAT_ONLY, REQUESTS, VIEWS
from migrator.api.results import Shape, renamed
from migrator.rewrite import builders
from migrator.rewrite.edits import Edit, Gather, survives
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.finder import ChatCall, reply_part
from migrator.rules.shared.refusals import Refusal, excerpt
from migrator.syntax.literals import call_of, is_condition
from migrator.syntax.scopes import is_target, variable
from migrator.syntax.tree import Kind, Module, Node
from migrator.trace.values import OriginKind

_CONVERTER = "to_responses_keywords"
_STORAGE_KEYWORDS = ("store", "previous_response_id")  # the second is what --chain asks for
_CHOICE_FIELDS = ("message", "delta", "finish_reason")
_HIDDEN = (OriginKind.UNKNOWN, OriginKind.UNSEEN)


def request_fault(
    analysis: Analysis, old: Module, new: Module, calls: list[ChatCall], *, may_store: bool
) -> str | None:
    """What is wrong with the Responses calls that the new text adds."""
    before, after = _responses_calls(old), _responses_calls(new)
    if _chat_keywords(after) > _chat_keywords(before):
        return "a call would keep one of Chat's keywords"
    own = [call for call in calls if call.args and call.args[-1].module is old]
    holders = {
        call.args[-1].parent for call in own if "store" not in analysis.request(call).keywords
    }
    is_missing = _storage_settings(new) - _storage_settings(old) < len(holders)
    if not may_store and (is_missing or _storing(after) > _storing(before)):
        return "a call would not set `store`"
    return None


def _responses_calls(module: Module) -> list[Node]:
    found = []
    for resource in module.dotted("responses"):
        method = resource.parent.parent if resource.parent.name in VIEWS else resource.parent
        if method.name in REQUESTS and (call := call_of(method)):
            found.append(call)
    return found


def _chat_keywords(calls: list[Node]) -> int:
    return sum(argument.name in CHAT_ONLY for call in calls for argument in call.all("args"))


def _storing(calls: list[Node]) -> int:
    return sum(
        not any(a.name in _STORAGE_KEYWORDS or a.star == "**" for a in call.all("args"))
        for call in calls
    )


def _storage_settings(module: Module) -> int:
    keywords = (node for node in module.root.walk() if node.kind is Kind.ARG)
    return sum(
        argument.name in _STORAGE_KEYWORDS or (argument.star == "**" and _is_converted(argument))
        for argument in keywords
    )


def _is_converted(argument: Node) -> bool:
    value = argument["value"]
    return value.kind is Kind.CALL and _CONVERTER in value["func"].name


def leftover_keywords(analysis: Analysis, call: ChatCall, edits: list[Edit]) -> Iterator[Refusal]:
    """Chat's keywords that are written away from the call, and would still arrive there."""
    if any(isinstance(edit, Gather) and edit.node is call.node for edit in edits):
        return
    keywords = analysis.request(call).keywords
    for key in sorted(CHAT_ONLY & keywords.entries.keys()):
        for entry in (entry for entry in keywords[key] if entry.site.parent is not call.node):
            if survives(builders.key_node(entry) or entry.site, edits):
                message = f"The rewrite is not offered: `{key}` would still be sent."
                yield Refusal("faulty-rewrite", entry.site, message, subject=key)


def leftover_reads(
    analysis: Analysis, module: Module, edits: list[Edit], calls: list[ChatCall]
) -> Iterator[tuple[ChatCall, Refusal]]:
    """Chat-shaped reads that stay, and that are not traced to something else than these calls."""
    tracer = analysis.tracer
    for read in _chat_shaped(module):
        if not survives(read, edits):
            continue
        tracer.renew_budget()
        sources = tracer.within_budget(partial(_sources, analysis, read["value"]), [None])
        suspects = [call for call in calls if call in sources]
        if None in sources and _reads_a_choice(read):
            suspects += [call for call in calls if _may_leave(call.node)]
        message = f"{excerpt(read['value'])} is read as a Chat result, and may be this one."
        for call in dict.fromkeys(suspects):
            yield call, Refusal("result-escapes", read, message)


def _chat_shaped(module: Module) -> Iterator[Node]:
    for name in ("choices", *renamed(Shape.USAGE)):
        for read in module.dotted(name):
            if not call_of(read) and not any(map(is_target, (read, *read.ancestors()))):
                yield read


def _sources(analysis: Analysis, value: Node) -> list[ChatCall | None]:
    """The calls that a value may come from. None stands for a source that is hidden."""
    origins = analysis.tracer.origins(value)
    parts = (reply_part(analysis.finder, origin) for origin in origins)
    found: list[ChatCall | None] = [part[0] for part in parts if part]
    if not origins or any(origin.kind in _HIDDEN for origin in origins):
        found.append(None)
    return found


def _reads_a_choice(choices: Node) -> bool:
    indexed = choices.parent if choices.is_in(Kind.SUBSCRIPT, "value") else None
    return indexed is not None and indexed.parent.name in _CHOICE_FIELDS


def _may_leave(call: Node) -> bool:
    """False if the result is only read where it stands, or through one variable."""
    result = call.parent if call.parent.kind is Kind.AWAIT else call
    targets = result.parent.all("targets")
    is_named = len(targets) == 1 and targets[0].kind is Kind.NAME
    reads = variable(targets[0]).reads_of(targets[0]) if is_named else [result]
    return not all(
        read.parent.kind in (Kind.ATTRIBUTE, Kind.EXPR) or is_condition(read) for read in reads
    )
