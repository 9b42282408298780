"""Chat's keywords and reads beside a Responses call: in a rewrite, or in a half-migrated program.

A rewrite is checked here without the rules that made it.
"""

from collections.abc import Iterator
from functools import partial

from migrator.api.keywords import CHAT_ONLY, CONTENT_PARTS, REQUESTS, TOOL_TURN_KEYS, VIEWS
from migrator.api.results import Shape, renamed
from migrator.model import Finding
from migrator.rewrite import builders
from migrator.rewrite.edits import Edit, Gather, survives
from migrator.rules.gates import ignore_reason
from migrator.rules.shared.analysis import Analysis
from migrator.rules.shared.attempt import OVER_BUDGET, Refusal, excerpt
from migrator.rules.shared.finder import ChatCall, Finder
from migrator.rules.shared.request import Fields, fields_of, keywords_of
from migrator.syntax.literals import call_of, is_condition, string
from migrator.syntax.scopes import is_in_target, variable
from migrator.syntax.tree import Kind, Module, Node
from migrator.trace.backward.containers import Entry
from migrator.trace.tracer import Tracer
from migrator.trace.values import ELEMENT, OriginKind, Origins, Path, UseKind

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
    return value.kind is Kind.CALL and _CONVERTER in value.callee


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
            if not call_of(read) and not is_in_target(read):
                yield read


def _sources(analysis: Analysis, value: Node) -> list[ChatCall | None]:
    """The calls that a value may come from. None stands for a source that is hidden."""
    origins = analysis.tracer.origins(value)
    parts = (analysis.finder.reply_part(origin) for origin in origins)
    found: list[ChatCall | None] = [part[0] for part in parts if part]
    if not origins or any(origin.kind in _HIDDEN for origin in origins):
        found.append(None)
    return found


def _reads_a_choice(choices: Node) -> bool:
    indexed = choices.parent if choices.is_in(Kind.SUBSCRIPT, "value") else None
    return indexed is not None and indexed.parent.name in _CHOICE_FIELDS


def _may_leave(call: Node) -> bool:
    """False if the result is only read where it stands, or through one variable."""
    result = call.awaited
    targets = result.parent.all("targets")
    is_named = len(targets) == 1 and targets[0].kind is Kind.NAME
    reads = variable(targets[0]).reads_of(targets[0]) if is_named else [result]
    return not all(
        read.parent.kind in (Kind.ATTRIBUTE, Kind.EXPR) or is_condition(read) for read in reads
    )


def half_migrated(finder: Finder, module: Module) -> Iterator[Finding]:
    for resource in module.dotted("responses"):
        call = call_of(resource.parent) if resource.parent.name in REQUESTS else None
        if call is not None and ignore_reason(call) is None:
            yield from _faults(finder.tracer, call)


def _faults(tracer: Tracer, call: Node) -> Iterator[Finding]:
    """Each question has its own budget, so that one long trace hides no other fault."""
    spent = Finding(call.place, "trace-budget", OVER_BUDGET)
    tracer.renew_budget()
    keywords = tracer.within_budget(lambda: keywords_of(tracer, call.all("args")), None)
    if keywords is None:
        yield spent
        keywords = keywords_of(tracer, [given for given in call.all("args") if given.name])
    elif "model" not in keywords and "input" not in keywords:
        return  # other packages have `responses` too
    questions = (
        _keywords(tracer, call, keywords),
        _request(tracer, keywords),
        _reads(tracer, call, ()),
        _reads(tracer, call, (ELEMENT,)),
    )
    for question in questions:
        tracer.renew_budget()
        yield from tracer.within_budget(partial(list, question), [spent])


def _fault(node: Node, message: str) -> Finding:
    return Finding(node.place, "half-migrated-request", message)


def _shared_with_chat(tracer: Tracer, entry: Entry) -> bool:
    """A key that code reads or removes may never reach the call."""
    uses = tracer.uses_until(entry.value, lambda node: node is not entry.value)
    deleted = (
        use.how is UseKind.SUBSCRIPTED and use.node.statement.kind is Kind.DEL for use in uses
    )
    return any(use.how is UseKind.STOPPED for use in uses) or any(deleted)


def _dicts(tracer: Tracer, origins: Origins) -> Iterator[Fields]:
    return (fields_of(tracer, origin) for origin in origins if origin.is_built)


def _values(tracer: Tracer, entries: list[Entry]) -> Iterator[Fields]:
    for entry in entries:
        yield from _dicts(tracer, tracer.origins(entry.value))


def _elements(tracer: Tracer, entries: list[Entry]) -> Iterator[Fields]:
    for entry in entries:
        yield from _dicts(tracer, tracer.select(tracer.origins(entry.value), ELEMENT))


def _keywords(tracer: Tracer, call: Node, keywords: Fields) -> Iterator[Finding]:
    for key in sorted(CHAT_ONLY):
        for entry in keywords[key]:
            if entry.site.parent is call or not _shared_with_chat(tracer, entry):
                yield _fault(entry.site, f"Responses has no keyword `{key}`.")


def _request(tracer: Tracer, keywords: Fields) -> Iterator[Finding]:
    suspects: list[tuple[Entry, str]] = []
    for tool in (*_elements(tracer, keywords["tools"]), *_values(tracer, keywords["tool_choice"])):
        suspects += [
            (entry, "Responses takes this flat, not under `function`.")
            for entry in tool["function"]
        ]
    for message in _elements(tracer, keywords["input"]):
        for key in TOOL_TURN_KEYS:
            suspects += [
                (entry, f"Responses has no `{key}` on an input item.") for entry in message[key]
            ]
        # Content that cannot be traced is taken for text, as it is in a rewrite.
        parts = _elements(tracer, message["content"])
        for part in tracer.within_budget(partial(tuple, parts), ()):
            kinds = [entry for entry in part["type"] if string(entry.value) in CONTENT_PARTS]
            suspects += [
                (entry, f"`{string(entry.value)}` is a Chat content part.") for entry in kinds
            ]
            is_image = any(
                string(entry.value) == CONTENT_PARTS["image_url"] for entry in part["type"]
            )
            for image in _values(tracer, part["image_url"]) if is_image else ():
                suspects += [(e, "Responses takes `image_url` as a string.") for e in image["url"]]
    for text in _values(tracer, keywords["text"]):
        for form in _values(tracer, text["format"]):
            suspects += [
                (e, "Responses takes this flat, not under `json_schema`.")
                for e in form["json_schema"]
            ]
    for options in _values(tracer, keywords["stream_options"]):
        suspects += [(e, "Responses rejects `include_usage`.") for e in options["include_usage"]]
    for entry, why in suspects:
        if not _shared_with_chat(tracer, entry):
            yield _fault(entry.site, why)


def _reads(tracer: Tracer, call: Node, path: Path) -> Iterator[Finding]:
    for read in _attributes(tracer, call, path):
        wrong = [read] if read.name == "choices" else []
        if read.name == "usage":
            wrong += [n for n in _attributes(tracer, read, ()) if n.name in renamed(Shape.USAGE)]
        for node in wrong:
            origins = tracer.origins(node["value"])
            sources = [origin.node for origin in origins if not origin.is_built]
            if sources and all(map(_is_responses_call, sources)):
                message = f"A Responses result has no `{node.name}`."
                yield Finding(node.place, "half-migrated-read", message, subject=node.name)


def _is_responses_call(node: Node) -> bool:
    is_request = node.method in REQUESTS
    return is_request and node.receiver.name == "responses"


def _attributes(tracer: Tracer, node: Node, path: Path) -> list[Node]:
    uses = (use for use in tracer.uses(node, path) if use.how is UseKind.ATTRIBUTE and not use.path)
    return [use.node.parent for use in uses if use.node.parent.kind is Kind.ATTRIBUTE]
